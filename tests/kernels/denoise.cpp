// The denoiser's kernels against plain references.
#include <algorithm>
#include <cmath>

#include "denoise/group_split.h"
#include "denoise/kalman.h"
#include "denoise/motion.h"
#include "denoise/wiener.h"
#include "support/executors.h"
#include "support/landscape.h"
#include "support/test.h"

namespace rpca::test {
namespace {

using denoise::PaddedPlane;
using Values = std::vector<float>;

constexpr int kWidth = 101;
constexpr int kHeight = 43;
constexpr denoise::PlaneShape kShape{kWidth, kHeight};
constexpr int kPatchColumns = denoise::patch_count(kWidth);
constexpr int kPatchRows = denoise::patch_count(kHeight);

Values scene(double dx = 0, double dy = 0) {
  return Landscape(1).view(kWidth, kHeight, pose_of(1, 1, dx, dy));
}

double at(const Values& values, int x, int y) {
  using Mirror = denoise::MirrorKernel<1>;
  return values[Mirror::mirrored(y, kHeight) * kWidth + Mirror::mirrored(x, kWidth)];
}

template <class Executor>
PaddedPlane padded(Executor& executor, const Values& values) {
  PaddedPlane image(executor, kWidth, kHeight);
  upload(executor, values.data(), image.plane());
  denoise::mirror_borders<denoise::kBorder>(executor, image.plane());
  return image;
}

template <class Executor>
Image<float> patch_values(Executor& executor, float value) {
  Image<float> image(executor, kPatchColumns + denoise::WienerKernel::kPatches, kPatchRows, 2);
  fill(executor, image.plane(), value);
  return image;
}

double basis(int frequency, int i) {
  return std::cos((i + 0.5) * frequency * M_PI / 8) * std::sqrt(frequency == 0 ? 0.125 : 0.25);
}

RPCA_LOOP_TEST(motion_is_found_and_undone, 3) {
  const double dx = std::array{0.0, 0.4, -5.3}[index];
  const double dy = std::array{0.0, -0.7, 2.5}[index];
  const Values current = scene(dx, dy);
  for_each_executor([&](auto& executor) {
    const PaddedPlane now = padded(executor, current);
    const PaddedPlane before = padded(executor, scene());
    const PaddedPlane moved(executor, kWidth, kHeight);
    denoise::MotionEstimator motion(executor, kShape);
    motion.set_current(executor, now.plane());
    motion.estimate(executor, before.plane());
    const auto taps = denoise::make_taps(executor);
    denoise::for_cells(executor, kWidth, kHeight,
                       denoise::CompensateKernel{
                           before.plane(), moved.plane(), {motion.flow(), 0, 0}, taps.data()});
    const Values flow_x = to_vector(executor, motion.flow().x);
    const Values flow_y = to_vector(executor, motion.flow().y);
    const Values result = to_vector(executor, moved.plane());
    for (int y = 16; y < 32; ++y) {
      for (int x = 16; x < 88; ++x) {
        const int cell = y / 8 * kShape.cell_columns() + x / 8;
        ck_assert_double_le(std::hypot(flow_x[cell] + dx, flow_y[cell] + dy),
                            index == 0 ? 0 : 0.15);
        ck_assert_double_eq_tol(at(result, x, y), at(current, x, y), index == 0 ? 1e-6 : 3);
      }
    }
  });
}

RPCA_TEST(change_and_blend_match_their_formulas) {
  const Values frame = noisy(scene(), 10, 1);
  const Values mean = scene();
  for_each_executor([&](auto& executor) {
    const PaddedPlane now = padded(executor, frame);
    const PaddedPlane before = padded(executor, mean);
    const Image<float> energies[] = {patch_values(executor, 0), patch_values(executor, 0)};
    const Image<float> gain = patch_values(executor, 0.25F);
    denoise::for_blocks(
        executor, kWidth, kHeight,
        denoise::ChangeKernel{now.plane(), before.plane(), {{energies[0], energies[1]}}});
    denoise::for_blocks(executor, kWidth, kHeight,
                        denoise::BlendKernel{now.plane(), before.plane(), gain});
    const Values result = to_vector(executor, before.plane());
    for (std::size_t i = 0; i < result.size(); ++i) {
      ck_assert_double_eq_tol(result[i], 0.75 * mean[i] + 0.25 * frame[i], 1e-3);
    }
    const Values fine = to_vector(executor, energies[0].plane());
    const Values coarse = to_vector(executor, energies[1].plane());
    for (int block = 0; block < 25 * 10; ++block) {
      double squares = 0;
      double quarters[4] = {};
      for (int i = 0; i < 16; ++i) {
        const int x = block % 25 * 4 + i % 4;
        const int y = block / 25 * 4 + i / 4;
        squares += squared(at(frame, x, y) - at(mean, x, y)) / 16;
        quarters[i / 8 * 2 + i % 4 / 2] += (at(frame, x, y) - at(mean, x, y)) / 4;
      }
      const int place = block / 25 * energies[0].width() + block % 25;
      ck_assert_double_eq_tol(fine[place], squares, 0.01);
      for (double& quarter : quarters) quarter *= quarter;
      ck_assert_double_eq_tol(coarse[place], quarters[0] + quarters[1] + quarters[2] + quarters[3],
                              0.01);
    }
  });
}

void add_filtered_patch(const Values& mean, const Values& guide, double variance, int left, int top,
                        std::vector<double>& sums) {
  for (int u = 0; u < 8; ++u) {
    double own[8] = {};
    double led[8] = {};
    double content = -1;
    for (int v = 0; v < 8; ++v) {
      for (int i = 0; i < 64; ++i) {
        own[v] += basis(u, i % 8) * basis(v, i / 8) * at(mean, left + i % 8, top + i / 8);
        led[v] += basis(u, i % 8) * basis(v, i / 8) * at(guide, left + i % 8, top + i / 8);
      }
      content +=
          (denoise::kOwnContent * squared(own[v]) + denoise::kGuideContent * squared(led[v])) /
          (8 * variance);
    }
    const double belief = content > 0 ? content / (content + denoise::kContentScale) : 0;
    for (int v = 0; v < 8; ++v) {
      const double ratio = belief * (denoise::kGuideWeight * squared(led[v]) / variance +
                                     denoise::kOwnWeight * squared(squared(own[v]) / variance));
      const double kept = u + v == 0 ? own[v] : own[v] * ratio / (ratio + 1);
      for (int i = 0; i < 64; ++i) {
        const int x = left + i % 8;
        const int y = top + i / 8;
        if (x < 0 || y < 0 || x >= kWidth || y >= kHeight) continue;
        sums[y * kWidth + x] += kept * basis(u, i % 8) * basis(v, i / 8) * 64 *
                                denoise::WienerKernel::window(i % 8) *
                                denoise::WienerKernel::window(i / 8);
      }
    }
  }
}

RPCA_TEST(the_wiener_step_matches_a_plain_transform) {
  const Values mean = noisy(scene(), 10, 1);
  const Values guide = scene(0.2);
  std::vector<double> expected(mean.size());
  for (int i = 0; i < kPatchColumns * kPatchRows; ++i) {
    add_filtered_patch(mean, guide, 100, i % kPatchColumns * 4 - 4, i / kPatchColumns * 4 - 4,
                       expected);
  }
  for_each_executor([&](auto& executor) {
    const PaddedPlane inputs[] = {padded(executor, mean), padded(executor, guide)};
    const Image<float> variances[] = {patch_values(executor, 400), patch_values(executor, 0.25F)};
    const PaddedPlane output(executor, kWidth, kHeight);
    executor.for_tiles(
        2, 1,
        denoise::WienerKernel{inputs[0].plane(), inputs[1].plane(), variances[0], variances[1],
                              output.plane(), denoise::SignalWeights(denoise::Noise().spectrum),
                              true});
    const Values result = to_vector(executor, output.plane());
    for (std::size_t i = 0; i < result.size(); ++i) {
      ck_assert_double_eq_tol(result[i], expected[i], 2e-3);
    }
  });
}

RPCA_TEST(impulses_become_the_median_of_their_neighbours) {
  const Values clean = noisy(Values(std::size_t{kWidth} * kHeight, 100), 3, 1);
  Values hit = clean;
  Values expected = clean;
  for (int i = 0; i < 30; ++i) {
    const int x = 2 + 3 * i;
    const int y = 1 + i * 11 % 40;
    std::vector<double> around;
    for (const int n : {0, 1, 2, 3, 5, 6, 7, 8})
      around.push_back(at(clean, x + n % 3 - 1, y + n / 3 - 1));
    std::sort(around.begin(), around.end());
    hit[y * kWidth + x] = i % 2 == 0 ? 0 : 255;
    expected[y * kWidth + x] = static_cast<float>((around[3] + around[4]) / 2);
  }
  for_each_executor([&](auto& executor) {
    const PaddedPlane frame = padded(executor, hit);
    const PaddedPlane prediction = padded(executor, clean);
    const PaddedPlane spare(executor, kWidth, kHeight);
    const Image<float> noise = patch_values(executor, 9);
    const Image<int> used(executor, kShape.cell_columns(), kShape.cell_rows());
    const denoise::CleanedCells cleaned{spare.plane(), used};
    const denoise::ImpulseRule rule(denoise::Noise{});
    const auto run = [&](const auto& kernel) {
      denoise::for_cells(executor, kWidth, kHeight, kernel);
    };
    run(denoise::SuspectKernel{frame.plane(), prediction.plane(), noise, used, rule});
    run(denoise::ImpulseKernel{frame.plane(), prediction.plane(), noise, cleaned, rule, true});
    run(denoise::KeepCleanedKernel{cleaned, frame.plane()});
    ck_assert(to_vector(executor, frame.plane()) == expected);
  });
}

constexpr int kGroupValues = denoise::GroupKernel::kPixels * denoise::kGroupSize;

// Shrinks a group that is its own pilot.
struct ShrinkGroupKernel {
  using Scratch = denoise::GroupKernel::Scratch;

