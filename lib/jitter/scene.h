// One view of the world: finds frames in it, and learns its background from them.
#pragma once

#include <optional>
#include <utility>

#include "align/aligner.h"
#include "jitter/anchor.h"
#include "jitter/fourier_estimator.h"
#include "jitter/low_rank.h"
#include "rpca/jitter.h"

namespace rpca {

// Poses are from the pixels of the picture given to reset().
template <class Executor>
class Scene {
 public:
  Scene(Executor& executor, int width, int height)
      : executor_(executor),
        geometry_(width, height),
        background_(executor, width, height),
        aligner_(executor, width, height, Search::Brief),
        anchor_(executor, width, height) {}

  void reset(Plane<const Level> picture) {
    background_.reset(picture);
    has_reference_ = false;
    anchor_.clear();
    chore_ = Chore::Rest;
    age_ = waited_ = 0;
  }

  // Whether the picture just given to reset() has anything to align by.
  bool has_detail() {
    constexpr float kSomeDetail = 0.05F;
    return aligner_.detail_of(background_.picture()) >= kSomeDetail;
  }

  double age() const { return age_; }
  void grow_older(double seconds) {
    age_ += seconds;
    waited_ += seconds;
  }

  Alignment locate(Plane<const Level> frame, const Affine& guess, const JitterSettings& settings) {
    // Not in reset(): the frame of a cut has already spent its time on a search.
    if (!std::exchange(has_reference_, true)) aligner_.set_reference(background_.picture());
    const Affine start = geometry_.constrained(guess * anchor_.drift().inverse(), motion(settings));
    const Alignment found = settings.estimator == Estimator::Fourier
                                ? search(frame, start, motion(settings))
                                : aligner_.align(frame, start, settings.motion);
    return {geometry_.constrained(found.pose * anchor_.drift(), motion(settings)),
            found.confidence};
  }

  // Takes in a frame that was found, and may improve on its pose.
  void learn(Plane<const Level> frame, Alignment& found, double seconds,
             const JitterSettings& settings) {
    const Affine pose = found.pose * anchor_.drift().inverse();
    if (settings.estimator == Estimator::Gradient) return do_chore(frame, pose, settings.motion);
    while (chore_ < Chore::Separate) do_chore(frame, pose, motion(settings));
    found.pose = geometry_.constrained(
        alternate(frame, pose, seconds, motion(settings)) * anchor_.drift(), motion(settings));
    aligner_.set_reference(background_.picture());
    anchor_.update(background_.picture(), motion(settings));
    chore_ = Chore::Separate;
  }

  // D - S for a frame at this pose.
  Plane<const Level> without_movers(Plane<const Level> frame, const Affine& pose,
                                    Estimator estimator) {
    background_.separate(frame, pose * anchor_.drift().inverse(), mover(estimator));
    return background_.cleaned();
  }

 private:
  // In seconds.
  static constexpr double kMemory = 20;
  static constexpr double kLongestWait = 1;  // between updates

  static constexpr double kWaitShare = 0.1;  // of the age

  // How far each search for the angle looks, in degrees.
  static constexpr double kWideTurn = 8;
  static constexpr double kNarrowTurn = 0.7;
  static constexpr double kLastTurn = 0.12;

  // An update of the background is spread over frames, so that none takes long.
  enum class Chore { Rest, Pin, Begin, Separate, StepBack, Project, Publish, Anchor };

  // While the angle may be far out, only coarse detail matches.
  struct FourierEstimators {
    FourierEstimators(Executor& executor, int width, int height)
        : rough(executor, width, height, 100, {4, 0.002F, 2}),
          fine(executor, width, height, 400, {0.1F, 0.01F, 4}) {}

    FourierEstimator<Executor> rough;
    FourierEstimator<Executor> fine;
  };

  static Motion motion(const JitterSettings& settings) {
    return settings.estimator == Estimator::Fourier ? std::min(settings.motion, Motion::Rigid)
                                                    : settings.motion;
  }

  auto mover(Estimator estimator) {
    return [this, estimator](Plane<const Level> source, Plane<Level> target, const Affine& map) {
      estimator == Estimator::Fourier ? shears_.warp(executor_, source, target, map)
                                      : warp(executor_, source, target, map);
    };
  }

  void do_chore(Plane<const Level> frame, const Affine& pose, Motion motion) {
    switch (chore_) {
      case Chore::Rest:
        break;
      case Chore::Pin:
      case Chore::Anchor:
        anchor_.update(background_.picture(), motion);
        break;
      case Chore::Begin:
        background_.begin_learning();
        break;
      case Chore::Separate:
        if (waited_ < std::min(age_ * kWaitShare, kLongestWait)) return;
        waited_ = 0;
        background_.separate(frame, pose, mover(Estimator::Gradient), background_.opening_lambda());
        break;
      case Chore::StepBack:
        background_.step_back(mover(Estimator::Gradient));
        break;
      case Chore::Project:
        background_.project(kLongestWait / kMemory);
        break;
      case Chore::Publish:
        aligner_.set_reference(background_.picture());
    }
    chore_ = chore_ == Chore::Anchor ? Chore::Separate
                                     : static_cast<Chore>(static_cast<int>(chore_) + 1);
  }

  Affine improve(FourierEstimator<Executor>& estimator, Plane<const Level> frame,
                 const Affine& pose, Motion motion, double degrees) {
    return estimator.improve(background_.picture(), frame, pose,
                             motion == Motion::Rigid ? degrees : 0);
  }

  // Eqs. 12 and 13 with s = 0. The paper has no confidence: the aligner, started there, gives one.
  Alignment search(Plane<const Level> frame, const Affine& guess, Motion motion) {
    constexpr double kAgreement = 0.01;  // of the longer side
    if (!fourier_) fourier_.emplace(executor_, frame.width, frame.height);
    const Affine rough = improve(fourier_->rough, frame, guess, motion, kWideTurn);
    const Affine pose = improve(fourier_->fine, frame, rough, motion, kNarrowTurn);
    const Alignment check = aligner_.align(frame, pose, motion);
    const double gap = corner_distance(check.pose, pose, frame.width, frame.height);
    if (check.confidence < kMinConfidence || gap > kAgreement * geometry_.longer_side())
      return {guess};
    return {pose, check.confidence};
  }

  // The rest of eqs. 12 to 15: s and l, the pose again without s, then s and l again.
  Affine alternate(Plane<const Level> frame, Affine pose, double seconds, Motion motion) {
    const auto move = mover(Estimator::Fourier);
    const double share = std::min(seconds, kLongestWait) / kMemory;
    background_.separate(frame, pose, move);
    background_.step_back(move);
    background_.project(share);
    pose = improve(fourier_->fine, background_.cleaned(), pose, motion, kLastTurn);
    background_.separate(frame, pose, move);
    background_.step_back(move);
    background_.project(share, true);
    return pose;
  }

  Executor& executor_;
  ViewGeometry geometry_;
  LowRankBackground<Executor> background_;
  Aligner<Executor> aligner_;
  Anchor<Executor> anchor_;
  std::optional<FourierEstimators> fourier_;
  Shears shears_;
  bool has_reference_ = false;
  Chore chore_ = Chore::Rest;
  double age_ = 0;
  double waited_ = 0;
};

}  // namespace rpca
