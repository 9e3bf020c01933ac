#include "imaging/warp.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "imaging/fill_outside.h"
#include "imaging/shift_runs.h"
#include "support/executors.h"
#include "support/landscape.h"
#include "support/test.h"

namespace rpca::test {
namespace {

double tap_weight(double distance, const WarpOptions& options) {
  const double d = std::abs(distance);
  const double a = -options.sharpness;
  if (options.resampling == Resampling::Linear) return std::max(1 - d, 0.0);
  if (d < 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

int inside(int index, int size, Edge edge) {
  while (edge == Edge::Mirror && (index < 0 || index >= size)) {
    index = index < 0 ? -1 - index : 2 * size - 1 - index;
  }
  return std::clamp(index, 0, size - 1);
}

template <class T>
double expected(const std::vector<T>& values, int width, Point at, const WarpOptions& options) {
  const int height = static_cast<int>(values.size()) / width;
  const int left = static_cast<int>(std::floor(at.x));
  const int top = static_cast<int>(std::floor(at.y));
  double sum = 0;
  for (int y = top - 1; y <= top + 2; ++y) {
    for (int x = left - 1; x <= left + 2; ++x) {
      sum += tap_weight(x - at.x, options) * tap_weight(y - at.y, options) *
             values[inside(y, height, options.edge) * width + inside(x, width, options.edge)];
    }
  }
  const int most = std::min<int>(std::numeric_limits<T>::max(), options.significant_bits);
  return std::clamp<double>(sum, std::numeric_limits<T>::min(), most);
}

template <class T>
void check_warp(const std::vector<T>& values, int width, const Affine& map,
                const WarpOptions& options, double tolerance) {
  const int target_width = width + 3;
  const int target_height = static_cast<int>(values.size()) / width + 2;
  std::vector<double> wanted;
  for (int y = 0; y < target_height; ++y) {
    for (int x = 0; x < target_width; ++x) {
      wanted.push_back(expected(values, width, map({1.0 * x, 1.0 * y}), options));
    }
  }
  for_each_executor([&](auto& executor) {
    const auto source = to_image(executor, values, width);
    const Image<T> target(executor, target_width, target_height);
    warp(executor, source.plane(), target.plane(), map, options);
    const auto result = to_vector(executor, target.plane());
    double worst = 0;
    int bits = 0;
    for (std::size_t i = 0; i < result.size(); ++i) {
      worst = std::max(worst, std::abs(result[i] - wanted[i]));
      bits |= result[i];
    }
    ck_assert_double_le(worst, tolerance);
    if (std::is_unsigned_v<T>) ck_assert_int_eq(bits & ~options.significant_bits, 0);
  });
}

WarpOptions options_for(int index, int significant_bits = 0xFFFF) {
  return {index % 4 == 3 ? Resampling::Linear : Resampling::Cubic,
          index % 2 == 0 ? Edge::Clamp : Edge::Mirror, significant_bits,
          index % 3 == 0 ? 0.7F : kCatmullRom};
}

RPCA_LOOP_TEST(any_pose_matches_the_reference, 14) {
  constexpr double kPoses[][2] = {{0.5, 1},   {-3, 1},    {2, 0.87}, {-7, 1.1}, {14, 0.8},
                                  {-12, 1.4}, {0, 0.49},  {5, 1.5},  {30, 1},   {180, 1},
                                  {90, 1},    {10, 0.25}, {-1, 4},   {0.01, 1}};
  constexpr int kWidth = 275;
  constexpr int kHeight = 70;
  const Affine map = pose_of(kWidth, kHeight, 3.3, -5.7, kPoses[index][0], kPoses[index][1]);
  const auto picture = Landscape(index).view(kWidth, kHeight);
  // Two passes interpolate along slanted lines, which differs a little from doing so upright.
  const double slant = std::abs(kPoses[index][0]) * (index % 4 == 3 ? 0.15 : 0.1);
  check_warp(quantised<std::uint8_t>(picture, 1), kWidth, map, options_for(index), 0.6 + slant);
  check_warp(quantised<Level>(picture, kLevelUnit), kWidth, map, options_for(index),
             8 + slant * kLevelUnit);
}

RPCA_LOOP_TEST(extreme_samples_and_sizes_match_the_reference, 12) {
  constexpr int kSizes[][2] = {{1, 1}, {2, 67}, {17, 9}, {257, 3}};
  const int width = kSizes[index / 3][0];
  const int count = width * kSizes[index / 3][1];
  const Affine map{0.9 + 0.03 * index, 0, 0.37 - 4 * index, 0, 1.02, 1.6 - index};
  check_warp(random_values<std::uint8_t>(index, count, 0, 255), width, map, options_for(index),
             0.7);
  check_warp(random_values<Level>(index, count, -kMaxLevel, kMaxLevel), width, map,
             options_for(index), 30);
  auto ten_bits = random_values<std::uint16_t>(index, count, 200, 800);
  check_warp(ten_bits, width, map, options_for(index, 0x3FF), 1);
  for (std::uint16_t& value : ten_bits) value = static_cast<std::uint16_t>(value << 6);
  check_warp(ten_bits, width, map, options_for(index, 0xFFC0), 64);
}

RPCA_LOOP_TEST(whole_shifts_keep_every_bit, 3) {
  const Affine map{1, 0, -2.0 * index, 0, 1, 1.0 * index};
  check_warp(random_values<std::uint8_t>(index, 400, 0, 255), 40, map, {}, 0);
  check_warp(random_values<std::uint16_t>(index, 400, 0, 65535), 40, map, {}, 0);
  check_warp(random_values<Level>(index, 400, -32768, 32767), 40, map, {}, 0);
}

// Each sample holds its own position, so the result tells where it was taken from.
RPCA_LOOP_TEST(runs_land_within_a_pixel_and_the_outside_is_filled, 12) {
  constexpr std::uint16_t kUntouched = 0xFFFF;
  constexpr std::uint16_t kFilled = 0xFFFE;
  const int width = std::array{1, 31, 97, 256}[index % 4];
  const int height = 5 + 3 * index;
  const auto dice = random_values<int>(index, 3, -100, 100);
  const Affine map =
      index < 2 ? Affine{}
                : pose_of(width, height, 0.004 * width * dice[0], 0.04 * dice[1], 0.017 * dice[2]);
  ck_assert(suits_runs(map));
  std::vector<std::uint16_t> positions(static_cast<std::size_t>(width) * height);
  std::iota(positions.begin(), positions.end(), 0);
  for_each_executor([&](auto& executor) {
    const auto source = to_image(executor, positions, width);
    const Image<std::uint16_t> target(executor, width, height);
    fill(executor, target.plane(), kUntouched);
    shift_runs(executor, source.plane(), target.plane(), map);
    fill_outside(executor, target.plane(), map, Flat<std::uint16_t>{kFilled});
    const auto result = to_vector(executor, target.plane());
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const Point wanted = map({1.0 * x, 1.0 * y});
        const double depth =
            std::min({wanted.x, wanted.y, width - 1 - wanted.x, height - 1 - wanted.y});
        const int found = result[y * width + x];
        const int row = found / width;
        const bool right = found == kFilled
                               ? depth < -0.24
                               : depth > -0.26 && std::abs(found % width - wanted.x) <= 1 &&
                                     std::abs(row - wanted.y) <= 1;
        if (!right) ck_abort_msg("%d at %d,%d", found, x, y);
      }
    }
  });
}

RPCA_TEST(overshoot_saturates) {
  std::vector<std::uint16_t> step(40, 0);
  std::fill(step.begin() + 20, step.end(), 65535);
  check_warp(step, 40, {1, 0, 0.5}, {}, 8);
}

}  // namespace
}  // namespace rpca::test
