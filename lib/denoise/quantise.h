// From the denoiser's floats to a format's samples.
#pragma once

#include "denoise/noise_model.h"

namespace rpca::denoise {

// Clipped noise has a mean that lies inwards of the true level. This moves it back, by a fit to
// the mean of a censored normal distribution.
struct Unclip {
  static constexpr float kBiasAtLimit = 0.399F;  // in sigmas, as is the mean there
  static constexpr float kReach = 2.5F;

  float low_start = 0;
  float low_slope = 0;
  float low_bias = 0;
  float high_start = 0;
  float high_slope = 0;
  float high_bias = 0;
  float low = 0;
  float high = 0;

  Unclip(const Clipping& clipping, float gain) : low(clipping.low), high(clipping.high) {
    const auto slope = [](float sigma) {
      return sigma > 0 ? 1 / ((kReach - kBiasAtLimit) * sigma) : 0;
    };
    low_start = low + kReach * gain * clipping.low_sigma;
    low_slope = slope(gain * clipping.low_sigma);
    low_bias = kBiasAtLimit * gain * clipping.low_sigma;
    high_start = high - kReach * gain * clipping.high_sigma;
    high_slope = slope(gain * clipping.high_sigma);
    high_bias = kBiasAtLimit * gain * clipping.high_sigma;
  }

  // Never past a limit: black bars stay as they are.
  RPCA_KERNEL float operator()(float value) const {
    const float dark = squared(squared(greater((low_start - value) * low_slope, 0.0F)));
    const float light = squared(squared(greater((value - high_start) * high_slope, 0.0F)));
    return clamped(value - low_bias * dark + high_bias * light, lesser(value, low),
                   greater(value, high));
  }
};

struct NotClipped {
  RPCA_KERNEL float operator()(float value) const { return value; }
};

// Calls function(Unclip), or function(NotClipped) if that does the same.
template <class Function>
void with_unclip(const Clipping& clipping, float gain, const Function& function) {
  clipping.low_sigma > 0 || clipping.high_sigma > 0 ? function(Unclip(clipping, gain))
                                                    : function(NotClipped());
}

template <class T>
struct Quantiser {
  float gain;  // to steps of the format's depth
  float steps;
  int shift;

  explicit Quantiser(const PixelFormat& format)
      : gain(static_cast<float>(1 << (format.depth - 8))),
        steps(static_cast<float>((1 << format.depth) - 1)),
        shift(format.bit_shift) {}

  RPCA_KERNEL T operator()(float value) const {
    const auto step = static_cast<int>(clamped(gain * value + 0.5F, 0.0F, steps));
    return static_cast<T>(sizeof(T) == 1 ? step : step << shift);
  }
};

}  // namespace rpca::denoise
