// The basis images beyond the plate: the principal ways in which the background varies as a whole,
// kept by the incremental SVD of D - S - plate.
#pragma once

#include "background/model/state.h"
#include "compute/reduce.h"
#include "rpca/background_settings.h"
#include "subspace/incremental_svd.h"
#include "subspace/small_solves.h"

namespace rpca::background {

constexpr int kMaxModes = ModelSettings::kMaxRank - 1;
constexpr int kFewModes = 2;      // kernels are built for this many and for kMaxModes
constexpr int kSampledRows = 16;  // about as many are enough to fit a few coefficients

// The normal equations of D - plate = modes * c + gain * plate + offset, outside the mask. The
// last two are only there so that a change of exposure is not put down to a mode.
template <int Count>
struct ModeEquationsKernel {
  static constexpr int kUnknowns = Count + 2;
  static constexpr int kSums = kUnknowns * (kUnknowns + 3) / 2;

  Yuv<const Level> frame;
  Yuv<const Level> plate;
  Plane<const std::uint8_t> cover;
  Yuv<const float> first_mode;
  Vec<std::ptrdiff_t, Count> offsets;  // of each mode from the first
  int row_step;

  RPCA_KERNEL Vec<float, kSums> operator()(int x, int i) const {
    const int y = i * row_step / 2;
    const bool usable = (cover(2 * x, 2 * y) < kCovered) & (frame[0](2 * x, 2 * y) < kClipped);
    const float weight = usable ? 1 / squared(kUnit) : 0;
    Vec<float, kSums> sums{};
    add(0, 2 * x, 2 * y, weight, sums);
    add(1, x, y, weight, sums);
    add(2, x, y, weight, sums);
    return sums;
  }

  RPCA_KERNEL void add(int c, int x, int y, float weight, Vec<float, kSums>& sums) const {
    Vec<float, kUnknowns + 1> terms;
    RPCA_UNROLL
    for (int k = 0; k < Count; ++k) terms[k] = (&first_mode[c](x, y))[offsets[k]];
    terms[Count] = plate[c](x, y) - (c == 0 ? kBlack : kNeutral);
    terms[Count + 1] = c == 0 ? kUnit : 0;
    terms[kUnknowns] = frame[c](x, y) - plate[c](x, y);
    int sum = 0;
    RPCA_UNROLL
    for (int i = 0; i < kUnknowns; ++i) {
      RPCA_UNROLL
      for (int j = i; j <= kUnknowns; ++j) sums[sum++] += weight * terms[i] * terms[j];
    }
  }
};

template <int Count>
struct AddModesKernel {
  Plane<const Level> plate;
  Plane<const float> first_mode;
  Vec<std::ptrdiff_t, Count> offsets;
  Vec<float, Count> coefficients;
  Plane<Level> sum;

  RPCA_KERNEL void operator()(int x, int y) const {
    float value = plate(x, y);
    RPCA_UNROLL
    for (int k = 0; k < Count; ++k) value += coefficients[k] * (&first_mode(x, y))[offsets[k]];
    sum(x, y) = to_clamped_level(value);
  }
};

// D - S - plate: under foreground, the background stands in for the frame.
template <int Subsampling>
struct ModeColumnKernel {
  Plane<const Level> frame;
  Plane<const Level> lit;
  Plane<const Level> plate;
  Plane<const std::uint8_t> cover;
  Plane<const Age> support;
  Plane<float> column;

  RPCA_KERNEL void operator()(int x, int y) const {
    const int px = Subsampling * x;
    const int py = Subsampling * y;
    const bool admitted = (cover(px, py) < kCovered) & (support(px, py) != 0);
    const Level seen = frame(x, y);
    const Level known = lit(x, y);
    column(x, y) = static_cast<Level>((admitted ? seen : known) - plate(x, y));
  }
};

struct UnexplainedKernel {
  Plane<const float> column;
  Plane<const Level> base;
  Plane<const Level> plate;
  int row_step;

  RPCA_KERNEL Vec<float, 1> operator()(int x, int i) const {
    const int y = i * row_step;
    return {{squared(column(x, y) + plate(x, y) - base(x, y))}};
  }
};

class Modes {
 public:
  template <class Executor>
  Modes(Executor& executor, int width, int height, int count)
      : width_(width),
        height_(height),
        svd_(executor, width * height * 3 / 2, count),
        few_equations_(executor),
        all_equations_(executor),
        unexplained_sum_(executor) {}

  int capacity() const { return svd_.rank(); }
  int active() const { return active_; }
  Yuv<float> mode(int index) const { return planes(svd_.basis().row(index)); }

  // After new, empty modes have been filled from outside.
  void activate(int count) { active_ = count; }

  // The basis itself goes at the next lesson.
  void forget() {
    forgotten_ = true;
    active_ = 0;
    learning_ = false;
  }

  // The plate, with as much of each active mode as the frame shows. It may be put in `sum`.
  template <class Executor>
  Yuv<const Level> fit(Executor& executor, const Memory& memory, Yuv<const Level> frame,
                       const YuvImage& sum) {
    if (active_ == 0) return memory.plate;
    if (active_ <= kFewModes) {
      fit<kFewModes>(executor, few_equations_, memory, frame, sum);
    } else {
      fit<kMaxModes>(executor, all_equations_, memory, frame, sum);
    }
    return sum;
  }