  float* group;
  float variance;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int /*x*/, int /*y*/) const {
    constexpr int kSize = denoise::kGroupSize;
    team.for_each(kSize, kGroupValues / kSize, [&](int x, int y) {
      scratch.pilot[y][x] = scratch.noisy[y][x] = group[y * kSize + x];
    });
    denoise::GroupKernel::shrink(team, scratch, variance);
    team.for_each(kSize, kGroupValues / kSize,
                  [&](int x, int y) { group[y * kSize + x] = scratch.result[y][x]; });
  }
};

RPCA_TEST(a_group_has_each_singular_value_weighted) {
  constexpr double kVariance = 50;
  const double ridge = denoise::kRidge * 64 * kVariance;
  const auto cosine = [](int k, int i, int size) {
    return std::cos((i + 0.5) * k * M_PI / size) * std::sqrt(2.0 / size);
  };
  Values group(kGroupValues);
  std::vector<double> expected(kGroupValues);
  for (int k = 1; k < denoise::kGroupSize; ++k) {
    const double value = 900.0 / (k * k);
    for (int i = 0; i < kGroupValues; ++i) {
      const double part = value * cosine(2 * k, i / denoise::kGroupSize, 64) *
                          cosine(k, i % denoise::kGroupSize, denoise::kGroupSize);
      group[i] += static_cast<float>(part);
      expected[i] += part * value * value / (value * value + ridge);
    }
  }
  for_each_executor([&](auto& executor) {
    const Image<float> image = to_image(executor, group, kGroupValues);
    executor.for_tiles(1, 1, ShrinkGroupKernel{image.data(), kVariance});
    const Values result = to_vector(executor, image.plane());
    for (int i = 0; i < kGroupValues; ++i) ck_assert_double_eq_tol(result[i], expected[i], 0.01);
  });
}

}  // namespace
}  // namespace rpca::test
