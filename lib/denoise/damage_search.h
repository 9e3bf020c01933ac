// Finds scratches, dust and blotches: what is in one picture and in neither of two others, which
// have been moved onto it.
#pragma once

#include "denoise/impulses.h"

namespace rpca::denoise {

constexpr float kHiddenLine = 30.0F;
constexpr int kLineReach = 2;  // to the sound pixels beside a line

struct Witnesses {
  Plane<const float> picture;
  Plane<const float> first;
  Plane<const float> second;  // the earlier, and so repaired, unless the picture is the first
};

// How far a value is beyond both witnesses, given its difference from each; negative between them.
template <class T>
RPCA_KERNEL T beyond_both(T first, T second) {
  return greater(lesser(first, second), -greater(first, second));
}

// Motion is measured without thin upright lines, or two scratches would be taken for one that
// moved.
struct HideLinesKernel {
  Plane<const float> source;
  Plane<float> target;

  RPCA_KERNEL void operator()(int x, int y) const {
    const float left = source(x - kLineReach, y);
    const float right = source(x + kLineReach, y);
    const float middle = clamped(source(x, y), lesser(left, right), greater(left, right));
    target(x, y) = fabsf(source(x, y) - middle) > kHiddenLine ? middle : source(x, y);
  }
};

// Damage draws its cells to whatever looks like it, so each takes the median motion around it.
struct MedianMotionKernel {
  Plane<const float> source;
  Plane<float> target;
  int halvings;  // from the target's picture to the source's

  RPCA_KERNEL void operator()(int x, int y) const {
    const auto offset = [&](int i, int j) {
      return source.nearest((x >> halvings) + i, (y >> halvings) + j);
    };
    const Neighbours<float> around(offset);
    target(x, y) = static_cast<float>(1 << halvings) *
                   clamped(offset(0, 0), around.sorted[3], around.sorted[4]);
  }
};

// How the witnesses compare with the picture over an area.
struct Agreement {
  float first_offset;  // flicker
  float second_offset;
  float excess;  // the mean distance of the picture from the nearer witness
};

// The sums over each cell.
struct CellAgreementKernel {
  static constexpr int kThreadsPerCell = 1;
  static constexpr float kLimit = 24;  // damage must not count for much

  Witnesses witnesses;
  Plane<Agreement> cells;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    team.for_each_serial(count, [&](int i) {
      const int x = (first + i) * kCell;
      const auto sums = sum_lanes<3>(team, [&](auto lanes, auto* sum) {
        const auto look_ahead = [&](const Plane<const float>& plane) {
          prefetch_cell(&plane(x, row * kCell), plane.stride, i);
        };
        look_ahead(witnesses.picture);
        look_ahead(witnesses.first);
        look_ahead(witnesses.second);
        for (int y = row * kCell; y < (row + 1) * kCell; ++y) {
          const auto gap = [&](Plane<const float> witness) {
            return clamped(lanes.load(&witnesses.picture(x, y)) - lanes.load(&witness(x, y)),
                           lanes.all(-kLimit), lanes.all(kLimit));
          };
          sum[0] += gap(witnesses.first);
          sum[1] += gap(witnesses.second);
          sum[2] += lesser(magnitude(gap(witnesses.first)), magnitude(gap(witnesses.second)));
        }
      });
      cells(first + i, row) = {sums[0], sums[1], sums[2]};
    });
  }
};

struct WideAgreementKernel {
  static constexpr int kReach = 3;

  Plane<const Agreement> cells;
  Plane<Agreement> wide;

  RPCA_KERNEL void operator()(int column, int row) const {
    constexpr float kShare = 1.0F / squared((2 * kReach + 1) * kCell);
    Agreement mean{};
    for (int y = row - kReach; y <= row + kReach; ++y) {
      for (int x = column - kReach; x <= column + kReach; ++x) {
        const Agreement cell = cells.nearest(x, y);
        mean.first_offset += kShare * cell.first_offset;
        mean.second_offset += kShare * cell.second_offset;
        mean.excess += kShare * cell.excess;
      }
    }
    wide(column, row) = mean;
  }
};

// A pixel is examined if it is this far from both witnesses.
constexpr float kLeastDamage = 6.0F;
constexpr float kWideDoubt = 2.0F;

