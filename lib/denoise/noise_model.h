// What is known of the noise in one plane, learnt on the host from a few sampled patches.
#pragma once

#include <array>
#include <vector>

#include "compute/kernel.h"
#include "rpca/denoise.h"

namespace rpca::denoise {

// Rings of cosine coefficients, by the sum of their two indices.
constexpr int kBands = 4;

RPCA_KERNEL constexpr int band_of(int u, int v) {
  return static_cast<int>(u + v > 2) + static_cast<int>(u + v > 4) + static_cast<int>(u + v > 7);
}

// One 8x8 patch. Energies are means over the coefficients of a band, without the patch's mean.
struct NoiseSample {
  Vec<float, kBands> energy;
  Vec<float, kBands> change;  // of the difference from the prediction, scaled to one frame's noise
  float mean_change;
  float predicted_energy;  // of the first band
  float brightness;        // of the luma
  bool moves;
  float least;
  float greatest;
  float impulses;  // how many were plain to see
  float exposure;  // how many would be, if every pixel were hit
};

// The variance at the centre of each step of brightness.
struct NoiseCurve {
  static constexpr float kStep = 256.0F / kNoiseBrightnessSteps;

  Vec<float, kNoiseBrightnessSteps> variance{};

  RPCA_KERNEL float operator()(float brightness) const {
    const float position = clamped(brightness / kStep - 0.5F, 0.0F, kNoiseBrightnessSteps - 1.001F);
    const int i = static_cast<int>(position);
    return variance[i] + (position - static_cast<float>(i)) * (variance[i + 1] - variance[i]);
  }
};

// Where samples were clipped, and the standard deviation that the noise had there before that.
struct Clipping {
  float low = 0;
  float high = 255;
  float low_sigma = 0;
  float high_sigma = 0;
};

struct Noise {
  NoiseCurve curve;
  Vec<float, kBands> spectrum{{1, 1, 1, 1}};  // each band's share, with a mean of 1
  float variance = 0;                         // over the whole picture
  float impulses = 0;                         // the share of samples hit
  Clipping clipping;
};

// White noise of one level, with the impulses and the clipping levels of `measured`.
Noise with_sigma(Noise measured, float sigma);

class NoiseModel {
 public:
  static constexpr int kMostSamples = 1152;

  // Samples may have been clipped to the limited range.
  explicit NoiseModel(bool limited_range = false, bool chroma = false);

  void reset();

  // Returns false if the noise is so unlike what was assumed that the samples should be taken
  // again. Without `predicted`, the samples' changes mean nothing.
  bool update(const std::vector<NoiseSample>& samples, bool predicted);

  // Whether the samples are of another scene than their prediction.
  bool is_cut(const std::vector<NoiseSample>& samples);

  const Noise& noise() const { return noise_; }

 private:
  using Bands = std::array<float, kBands>;

  struct Step {
    Bands variance{};
    float brightness = 0;
    float weight = 0;
  };

  using Steps = std::array<Step, kNoiseBrightnessSteps>;

  struct Ranked {
    float key;
    float value;
  };

  Steps measure(const std::vector<NoiseSample>& samples, bool predicted);
  float quiet_energy(Vec<float, kBands> NoiseSample::*energies, int band, float share);
  Bands measure_alone();
  Bands measure_with_change();
  void add_coded_noise(Bands& variance);
  static void limit_steps(Steps& steps);
  void summarise();
  void find_clipping(const std::vector<NoiseSample>& samples);

  bool limited_range_;
  float limited_top_;
  Steps steps_;
  Noise noise_;
  int falls_ = 0;            // updates in a row that found much less noise
  bool provisional_ = true;  // the estimate rests on one picture
  std::vector<const NoiseSample*> members_;
  std::vector<Ranked> ranked_;
};

}  // namespace rpca::denoise
