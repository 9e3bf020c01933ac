// The live filter's kernels against plain references.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "denoise/kalman.h"
#include "denoise/motion.h"
#include "denoise/noise_samples.h"
#include "denoise/wiener.h"
#include "kernels/denoise_planes.h"
#include "support/test.h"

namespace rpca::test {
namespace {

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

RPCA_LOOP_TEST(without_taps_cells_move_by_whole_pixels, 2) {
  const Values values = scene();
  const int columns = kShape.cell_columns();
  Values offsets[2];
  for (int axis = 0; axis < 2; ++axis) {
    offsets[axis] = random_values<float>(axis, columns * kShape.cell_rows(), -4, 4);
    for (float& offset : offsets[axis]) offset *= 0.7F;
  }
  offsets[0][20] = offsets[1][20] = 0;
  for_each_executor([&](auto& executor) {
    const PaddedPlane picture = padded(executor, values);
    const PaddedPlane moved(executor, kWidth, kHeight);
    const Image<float> flows[] = {to_image(executor, offsets[0], columns),
                                  to_image(executor, offsets[1], columns)};
    const denoise::PlaneFlow flow{{flows[0], flows[1]}, 0, 0};
    const bool in_place = index == 1;
    denoise::for_cells(
        executor, kWidth, kHeight,
        denoise::CompensateKernel{picture.plane(), moved.plane(), flow, nullptr, in_place});
    if (in_place) {
      denoise::for_cells(executor, kWidth, kHeight,
                         denoise::KeepMovedKernel{moved.plane(), picture.plane(), flow});
    }
    const Values result = to_vector(executor, (in_place ? picture : moved).plane());
    for (int i = 0; i < kWidth * kHeight; ++i) {
      const int x = i % kWidth;
      const int y = i / kWidth;
      const auto shift = [&](int axis) {
        return static_cast<int>(std::lround(offsets[axis][y / 8 * columns + x / 8]));
      };
      ck_assert_double_eq(result[i], at(values, x + shift(0), y + shift(1)));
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

// The mean over the 2 * reach blocks on a side around the corner (x, y).
double mean_around(const Values& energies, int x, int y, int reach) {
  using Mirror = denoise::MirrorKernel<1>;
  double sum = 0;
  for (int j = y - reach; j < y + reach; ++j) {
    for (int i = x - reach; i < x + reach; ++i) {
      sum += energies[Mirror::mirrored(j, kPatchRows - 1) * (kPatchColumns - 1) +
                      Mirror::mirrored(i, kPatchColumns - 1)];
    }
  }
  return sum / squared(2 * reach);
}

// With no change beyond the noise, then with much.
RPCA_LOOP_TEST(the_gain_is_kalmans_with_unexplained_change_as_doubt, 2) {
  constexpr float kVariance = 100;
  constexpr float kCoarseColour = 0.8F;
  constexpr int kBlocks = (kPatchColumns - 1) * (kPatchRows - 1);
  const int most = index == 0 ? 100 : 700;
  const Values energies[] = {random_values<float>(0, kBlocks, 0, most),
                             random_values<float>(1, kBlocks, 0, most)};
  Values carried = random_values<float>(3, kPatchColumns * kPatchRows, 0, 1000);
  for (float& variance : carried) variance = squared(variance / 1000);
  for_each_executor([&](auto& executor) {
    const Image<float> changes[] = {to_image(executor, energies[0], kPatchColumns - 1, 2),
                                    to_image(executor, energies[1], kPatchColumns - 1, 2)};
    denoise::mirror_borders<2>(executor, changes[0].plane(), changes[1].plane());
    const Image<float> noise = patch_values(executor, kVariance);
    const Image<float> prior = to_image(executor, carried, kPatchColumns);
    const Image<float> gain(executor, kPatchColumns, kPatchRows);
    executor.for_each(
        kPatchColumns, kPatchRows,
        denoise::GainKernel{{{changes[0], changes[1]}}, {{1, kCoarseColour}}, noise, prior, gain});
    const Values result = to_vector(executor, gain.plane());
    for (int i = 0; i < kPatchColumns * kPatchRows; ++i) {
      const double rest = std::max(1.0 - carried[i] / denoise::kRestingUncertainty, 0.0);
      const auto excess = [&](int scale, int reach, double allowance) {
        const double energy =
            mean_around(energies[scale], i % kPatchColumns, i / kPatchColumns, reach);
        return std::max(energy * (scale == 0 ? 1 : kCoarseColour) / kVariance -
                            allowance * (1 + carried[i] + denoise::kRestingAllowance * rest),
                        0.0);
      };
      const double mismatch = denoise::kFineMismatch * excess(0, 1, denoise::kFineAllowance) +
                              denoise::kCoarseMismatch * excess(1, 1, denoise::kCoarseAllowance) +
                              denoise::kWideMismatch * excess(1, 2, denoise::kWideAllowance);
      const double doubt = carried[i] + (index == 0 ? 0 : mismatch);
      ck_assert_double_eq_tol(
          result[i], std::max<double>(doubt / (doubt + 1), denoise::kLeastUncertainty), 1e-4);
    }
  });
}

// For each band, the mean square of one cell's cosine coefficients.
template <class Pixel>
std::array<double, denoise::kBands> band_energies(int cell_x, int cell_y, const Pixel& pixel) {
  constexpr int kSizes[] = {5, 9, 21, 28};
  std::array<double, denoise::kBands> energies{};
  for (int n = 1; n < 64; ++n) {
    double coefficient = 0;
    for (int i = 0; i < 64; ++i) {
      coefficient +=
          basis(n % 8, i % 8) * basis(n / 8, i / 8) * pixel(8 * cell_x + i % 8, 8 * cell_y + i / 8);
    }
    const int band = denoise::band_of(n % 8, n / 8);
    energies[band] += squared(coefficient) / kSizes[band];
  }
  return energies;
}

// Every whole cell, then one in each four. Each cell's brightness is its number, which tells it.
RPCA_LOOP_TEST(noise_samples_match_a_plain_transform, 2) {
  constexpr int kColumns = kWidth / 8;
  constexpr int kCells = kColumns * (kHeight / 8);
  const int run = index == 0 ? 1 : 4;
  const int count = kCells / run;
  const Values prediction = scene();
  const Values cleaned = noisy(prediction, 5, 1);
  Values frame = cleaned;
  frame[3 * kWidth + 3] = 1000;
  Values numbers(kCells);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  std::vector<int> used(kCells);
  used[0] = 1;
  for_each_executor([&](auto& executor) {
    const PaddedPlane planes[] = {padded(executor, frame), padded(executor, cleaned),
                                  padded(executor, prediction)};
    const Image<int> has_impulse = to_image(executor, used, kColumns);
    const Image<float> brightness = to_image(executor, numbers, kColumns);
    const Image<float> zeros = patch_values(executor, 0);
    const Image<denoise::NoiseSample> samples(executor, count);
    executor.for_items(count, denoise::SampleKernel{planes[0].plane(),
                                                    {planes[1].plane(), has_impulse},
                                                    planes[2].plane(),
                                                    zeros,
                                                    {brightness, 0, 0},
                                                    {{zeros.plane(), zeros.plane()}, 0, 0},
                                                    samples.data(),
                                                    count,
                                                    5});
    int taken = 0;
    for (const denoise::NoiseSample& sample : to_vector(executor, samples.plane())) {
      const auto cell = static_cast<int>(sample.brightness);
      ck_assert_int_eq(cell / run, taken++);
      const auto energies = [&](float now, float before) {
        return band_energies(cell % kColumns, cell / kColumns, [&](int x, int y) {
          return now * at(cleaned, x, y) + before * at(prediction, x, y);
        });
      };
      const auto own = energies(1, 0);
      const auto change = energies(1, -1);
      for (int band = 0; band < denoise::kBands; ++band) {
        ck_assert_double_eq_tol(sample.energy[band] / own[band], 1, 1e-3);
        ck_assert_double_eq_tol(sample.change[band] / change[band], 1, 1e-3);
      }
      ck_assert_double_eq_tol(sample.predicted_energy / energies(0, 1)[0], 1, 1e-3);
      ck_assert_double_eq(sample.impulses, cell == 0 ? 1 : 0);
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

// With a prediction, and without.
RPCA_LOOP_TEST(impulses_become_the_median_of_their_neighbours, 2) {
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
    run(denoise::ImpulseKernel{frame.plane(), prediction.plane(), noise, cleaned, rule,
                               index == 0});
    run(denoise::KeepCleanedKernel{cleaned, frame.plane()});
    ck_assert(to_vector(executor, frame.plane()) == expected);
  });
}

}  // namespace
}  // namespace rpca::test
