// Finds the camera's pose in a frame, against a reference picture such as the background.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "align/alignment.h"
#include "align/descent.h"
#include "align/reach.h"

namespace rpca {

enum class Search {
  Thorough,  // every descent runs to its end
  Brief,     // one that shows no promise is dropped, which halves the time of a hard frame
};

// Pictures hold 0 to kMaxLevel, with square pixels. Brightness and contrast may differ between
// them, and from place to place. The pose should stay within about 10 degrees and 15% in scale of
// the identity: past that, give a reference that has been warped to suit.
template <class Executor>
class Aligner {
 public:
  // Time goes with the number of `patches`, and error with the inverse of its root.
  explicit Aligner(Executor& executor, Search search = Search::Thorough, int patches = kMaxPatches)
      : executor_(executor),
        search_(search),
        patches_(patches),
        reach_(executor),
        result_(executor, 1),
        detail_(executor, 1) {}

  // Also makes room for references of this size, so that the first takes no longer than others.
  Aligner(Executor& executor, int width, int height, Search search = Search::Thorough,
          int patches = kMaxPatches)
      : Aligner(executor, search, patches) {
    resize(width, height);
  }

  // Keeps what it needs of the picture. No patch is taken where `avoid`, a plane of any size that
  // spans the same view, is not 0.
  void set_reference(Plane<const Level> reference, Plane<const std::uint8_t> avoid = {}) {
    if (!make_room(reference)) return;
    pyramid_.build(executor_, reference, level_count_ + 1);
    for (int level = 0; level < level_count_; ++level) choose_patches(level, avoid, 1);
    copy(executor_, pyramid_[level_count_ - 1], thumbnail_.plane());
  }

  // 0 to 1: about the share of a picture that is neither flat nor noise. This spoils the
  // reference, but takes a fraction of the time of set_reference().
  float detail_of(Plane<const Level> picture) {
    if (!make_room(picture)) return 0;
    pyramid_.build(executor_, picture, 2);
    const Image<Patch>& patches = grids_[0].patches;
    const int skip = glance_skip();
    choose_patches(0, {}, skip);
    executor_.for_tiles(
        1, 1, PatchDetailKernel{patches.data(), patches.width() / skip, skip, detail_.data()});
    float detail = 0;
    download(executor_, detail_.plane(), &detail);
    return detail;
  }

  // The frame has the reference's size. The result differs from `guess` by a motion of the given
  // kind; below kMinConfidence it is `guess` itself.
  Alignment align(Plane<const Level> frame, const Affine& guess,
                  Motion motion = Motion::Similarity) {
    if (level_count_ == 0) return {guess};
    const float enough = std::max(kConvincing, kUsualShare * usual_confidence_);
    const bool brief = search_ == Search::Brief;
    if (steady_) {
      DescentKernel finest = descent(frame, guess, motion);
      if (brief) finest.patience.travel = kSteadyDistance;
      const Alignment near = alignment(run(finest));
      if (near.confidence >= enough && distance(near.pose, guess) < kSteadyDistance) {
        usual_confidence_ = std::max(near.confidence, kUsualDecay * usual_confidence_);
        return near;
      }
    }
    DescentKernel kernel = descent(frame, guess, motion);
    pyramid_.build(executor_, frame, level_count_);
    for (int level = 1; level < level_count_; ++level) kernel.levels[level].frame = pyramid_[level];
    kernel.coarsest = level_count_ - 1;
    kernel.samplings = kCoarseSamplings;
    if (brief) kernel.patience = {kFirstTrial, kFirstPromise, {}, INFINITY, true};
    const Descent first = run(kernel);
    Alignment best = alignment(first);
    if (best.confidence < enough) {
      kernel.shift =
          reach_.find(executor_, thumbnail_, pyramid_[kernel.coarsest], kernel.coarsest, guess);
      if (brief) kernel.patience = {kLastTrial, kMinConfidence, first.coarse, INFINITY, true};
      const Alignment far = alignment(run(kernel));
      if (far.confidence > best.confidence) best = far;
    }
    if (best.confidence < kMinConfidence) best.pose = guess;
    usual_confidence_ = best.confidence;
    steady_ = best.confidence >= kConvincing && distance(best.pose, guess) < kSteadyDistance / 2;
    return best;
  }

  // The last step of align() alone, for a guess that is within about a pixel.
  Alignment refine(Plane<const Level> frame, const Affine& guess, Motion motion) {
    if (level_count_ == 0) return {guess};
    return alignment(run(descent(frame, guess, motion)));
  }

  // A glance at some of the patches: false if the frame is surely within about `tolerance`
  // pixels of `pose`, at its corners.
  bool has_moved(Plane<const Level> frame, const Affine& pose, double tolerance) {
    if (level_count_ == 0) return false;
    DescentKernel kernel = descent(frame, pose, Motion::Similarity);
    kernel.samplings = 1;
    kernel.skip = glance_skip();
    const Alignment seen = alignment(run(kernel));
    return seen.confidence < kConvincing || distance(seen.pose, pose) > tolerance;
  }

