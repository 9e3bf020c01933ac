// The per-pixel stages of the background model against plain formulas, on the 8-bit scale.
#include <algorithm>

#include "background/model/evidence.h"
#include "background/model/ingest.h"
#include "background/model/learning.h"
#include "background/model/lighting.h"
#include "background/model/modes.h"
#include "support/executors.h"
#include "support/landscape.h"
#include "support/test.h"

namespace rpca::background {
namespace {

using test::for_each_executor;
using test::random_values;
using test::to_vector;

constexpr int kWidth = 70;
constexpr int kHeight = 36;
constexpr int kPixels = kWidth * kHeight;

// A plane on the host, in steps of `unit`.
struct Samples {
  std::vector<Level> values;
  int width;
  double unit;

  double operator()(int x, int y) const {
    const int height = static_cast<int>(values.size()) / width;
    return values[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)] / unit;
  }

  double binomial(int x, int y) const {
    double sum = 0;
    for (int i = 0; i < 9; ++i) {
      sum += (*this)(x + i % 3 - 1, y + i / 3 - 1) * (i % 3 == 1 ? 2 : 1) * (i / 3 == 1 ? 2 : 1);
    }
    return sum / 16;
  }
};

template <class Executor>
Samples fetch(Executor& executor, Plane<Level> plane, double unit = kUnit) {
  return {to_vector(executor, plane), plane.width, unit};
}

template <class Executor>
Samples randomise(Executor& executor, Plane<Level> plane, int seed, int low, int high,
                  int margin = 0, double unit = kUnit) {
  const auto values = random_values<Level>(seed, plane.width * plane.height, low, high);
  upload(executor, values.data(), plane);
  if (margin > 0) extend_border(executor, plane, margin);
  return {values, plane.width, unit};
}

// Random planes for a Residual. Every third seed gives only extremes.
struct RandomResidual {
  template <class Executor>
  RandomResidual(Executor& executor, int seed, int largest_difference)
      : frame_image(executor, kWidth, kHeight),
        lit_image(executor, kWidth, kHeight),
        difference_image(executor, kWidth, kHeight, kPeakReach),
        weights(executor, kWidth, kHeight),
        memory(executor, kWidth, kHeight),
        ignored(executor, kWidth, kHeight) {
    for (int c = 0; c < 3; ++c) {
      const int base = seed + 30 * c;
      frame[c] = randomise(executor, frame_image[c], base + 3, 0, kMaxLevel);
      lit[c] = randomise(executor, lit_image[c], base + 6, 0, kMaxLevel, 1);
      difference[c] = randomise(executor, difference_image[c], base + 9, -4 * largest_difference,
                                4 * largest_difference, kPeakReach, 4);
      noise[c] = randomise(executor, memory.noise[c].plane(), base + 12, 0, 8 * kLevelUnit);
      plate[c] = randomise(executor, memory.plate[c], base + 15, 0, kMaxLevel);
    }
    fill(executor, memory.support.plane(), kMaxAge);
    weigh(executor,
          {{},
           lit_image,
           planes_of<const Level>(memory.noise),
           memory.support,
           ignored,
           1,
           1,
           planes_of<Share>(weights.of),
           weights.inverse_brightness},
          true);
  }

  Residual residual() const {
    return {frame_image, lit_image, difference_image, weights.inverse_brightness};
  }

  double brightness(int x, int y) const { return std::max(lit[0](x, y) - 8, 16.0); }

  LumaResidual<double> luma(int x, int y) const {
    const double mean = difference[0].binomial(x, y);
    const double dimming = mean / brightness(x, y);
    double texture = 0;
    double edge = 0;
    for (const int dx : {0, 1}) {
      const auto across = [&](const Samples& s) {
        return s(x + dx, y + 1 - dx) - s(x - dx, y - 1 + dx);
      };
      texture +=
          std::abs(across(difference[0]) - std::clamp(dimming, -0.625, 0.625) * across(lit[0]));
      edge += std::abs(across(lit[0]));
    }
    const double shade = mean < 0 ? std::clamp(8 * (dimming + kDeepestShadow), 0.0, 1.0) : 0;
    return {std::abs(mean), texture, edge, shade};
  }

  double color(int x, int y) const {
    const double fading =
        std::clamp(difference[0](2 * x, 2 * y) / brightness(2 * x, 2 * y), -0.625, 0.0);
    const auto distance = [&](double scale) {
      return std::hypot(difference[1].binomial(x, y) - scale * (lit[1](x, y) - 128),
                        difference[2].binomial(x, y) - scale * (lit[2](x, y) - 128));
    };
    return std::min(distance(0), distance(fading));
  }

