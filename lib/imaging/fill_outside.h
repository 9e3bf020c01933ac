// Fills the strip that a warp had no source for.
#pragma once

#include "imaging/warp.h"

namespace rpca {

template <class T, class Fill>
struct FillOutsideKernel {
  static constexpr int kTileHeight = 8;

  using Scratch = NoScratch;

  Plane<T> target;
  KernelAffine map;
  Fill fill;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*tile_x*/, int tile_y) const {
    const int top = tile_y * kTileHeight;
    for (int y = top; y < lesser(top + kTileHeight, target.height); ++y) {
      const Vec<int, 2> across = inside(map.x(0, static_cast<float>(y)), map.xx, target.width);
      const Vec<int, 2> down = inside(map.y(0, static_cast<float>(y)), map.yx, target.height);
      const int left = greater(across[0], down[0]);
      const int right = greater(lesser(across[1], down[1]), left);
      team.for_each(left, 1, [&](int x, int) { target(x, y) = fill(x, y); });
      team.for_each(target.width - right, 1,
                    [&](int x, int) { target(right + x, y) = fill(right + x, y); });
    }
  }

  // The first column at which start + slope * column lies in a side, and the one after the last.
  RPCA_KERNEL Vec<int, 2> inside(float start, float slope, int side) const {
    constexpr float kSlack = 0.25;
    constexpr float kLeastSlope = 1e-12F;
    if (fabsf(slope) < kLeastSlope) slope = kLeastSlope;
    const float low = (-kSlack - start) / slope;
    const float high = (static_cast<float>(side - 1) + kSlack - start) / slope;
    const auto column = [&](float x) {
      return static_cast<int>(clamped(x, 0.0F, static_cast<float>(target.width)));
    };
    return {{column(ceilf(lesser(low, high))), column(floorf(greater(low, high)) + 1)}};
  }
};

// Where `map` leads out of a picture of the target's size, sets the target to fill(x, y).
template <class Executor, class T, class Fill>
void fill_outside(Executor& executor, Plane<T> target, const Affine& map, const Fill& fill) {
  using Kernel = FillOutsideKernel<T, Fill>;
  executor.for_tiles(1, divide_up(target.height, Kernel::kTileHeight),
                     Kernel{target, KernelAffine::from(map), fill});
}

}  // namespace rpca
