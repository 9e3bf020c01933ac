// A thin SVD that takes one column at a time: append, replace and forget.
//
// It keeps W = U * Sigma. Each update measures the Gram matrix of W and the new column afresh and
// rotates them to their principal axes. Nothing relies on W being orthogonal, so errors do not
// build up, and the caller may edit or warp W between updates.
#pragma once

#include "compute/executor.h"
#include "rpca/error.h"
#include "subspace/svd_step.h"

namespace rpca {

// Mixes Rank + 1 columns into the first Rank, in place.
template <int Rank>
struct MixColumnsKernel {
  using Scratch = NoScratch;

  static constexpr int kStrip = 2048;
  // Entries that only decay are cut off before their squares become denormal.
  static constexpr float kLeastEntry = 1e-15F;

  Plane<float> columns;
  Vec<Vec<float, Rank + 1>, Rank> mix;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int strip, int /*row*/) const {
    const int first = strip * kStrip;
    team.for_each(lesser(+kStrip, columns.width - first), 1, [&](int x, int) { apply(first + x); });
  }

  RPCA_KERNEL void apply(int x) const {
    Vec<float, Rank + 1> old;
    RPCA_UNROLL
    for (int i = 0; i <= Rank; ++i) old[i] = columns(x, i);
    RPCA_UNROLL
    for (int j = 0; j < Rank; ++j) {
      float sum = mix[j][Rank] * old[Rank];
      RPCA_UNROLL
      for (int i = Rank - 1; i >= 0; --i) sum += mix[j][i] * old[i];
      columns(x, j) = fabsf(sum) < kLeastEntry ? 0 : sum;
    }
  }
};

class IncrementalSvd {
 public:
  IncrementalSvd() = default;

  // Starts as the SVD of no columns, with W = 0.
  template <class Executor>
  IncrementalSvd(Executor& executor, int length, int rank)
      : columns_(executor, length, checked(rank) + 1), gram_(executor, rank + 1, rank + 1) {}

  int length() const { return columns_.width(); }
  int rank() const { return columns_.height() - 1; }

  // W, one column in each row, the strongest first. Its address never changes, and each column
  // keeps its sign from update to update.
  Plane<float> basis() const { return columns_.plane().window(0, 0, length(), rank()); }

  // Where the caller writes the column for the next update, which leaves it unchanged.
  Plane<float> column() const { return columns_.plane().window(0, rank(), length(), 1); }

  // The length of a column of W after the last update.
  double singular_value(int index) const { return step_.singular_values[index]; }

  // The last update's weighted column is nearest to the sum of these times the columns of W.
  double coefficient(int index) const { return step_.newest[index]; }

  // Becomes the SVD of [past * W, weight * column()]: `past` below 1 forgets. With sqrt(1 - a) and
  // sqrt(a), W W' is a running mean. Throws Error, and changes nothing, if an entry is not finite.
  template <class Executor>
  void append(Executor& executor, double past = 1, double weight = 1) {
    plan(executor, past, weight);
    rotate(executor);
  }

  // The two halves of append(), for a caller that spreads the work. The columns must not change in
  // between.
  template <class Executor>
  void plan(Executor& executor, double past, double weight) {
    measure(executor, past, weight, {});
  }

  template <class Executor>
  void rotate(Executor& executor) {
    mix_columns<1>(executor);
  }

  // Puts weight * column() in the place of the last update's column.
  template <class Executor>
  void replace(Executor& executor, double weight = 1) {
    measure(executor, 1, weight, step_.newest);
    rotate(executor);
  }

 private:
  static int checked(int rank) {
    if (rank >= 1 && rank <= kMaxSvdRank) return rank;
    throw Error(Error::Kind::InvalidArgument,
                "the rank must be from 1 to " + std::to_string(kMaxSvdRank));
  }

  template <class Executor>
  void measure(Executor& executor, double past, double weight,
               const std::array<double, kMaxSvdRank>& dropped) {
    static_assert(kMaxSvdRank < kMaxGramColumns);
    executor.gram(columns_, gram_);
    std::array<float, squared(kMaxSvdRank + 1)> gram;
    download(executor, gram_.plane(), gram.data());
    step_ = plan_svd_step(rank(), gram.data(), past, weight, dropped);
  }

  template <int Rank, class Executor>
  void mix_columns(Executor& executor) {
    if constexpr (Rank < kMaxSvdRank) {
      if (rank() > Rank) return mix_columns<Rank + 1>(executor);
    }
    using Kernel = MixColumnsKernel<Rank>;
    Kernel kernel{columns_.plane(), {}};
    for (int j = 0; j < Rank; ++j) {
      for (int i = 0; i <= Rank; ++i) kernel.mix[j][i] = step_.mix[j][i];
    }
    executor.for_tiles(divide_up(length(), Kernel::kStrip), 1, kernel);
  }

  Image<float> columns_;  // W, then the next column
  Image<float> gram_;
  SvdStep step_;
};

}  // namespace rpca
