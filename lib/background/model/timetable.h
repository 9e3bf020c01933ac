// Which rows learn from which frame, and how fast. Rows take turns, which spreads the cost.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "background/model/learning.h"
#include "rpca/background_settings.h"

namespace rpca::background {

enum class Pace {
  Hurried,  // every row learns from every frame
  Steady,
  Calm,  // every second visit to a row is brief
};

class Timetable {
 public:
  // Moves on to the next frame, and returns how many sets of rows are due in it.
  int advance(double step, Pace pace) {
    first_ = (first_ + due_) % kSets;
    due_ = pace == Pace::Hurried
               ? kSets
               : static_cast<int>(std::clamp(kSets * step / kVisitSeconds, 1.0, 1.0 * kSets));
    for (int visit = 0; visit < due_; ++visit) {
      Set& set = sets_[(first_ + visit) % kSets];
      set.odd_round = !set.odd_round;
      set.brief = pace == Pace::Calm && step < kVisitSeconds && set.odd_round;
    }
    return due_;
  }

  Rows rows(int visit) const {
    const int first = (first_ + visit) % kSets;
    return {first, kSets, sets_[first].brief};
  }

  Lesson lesson(int visit, double now, float upset, float noise, const ModelSettings& settings) {
    Set& set = sets_[rows(visit).first];
    const double before = std::exchange(set.visited_at, now);
    const auto rate = [&](double per_second) {
      return static_cast<float>(1 - std::exp(-std::min(now - before, 1.0) * per_second));
    };
    set.plate_rate += rate(1 / settings.history + kUpsetRate * upset);
    set.calming += rate(1 / kCalmSeconds);
    const bool saves_up = set.brief || set.plate_rate < kLeastPlateRate;
    const float plate_rate = saves_up ? 0 : std::exchange(set.plate_rate, 0);
    return {rows(visit),
            AgeStep(before, now),
            share(plate_rate),
            fixed(kDenseReach + kUpsetReach * upset, kUnit),
            share(rate(1 / kNoiseSeconds)),
            share(set.brief ? 0 : std::exchange(set.calming, 0)),
            age_of(2 * settings.hold_time + kExtraPatience),
            fixed(std::clamp(kStirSigmas * noise, kLeastStir, kMostStir), kUnit)};
  }

 private:
  static constexpr int kSets = 4;
  static constexpr double kVisitSeconds = 0.16;
  static constexpr float kNoiseSeconds = 0.5;
  static constexpr float kCalmSeconds = 3;
  static constexpr float kUpsetRate = 3;    // a second
  static constexpr float kDenseReach = 12;  // levels
  static constexpr float kUpsetReach = 100;
  static constexpr double kExtraPatience = 10;
  // Smaller steps would be lost to rounding, so they are saved up.
  static constexpr float kLeastPlateRate = 1.0F / 64;

  // Noise must not end a rest even once in `hold_time`. The limits are in levels.
  static constexpr float kStirSigmas = 2.7;
  static constexpr float kLeastStir = 6;
  static constexpr float kMostStir = 64;

  struct Set {
    bool odd_round = false;
    bool brief = false;
    double visited_at = 0;
    float plate_rate = 0;
    float calming = 0;
  };

  std::array<Set, kSets> sets_{{{false}, {true}, {false}, {true}}};
  int first_ = 0;
  int due_ = 0;
};

}  // namespace rpca::background
