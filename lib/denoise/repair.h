// Fills damage that lasts one picture from two neighbouring pictures.
#pragma once

#include "denoise/convert.h"
#include "denoise/damage_fill.h"
#include "denoise/fast_movers.h"
#include "denoise/workbench.h"

namespace rpca::denoise {

// The first picture of a run is judged by the two after it.
constexpr int kRepairDelay = 2;

// Later pictures are still the caller's: see Chain for `load`. The last two are kept as witnesses,
// for which 8 bits are enough.
template <class Executor>
class Repairer {
 public:
  Repairer(Executor& executor, const Layout& layout) : executor_(executor), layout_(layout) {
    const PlaneShape& luma = layout.planes[0];
    for (auto& planes : kept_) {
      for (int p = 0; p < layout.plane_count; ++p) {
        planes[p] = {executor, layout.planes[p].width, layout.planes[p].height};
      }
    }
    for (int i = 0; i < 2; ++i) {
      flows_[i] = FlowImage(executor, luma);
      masks_[i] = Image<std::uint8_t>(executor, luma.width, luma.height, 1);
      agreement_[i] = Image<Agreement>(executor, luma.cell_columns(), luma.cell_rows());
    }
    spare_ = PaddedPlane(executor, luma.width, luma.height);
    unrepaired_ = Image<std::uint8_t>(executor, luma.width, luma.height);
    marks_ = Image<int>(executor, luma.cell_columns(), luma.cell_rows(), 1);
  }

  void add() {
    if (empty()) clear();  // only a run's end leaves nothing held
    ++added_;
  }

  // Goes on to the next picture, unless that takes another add().
  bool advance(bool run_ended) {
    if (empty() || (!run_ended && added_ < greater<std::int64_t>(current_ + 3, kTrio)))
      return false;
    ++current_;
    return true;
  }

  // Writes the planes of that picture, in order, without their damage.
  template <class Load>
  void restore(int p, Plane<float> target, const Workbench& bench, const Load& load) {
    if (added_ < kTrio) return fetch(current_, p, target, load);
    if (p == 0) find_motion(target, bench, load);
    const Witnesses witnesses{target, move(0, p, target, bench, load),
                              move(1, p, target, bench, load)};
    fetch(current_, p, target, load);
    const Mask mask = masks_[kGrowths % 2];
    const PlaneShape& shape = layout_.planes[p];
    if (p == 0) {
      mirror_borders<kBorder>(executor_, target);
      find_damage(witnesses);
      keep(target, unrepaired_);
      near_damage(FillDamageKernel{witnesses, agreement_[1], mask, target}, shape);
    } else {
      near_damage(FillChromaKernel{witnesses, mask, target, shape.shift_x, shape.shift_y}, shape);
    }
    keep(target, kept(current_, p));
  }

  bool empty() const { return current_ + 1 == added_; }

  void clear() {
    added_ = 0;
    current_ = -1;
  }

 private:
  static constexpr int kTrio = 3;
  // A larger picture still has full HD's detail, or near it, at half size.
  static constexpr int kMostMotionPixels = 2560 * 1600;

  // The picture's two neighbours, the earlier last; at either end of a run, two from one side.
  std::int64_t witness(int i) const {
    if (i == 0) return current_ + 1 < added_ ? current_ + 1 : current_ - 2;
    return current_ > 0 ? current_ - 1 : current_ + 2;
  }

  template <class Load>
  void fetch(std::int64_t index, int p, Plane<float> target, const Load& load) {
    if (index >= current_) return load(static_cast<int>(added_ - 1 - index), p, target);
    executor_.for_each(target.width, target.height,
                       ImportKernel<std::uint8_t>{kept(index, p), target, 1});
  }

  Plane<std::uint8_t> kept(std::int64_t index, int p) const { return kept_[index % 2][p]; }

  void keep(Plane<const float> plane, Plane<std::uint8_t> target) {
    for_each_reading_ahead(executor_, plane.width, plane.height, KeepWitnessKernel{plane, target});
  }