 private:
  static constexpr int kCoarsePatches = 160;
  static constexpr int kCoarsestSide = 96;  // no level is added below one this long
  static constexpr int kCoarseSamplings = 12;
  static constexpr int kSteadySamplings = 5;
  static constexpr int kGlanceSkip = 5;
  static constexpr int kLeastForGlance = 40;    // patches
  static constexpr double kSteadyDistance = 1;  // what the finest level alone can follow
  // A wider search is made unless the confidence is this high, and near what it usually is.
  static constexpr float kConvincing = 0.45F;
  static constexpr float kUsualShare = 0.85F;
  static constexpr float kUsualDecay = 0.99F;

  // A brief search. From the guess a descent may have far to crawl; from the reach it has not.
  static constexpr int kFirstTrial = 6;
  static constexpr float kFirstPromise = 0.08F;
  static constexpr int kLastTrial = 3;

  struct Grid {
    int columns = 0;
    int rows = 0;
    Image<Patch> patches;
  };

  static int places(int side) { return (side - kPatchSide - 2 * kPatchInset) / kPatchStep + 1; }

  int glance_skip() const {
    return std::clamp(grids_[0].patches.width() / kLeastForGlance, 1, kGlanceSkip);
  }

  // Returns whether the picture is large enough to align.
  bool make_room(Plane<const Level> picture) {
    if (picture.width != width_ || picture.height != height_) resize(picture.width, picture.height);
    return level_count_ > 0;
  }

  void choose_patches(int level, Plane<const std::uint8_t> avoid, int skip) {
    const Grid& grid = grids_[level];
    const Plane<Level> strength =
        strength_.plane().window(0, 0, places(width_ >> level), places(height_ >> level));
    executor_.for_each(strength.width, strength.height,
                       StrengthKernel{pyramid_[level + 1], strength});
    executor_.for_items(grid.columns * grid.rows / skip,
                        ChoosePatchKernel{pyramid_[level], strength, avoid, grid.patches.data(),
                                          grid.columns, grid.rows, skip});
  }

  void resize(int width, int height) {
    level_count_ = 0;
    width_ = height_ = 0;
    int count = 0;
    while (std::min(width, height) >> count >= kPatchWindow) {
      const int across = places(width >> count);
      const int down = places(height >> count);
      const int most = count == 0 ? patches_ : std::min(kCoarsePatches, patches_ / 2);
      const double cell = std::max(std::sqrt(1.0 * across * down / most), 1.5);
      Grid& grid = grids_[count];
      grid.rows = std::clamp(static_cast<int>(std::lround(down / cell)), 1, most);
      grid.columns = std::clamp(static_cast<int>(std::lround(across / cell)), 1, most / grid.rows);
      grid.patches = Image<Patch>(executor_, grid.columns * grid.rows);
      if (std::max(width, height) >> count++ <= kCoarsestSide) break;
    }
    if (count > 0) {
      pyramid_.reserve(executor_, width, height, count + 1);
      strength_ = Image<Level>(executor_, places(width), places(height));
      thumbnail_ = Image<Level>(executor_, width >> (count - 1), height >> (count - 1));
    }
    level_count_ = count;
    width_ = width;
    height_ = height;
  }

  DescentKernel descent(Plane<const Level> frame, const Affine& guess, Motion motion) const {
    if (frame.width != width_ || frame.height != height_) {
      throw Error(Error::Kind::InvalidArgument, "the frame's size is not the reference's");
    }
    DescentKernel kernel;
    for (int level = 0; level < level_count_; ++level) {
      const Grid& grid = grids_[level];
      kernel.levels[level] = {frame, grid.patches.data(), grid.columns * grid.rows};
    }
    kernel.samplings = kSteadySamplings;
    kernel.motion = motion;
    kernel.guess = KernelAffine::from(guess);
    kernel.result = result_.data();
    return kernel;
  }

  Descent run(const DescentKernel& kernel) {
    executor_.for_tiles(1, 1, kernel);
    Descent found;
    download(executor_, result_.plane(), &found);
    return found;
  }

  static Alignment alignment(const Descent& found) {
    return {found.best.pose.exact(), found.best.confidence};
  }

  double distance(const Affine& a, const Affine& b) const {
    return corner_distance(a, b, width_, height_);
  }

  Executor& executor_;
  Search search_;
  int patches_;
  int width_ = 0;
  int height_ = 0;
  int level_count_ = 0;  // 0 if the picture is too small to align
  Pyramid pyramid_;      // of whichever picture came last
  std::array<Grid, Pyramid::kMaxLevels> grids_;
  Image<Level> strength_;
  Image<Level> thumbnail_;  // the reference's coarsest level
  Reach reach_;
  Image<Descent> result_;
  Image<float> detail_;
  float usual_confidence_ = 0;
  bool steady_ = true;
};

}  // namespace rpca
