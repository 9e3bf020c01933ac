// Tells damage from small things that move too fast for the motion search, such as a ball. They too
// are in neither witness at their own place, but the witnesses have their like further off.
#pragma once

#include "denoise/damage_search.h"

namespace rpca::denoise {

using KeptPlane = Plane<const std::uint8_t>;

// A patch of the picture, to be sought in others.
struct Likeness {
  static constexpr float kSameValue = 20;
  static constexpr float kShare = 0.2F;  // of the squared distance from the nearer witness

  int left;
  int top;
  int spot_x;  // within the patch
  int spot_y;
  Plane<const float> patch;
  float bar;

  // For the thing that has this pixel.
  RPCA_KERNEL Likeness(const Witnesses& witnesses, int x, int y) {
    const Plane<const float>& picture = witnesses.picture;
    Vec<float, 3> moments{};
    for (int j = 1 - kCell / 2; j < kCell / 2; ++j) {
      for (int i = 1 - kCell / 2; i < kCell / 2; ++i) {
        if (fabsf(picture(x + i, y + j) - picture(x, y)) >= kSameValue) continue;
        moments = {{moments[0] + 1, moments[1] + static_cast<float>(i),
                    moments[2] + static_cast<float>(j)}};
      }
    }
    left = clamped(x + rounded(moments[1] / moments[0]) - kCell / 2, 0, picture.width - kCell);
    top = clamped(y + rounded(moments[2] / moments[0]) - kCell / 2, 0, picture.height - kCell);
    spot_x = x - left;
    spot_y = y - top;
    patch = picture.window(left, top, kCell, kCell);
    bar = INFINITY;
    bar = kShare *
          lesser(distance(witnesses.first, left, top), distance(witnesses.second, left, top));
  }

  // Squared. It stops once it has passed the bar.
  template <class T>
  RPCA_KERNEL float distance(Plane<const T> other, int i, int j) const {
    float sum = 0;
    for (int y = 0; y < kCell && sum < bar; ++y) {
      RPCA_UNROLL
      for (int x = 0; x < kCell; ++x) sum += squared(patch(x, y) - other(i + x, j + y));
    }
    return sum;
  }

  // Whether `other` has its like within `reach` of (dx, dy) away, at an offset that is accepted.
  template <class Accept>
  RPCA_KERNEL bool is_in(KeptPlane other, int dx, int dy, int reach, const Accept& accept) const {
    const float value = patch(spot_x, spot_y);
    const int right = lesser(left + dx + reach, other.width - kCell);
    const int bottom = lesser(top + dy + reach, other.height - kCell);
    for (int j = greater(top + dy - reach, 0); j <= bottom; ++j) {
      const std::uint8_t* spots = &other(spot_x, j + spot_y);
      for (int i = greater(left + dx - reach, 0); i <= right; ++i) {
        if (fabsf(static_cast<float>(spots[i]) - value) < kSameValue &&
            distance(other, i, j) < bar && accept(i - left, j - top)) {
          return true;
        }
      }
    }
    return false;
  }
};

// Takes back the mask and the mark of each cell whose damage is a mover.
struct SpareMoversKernel {
  static constexpr int kThreadsPerCell = 1;
  static constexpr int kReach = 32;
  static constexpr int kSwerve = 4;

  Witnesses witnesses;
  // The witnesses before they were moved.
  KeptPlane first;
  KeptPlane second;           // with its damage
  KeptPlane second_repaired;  // empty for the first picture
  float time_ratio;           // of the first witness to the second, each from the picture
  Mask mask;
  Plane<int> marks;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first_column, int count, int row) const {
    if (lesser(mask.width, mask.height) < kCell) return;
    team.for_each_serial(count, [&](int i) {
      if (marks(first_column + i, row) == 0) return;
      const int left = (first_column + i) * kCell;
      const int top = row * kCell;
      const Mask cell = mask.window(left, top, lesser(kCell, mask.width - left),
                                    lesser(kCell, mask.height - top));
      const Vec<int, 2> spot = strongest(cell, left, top);
      if (!is_mover(spot[0], spot[1])) return;
      marks(first_column + i, row) = 0;
      for (int y = 0; y < cell.height; ++y) {
        for (int x = 0; x < cell.width; ++x) cell(x, y) = 0;
      }
    });
  }

  // The damaged pixel that is furthest from the second witness.
  RPCA_KERNEL Vec<int, 2> strongest(Mask cell, int left, int top) const {
    Vec<int, 2> spot{{left, top}};
    float most = -1;
    for (int y = top; y < top + cell.height; ++y) {
      for (int x = left; x < left + cell.width; ++x) {
        const float gap = fabsf(witnesses.picture(x, y) - witnesses.second(x, y));
        if (mask(x, y) == 0 || gap <= most) continue;
        most = gap;
        spot = {{x, y}};
      }
    }
    return spot;
  }

  // What outlived the last repair is real. So is what lies on one course through three pictures,
  // though by chance scratches do that too often.
  RPCA_KERNEL bool is_mover(int x, int y) const {
    const Likeness likeness(witnesses, x, y);
    const auto anywhere = [](int, int) { return true; };
    if (likeness.is_in(second_repaired, 0, 0, kReach, anywhere)) return true;
    const float sign = witnesses.picture(x, y) > witnesses.second(x, y) ? 1.0F : -1.0F;
    if (is_scratch(witnesses, x, y, sign)) return false;
    return likeness.is_in(second, 0, 0, kReach, [&](int dx, int dy) {
      const auto along = [&](int offset) {
        return rounded(time_ratio * static_cast<float>(offset));
      };
      return likeness.is_in(first, along(dx), along(dy), kSwerve, anywhere);
    });
  }
};

}  // namespace rpca::denoise
