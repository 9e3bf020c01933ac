// RGB is filtered as its mean and two differences, straight from and to its interleaved samples.
#pragma once

#include "denoise/picture.h"
#include "denoise/quantise.h"

namespace rpca::denoise {

// The differences are scaled so that noise which is independent in the three channels is smaller
// by this factor in all three planes.
constexpr float kRgbNoiseGain = 1.7320508F;
constexpr float kRedBlueScale = 0.40824829F;  // 1 / sqrt(6)
constexpr float kGreenScale = 0.23570226F;    // 1 / sqrt(18)

// Green is the second of a pixel's `Step` samples, and any alpha the fourth.
template <int Step>
struct ImportRgbKernel {
  Plane<const std::uint8_t> source;
  Plane<float> target;
  Vec<std::int16_t, 3> weights;
  float gain;
  float offset;

  // `red_sign` is 1 if red comes before blue, or else -1.
  static ImportRgbKernel for_plane(int p, int red_sign, Plane<const std::uint8_t> source,
                                   Plane<float> target) {
    const auto red = static_cast<std::int16_t>(red_sign);
    if (p == 0) return {source, target, {{1, 1, 1}}, 1.0F / 3, 0};
    if (p == 2) return {source, target, {{1, -2, 1}}, kGreenScale, kMidGrey};
    return {source, target, {{red, 0, static_cast<std::int16_t>(-red)}}, kRedBlueScale, kMidGrey};
  }

  RPCA_KERNEL void operator()(int x, int y) const {
    const auto term = [&](int i) { return weights[i] * source(Step * x + i, y); };
    target(x, y) = offset + gain * static_cast<std::int16_t>(term(0) + term(1) + term(2));
  }
};

template <int Step, class Correction>
struct ExportRgbKernel {
  Planes source;
  Plane<const std::uint8_t> input;  // for its alpha
  Plane<std::uint8_t> target;
  float red_sign;
  Correction unclip;
  Quantiser<std::uint8_t> quantise;

  RPCA_KERNEL void operator()(int x, int y) const {
    const float mean = source[0](x, y);
    const float first_last = (source[1](x, y) - kMidGrey) * (red_sign * (0.5F / kRedBlueScale));
    const float purple = (source[2](x, y) - kMidGrey) * (1 / (6 * kGreenScale));
    target(Step * x, y) = quantise(unclip(mean + purple + first_last));
    target(Step * x + 1, y) = quantise(unclip(mean - 2 * purple));
    target(Step * x + 2, y) = quantise(unclip(mean + purple - first_last));
    if constexpr (Step == 4) target(Step * x + 3, y) = input(Step * x + 3, y);
  }
};

}  // namespace rpca::denoise
