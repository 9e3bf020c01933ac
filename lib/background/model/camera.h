// The transform T: where the camera points, relative to the model.
#pragma once

#include "align/aligner.h"
#include "background/model/state.h"
#include "compute/reduce.h"
#include "imaging/fill_outside.h"
#include "rpca/background_settings.h"

namespace rpca::background {

// How badly the slopes of two pictures match the plate's, on a few rows.
struct MismatchKernel {
  static constexpr int kRowStep = 16;
  static constexpr float kMostMismatch = 12 * kUnit;

  Vec<Plane<const Level>, 2> pictures;
  Plane<const Level> plate;

  RPCA_KERNEL Vec<float, 2> operator()(int x, int i) const {
    const int y = i * kRowStep + kRowStep / 2;
    const auto mismatch = [&](Plane<const Level> picture) {
      const auto error = [&](int dx, int dy) -> float {
        return picture(x + dx, y + dy) - plate(x + dx, y + dy);
      };
      return lesser(fabsf(error(2, 0) - error(0, 0)) + fabsf(error(0, 2) - error(0, 0)),
                    +kMostMismatch);
    };
    return {{mismatch(pictures[0]), mismatch(pictures[1])}};
  }
};

template <class Executor>
class Camera {
 public:
  Camera(Executor& executor, int width, int height)
      : executor_(executor),
        aligner_(executor, width, height, Search::Brief,
                 std::clamp(width * height / kPixelsForPatch, kLeastPatches, kMaxPatches)),
        mismatch_(executor),
        width_(width),
        height_(height) {}

  // From the model's pixels to the picture's.
  const Affine& pose() const { return pose_; }
  bool displaced() const { return distance(pose_, {}) > 0; }

  // How far the picture has lately been jumping from frame to frame, in pixels.
  float shake() const { return static_cast<float>(shake_); }

  // Whether the view has left the model's for good, not just for a tremor.
  bool has_turned() const {
    constexpr float kLastingTurn = 0.04;
    constexpr float kSuddenTurn = 0.15;
    const double side = std::max(width_, height_);
    constexpr float kSure = 0.5;
    return confidence_ > kSure && (distance(mean_pose_, {}) > kLastingTurn * side ||
                                   distance(pose_, {}) > kSuddenTurn * side);
  }

  // Whether the camera has come to rest a little way off, so that warping could stop.
  bool has_settled() const { return displaced() && steady_time_ > kSettleSeconds; }

  // The model is now in the picture's coordinates.
  void anchor() {
    pose_ = mean_pose_ = {};
    steady_time_ = 0;
    reference_life_ = reference_age_ = 0;
  }

  // Whether the last follow() also had to prepare a reference.
  bool renewed() const { return renewed_; }

  // While the camera is displaced, `aligned` gets the picture in the model's coordinates.
  void follow(Plane<const Level> picture, const Memory& memory, JitterMode mode, double step,
              Plane<Level> aligned) {
    const Affine last = pose_;
    renewed_ = mode != JitterMode::Off && reference_age_ >= reference_life_;
    if (renewed_) renew_reference(memory, step);
    reference_age_ += step;
    if (mode != JitterMode::Off) {
      if (mode == JitterMode::On || displaced() || aligner_.has_moved(picture, pose_, kDeadBand)) {
        find_pose(picture);
      }
      if (mode == JitterMode::Auto && distance(pose_, {}) < kDeadBand) pose_ = {};
    }
    if (displaced()) {
      warp(executor_, picture, aligned, pose_);
      if (mode == JitterMode::Auto && !explains(picture, aligned, memory)) pose_ = {};
    }
    const double moved = distance(pose_, last);
    shake_ = std::max(moved, shake_ * std::exp(-step / kShakeSeconds));
    steady_time_ = moved < kDeadBand ? steady_time_ + step : 0;
    const double share = 1 - std::exp(-step / kMeanSeconds);
    for (double Affine::*entry :
         {&Affine::xx, &Affine::xy, &Affine::x0, &Affine::yx, &Affine::yy, &Affine::y0}) {
      mean_pose_.*entry += share * (pose_.*entry - mean_pose_.*entry);
    }
  }

 private:
  // A mask needs a tenth of a pixel, and the search must not outweigh the rest of a small frame.
  static constexpr int kPixelsForPatch = 1200;
  static constexpr int kLeastPatches = 128;
  static constexpr float kDeadBand = 0.4;  // pixels
  static constexpr float kExplained = 0.93;
  static constexpr double kSettleSeconds = 4;
  static constexpr double kShakeSeconds = 0.1;
  static constexpr double kMeanSeconds = 0.5;
  static constexpr double kLongestReferenceLife = 2;

  // A weak match may have followed an object away, so the model's own view gets a second chance.
  void find_pose(Plane<const Level> picture) {
    constexpr float kWeakMatch = 0.35;
    Alignment found = aligner_.align(picture, pose_, Motion::Similarity);
    if (found.confidence < kWeakMatch && displaced()) {
      const Alignment home = aligner_.align(picture, {}, Motion::Similarity);
      if (home.confidence > found.confidence || found.confidence < kMinConfidence) found = home;
    }
    pose_ = found.pose;
    confidence_ = found.confidence;
  }

  // Traffic, waves and moving light can drag the estimate although the camera is still.
  bool explains(Plane<const Level> picture, Plane<const Level> aligned, const Memory& memory) {
    const auto sums = mismatch_.sum(executor_, width_ - 2, height_ / MismatchKernel::kRowStep,
                                    MismatchKernel{{{picture, aligned}}, memory.plate[0]});
    return sums[1] < kExplained * sums[0];
  }

  // A young plate changes fast, so each reference serves twice as long as the last.
  void renew_reference(const Memory& memory, double step) {
    aligner_.set_reference(memory.plate[0], memory.cover);
    reference_life_ = std::min(2 * std::max(reference_life_, 2 * step), kLongestReferenceLife);
    reference_age_ = 0;
  }

  double distance(const Affine& a, const Affine& b) const {
    return corner_distance(a, b, width_, height_);
  }

  Executor& executor_;
  Aligner<Executor> aligner_;
  Reduction<float, 2> mismatch_;
  int width_;
  int height_;
  Affine pose_;
  Affine mean_pose_;
  float confidence_ = 1;
  double shake_ = 0;
  double steady_time_ = 0;
  double reference_age_ = 0;
  double reference_life_ = 0;
  bool renewed_ = false;
};

}  // namespace rpca::background