  YuvImage frame_image, lit_image, difference_image;
  Weights weights;
  Memory memory;
  Image<std::uint8_t> ignored;
  Samples frame[3], lit[3], difference[3], noise[3], plate[3];
};

template <class Function>
void for_each_pixel(int step, const Function& function) {
  for (int y = 0; y < kHeight / step; ++y) {
    for (int x = 0; x < kWidth / step; ++x) function(x, y);
  }
}

template <class Executor>
void paint(Executor& executor, const YuvImage& image, const std::vector<float>& luma) {
  upload(executor, test::quantised<Level>(luma, kLevelUnit).data(), image[0]);
  for (int c = 1; c < 3; ++c) fill(executor, image[c], kNeutral);
}

}  // namespace

RPCA_LOOP_TEST(weights_are_reciprocal_thresholds, 3) {
  for_each_executor([&](auto& executor) {
    const RandomResidual given(executor, index, 1);
    const auto threshold = [&](Feature feature, int parts) {
      return [parts, weights = fetch(executor, given.weights.of[feature].plane(), 32768)](
                 int x, int y) { return kRatioUnit * parts / (kUnit * weights(x, y)); };
    };
    const auto level = threshold(kLevelFeature, 1);
    const auto texture = threshold(kTextureFeature, 4);
    const auto color = threshold(kColorFeature, 2);
    const auto assert_joins = [](double found, double noise, double floor) {
      ck_assert_double_eq_tol(found, std::hypot(noise, floor), 0.08 * found + 0.5);
    };
    for_each_pixel(1, [&](int x, int y) {
      const double edge = given.luma(x, y).edge;
      assert_joins(level(x, y), kLevelGain * given.noise[0](x, y),
                   kLevelFloor + kLevelShare * given.brightness(x, y) + kLevelEdge * edge);
      assert_joins(texture(x, y), kTextureGain * 4 * given.noise[1](x, y),
                   kTextureFloor + kTextureEdge * edge);
    });
    for_each_pixel(2, [&](int x, int y) {
      const double vivid = std::abs(given.lit[1](x, y) - 128) + std::abs(given.lit[2](x, y) - 128);
      assert_joins(color(x, y), kColorGain * 2 * given.noise[2](x, y),
                   kColorFloor + kColorShare * vivid);
    });
  });
}

RPCA_LOOP_TEST(evidence_follows_its_formula, 6) {
  for_each_executor([&](auto& executor) {
    const RandomResidual given(executor, index, index < 3 ? 255 : 60);
    const Image<Fixed> colors(executor, kWidth, kHeight / 2);
    const Image<std::uint8_t> evidence(executor, kWidth, kHeight);
    const auto& weights = given.weights.of;
    for_pixels(
        executor, kWidth / 2, kHeight / 2,
        ColorEvidenceKernel{given.residual(), given.memory.noise[2], weights[2], {}, colors});
    for_pixels(
        executor, kWidth, kHeight,
        EvidenceKernel{
            given.residual(), given.memory.noise[0], weights[0], weights[1], colors, {}, evidence});
    Samples weight[3];
    for (int k = 0; k < 3; ++k) weight[k] = fetch(executor, weights[k].plane(), 512.0 * kRatioUnit);
    const auto ratio = [](double value) { return std::clamp(value, 0.0, 2.5); };
    const Samples color_scores = fetch(executor, colors.plane(), kScoreUnit);
    for_each_pixel(2, [&](int x, int y) {
      const auto length = [&](int dx, int dy) {
        return std::hypot(given.difference[1](x + dx, y + dy), given.difference[2](x + dx, y + dy));
      };
      const double own = length(0, 0) + 2 * given.noise[2](x, y);
      const double halo =
          kColorHalo * std::max({length(-2, 0), length(2, 0), length(0, -2), length(0, 2)});
      const double loudness = length(0, 0) / 2 * weight[2](x, y);
      if (loudness < kQuiet - 0.05) {
        ck_assert_double_eq_tol(color_scores(2 * x, y), kQuietColorShare * squared(loudness), 0.03);
      }
      if (std::abs(own - halo) < 0.1 * halo || loudness < kQuiet + 0.05) return;
      const double size = own < halo ? 0 : std::min(given.color(x, y), own);
      ck_assert_double_eq_tol(std::sqrt(color_scores(2 * x + 1, y)),
                              ratio(size / 2 * weight[2](x, y)), 0.22);
    });
    const auto found = to_vector(executor, evidence.plane());
    for_each_pixel(1, [&](int x, int y) {
      const LumaResidual<double> luma = given.luma(x, y);
      const Samples& d = given.difference[0];
      const double peak = std::max({std::abs(d(x - 3, y)), std::abs(d(x + 3, y)),
                                    std::abs(d(x, y - 3)), std::abs(d(x, y + 3))});
      const double loudness = std::abs(d(x, y)) * weight[0](x, y);
      const double color = color_scores(x, y / 2);
      if (loudness < kQuiet - 0.05 && color < kLoudColor - 0.01) {
        ck_assert_double_eq_tol(found[y * kWidth + x], 128 * (squared(loudness) + color), 5);
      }
      if (loudness < kQuiet + 0.05 && color < kLoudColor + 0.01) return;
      const double own = std::abs(d(x, y)) + given.noise[0](x, y);
      if (std::abs(own - kHalo * peak) < 0.1) return;
      const double level = squared(ratio(std::min(luma.mean, own) * weight[0](x, y)));
      const double texture =
          ratio((luma.texture - kPenumbra * peak * luma.shade) / 4 * weight[1](x, y));
      const double other = squared(std::min(texture, 2 * ratio(own * weight[0](x, y)))) + color;
      const double cap = kShadeCap + kShadeWitness * std::min(other, 2.0);
      const double sum = level - luma.shade * std::max(level - cap, 0.0) + other;
      const double score = own < kHalo * peak ? sum / 8 : sum;
      ck_assert_double_eq_tol(found[y * kWidth + x],
                              std::min({128 * score, 96 + 32 * score, 255.0}), 14);
    });
  });
}

