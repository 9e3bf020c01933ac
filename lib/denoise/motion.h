// Sub-pixel motion for each cell of a picture, from coarse to fine.
#pragma once

#include <vector>

#include "denoise/mirror.h"
#include "denoise/motion_kernels.h"

namespace rpca::denoise {

class FlowImage {
 public:
  FlowImage() = default;

  template <class Executor>
  FlowImage(Executor& executor, const PlaneShape& shape, int margin = 0)
      : x_(executor, shape.cell_columns(), shape.cell_rows(), margin),
        y_(executor, shape.cell_columns(), shape.cell_rows(), margin) {}

  Flow flow() const { return {x_, y_}; }

  template <class Executor>
  void assign(Executor& executor, const Flow& flow) {
    copy(executor, flow.x, x_.plane());
    copy(executor, flow.y, y_.plane());
  }

 private:
  Image<float> x_;
  Image<float> y_;
};

class MotionEstimator {
 public:
  MotionEstimator() = default;

  template <class Executor>
  MotionEstimator(Executor& executor, PlaneShape shape) {
    for (;; shape = {divide_up(shape.width, 2), divide_up(shape.height, 2)}) {
      Level& level = levels_.emplace_back();
      level.flow = FlowImage(executor, shape);
      level.guess = FlowImage(executor, shape, 1);
      for (Image<float>& term : level.terms) {
        term = Image<float>(executor, shape.cell_columns(), shape.cell_rows(), 1);
      }
      if (levels_.size() > 1) {
        level.current = PaddedPlane(executor, shape.width, shape.height);
        level.reference = PaddedPlane(executor, shape.width, shape.height);
      }
      if (levels_.size() > kCellLevel && greater(shape.width, shape.height) <= kCoarsestSide) break;
    }
    still_ = FlowImage(executor, shape);
  }

  // This and the reference have mirrored borders.
  template <class Executor>
  void set_current(Executor& executor, Plane<float> current) {
    current_ = current;
    reduce(executor, current, &Level::current);
  }

  // Goes no finer than the picture halved `halvings` times.
  template <class Executor>
  void estimate(Executor& executor, Plane<float> reference, int halvings = 0) {
    reduce(executor, reference, &Level::reference);
    Flow coarser = still_.flow();
    for (auto level = levels_.rbegin(); level != levels_.rend() - halvings; ++level) {
      const bool finest = level + 1 == levels_.rend();
      const auto& terms = level->terms;
      const FlowEvidence evidence{
          level->guess.flow(), terms[0], terms[1], terms[2], terms[3], terms[4]};
      const MatchKernel match{finest ? current_ : level->current.plane(),
                              finest ? reference : level->reference.plane(), coarser, evidence,
                              finest ? 0 : kMostSteps};
      for_cells(executor, match.current.width, match.current.height, match);
      coarser = level->flow.flow();
      executor.for_each(coarser.x.width, coarser.x.height, SolveFlowKernel{evidence, coarser});
    }
  }

  Flow flow(int halvings = 0) const { return levels_[halvings].flow.flow(); }

  // The mean of each cell of the current picture.
  Plane<const float> cell_means() const { return levels_[kCellLevel].current.plane(); }

 private:
  static constexpr std::size_t kCellLevel = 3;
  static constexpr int kMostSteps = 3;
  static constexpr int kCoarsestSide = 48;

  struct Level {
    PaddedPlane current;
    PaddedPlane reference;
    FlowImage guess;
    std::array<Image<float>, 5> terms;
    FlowImage flow;
  };

  template <class Executor>
  void reduce(Executor& executor, Plane<float> source, PaddedPlane Level::*pyramid) {
    for (std::size_t i = 1; i < levels_.size(); ++i) {
      const Plane<float> target = (levels_[i].*pyramid).plane();
      for_each_reading_ahead<2>(executor, target.width, target.height, HalveKernel{source, target});
      mirror_borders<kBorder>(executor, target);
      source = target;
    }
  }

  std::vector<Level> levels_;
  FlowImage still_;
  Plane<float> current_;
};

}  // namespace rpca::denoise