// The weights of the evidence for a blotch, beside its distance from the witnesses,
constexpr float kNoveltyWeight = 0.67F;
constexpr float kSmallWeight = 0.4F;
constexpr float kThinWeight = 2.2F;
constexpr float kExtremeWeight = 2.0F;
constexpr float kExtremeStart = 90.0F;  // from mid-grey
constexpr float kExtremeSpan = 20.0F;
// and of the bar that it must pass.
constexpr float kDamageBar = 5.0F;
constexpr float kTextureDoubt = 2.4F;
constexpr float kLocalDoubt = 7.0F;
constexpr float kWideBar = 7.2F;
constexpr float kDisputeCap = 100.0F;
constexpr int kBlotchReach = 3;  // of the square in which the witnesses are heard

// A scratch has 10 of 15 rows that stand out, with nearly one value.
constexpr float kLineContrast = 30.0F;
constexpr float kLineBar = 30.0F;
constexpr int kLineRows = 10;

using Mask = Plane<std::uint8_t>;

constexpr int kCore = 1;
constexpr int kFringe = 2;

// A long upright line of one value, with nothing like it near by in the second witness.
RPCA_KERNEL bool is_scratch(const Witnesses& witnesses, int x, int y, float sign) {
  constexpr int kReach = 7;
  const Plane<const float>& picture = witnesses.picture;
  const auto on_line = [&](int row) {
    const float value = picture(x, row);
    float contrast = lesser(sign * (value - picture(x - kLineReach, row)),
                            sign * (value - picture(x + kLineReach, row)));
    for (int i = x - 1; i <= x + 1; ++i) {
      contrast = lesser(contrast, sign * (value - witnesses.second(i, row)));
    }
    return fabsf(value - picture(x, y)) < kLineBar && contrast > kLineContrast;
  };
  if (!on_line(y)) return false;
  int rows = 0;
  for (int row = y - kReach; row <= y + kReach; ++row) rows += on_line(row) ? 1 : 0;
  return rows >= kLineRows;
}

// Sets the mask, and marks its cells; both start as 0. The tests go from cheap to dear.
struct FindDamageKernel {
  static constexpr int kThreadsPerCell = kCell;
  static constexpr int kNextTile = kCellsInRun * kCell;

