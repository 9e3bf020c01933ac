// Measures the camera's motion: against the background while the view is held, so that errors do
// not add up, and from frame to frame while it follows.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "jitter/camera_step.h"
#include "jitter/scene.h"

namespace rpca {

// A picture to track, and for interlaced video that of the second field.
struct TrackedPictures {
  Plane<const Level> first;
  Plane<const Level> second;
  Affine second_field;  // from the first to the second, if nothing moved
};

// Everything is in the pictures' own pixels.
template <class Executor>
class Tracker {
 public:
  Tracker(Executor& executor, int width, int height)
      : geometry_(width, height),
        current_{std::make_unique<Scene<Executor>>(executor, width, height)},
        former_{std::make_unique<Scene<Executor>>(executor, width, height)} {}

  CameraStep track(const TrackedPictures& pictures, bool following, double seconds,
                   const JitterSettings& settings) {
    CameraStep step;
    if (!started_) {
      started_ = true;
      step.kind = Kind::Cut;
      step.confidence = begin_scene(pictures.first) ? 1 : 0;
    } else {
      step = following ? follow(pictures.first, settings) : hold(pictures.first, seconds, settings);
    }
    step.second_field = pictures.second_field;
    if (pictures.second.data != nullptr && step.kind != Kind::Lost) {
      const Affine guess = pictures.second_field * current_.pose;
      const Alignment found = current_.scene->locate(pictures.second, guess, settings);
      if (found.confidence >= kSure) step.second_field = found.pose * current_.pose.inverse();
    }
    if (following) restart(pictures.first);
    return step;
  }

  // D - S for the last picture tracked.
  Plane<const Level> without_movers(Plane<const Level> picture, Estimator estimator) {
    return current_.scene->without_movers(picture, current_.pose, estimator);
  }

 private:
  using Kind = CameraStep::Kind;

  static constexpr float kSure = 0.3F;
  static constexpr float kSuddenShare = 0.6F;  // of the usual confidence, just before a cut
  static constexpr float kClearShare = 0.85F;  // of the same, in a frame to learn from
  static constexpr double kRecentWeight = 0.2;
  static constexpr int kFramesBetweenLooks = 4;  // for the former scene

  // In seconds.
  static constexpr double kUsualTime = 3;
  static constexpr double kPatience = 3;  // with a scene that is hidden or has slipped away
  static constexpr double kTrial = 10;    // before a new scene is taken to be there for good

  struct Place {
    std::unique_ptr<Scene<Executor>> scene;
    Affine pose{};  // of the last frame found in it
    PoseVector mean_pose{};
    double mean_advantage = 0;  // how much nearer to poses the mean has been than the last pose
  };

  void restart(Plane<const Level> picture) {
    current_ = {std::move(current_.scene)};
    current_.scene->reset(picture);
    lost_for_ = 0;
  }

  bool begin_scene(Plane<const Level> picture) {
    restart(picture);
    usual_confidence_ = 0;
    return current_.scene->has_detail();
  }

  CameraStep follow(Plane<const Level> picture, const JitterSettings& settings) {
    has_former_ = false;
    const Affine guess = geometry_.to_pose(velocity_) * current_.pose;
    const Alignment found = current_.scene->locate(picture, guess, settings);
    CameraStep step;
    step.confidence = last_confidence_ = usual_confidence_ = found.confidence;
    if (found.confidence < kMinConfidence) {
      step.kind = Kind::Lost;
      velocity_ = {};
      return step;
    }
    step.motion = found.pose * current_.pose.inverse();
    current_.pose = found.pose;
    velocity_ = velocity_ + (geometry_.to_vector(step.motion) - velocity_) * kRecentWeight;
    return step;
  }

  // A swaying camera is near its last pose; a vibrating one, nearer its mean.
  Alignment locate(Place& place, Plane<const Level> picture, const JitterSettings& settings) {
    const Affine guess = place.mean_advantage > 0 ? geometry_.to_pose(place.mean_pose) : place.pose;
    return place.scene->locate(picture, guess, settings);
  }

  CameraStep hold(Plane<const Level> picture, double seconds, const JitterSettings& settings) {
    CameraStep step;
    velocity_ = {};
    Alignment found = locate(current_, picture, settings);
    has_former_ = has_former_ && current_.scene->age() < kTrial;
    const bool looks_back =
        has_former_ && (found.confidence < kSure || ++frames_since_look_ >= kFramesBetweenLooks);
    if (looks_back) {
      frames_since_look_ = 0;
      const Alignment back = locate(former_, picture, settings);
      if (back.confidence >= kSure) {
        std::swap(current_, former_);
        has_former_ = false;
        found = back;
        step.kind = Kind::Returned;
      }
    }
    if (found.confidence < kMinConfidence) return lose(picture, found.confidence, seconds);

    current_.scene->grow_older(seconds);
    // A frame has no time both to look back and to learn. And whatever is covering the scene must
    // not be learned, or the view would go with it.
    const bool clear = found.confidence >= kClearShare * usual_confidence_;
    if (!looks_back && clear) current_.scene->learn(picture, found, seconds, settings);
    step.motion = found.pose * current_.pose.inverse();
    step.confidence = last_confidence_ = found.confidence;
    const PoseVector from_mean = geometry_.to_vector(found.pose) - current_.mean_pose;
    const double advantage = geometry_.to_vector(step.motion).length() - from_mean.length();
    current_.mean_advantage += kRecentWeight * (advantage - current_.mean_advantage);
    current_.mean_pose = current_.mean_pose + from_mean * kRecentWeight;
    current_.pose = found.pose;
    usual_confidence_ =
        std::max<double>(found.confidence, usual_confidence_ * std::exp(-seconds / kUsualTime));
    lost_for_ = 0;
    return step;
  }

  // A scene that goes at once was cut away from. One that fades is likely behind something that
  // moves, which must not become the scene.
  CameraStep lose(Plane<const Level> picture, float confidence, double seconds) {
    CameraStep step;
    step.kind = Kind::Lost;
    step.confidence = confidence;
    lost_for_ += seconds;
    const bool sudden = last_confidence_ >= kSuddenShare * usual_confidence_;
    if (!sudden && lost_for_ < kPatience) return step;
    if (!has_former_) {
      std::swap(current_, former_);
      step.leaves_scene = has_former_ = true;
    }
    if (begin_scene(picture)) step.kind = sudden ? Kind::Cut : Kind::Replaced;
    return step;
  }

  ViewGeometry geometry_;
  Place current_;
  Place former_;
  PoseVector velocity_;
  double usual_confidence_ = 0;
  float last_confidence_ = 0;  // of the last frame found
  double lost_for_ = 0;
  int frames_since_look_ = 0;
  bool started_ = false;
  bool has_former_ = false;
};

}  // namespace rpca