RPCA_LOOP_TEST(learning_takes_the_frame_only_where_it_is_uncovered, 3) {
  for_each_executor([&](auto& executor) {
    const RandomResidual given(executor, index, 30);
    const Memory& memory = given.memory;
    fill(executor, memory.cover.plane().window(0, 0, 20, kHeight), 255);
    learn(executor, memory, given.residual(),
          {{1, 2}, AgeStep(0, 0.25), share(0.25F), fixed(12, kUnit), share(0.5F), 0, kMaxAge, 0},
          true);
    for (int c = 0; c < 3; ++c) {
      const int step = c == 0 ? 1 : 2;
      const Samples plate = fetch(executor, memory.plate[c]);
      for_each_pixel(step, [&](int x, int y) {
        const double target = (x * step < 20 ? given.lit : given.frame)[c](x, y);
        const double reach = 12 + 2 * given.noise[c == 0 ? 0 : 2](x, y);
        const double rate = y * step / 2 % 2 == 1 ? 0.25 : 0;
        const double old = given.plate[c](x, y);
        ck_assert_double_eq_tol(plate(x, y), old + rate * std::clamp(target - old, -reach, reach),
                                0.03);
      });
    }
    const Samples noise = fetch(executor, memory.noise[kTextureFeature].plane());
    const Samples held = fetch(executor, memory.held.plane(), kTicksPerSecond);
    for_each_pixel(1, [&](int x, int y) {
      const bool visited = y / 2 % 2 == 1;
      ck_assert_double_eq(held(x, y), visited && x < 20 ? 0.25 : 0);
      const double old = given.noise[kTextureFeature](x, y);
      const double excess = given.luma(x, y).texture / 4 - old;
      if (std::abs(excess) < 0.3) return;
      const double move =
          excess > 0 ? std::min(excess, kNoiseLeap * (old + 0.5)) : -kNoiseFall * old;
      ck_assert_double_eq_tol(noise(x, y), old + (visited && x >= 20 ? move / 2 : 0), 0.12);
    });
  });
}

RPCA_TEST(a_brief_visit_attends_only_to_covered_and_young_pixels) {
  for_each_executor([&](auto& executor) {
    const RandomResidual given(executor, 0, 30);
    const Memory& memory = given.memory;
    fill(executor, memory.cover.plane().window(0, 0, 21, kHeight), 255);
    fill(executor, memory.support.plane().window(51, 0, kWidth - 51, kHeight), age_of(1));
    learn(executor, memory, given.residual(),
          {{0, 1, true},
           AgeStep(0, 0.25),
           share(0.25F),
           fixed(12, kUnit),
           share(0.5F),
           0,
           kMaxAge,
           0},
          true);
    const Samples plate = fetch(executor, memory.plate[0]);
    const Samples held = fetch(executor, memory.held.plane(), kTicksPerSecond);
    const Samples support = fetch(executor, memory.support.plane(), 1);
    for_each_pixel(1, [&](int x, int y) {
      ck_assert_double_eq(held(x, y), x < 21 ? 0.25 : 0);
      if (x >= 21 && x < 51) ck_assert_double_eq(plate(x, y), given.plate[0](x, y));
      if (x >= 51) ck_assert_double_gt(support(x, y), age_of(1));
    });
  });
}

