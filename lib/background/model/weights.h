// What each feature is divided by. It changes slowly, so it is worked out for a few rows a frame.
#pragma once

#include <array>

#include "background/model/residual.h"

namespace rpca::background {

// A feature times its weight is kRatioUnit at the threshold.
constexpr int kRatioUnit = 32;

// A threshold joins a multiple of the pixel's noise with a floor. A floor is a number of 8-bit
// levels, and grows by a share of the background's brightness, slope or saturation.
constexpr float kLevelGain = 1.7;
constexpr float kLevelFloor = 6;
constexpr float kLevelShare = 0.06;
constexpr float kLevelEdge = 0.2;
constexpr float kTextureGain = 1.8;
constexpr float kTextureFloor = 14;
constexpr float kTextureEdge = 0.3;
constexpr float kColorGain = 2.2;
constexpr float kColorFloor = 5;
constexpr float kColorShare = 0.13;

struct Weights {
  template <class Executor>
  Weights(Executor& executor, int width, int height)
      : of(feature_images(executor, width, height)), inverse_brightness(executor, width, height) {}

  std::array<Image<Share>, 3> of;  // each Feature
  Image<Share> inverse_brightness;
};

// Thresholds are worked out in sixteenths and floors in quarters, to leave room.
struct Weigher {
  Rows rows;
  Yuv<const Level> lit;
  Yuv<const Level> noise;
  Plane<const Age> support;
  Plane<const std::uint8_t> ignored;
  float scale;        // of every threshold
  float floor_scale;  // of the constant floors, which follow the scene's contrast
  Yuv<Share> weights;
  Plane<Share> inverse_brightness;

  // The feature is measured in `parts` of a Level.
  template <class Width>
  RPCA_KERNEL FixedLanes<Width> weight(Feature feature, Pixels<Width> at, float gain,
                                       FixedLanes<Width> floor, float parts) const {
    const auto threshold =
        length_of(times(at(noise[feature]), share(gain * parts / 16)), floor >> 2);
    const float dividend = kRatioUnit * 32768.0F * parts / (16 * scale);
    return quotient(dividend, most(threshold, static_cast<int>(dividend / 32767) + 1));
  }

  RPCA_KERNEL Fixed floor_of(float levels) const { return fixed(levels * floor_scale, kUnit / 4); }
};

struct WeighLumaKernel : Weigher {
  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> cell) const {
    const Pixels<Width> at = rows.luma(cell);
    const auto due = rows.unsettled(at(support));
    if (!any_of(due)) return;
    const auto brightness = most(at(lit[0]) - kGainOrigin, kDimmingUnit + 1);
    const auto edge =
        size_of(at(lit[0], 1) - at(lit[0], -1)) + size_of(at(lit[0], 0, 1) - at(lit[0], 0, -1));
    const auto level_floor = floor_of(kLevelFloor) + times(brightness, share(kLevelShare / 4)) +
                             times(edge, share(kLevelEdge / 4));
    const auto texture_floor = floor_of(kTextureFloor) + times(edge, share(kTextureEdge / 4));
    const auto watched = (at(support) > 0) & (at(ignored) < 1);
    at.update(weights[kLevelFeature], due,
              watched & weight(kLevelFeature, at, kLevelGain, level_floor, 1));
    at.update(weights[kTextureFeature], due,
              weight(kTextureFeature, at, kTextureGain, texture_floor, 4));
    at.update(inverse_brightness, due, quotient(kDimmingUnit * 32768.0F, brightness));
  }
};

struct WeighColorKernel : Weigher {
  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> cell) const {
    const Pixels<Width> at = rows.chroma(cell);
    const auto due = rows.unsettled(at.doubled(support));
    if (!any_of(due)) return;
    const auto floor = floor_of(kColorFloor) + times(saturation(lit, at), share(kColorShare / 4));
    const auto watched = (at.doubled(support) > 0) & (at.doubled(ignored) < 1);
    at.update(weights[kColorFeature], due,
              watched & weight(kColorFeature, at, kColorGain, floor, 2));
  }
};

template <class Executor>
void weigh(Executor& executor, const Weigher& weigher, bool has_color) {
  const Plane<const Level> chroma = weigher.lit[1];
  const int pairs = weigher.rows.count(chroma.height);
  if (has_color) for_pixels(executor, chroma.width, pairs, WeighColorKernel{weigher});
  for_pixels(executor, 2 * chroma.width, 2 * pairs, WeighLumaKernel{weigher});
}

}  // namespace rpca::background
