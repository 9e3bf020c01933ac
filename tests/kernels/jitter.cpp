#include <cmath>

#include "align/pyramid.h"
#include "jitter/border.h"
#include "jitter/low_rank.h"
#include "jitter/shears.h"
#include "support/executors.h"
#include "support/landscape.h"
#include "support/test.h"

namespace rpca::test {
namespace {

constexpr int kWidth = 72;
constexpr int kHeight = 50;
constexpr int kArea = kWidth * kHeight;

std::vector<Level> levels(int seed, const Affine& pose = {}) {
  return quantised<Level>(Landscape(seed).view(kWidth, kHeight, pose), kLevelUnit);
}

Point place(int index) {
  const int row = index / kWidth;
  return {1.0 * (index % kWidth), 1.0 * row};
}

// How far inside the outermost pixels a point is.
double depth(Point p) { return std::min({p.x, kWidth - 1 - p.x, p.y, kHeight - 1 - p.y}); }

double wave(Point p) {
  return 8000 + 3000 * std::sin(0.9 * p.x + 0.5 * p.y) + 2000 * std::cos(1.3 * p.y);
}

RPCA_LOOP_TEST(shears_move_a_band_limited_picture_exactly, 6) {
  const Affine maps[] = {{},
                         pose_of(kWidth, kHeight, 0.5, -3.25),
                         pose_of(kWidth, kHeight, 2.3, 1.6, 1),
                         pose_of(kWidth, kHeight, -5.1, 0.4, -12),
                         Affine{1, -0.04, 1, 0.01, 1, 0.3},
                         pose_of(kWidth, kHeight, 1.5, 0, 2, 0.9)};
  std::vector<Level> values(kArea);
  for (int i = 0; i < kArea; ++i) values[i] = static_cast<Level>(std::lround(wave(place(i))));
  for_each_executor([&](auto& executor) {
    const Image<Level> target(executor, kWidth, kHeight);
    Shears().warp(executor, to_image(executor, values, kWidth).plane(), target.plane(),
                  maps[index]);
    const auto result = to_vector(executor, target.plane());
    double worst = 0;
    for (int i = 0; i < kArea; ++i) {
      const Point from = maps[index](place(i));
      if (depth(from) > 6) worst = std::max(worst, std::abs(result[i] - wave(from)));
    }
    // The last has a zoom, which is left to cubic interpolation.
    ck_assert_double_le(worst, index == 0 ? 1 : index < 5 ? 30 : 200);
  });
}

RPCA_LOOP_TEST(each_line_is_shifted_as_by_a_periodic_sinc, 6) {
  const int width = std::array{36, 25, 7}[index / 2];
  const int height = std::array{20, 18, 33}[index / 2];
  const bool columns = index % 2 == 1;
  const auto values = random_values<float>(index, width * height, -100, 100);
  const int length = columns ? height : width;
  const int step = columns ? width : 1;
  std::vector<double> expected(values.size());
  for (int i = 0; i < width * height; ++i) {
    const int at = i / step % length;
    const double distance = -1.305 + 0.21 * (columns ? i % width : i / width);
    for (int from = 0; from < length; ++from) {
      const double half = M_PI * (at + distance - from) / length;
      expected[i] += values[i + (from - at) * step] * std::sin(length * half) /
                     (length * (length % 2 == 0 ? std::tan(half) : std::sin(half)));
    }
  }
  for_each_executor([&](auto& executor) {
    for (const bool shared : {false, true}) {
      const auto image = to_image(executor, values, width);
      const LineShift shift{image, columns, -1.305F, 0.21F};
      Image<Complex> work;
      shared ? shift_lines_by_fft(executor, shift, work) : shift_lines(executor, shift, work);
      const auto result = to_vector(executor, image.plane());
      for (int i = 0; i < width * height; ++i)
        ck_assert_double_eq_tol(result[i], expected[i], 2e-3);
    }
  });
}

RPCA_LOOP_TEST(the_sparse_filter_finds_a_shift, 5) {
  const Point truth{3.3 * index - 6, 4 - 1.75 * index};
  const auto before = Landscape(index).view(kWidth, kHeight);
  const auto after = Landscape(index).view(kWidth, kHeight, {1, 0, truth.x, 0, 1, truth.y});
  std::vector<Complex> pair(kArea);
  for (int i = 0; i < kArea; ++i) {
    const float gain = taper(i % kWidth, kWidth, 8) * taper(i / kWidth, kHeight, 8) / 25;
    pair[i] = {gain * (before[i] - 120), gain * (after[i] - 120)};
  }
  for_each_executor([&](auto& executor) {
    SparseFilter filter(executor, kWidth, kHeight);
    upload(executor, pair.data(), filter.pictures());
    const auto shift = to_vector(executor, filter.solve(executor, {0.1F, 0.01F, 4}, {{1, 1}}))[0];
    ck_assert_double_le(std::hypot(shift[0] - truth.x, shift[1] - truth.y), 0.4);
  });
}

RPCA_LOOP_TEST(halving_filters_by_1_3_3_1, 3) {
  const int width = kWidth - index;
  const auto values = random_values<Level>(index, width * kHeight, 0, kMaxLevel);
  for_each_executor([&](auto& executor) {
    const auto image = to_image(executor, values, width);
    Pyramid pyramid;
    pyramid.build(executor, image, 2);
    const auto half = to_vector(executor, pyramid[1]);
    for (int i = 0; i < static_cast<int>(half.size()); ++i) {
      constexpr double kTaps[] = {0.125, 0.375, 0.375, 0.125};
      double sum = 0;
      for (int tap = 0; tap < 16; ++tap) {
        const int x = std::clamp(i % (width / 2) * 2 + tap % 4 - 1, 0, width - 1);
        const int y = std::clamp(i / (width / 2) * 2 + tap / 4 - 1, 0, kHeight - 1);
        sum += kTaps[tap % 4] * kTaps[tap / 4] * values[y * width + x];
      }
      ck_assert_double_eq_tol(half[i], sum, 1.1);
    }
  });
}

RPCA_LOOP_TEST(only_what_the_frame_does_not_reach_is_filled, 5) {
  const Affine map =
      pose_of(kWidth, kHeight, 25.3 * (index - 1), 2.2 - index, 4.0 * (index % 3 - 1), 1.05);
  for_each_executor([&](auto& executor) {
    using Kernel = FillBorderKernel<std::uint8_t>;
    const Image<std::uint8_t> output(executor, kWidth, kHeight);
    executor.for_tiles(
        1, kHeight,
        Kernel{output, KernelAffine::from(map), Kernel::From::Constant, 1, {}, {}, 0xFF});
    const auto result = to_vector(executor, output.plane());
    for (int i = 0; i < kArea; ++i) {
      const double outside = -0.5 - depth(map(place(i)));
      if (std::abs(outside) > 1e-3) ck_assert_int_eq(result[i], outside > 0);
    }
  });
}

RPCA_TEST(the_background_takes_a_lasting_change_and_not_a_passing_one) {
  for_each_executor([&](auto& executor) {
    const auto move = [&](Plane<const Level> from, Plane<Level> to, const Affine& map) {
      warp(executor, from, to, map);
    };
    LowRankBackground background(executor, kWidth, kHeight);
    background.reset(to_image(executor, levels(1), kWidth));
    background.begin_learning();
    const auto lamp = [](Point p) { return 30 * kLevelUnit * p.x / kWidth; };
    for (int n = 0; n < 40; ++n) {
      const Affine pose = pose_of(kWidth, kHeight, 2 * std::sin(n), std::cos(n));
      auto frame = levels(1, pose);
      for (int i = 0; i < kArea; ++i) {
        const bool mover = i / kWidth / 5 == n % 10 && i % kWidth / 6 == n % 11;
        frame[i] = static_cast<Level>(mover ? 0 : frame[i] + lamp(pose.inverse()(place(i))));
      }
      background.separate(to_image(executor, frame, kWidth), pose, move);
      background.step_back(move);
      background.project(0.05);
    }
    const auto learned = to_vector(executor, background.picture());
    const auto scene = levels(1);
    for (int i = 0; i < kArea; ++i) {
      if (depth(place(i)) > 3)
        ck_assert_double_eq_tol(learned[i], scene[i] + lamp(place(i)), 4 * kLevelUnit);
    }
  });
}

}  // namespace
}  // namespace rpca::test