  Witnesses witnesses;
  Plane<const Agreement> wide;
  Mask mask;
  Plane<int> marks;
  bool second_is_repaired;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    team.for_each_serial(count * lesser(kCell, mask.height - row * kCell), [&](int i) {
      const int column = first + i % count;
      const int y = row * kCell + i / count;
      const Agreement area = wide(column, row);
      if (!is_suspect(team, column * kCell, y, area)) return;
      for (int x = column * kCell; x < lesser((column + 1) * kCell, mask.width); ++x) {
        if (!is_damage(team, x, y, area)) continue;
        mask(x, y) = kCore;
        atomic_max(&marks(column, row), 1);
      }
    });
  }

  // Whether any of the pixels from x may be damage.
  template <class Team>
  RPCA_KERNEL bool is_suspect(Team& team, int x, int y, const Agreement& area) const {
    return sum_lanes<1>(team, [&](auto lanes, auto* sum) {
             const float* at = &witnesses.picture(x, y);
             // A tile's rows are too short for a CPU to see the next tile's coming.
             prefetch(at + kNextTile);
             prefetch(&witnesses.first(x + kNextTile, y));
             prefetch(&witnesses.second(x + kNextTile, y));
             const auto value = lanes.load(at);
             const auto first = value - lanes.load(&witnesses.first(x, y)) - area.first_offset;
             const auto second = value - lanes.load(&witnesses.second(x, y)) - area.second_offset;
             const float least = kLeastDamage + kWideDoubt * area.excess;
             const auto line = beyond_both(value - lanes.load(at - kLineReach),
                                           value - lanes.load(at + kLineReach));
             sum[0] +=
                 positive_part(greater(beyond_both(first, second) - least,
                                       lesser(magnitude(second) - least, line - kLineContrast)));
           })[0] > 0;
  }

  template <class Team>
  RPCA_KERNEL bool is_damage(Team& team, int x, int y, const Agreement& area) const {
    const float value = witnesses.picture(x, y);
    const float first = value - witnesses.first(x, y) - area.first_offset;
    const float second = value - witnesses.second(x, y) - area.second_offset;
    const float excess = beyond_both(first, second);
    const float least = kLeastDamage + kWideDoubt * area.excess;
    const float sign = second > 0 ? 1.0F : -1.0F;
    // The later witness may have a scratch of its own there. But to pass over it for every line
    // would go on erasing a real one, once erased.
    const bool heeds_first = !second_is_repaired || extremeness(value, sign) == 0;
    return (excess > least && is_blotch(team, x, y, excess, sign, area)) ||
           ((heeds_first ? excess : sign * second) > least && is_scratch(witnesses, x, y, sign));
  }

  // From 0 to 1: how near a value is to white, or with a negative sign to black.
  RPCA_KERNEL static float extremeness(float value, float sign) {
    return clamped((sign * (value - kMidGrey) - kExtremeStart) / kExtremeSpan, 0.0F, 1.0F);
  }

  // Motion that was missed differs from both witnesses too, but then they differ from each other,
  // and have its value close by. Damage is also mostly small or thin, and black or white.
  template <class Team>
  RPCA_KERNEL bool is_blotch(Team& team, int x, int y, float excess, float sign,
                             const Agreement& area) const {
    constexpr int kRing = 4;
    const float value = witnesses.picture(x, y);
    const auto stands_out = [&](int i, int j) {
      return lesser(sign * (value - witnesses.picture(x - i, y - j)),
                    sign * (value - witnesses.picture(x + i, y + j)));
    };
    const float small = clamped(greater(stands_out(kRing, 0), stands_out(0, kRing)), 0.0F, excess);
    const float thin = clamped(greater(stands_out(1, 0), stands_out(0, 1)), 0.0F, excess);
    float margin = excess * (1 + kExtremeWeight * extremeness(value, sign)) + kSmallWeight * small +
                   kThinWeight * thin - (kDamageBar + kWideBar * area.excess);
    // The novelty is at most the excess, so most of what is only noise fails early.
    if (margin + kNoveltyWeight * excess <= 0) return false;
    margin -= local_doubt(team, x, y, area);
    if (margin + kNoveltyWeight * excess <= 0) return false;
    return margin + kNoveltyWeight * novelty(x, y, sign, area) > 0;
  }

  // From the witnesses' dispute and texture. Each lane has a column of the square around the pixel.
  template <class Team>
  RPCA_KERNEL float local_doubt(Team& team, int x, int y, const Agreement& area) const {
    constexpr int kSide = 2 * kBlotchReach + 1;
    return sum_lanes<1>(team,
                        [&](auto lanes, auto* sum) {
                          PackOf<decltype(lanes)> doubt{};
                          for (int row = y - kBlotchReach; row <= y + kBlotchReach; ++row) {
                            const float* at = &witnesses.second(x - kBlotchReach, row);
                            const auto second = lanes.load(at);
                            const auto dispute =
                                magnitude(lanes.load(&witnesses.first(x - kBlotchReach, row)) -
                                          second + (area.first_offset - area.second_offset));
                            const auto texture =
                                magnitude(lanes.load(at + 1) - second) +
                                magnitude(lanes.load(at + witnesses.second.stride) - second);
                            doubt += kLocalDoubt * lesser(dispute, lanes.all(kDisputeCap)) +
                                     kTextureDoubt * texture;
                          }
                          sum[0] += lanes.index() < float{kSide} ? doubt : lanes.all(0);
                        })[0] /
           squared(kSide);
  }

  // How far the pixel lies beyond all that the witnesses have around it.
  RPCA_KERNEL float novelty(int x, int y, float sign, const Agreement& area) const {
    const float value = witnesses.picture(x, y);
    float least = INFINITY;
    for (int j = y - kBlotchReach; j <= y + kBlotchReach; ++j) {
      for (int i = x - kBlotchReach; i <= x + kBlotchReach; ++i) {
        least = lesser(least, lesser(sign * (value - witnesses.first(i, j) - area.first_offset),
                                     sign * (value - witnesses.second(i, j) - area.second_offset)));
      }
    }
    return greater(least, 0.0F);
  }
};

}  // namespace rpca::denoise
