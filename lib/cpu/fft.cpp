// The CPU executor's batched transforms.
#include <algorithm>

#include "cpu/lane_fft.h"

namespace rpca {
namespace {

using lane_fft::kLanes;
using lane_fft::Lanes;

// Moves the `count` lines from `first` into the lanes, or back.
template <bool Load>
RPCA_KERNEL void exchange(const Fft& fft, int first, int count, Lanes* lanes) {
  if (!fft.columns) {
    const Plane<float> rows{&fft.data(0, first).re, 2 * fft.data.width, count, 2 * fft.data.stride};
    const Plane<float> parts{reinterpret_cast<float*>(lanes), count, rows.width, kLanes};
    return Load ? lane_fft::transpose(rows, parts) : lane_fft::transpose(parts, rows);
  }
  for (int y = 0; y < fft.data.height; ++y) {
    Complex* row = &fft.data(first, y);
    auto* parts = reinterpret_cast<float*>(lanes + y);
    const auto move = [&](int lane, int) {
      (Load ? parts[lane] : row[lane].re) = Load ? row[lane].re : parts[lane];
      (Load ? parts[kLanes + lane] : row[lane].im) = Load ? row[lane].im : parts[kLanes + lane];
    };
    count == kLanes ? CpuTeam().for_each(kLanes, 1, move) : CpuTeam().for_each(count, 1, move);
  }
}

}  // namespace

void CpuExecutor::fft(const Fft& fft) {
  if (fft_ == nullptr) fft_ = std::make_shared<CpuFft>();
  const int length = fft.columns ? fft.data.height : fft.data.width;
  const int lines = fft.columns ? fft.data.width : fft.data.height;
  if (length < 2) return;
  const Complex* roots = fft_->roots(length);
  // The inverse is the conjugate of the transform of the conjugate.
  const auto conjugate_if_inverse = [=](Lanes* lanes) {
    for (int i = 0; fft.inverse && i < length; ++i) lanes[i].im = -lanes[i].im;
  };
  for_ranges(divide_up(lines, kLanes), divide_up(lane_fft::kSamplesPerTask, kLanes * length),
             [=](int begin, int end) {
               Lanes* work = lane_fft::workspace(length);
               for (int first = begin * kLanes; first < end * kLanes; first += kLanes) {
                 const int count = lesser(kLanes, lines - first);
                 // Stale lanes would grow from call to call, and overflow.
                 if (count < kLanes) std::fill_n(work, length, Lanes{});
                 exchange<true>(fft, first, count, work);
                 conjugate_if_inverse(work);
                 Lanes* result = lane_fft::transform(work, work + length, roots, length);
                 conjugate_if_inverse(result);
                 exchange<false>(fft, first, count, result);
               }
             });
}

}  // namespace rpca
