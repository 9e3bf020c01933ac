// The sparse term of single pixels: finds them by rank among their neighbours, and replaces them.
#pragma once

#include "denoise/noise_model.h"
#include "denoise/walks.h"

namespace rpca::denoise {

// The eight neighbours of a sample, in rising order.
template <class Pack>
struct Neighbours {
  Pack sorted[8];

  template <class Read>
  RPCA_KERNEL explicit Neighbours(const Read& read) {
    RPCA_UNROLL
    for (int i = 0; i < 8; ++i) sorted[i] = read((i + i / 4) % 3 - 1, (i + i / 4) / 3 - 1);
    // Batcher's odd-even merge sort; each pair of digits is one exchange.
    constexpr char kNetwork[] = "01234567021346571256041526372435123456";
    RPCA_UNROLL
    for (int i = 0; i < 19; ++i) {
      Pack& low = sorted[kNetwork[2 * i] - '0'];
      Pack& high = sorted[kNetwork[2 * i + 1] - '0'];
      const Pack least = lesser(low, high);
      high = greater(low, high);
      low = least;
    }
  }

  RPCA_KERNEL Pack median() const { return 0.5F * (sorted[3] + sorted[4]); }

  RPCA_KERNEL Pack spread() const { return sorted[5] - sorted[2]; }

  // How far `value` lies beyond the neighbours, but for `skipped` of them at either end.
  RPCA_KERNEL Pack excess(Pack value, int skipped) const {
    return greater(sorted[skipped] - value, value - sorted[7 - skipped]);
  }
};

// The bar rises by this many times the spread of the neighbours, which spares texture.
constexpr float kSparseSpread = 3.0F;
constexpr float kDenseSpread = 0.6F;
constexpr float kChangeSpread = 0.15F;  // also where there is no change to go by

constexpr float kNeighbourReach = 0.4F;  // in sigmas
constexpr float kFillRoom = 0.5F;        // beyond the neighbours, in their spread

// When a sample is an impulse. The more of them there are, the less it takes to believe in one.
struct ImpulseRule {
  bool dense;    // impulses are so many that they have others beside them
  float sigmas;  // the least excess, in standard deviations of the noise

  explicit ImpulseRule(const Noise& noise) : dense(noise.impulses > kDenseShare) {
    // Where the normal density falls to that of uniform impulses, less the neighbours' own reach.
    constexpr float kUniformOdds = 100;  // 255 / sqrt(2 pi)
    constexpr float kRarest = 1e-5F;
    constexpr float kLeastOdds = 10;
    const float odds =
        kUniformOdds / (greater(noise.impulses, kRarest) * std::sqrt(noise.variance + 1));
    sigmas = std::sqrt(2 * std::log(greater(odds, kLeastOdds))) - kNeighbourReach;
  }

  RPCA_KERNEL float squared_limit(float variance) const {
    constexpr float kDenseLevels = 12;
    constexpr float kSparseLevels = 40;
    return greater(squared(sigmas) * variance, squared(dense ? +kDenseLevels : +kSparseLevels));
  }

 private:
  static constexpr float kDenseShare = 0.005F;
};

// Most cells have no impulse, so only those that may have one are copied.
struct CleanedCells {
  Plane<float> pixels;
  Plane<int> used;  // for each cell

  RPCA_KERNEL Plane<const float> or_else(Plane<const float> source, int column, int row) const {
    return used(column, row) != 0 ? pixels : source;
  }
};

struct SuspectKernel {
  static constexpr int kThreadsPerCell = 1;

  Plane<const float> source;
  Plane<const float> prediction;
  Plane<const float> noise;  // the variance in each cell
  Plane<int> used;
  ImpulseRule rule;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    team.for_each_serial(count, [&](int i) {
      const int column = first + i;
      const float* now = &source(column * kCell, row * kCell);
      const float* before = &prediction(column * kCell, row * kCell);
      const float limit = rule.squared_limit(noise(column, row));
      used(column, row) = sum_lanes<1>(team, [&](auto lanes, auto* sum) {
                            prefetch_cell(now, source.stride, i);
                            prefetch_cell(before, prediction.stride, i);
                            PackOf<decltype(lanes)> surprise{};
                            RPCA_UNROLL
                            for (int y = 0; y < kCell; ++y) {
                              surprise =
                                  greater(squared(lanes.load(now + y * source.stride) -
                                                  lanes.load(before + y * prediction.stride)),
                                          surprise);
                            }
                            sum[0] += positive_part(surprise - limit);
                          })[0] > 0;
    });
  }
};

struct ImpulseKernel {
  static constexpr int kThreadsPerCell = kPackSize;

  Plane<const float> source;
  Plane<const float> prediction;
  Plane<const float> noise;  // the variance in each cell
  CleanedCells target;
  ImpulseRule rule;
  bool predicted;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    for_packs(team, count, [&](auto lanes, int i) {
      if (target.used(first + i, row) == 0) return;
      const auto limit = lanes.all(sqrtf(rule.squared_limit(noise(first + i, row))));
      for (int y = 0; y < kCell; ++y) clean(lanes, (first + i) * kCell, row * kCell + y, limit);
    });
  }

  template <class Lanes, class Pack>
  RPCA_KERNEL void clean(Lanes lanes, int x, int y, Pack limit) const {
    const Pack value = lanes.load(&source(x, y));
    const Pack expected = lanes.load(&prediction(x, y));
    const auto from = [&](int i, int j) {
      return magnitude(value - lanes.load(&source(x + i, y + j)));
    };
    // An impulse is far from all but two of its neighbours, and so from one of any three.
    const Pack surprise = predicted ? magnitude(value - expected)
                                    : greater(greater(from(-1, 0), from(1, 0)), from(0, 1));
    if (!lanes.any_positive(surprise - limit)) {
      lanes.store(&target.pixels(x, y), value);
      return;
    }
    const Neighbours<Pack> around([&](int i, int j) { return lanes.load(&source(x + i, y + j)); });
    Pack excess = rule.dense ? around.excess(value, 2) -
                                   (predicted ? +kDenseSpread : +kChangeSpread) * around.spread()
                             : around.excess(value, 1) - kSparseSpread * around.spread();
    Pack fill = around.median();
    if (rule.dense && predicted) {
      // Texture hides an impulse from its neighbours, but not from their change.
      const Neighbours<Pack> changes([&](int i, int j) {
        return lanes.load(&source(x + i, y + j)) - lanes.load(&prediction(x + i, y + j));
      });
      fill = clamped(expected + changes.median(), around.sorted[1] - kFillRoom * around.spread(),
                     around.sorted[6] + kFillRoom * around.spread());
      excess =
          greater(excess, changes.excess(value - expected, 2) - kChangeSpread * changes.spread());
    }
    // Among many impulses, many cases are doubtful: those are only moved part of the way.
    const Pack beyond = lesser(excess, surprise) / limit - 1;
    const Pack partly = rule.dense ? value + (fill - value) * beyond : fill;
    lanes.store(&target.pixels(x, y), beyond <= 0 ? value : (beyond < 1 ? partly : fill));
  }
};

struct KeepCleanedKernel {
  static constexpr int kThreadsPerCell = kPackSize;

  CleanedCells cleaned;
  Plane<float> picture;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    for_packs(team, count, [&](auto lanes, int i) {
      if (cleaned.used(first + i, row) != 0)
        copy_cell(lanes, cleaned.pixels, picture, first + i, row);
    });
  }
};

}  // namespace rpca::denoise