RPCA_LOOP_TEST(a_planted_light_is_found, 3) {
  const auto scene = test::Landscape(index).view(kWidth, kHeight);
  const double gain = std::array{0.3, 1.0, 1.15}[index];
  std::vector<float> relit(kPixels);
  for_each_pixel(1, [&](int x, int y) {
    const double local = 1 + 0.001 * (x - kWidth / 2.0);
    relit[y * kWidth + x] = static_cast<float>(8 + gain * local * (scene[y * kWidth + x] - 8));
  });
  for_each_executor([&](auto& executor) {
    const YuvImage base(executor, kWidth, kHeight);
    const YuvImage frame(executor, kWidth, kHeight);
    const YuvImage lit(executor, kWidth, kHeight);
    const YuvImage differences(executor, kWidth, kHeight, kPeakReach);
    const Image<std::uint8_t> cover(executor, kWidth, kHeight);
    paint(executor, base, scene);
    paint(executor, frame, relit);
    Lighting lighting(executor, kWidth, kHeight);
    const Light light = lighting.fit(executor, frame, base, cover);
    lighting.apply_to_luma(executor, light, 0, frame[0], base[0], base[0], lit[0], differences[0]);
    lighting.apply_to_chroma(executor, light, 0, frame, base, lit, differences);
    ck_assert_double_eq_tol(light.gain, gain, 0.1);
    ck_assert_double_lt(light.misfit, 1);
    const Samples luma = fetch(executor, lit[0]);
    const Samples chroma = fetch(executor, lit[1]);
    for_each_pixel(1, [&](int x, int y) {
      ck_assert_double_eq_tol(luma(x, y), relit[y * kWidth + x], 0.04 * luma(x, y));
      ck_assert_double_eq_tol(chroma(x, y), 128, 0.2);
    });
  });
}

RPCA_TEST(a_planted_mode_is_learned_and_fitted) {
  const auto scene = test::Landscape(1).view(kWidth, kHeight);
  const auto pattern = random_values<float>(0, kPixels, -15, 15);
  const auto mixed = [&](double amount) {
    std::vector<float> picture = scene;
    for (int i = 0; i < kPixels; ++i) picture[i] += static_cast<float>(amount * pattern[i]);
    return picture;
  };
  for_each_executor([&](auto& executor) {
    const Memory memory(executor, kWidth, kHeight);
    const YuvImage frame(executor, kWidth, kHeight);
    const YuvImage sum(executor, kWidth, kHeight);
    paint(executor, memory.plate, scene);
    fill(executor, memory.support.plane(), kMaxAge);
    Modes modes(executor, kWidth, kHeight, 3);
    for (int i = 0; i < 12; ++i) {
      paint(executor, frame, mixed(std::cos(2.0 * i)));
      const Yuv<const Level> base = modes.fit(executor, memory, frame, sum);
      modes.start_learning(executor, memory, frame, base[0], base);
      modes.finish_learning(executor);
    }
    ck_assert_int_eq(modes.active(), 1);
    const auto wanted = mixed(0.7);
    paint(executor, frame, wanted);
    modes.fit(executor, memory, frame, sum);
    const Samples found = fetch(executor, sum[0]);
    for_each_pixel(1, [&](int x, int y) {
      ck_assert_double_eq_tol(found(x, y), wanted[y * kWidth + x], 0.8);
    });
  });
}

RPCA_LOOP_TEST(rgb_becomes_limited_range_yuv, 3) {
  const VideoFormat format{&pixel_format("RGB"), kWidth, kHeight, true};
  auto bytes = random_values<std::uint8_t>(index, 3 * kPixels, 0, 255);
  for_each_executor([&](auto& executor) {
    typename std::decay_t<decltype(executor)>::Staging staging;
    PlanarFrame frame;
    frame.read(executor, executor.stage_input(packed_view(format, bytes.data()), staging));
    Ingest ingest(executor, format, 0);
    const Yuv<Level> picture = ingest.read(executor, frame);
    const Samples luma = fetch(executor, picture[0]);
    const Samples red = fetch(executor, picture[2]);
    for_each_pixel(2, [&](int x, int y) {
      double v = 128;
      for (int i = 0; i < 4; ++i) {
        const int at = 3 * ((2 * y + i / 2) * kWidth + 2 * x + i % 2);
        const std::uint8_t* rgb = &bytes[at];
        ck_assert_double_eq_tol(luma(2 * x + i % 2, 2 * y + i / 2),
                                16 + 0.2568 * rgb[0] + 0.5041 * rgb[1] + 0.0979 * rgb[2], 0.05);
        v += (0.4392 * rgb[0] - 0.3678 * rgb[1] - 0.0714 * rgb[2]) / 4;
      }
      ck_assert_double_eq_tol(red(x, y), v, 0.05);
    });
  });
}

}  // namespace rpca::background
