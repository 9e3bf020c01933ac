// The stages for one progressive picture or one field: repair, the live filter, patch groups.
#pragma once

#include <optional>
#include <utility>

#include "denoise/convert.h"
#include "denoise/groups.h"
#include "denoise/live.h"
#include "denoise/repair.h"

namespace rpca::denoise {

inline int delay_of(const DenoiseSettings& settings) {
  return (settings.repair ? kRepairDelay : 0) +
         (settings.preset == DenoisePreset::Best ? kGroupDelay : 0);
}

// Pictures come in runs. Each stage holds some back until later ones, or the run's end, are known.
// A plane is fetched only when it is needed: load(age, p, target) writes plane p of the picture
// that was added `age` pictures before the last.
template <class Executor>
class Chain {
 public:
  Chain(Executor& executor, const Layout& layout)
      : executor_(executor), layout_(layout), live_(executor, layout) {}

  // There is another picture. The stages may change only between runs.
  void add(const DenoiseSettings& settings) {
    if (!settings.repair) repair_.reset();
    if (settings.repair && !repair_) repair_.emplace(executor_, layout_);
    if (settings.preset != DenoisePreset::Best) groups_.reset();
    if (settings.preset == DenoisePreset::Best && !groups_) groups_.emplace(executor_, layout_);
    noise_settings_ = {static_cast<float>(settings.sigma) / noise_gain(),
                       static_cast<float>(settings.strength)};
    input_waits_ = !repair_;
    if (repair_) repair_->add();
  }

  // The oldest picture, valid until the next call; nothing if it takes another add().
  template <class Load>
  std::optional<Result> next(bool run_ended, const Load& load) {
    for (;;) {
      const bool repair_done = run_ended && (!repair_ || repair_->empty());
      if (groups_ && groups_->advance(repair_done && !input_waits_)) return groups_->take();
      if (!(repair_ ? repair_->advance(run_ended) : std::exchange(input_waits_, false))) {
        return std::nullopt;
      }
      const auto load_sound = [&](int p, Plane<float> target) {
        repair_ ? repair_->restore(p, target, live_.workbench(), load) : load(0, p, target);
      };
      live_.process(load_sound, noise_settings_, [&](const LivePlane& plane) {
        if (groups_) groups_->add(plane);
      });
      if (groups_) continue;
      Result result{live_.output().planes(), {}};
      for (int p = 0; p < layout_.plane_count; ++p) result.clipping[p] = live_.noise(p).clipping;
      return result;
    }
  }

  // Drops what is held; the next picture is of another scene.
  void flush() {
    input_waits_ = false;
    if (repair_) repair_->clear();
    if (groups_) groups_->clear();
    live_.restart();
  }

  DenoiseStats stats() const {
    DenoiseStats stats{layout_.plane_count, {}, live_.cuts()};
    const float gain = noise_gain();
    for (int p = 0; p < layout_.plane_count; ++p) {
      const Noise& noise = live_.noise(p);
      PlaneNoise& shown = stats.planes[p];
      shown.sigma = gain * std::sqrt(noise.variance);
      shown.impulses = noise.impulses;
      for (int i = 0; i < kNoiseBrightnessSteps; ++i) {
        shown.by_brightness[i] = gain * std::sqrt(noise.curve.variance[i]);
      }
    }
    return stats;
  }

 private:
  float noise_gain() const { return layout_.from_rgb ? kRgbNoiseGain : 1; }

  Executor& executor_;
  Layout layout_;
  NoiseSettings noise_settings_{};
  bool input_waits_ = false;
  std::optional<Repairer<Executor>> repair_;
  LiveFilter<Executor> live_;
  std::optional<GroupFilter<Executor>> groups_;
};

}  // namespace rpca::denoise
