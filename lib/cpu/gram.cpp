// The CPU executor's Gram matrix: of a few tall columns, read once.
#include <array>

#include "cpu/executor.h"
#include "cpu/strip_products.h"

namespace rpca {

// Strips are summed in float, and the rest in double, in bands that do not depend on the number of
// threads.
void CpuExecutor::gram(Plane<const float> columns, Plane<float> result) {
  constexpr int kStrip = 1024;
  constexpr int kStripsPerTask = 16;
  constexpr int kMaxBands = 32;
  constexpr int kSide = kMaxGramColumns;
  const int band_length =
      kStrip * greater(kStripsPerTask, divide_up(columns.width, kStrip * kMaxBands));
  const int bands = divide_up(columns.width, band_length);
  std::array<std::array<double, std::size_t{kSide} * kSide>, kMaxBands> sums;
  for_ranges(bands, 1, [=, &sums](int begin, int end) {
    for (int band = begin; band < end; ++band) {
      sums[band].fill(0);
      const int last = lesser((band + 1) * band_length, columns.width);
      for (int first = band * band_length; first < last; first += kStrip) {
        const Plane<const float> strip = strip_of(columns, first, kStrip);
        add_inner_products(strip, strip, true, {sums[band].data(), kSide, kSide, kSide});
      }
    }
  });
  for (int j = 0; j < columns.height; ++j) {
    for (int i = 0; i <= j; ++i) {
      double total = 0;
      for (int band = 0; band < bands; ++band) total += sums[band][j * kSide + i];
      result(i, j) = result(j, i) = static_cast<float>(total);
    }
  }
}

}  // namespace rpca
