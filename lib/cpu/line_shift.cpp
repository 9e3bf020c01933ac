// Shifts lines without leaving the cache between the two transforms. The lines are real, so each
// complex lane carries two of them.
#include "jitter/line_shift.h"

#include <algorithm>

#include "cpu/lane_fft.h"

namespace rpca {
namespace {

using lane_fft::kLanes;
using lane_fft::Lanes;

constexpr int kLines = 2 * kLanes;

RPCA_KERNEL Lanes conjugate(const Lanes& a) { return {a.re, -a.im}; }

RPCA_KERNEL Lanes product(const Lanes& a, const Lanes& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// For each lane's line, the turn in phase from one frequency to the next.
RPCA_KERNEL Lanes phase_steps(const LineShift& shift, int first, int length) {
  Lanes steps;
  auto* parts = reinterpret_cast<float*>(&steps);
  for (int lane = 0; lane < kLanes; ++lane) {
    const float distance = shift.start + shift.slope * static_cast<float>(first + lane);
    const auto angle = static_cast<float>(2 * M_PI * distance / length);
    parts[lane] = std::cos(angle);
    parts[kLanes + lane] = std::sin(angle);
  }
  return steps;
}

// Parts the spectra of the two lines by their symmetry, turns each, and joins them. The result is
// conjugated and scaled, so that a forward transform inverts it.
RPCA_KERNEL void turn_phases(const LineShift& shift, int first, Lanes* spectra, int length) {
  const Lanes steps[] = {phase_steps(shift, first, length),
                         phase_steps(shift, first + kLanes, length)};
  const float share = 1 / static_cast<float>(length);
  const Lanes start{lane_fft::Floats{} + share / 2, {}};
  Lanes turns[] = {start, start};
  spectra[0] = conjugate(spectra[0]) * share;
  for (int k = 1; 2 * k <= length; ++k) {
    turns[0] = product(turns[0], steps[0]);
    turns[1] = product(turns[1], steps[1]);
    // The highest frequency has no sign, and must stay real.
    if (2 * k == length) turns[0].im = turns[1].im = lane_fft::Floats{};
    const Lanes opposite = conjugate(spectra[length - k]);
    const Lanes real = product(spectra[k] + opposite, turns[0]);
    const Lanes imaginary = product(spectra[k] - opposite, turns[1]);
    spectra[k] = conjugate(real + imaginary);
    spectra[length - k] = real - imaginary;
  }
}

// Between the picture's lines and the lanes, either way.
RPCA_KERNEL void move(const LineShift& shift, Plane<const float> from, Plane<float> to) {
  if (!shift.columns) return lane_fft::transpose(from, to);
  const auto copy = [&](int x, int y) { to(x, y) = from(x, y); };
  from.width == kLines ? CpuTeam().for_each(kLines, from.height, copy)
                       : CpuTeam().for_each(from.width, from.height, copy);
}

RPCA_KERNEL void shift_group(const LineShift& shift, int first, const Complex* roots) {
  const int length = shift.length();
  const int count = lesser(kLines, shift.count() - first);
  const auto as_plane = [&](Lanes* lanes) {
    return Plane<float>{reinterpret_cast<float*>(lanes), count, length, kLines};
  };
  const Plane<float> lines = shift.columns ? shift.data.window(first, 0, count, length)
                                           : shift.data.window(0, first, length, count);
  Lanes* const work = lane_fft::workspace(length);
  if (count < kLines) std::fill_n(work, length, Lanes{});
  move(shift, lines, as_plane(work));
  Lanes* values = work;
  for (const bool back : {false, true}) {
    if (back) turn_phases(shift, first, values, length);
    values = lane_fft::transform(values, values == work ? work + length : work, roots, length);
  }
  for (int i = 0; i < length; ++i) values[i].im = -values[i].im;
  move(shift, as_plane(values), lines);
}

}  // namespace

void shift_lines_on_cpu(CpuExecutor& executor, const LineShift& shift) {
  thread_local CpuFft tables;
  const Complex* roots = tables.roots(shift.length());
  executor.for_ranges(divide_up(shift.count(), kLines),
                      divide_up(lane_fft::kSamplesPerTask, kLines * shift.length()),
                      [=](int begin, int end) {
                        for (int i = begin; i < end; ++i) shift_group(shift, i * kLines, roots);
                      });
}

}  // namespace rpca
