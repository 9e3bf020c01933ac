// From the denoiser's floats to a format's samples.
#pragma once

#include "denoise/noise_model.h"

namespace rpca::denoise {

// Clipped noise has a mean that lies inwards of the true level. This moves it back, by a fit to
// the mean of a censored normal distribution.
struct Unclip {
  static constexpr float kBiasAtLimit = 0.399F;  // in sigmas, as is the mean there
  static constexpr float kReach = 2.5F;

  // The bias near one limit is the fourth power of this line, where that is positive.
  struct Ramp {
    float start = 0;
    float slope = 0;

    // `inwards` is 1 at the low limit, and -1 at the high one.
    Ramp(float limit, float inwards, float sigma) {
      if (sigma <= 0) return;
      slope = -inwards * std::pow(kBiasAtLimit * sigma, 0.25F) / ((kReach - kBiasAtLimit) * sigma);
      start = -slope * (limit + inwards * kReach * sigma);
    }

    RPCA_KERNEL float bias(float value) const {
      return squared(squared(greater(start + slope * value, 0.0F)));
    }
  };

  Ramp dark;
  Ramp light;
  float low;
  float high;

  Unclip(const Clipping& clipping, float gain)
      : dark(clipping.low, 1, gain * clipping.low_sigma),
        light(clipping.high, -1, gain * clipping.high_sigma),
        low(clipping.low),
        high(clipping.high) {}

  // Never past a limit: black bars stay as they are.
  RPCA_KERNEL float operator()(float value) const {
    return clamped(value - dark.bias(value) + light.bias(value), lesser(value, low),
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
