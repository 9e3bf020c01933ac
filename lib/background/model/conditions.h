// Reads the state of the scene from how well the light could be fitted.
#pragma once

#include <algorithm>
#include <cmath>

#include "background/model/light_fit.h"

namespace rpca::background {

class Conditions {
 public:
  enum class View {
    Known,
    Blank,       // the signal is lost
    Unfamiliar,  // perhaps only for a frame or two, after a jolt or a decoding error
    New,         // the model is of no use any more
  };

  View recognise(const Light& light, double step) {
    if (light.blank_frame > kBlank && light.blank_base < kNotBlank) return View::Blank;
    if (light.blank_base > kBlank && light.blank_frame < kNotBlank && light.misfit > kWakeMisfit) {
      return View::New;
    }
    const bool unfamiliar = light.misfit > kCutMisfit && light.correlation < kCutCorrelation;
    unfamiliar_for_ = unfamiliar ? unfamiliar_for_ + step : 0;
    if (!unfamiliar) return View::Known;
    return unfamiliar_for_ > kCutSeconds ? View::New : View::Unfamiliar;
  }

  void follow(const Light& light, double step) {
    surprise_ = std::max(light.misfit - 2 * usual_misfit_ - kLeastSurprise, 0.0F);
    // A codec lets far more noise into a key frame than into those between.
    if (usual_noise_ == 0) usual_noise_ = light.noise;
    surprise_ += std::max(light.noise - kNoiseSwing * usual_noise_, 0.0F);
    usual_noise_ += (1 - kept(step, kUsualSeconds)) * (light.noise - usual_noise_);
    usual_misfit_ += (1 - kept(step, kUsualSeconds)) * (light.misfit - usual_misfit_);
    change_ = std::max(light.change, kSaturationShare * std::abs(light.saturation - light.gain));
    upset_ = lighting_changed() ? 1 : upset_ * kept(step, kUpsetSeconds);
  }

  // From 0 to 1: how far to distrust highlights, also in a frame that follow() has yet to see.
  float glare(const Light& light) const {
    return std::max(std::sqrt(upset_), std::min(squared(light.change / kSuddenChange), 1.0F));
  }

  bool lighting_changed() const { return change_ > kSuddenChange; }

  // How much worse than usual the background fits, in levels.
  float surprise() const { return surprise_; }

  // How far the light is from the plate's, as a share.
  float change() const { return change_; }

  // 1 while the light is changing, and fading to 0 afterwards.
  float upset() const { return upset_; }

 private:
  static constexpr float kBlank = 0.94;  // leaves room for a burnt-in clock
  static constexpr float kNotBlank = 0.8;
  static constexpr float kWakeMisfit = 1.5;
  static constexpr float kCutMisfit = 8;
  static constexpr float kCutCorrelation = 0.55;
  static constexpr double kCutSeconds = 0.5;
  static constexpr float kLeastSurprise = 0.5;
  static constexpr float kNoiseSwing = 1.25;
  static constexpr float kSuddenChange = 0.08;
  static constexpr float kSaturationShare = 0.3;
  static constexpr double kUsualSeconds = 2;
  static constexpr double kUpsetSeconds = 0.3;

  static float kept(double step, double seconds) {
    return static_cast<float>(std::exp(-step / seconds));
  }

  double unfamiliar_for_ = 0;
  float usual_misfit_ = 0;
  float usual_noise_ = 0;
  float surprise_ = 0;
  float change_ = 0;
  float upset_ = 0;
};

}  // namespace rpca::background
