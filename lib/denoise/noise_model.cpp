#include "denoise/noise_model.h"

#include <algorithm>
#include <cmath>

namespace rpca::denoise {
namespace {

constexpr std::array<float, kBands> kBandSize = {5, 9, 21, 28};
constexpr float kCoefficients = 63;

constexpr float kSilent = 1e-5F;     // a variance below one step of 16 bits
constexpr float kLeastBand = 0.01F;  // of the mean over the bands

// Measuring one step of brightness.
constexpr std::size_t kLeastMembers = 8;
constexpr float kQuietShare = 0.3F;
constexpr float kFirstQuietShare = 0.15F;
constexpr float kFirstSlope = 1.3F;
constexpr float kChangeAllowance = 1.05F;

// Noise that has been through a codec.
constexpr float kFlatShare = 0.4F;
constexpr float kUncoveredShare = 0.9F;  // the rest may be objects that move in
constexpr float kPatchyRatio = 2.5F;
constexpr float kMotionColour = 2.0F;
constexpr float kHeldNoise = 3.0F;
constexpr float kCodedSlope = 1.5F;

// Between steps, and between bands.
constexpr float kTrustedMembers = 18.0F;
constexpr float kDarkRise = 1.6F;
constexpr float kStepSlack = 2.0F;  // a codec may leave faint noise in one step and none in another
constexpr float kStepSpread = 4.0F;
constexpr float kStepPrior = 8.0F;
constexpr float kTextureRatio = 2.5F;

// From frame to frame.
constexpr float kMemory = 0.8F;
constexpr float kJump = 1.4F;
constexpr int kMostQuietFrames = 4;
constexpr float kFewImpulses = 0.002F;

int step_of(const NoiseSample& sample) {
  return std::clamp(static_cast<int>(sample.brightness / NoiseCurve::kStep), 0,
                    kNoiseBrightnessSteps - 1);
}

// Black bars and burnt-out areas have no noise, and say nothing of the picture beside them.
bool is_blank(const NoiseSample& sample) {
  const int step = step_of(sample);
  return sample.greatest - sample.least < 1 && (step == 0 || step == kNoiseBrightnessSteps - 1);
}

template <class Bands>
float band_mean(const Bands& bands) {
  float sum = 0;
  for (int band = 0; band < kBands; ++band) sum += kBandSize[band] * bands[band];
  return sum / kCoefficients;
}

// The sigma of normal noise that has this variance, and this mean above a floor, once clipped.
float unclipped_sigma(float variance, float above_floor) {
  const double ratio = above_floor / std::sqrt(variance + kSilent);
  for (double level = -0.5;; level += 0.05) {
    const double kept = 0.5 * std::erfc(-level / std::sqrt(2.0));
    const double density = std::exp(-level * level / 2) / std::sqrt(2 * M_PI);
    const double mean = level * kept + density;
    const double spread = std::sqrt(kept + level * mean - mean * mean);
    if (mean >= ratio * spread || level > 3)
      return static_cast<float>(std::sqrt(variance) / spread);
  }
}

}  // namespace

Noise with_sigma(Noise measured, float sigma) {
  measured.variance = sigma * sigma;
  std::fill_n(measured.curve.variance.values, kNoiseBrightnessSteps, measured.variance);
  measured.spectrum = Noise().spectrum;
  // A sigma that is set too high must not stretch the levels.
  measured.clipping.low_sigma = std::min(measured.clipping.low_sigma, sigma);
  measured.clipping.high_sigma = std::min(measured.clipping.high_sigma, sigma);
  return measured;
}

NoiseModel::NoiseModel(bool limited_range, bool chroma)
    : limited_range_(limited_range), limited_top_(chroma ? 240 : 235) {
  members_.reserve(kMostSamples);
  ranked_.reserve(kMostSamples);
}

void NoiseModel::reset() {
  steps_ = {};
  noise_ = {};
  falls_ = 0;
  provisional_ = true;
}

// The median energy of one band in the members where the other bands are quietest. Noise is
// independent between bands and texture is not, so this passes over texture without bias.
float NoiseModel::quiet_energy(Vec<float, kBands> NoiseSample::*energies, int band, float share) {
  ranked_.clear();
  for (const NoiseSample* sample : members_) {
    const Vec<float, kBands>& energy = sample->*energies;
    ranked_.push_back(
        {kCoefficients * band_mean(energy) - kBandSize[band] * energy[band], energy[band]});
  }
  const auto half = static_cast<std::ptrdiff_t>(share * static_cast<float>(ranked_.size()) / 2) + 1;
  const auto first = ranked_.begin();
  std::nth_element(first, first + 2 * half, ranked_.end(),
                   [](const Ranked& a, const Ranked& b) { return a.key < b.key; });
  std::nth_element(first, first + half, first + 2 * half + 1,
                   [](const Ranked& a, const Ranked& b) { return a.value < b.value; });
  // The median of a chi-square, after Wilson and Hilferty.
  const float root = 1 - 2 / (9 * kBandSize[band]);
  return first[half].value / (root * root * root);
}

// In one picture, coarse noise cannot be told from texture.
NoiseModel::Bands NoiseModel::measure_alone() {
  Bands variance{};
  for (int band = 0; band < kBands; ++band) {
    variance[band] = quiet_energy(&NoiseSample::energy, band, kFirstQuietShare);
  }
  variance[1] = std::min(variance[1], kFirstSlope * variance[2]);
  variance[0] = std::min(variance[0], variance[1]);
  return variance;
}

// Noise is both in the picture and in its change: texture is only in one, and motion in the other.
NoiseModel::Bands NoiseModel::measure_with_change() {
  Bands variance{};
  for (int band = 0; band < kBands; ++band) {
    variance[band] =
        std::min(quiet_energy(&NoiseSample::energy, band, kQuietShare),
                 kChangeAllowance * quiet_energy(&NoiseSample::change, band, kQuietShare));
  }
  add_coded_noise(variance);
  return variance;
}

// A codec drops the noise of some blocks, and holds that of others for a few frames. What is left
// shows as patchy change where the prediction is flat, and is larger than that change.
void NoiseModel::add_coded_noise(Bands& variance) {
  const auto first = members_.begin();
  const auto keep = [&](std::ptrdiff_t count, float share, const auto& key) {
    const auto kept = static_cast<std::ptrdiff_t>(share * static_cast<float>(count));
    std::nth_element(first, first + kept, first + count,
                     [&](const NoiseSample* a, const NoiseSample* b) { return key(*a) < key(*b); });
    return kept;
  };
  auto count = static_cast<std::ptrdiff_t>(members_.size());
  count = keep(count, kFlatShare, [](const NoiseSample& s) { return s.predicted_energy; });
  count = keep(count, kUncoveredShare, [](const NoiseSample& s) { return s.change[0]; });
  Bands energy{};
  Bands change{};
  for (auto member = first; member != first + count; ++member) {
    for (int band = 0; band < kBands; ++band) {
      energy[band] += (*member)->energy[band] / static_cast<float>(count);
      change[band] += (*member)->change[band] / static_cast<float>(count);
    }
  }
  // Coarse change alone is motion.
  const float patchy = (change[2] + change[3]) / (variance[2] + variance[3] + 1) - kPatchyRatio;
  if (patchy <= 0 || change[0] + change[1] > kMotionColour * (change[2] + change[3])) return;
  for (int band = 0; band < kBands; ++band) {
    const float coded =
        std::min({energy[band], kHeldNoise * change[band], kCodedSlope * energy[2]});
    variance[band] += std::min(patchy, 1.0F) * std::max(coded - variance[band], 0.0F);
  }
}

NoiseModel::Steps NoiseModel::measure(const std::vector<NoiseSample>& samples, bool predicted) {
  const auto blank = std::count_if(samples.begin(), samples.end(), is_blank);
  const bool mostly_blank = 3 * static_cast<std::size_t>(blank) > 2 * samples.size();
  Steps steps;
  for (int index = 0; index < kNoiseBrightnessSteps; ++index) {
    Step& step = steps[index];
    members_.clear();
    for (const NoiseSample& sample : samples) {
      if (step_of(sample) != index || (is_blank(sample) && !mostly_blank)) continue;
      members_.push_back(&sample);
      step.brightness += sample.brightness;
    }
    if (members_.size() < kLeastMembers) continue;
    step.weight = static_cast<float>(members_.size());
    step.brightness /= step.weight;
    step.variance = predicted ? measure_with_change() : measure_alone();
  }
  limit_steps(steps);
  return steps;
}

// A step that is all texture looks noisy. Real noise grows no faster than the brightness, and
// falls only gently. The end steps bound no others, as clipping lowers their noise.
void NoiseModel::limit_steps(Steps& steps) {
  for (int i = 0; i < kNoiseBrightnessSteps; ++i) {
    for (int j = 1; j < kNoiseBrightnessSteps - 1; ++j) {
      if (j == i || steps[j].weight < kTrustedMembers) continue;
      const float rise = i > j ? steps[i].brightness / steps[j].brightness
                               : std::pow(kDarkRise, static_cast<float>(j - i));
      const float scale = (rise * band_mean(steps[j].variance) + kStepSlack) /
                          (band_mean(steps[i].variance) + kSilent);
      for (float& variance : steps[i].variance) variance *= std::min(scale, 1.0F);
    }
  }
}

bool NoiseModel::update(const std::vector<NoiseSample>& samples, bool predicted) {
  const Steps measured = measure(samples, predicted);
  float now = 0;
  float before = 0;
  for (int i = 0; i < kNoiseBrightnessSteps; ++i) {
    now += measured[i].weight * (band_mean(measured[i].variance) + 1);
    before += measured[i].weight * (band_mean(steps_[i].variance) + 1);
  }
  float impulses = 0;
  float exposure = 1;
  for (const NoiseSample& sample : samples) {
    impulses += sample.impulses;
    exposure += sample.exposure + 1;
  }
  impulses = std::min(impulses / exposure, 1.0F);
  // A codec's quiet frames come a few in a row.
  falls_ = before > kJump * now ? falls_ + 1 : 0;
  const bool fell = falls_ > (provisional_ ? 0 : kMostQuietFrames);
  const bool settled =
      now <= kJump * before && !fell && impulses < kJump * noise_.impulses + kFewImpulses;
  provisional_ = !settled || !predicted;
  const float memory = settled && predicted ? kMemory : 0;
  for (int i = 0; i < kNoiseBrightnessSteps; ++i) {
    Step& step = steps_[i];
    step.weight = memory * step.weight + measured[i].weight;
    if (step.weight < 1) step = {};
    if (measured[i].weight == 0) continue;
    const float share = measured[i].weight / step.weight;
    step.brightness += share * (measured[i].brightness - step.brightness);
    for (int band = 0; band < kBands; ++band) {
      step.variance[band] += share * (measured[i].variance[band] - step.variance[band]);
    }
  }
  noise_.impulses = impulses + memory * (noise_.impulses - impulses);
  summarise();
  find_clipping(samples);
  return settled;
}

void NoiseModel::summarise() {
  Bands pooled{};
  float weight = 0;
  for (const Step& step : steps_) {
    weight += step.weight;
    for (int band = 0; band < kBands; ++band) {
      pooled[band] += step.weight * (step.variance[band] + kSilent);
    }
  }
  if (weight == 0) {
    noise_ = {};
    return;
  }
  const float least = kLeastBand * band_mean(pooled);
  for (float& variance : pooled) variance = std::max(variance, least);
  // A little more energy in the coarse bands is texture; much more is the noise's own colour.
  Bands kept{};
  for (int band = 0; band < kBands; ++band) {
    const float ratio = pooled[band] / pooled[kBands - 1];
    const float belief = std::min(std::abs(std::log(ratio)) / std::log(kTextureRatio), 1.0F);
    kept[band] = pooled[kBands - 1] * (1 + belief * belief * (ratio - 1));
  }
  noise_.variance = band_mean(kept) / weight;
  for (int band = 0; band < kBands; ++band) noise_.spectrum[band] = kept[band] / band_mean(kept);

  // A step with few samples leans on its neighbours.
  for (int i = 0; i < kNoiseBrightnessSteps; ++i) {
    float sum = 0;
    float total = 0;
    for (int j = 0; j < kNoiseBrightnessSteps; ++j) {
      Bands bands{};
      for (int band = 0; band < kBands; ++band) {
        bands[band] = (steps_[j].variance[band] + kSilent) * kept[band] / pooled[band];
      }
      const float share =
          steps_[j].weight * std::pow(kStepPrior, -static_cast<float>(std::abs(i - j)));
      sum += share * std::min(band_mean(bands), kStepSpread * noise_.variance);
      total += share;
    }
    noise_.curve.variance[i] = sum / total;
  }
}

void NoiseModel::find_clipping(const std::vector<NoiseSample>& samples) {
  constexpr float kBlack = 16;
  float least = 255;
  float greatest = 0;
  for (const NoiseSample& sample : samples) {
    least = std::min(least, sample.least);
    greatest = std::max(greatest, sample.greatest);
  }
  const bool limited = limited_range_ && least >= kBlack && greatest < limited_top_ + 1;
  Clipping& clipping = noise_.clipping;
  clipping = {limited ? kBlack : 0, limited ? limited_top_ : 255};
  const auto used = [](const Step& step) { return step.weight > 0; };
  const auto darkest = std::find_if(steps_.begin(), steps_.end(), used);
  if (darkest == steps_.end()) return;
  const auto lightest = std::find_if(steps_.rbegin(), steps_.rend(), used);
  if (least <= clipping.low) {
    clipping.low_sigma =
        unclipped_sigma(noise_.curve(darkest->brightness), darkest->brightness - clipping.low);
  }
  if (greatest >= clipping.high) {
    clipping.high_sigma =
        unclipped_sigma(noise_.curve(lightest->brightness), clipping.high - lightest->brightness);
  }
}

// A patch fails if its coarse content changed by more than noise and by much of what it holds.
bool NoiseModel::is_cut(const std::vector<NoiseSample>& samples) {
  if (samples.size() < kLeastMembers) return false;
  // Flicker moves every mean alike.
  ranked_.clear();
  for (const NoiseSample& sample : samples) ranked_.push_back({0, sample.mean_change});
  const auto middle = ranked_.begin() + static_cast<std::ptrdiff_t>(ranked_.size() / 2);
  std::nth_element(ranked_.begin(), middle, ranked_.end(),
                   [](const Ranked& a, const Ranked& b) { return a.value < b.value; });
  float failed = 0;
  float held = 0;
  for (const NoiseSample& sample : samples) {
    const float noise = noise_.curve(sample.brightness) * noise_.spectrum[0] + 1;
    const float change =
        (kBandSize[0] * sample.change[0] + squared(sample.mean_change - middle->value)) /
        (kBandSize[0] + 1);
    const float content = (sample.energy[0] + sample.predicted_energy) / 2;
    if (change > 3 * noise && change > 0.5F * content) {
      ++failed;
    } else if (content > 3 * noise) {
      ++held;
    }
  }
  return failed > 2 * held && failed > 0.2F * static_cast<float>(samples.size());
}

}  // namespace rpca::denoise