  template <class Load>
  void find_motion(Plane<float> staging, const Workbench& bench, const Load& load) {
    const auto without_lines = [&](std::int64_t index, Plane<float> target) {
      fetch(index, 0, staging, load);
      mirror_borders<kLineReach>(executor_, staging);
      for_each_reading_ahead(executor_, target.width, target.height,
                             HideLinesKernel{staging, target});
      mirror_borders<kBorder>(executor_, target);
      return target;
    };
    const int halvings = staging.width * staging.height > kMostMotionPixels ? 1 : 0;
    MotionEstimator& motion = *bench.motion;
    motion.set_current(executor_, without_lines(current_, bench.plane->plane()));
    for (int i = 0; i < 2; ++i) {
      motion.estimate(executor_, without_lines(witness(i), spare_.plane()), halvings);
      const Flow found = motion.flow(halvings);
      const Flow flow = flows_[i].flow();
      executor_.for_each(flow.x.width, flow.x.height,
                         MedianMotionKernel{found.x, flow.x, halvings});
      executor_.for_each(flow.y.width, flow.y.height,
                         MedianMotionKernel{found.y, flow.y, halvings});
    }
  }

  // Moves a witness onto the picture, by way of `staging`.
  template <class Load>
  Plane<float> move(int i, int p, Plane<float> staging, const Workbench& bench, const Load& load) {
    const PlaneShape& shape = layout_.planes[p];
    const Plane<float> moved = (i == 0 ? *bench.plane : spare_).plane(shape);
    fetch(witness(i), p, staging, load);
    // The picture's own place among those kept is free until it has been repaired.
    if (p == 0 && i == 0) keep(staging, kept(current_, 0));
    if (p == 0 && i == 1 && current_ == 0) keep(staging, unrepaired_);
    mirror_borders<kBorder>(executor_, staging);
    const CompensateKernel kernel{
        staging, moved, {flows_[i].flow(), shape.shift_x, shape.shift_y}, bench.taps};
    if (p == 0) {
      for_cells(executor_, shape.width, shape.height, kernel);
      mirror_borders<kCell>(executor_, moved);
    } else {
      for_cells(executor_, shape.width, shape.height,
                CellsNearDamage<CompensateKernel>{kernel, marks(shape)});
    }
    return moved;
  }

  DamageMarks marks(const PlaneShape& shape) const {
    return {marks_, shape.shift_x, shape.shift_y};
  }

  template <class Kernel>
  void near_damage(const Kernel& kernel, const PlaneShape& shape) {
    for_cells(
        executor_, shape.width, shape.height,
        CellsNearDamage<EachPixel<Kernel>>{{kernel, shape.width, shape.height}, marks(shape)});
  }

  void find_damage(const Witnesses& witnesses) {
    const PlaneShape& luma = layout_.planes[0];
    const Plane<Agreement> cells = agreement_[0];
    for_cells(executor_, luma.width, luma.height, CellAgreementKernel{witnesses, cells});
    executor_.for_each(cells.width, cells.height, WideAgreementKernel{cells, agreement_[1]});
    for (const auto& mask : masks_) fill(executor_, mask.plane(), 0);
    fill(executor_, marks_.plane(), 0);
    for_cells(executor_, luma.width, luma.height,
              FindDamageKernel{witnesses, agreement_[1], masks_[0], marks_, current_ > 0});
    const auto time_ratio =
        static_cast<float>(witness(0) - current_) / static_cast<float>(witness(1) - current_);
    const KeptPlane repaired = current_ > 0 ? kept(current_ - 1, 0) : KeptPlane{};
    for_cells(executor_, luma.width, luma.height,
              SpareMoversKernel{witnesses, kept(current_, 0), unrepaired_, repaired, time_ratio,
                                masks_[0], marks_});
    for (int i = 0; i < kGrowths; ++i) {
      near_damage(GrowDamageKernel{witnesses, masks_[i % 2], masks_[1 - i % 2]}, luma);
    }
  }

  Executor& executor_;
  Layout layout_;
  std::array<std::array<Image<std::uint8_t>, kMaxPlanes>, 2> kept_;
  Image<std::uint8_t> unrepaired_;  // the luma of the second witness
  std::array<FlowImage, 2> flows_;
  std::array<Image<std::uint8_t>, 2> masks_;
  std::array<Image<Agreement>, 2> agreement_;  // of each cell, and of the area around it
  Image<int> marks_;
  PaddedPlane spare_;
  std::int64_t added_ = 0;
  std::int64_t current_ = -1;
};

}  // namespace rpca::denoise