  // Learning takes two frames, so that neither is slow: this, then finish_learning(). `base` is the
  // luma that fit() gave.
  template <class Executor>
  void start_learning(Executor& executor, const Memory& memory, Yuv<const Level> frame,
                      Plane<const Level> base, Yuv<const Level> lit) {
    const Yuv<float> column = planes(svd_.column().data);
    write_column<1>(executor, memory, frame, lit, column, 0);
    for (int c = 1; c < 3; ++c) write_column<2>(executor, memory, frame, lit, column, c);
    const int rows = divide_up(height_, row_step());
    const double unexplained =
        unexplained_sum_.sum(executor, width_, rows,
                             UnexplainedKernel{column[0], base, memory.plate[0], row_step()})[0] *
        height_ / rows;

    unexplained_ += std::max(kRate, 1.0 / ++columns_) * (unexplained - unexplained_);
    lately_unexplained_ = std::max(unexplained, kLatelyKept * lately_unexplained_);
    svd_.plan(executor, forgotten_ ? 0 : std::sqrt(1 - kRate), std::sqrt(kRate));
    learning_ = true;
  }

  bool learning() const { return learning_; }

  template <class Executor>
  void finish_learning(Executor& executor) {
    svd_.rotate(executor);
    learning_ = forgotten_ = false;

    // Noise alone, or one passing shadow, gives a mode with the energy of one column. A mode in use
    // stands well above that.
    const double least =
        kRate * std::max(kAboveUsual * (unexplained_ + squared(kUnit) * width_ * height_),
                         kAboveLately * lately_unexplained_);
    active_ = 0;
    while (active_ < capacity() && squared(svd_.singular_value(active_)) > least) ++active_;
  }

  static constexpr int kColumnsInHistory = 24;

 private:
  static constexpr double kRate = 1.0 / kColumnsInHistory;
  static constexpr float kAboveUsual = 4;
  static constexpr float kAboveLately = 2.5;
  static constexpr float kLatelyKept = 0.7;

  template <int Count>
  using Equations = Reduction<float, ModeEquationsKernel<Count>::kSums>;

  int row_step() const { return 2 * divide_up(height_, 2 * kSampledRows); }

  Yuv<float> planes(float* data) const {
    const std::ptrdiff_t luma = std::ptrdiff_t{width_} * height_;
    const auto chroma = [&](std::ptrdiff_t offset) {
      return Plane<float>{data + offset, width_ / 2, height_ / 2, width_ / 2};
    };
    return {{{data, width_, height_, width_}, chroma(luma), chroma(luma + luma / 4)}};
  }

  template <int Subsampling, class Executor>
  static void write_column(Executor& executor, const Memory& memory, Yuv<const Level> frame,
                           Yuv<const Level> lit, Yuv<float> column, int c) {
    executor.for_each(column[c].width, column[c].height,
                      ModeColumnKernel<Subsampling>{frame[c], lit[c], memory.plate[c], memory.cover,
                                                    memory.support, column[c]});
  }

  template <int Count, class Executor>
  void fit(Executor& executor, Equations<Count>& equations, const Memory& memory,
           Yuv<const Level> frame, const YuvImage& sum) {
    using Kernel = ModeEquationsKernel<Count>;
    constexpr int kUnknowns = Kernel::kUnknowns;
    const Yuv<float> first = mode(0);
    Kernel kernel{frame, memory.plate, memory.cover, {{first[0], first[1], first[2]}},
                  {},    row_step()};
    for (int k = 0; k < active_; ++k) kernel.offsets[k] = k * svd_.basis().stride;
    const auto sums = equations.sum(executor, width_ / 2, divide_up(height_, row_step()), kernel);

    std::array<double, squared(kUnknowns)> matrix{};
    std::array<double, kUnknowns> right{};
    const auto in_use = [&](int k) { return k < active_ || k >= Count; };
    for (int i = 0, at = 0; i < kUnknowns; ++i) {
      for (int j = i; j <= kUnknowns; ++j, ++at) {
        if (in_use(i) && in_use(j))
          (j < kUnknowns ? matrix[i * kUnknowns + j] : right[i]) = sums[at];
      }
    }
    // Coefficients are about 1 in size, and an error of a few levels is about the noise.
    constexpr double kRidge = 100;
    std::array<double, kUnknowns> solution;
    solve_symmetric(kUnknowns, matrix.data(), right.data(), kRidge, solution.data());

    for (int c = 0; c < 3; ++c) {
      AddModesKernel<Count> add{memory.plate[c], first[c], kernel.offsets, {}, sum[c]};
      for (int k = 0; k < active_; ++k) add.coefficients[k] = static_cast<float>(solution[k]);
      executor.for_each(add.sum.width, add.sum.height, add);
    }
  }

  int width_;
  int height_;
  IncrementalSvd svd_;
  Equations<kFewModes> few_equations_;
  Equations<kMaxModes> all_equations_;
  Reduction<float, 1> unexplained_sum_;
  double unexplained_ = 0;  // the energy that a column usually has beyond the active modes
  double lately_unexplained_ = 0;
  double columns_ = 0;
  int active_ = 0;
  bool learning_ = false;
  bool forgotten_ = false;
};

}  // namespace rpca::background
