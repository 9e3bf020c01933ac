// A coarse warp at the cost of a copy: each short run of a row moves by whole pixels.
#pragma once

#include <algorithm>
#include <cstring>

#include "imaging/warp.h"

namespace rpca {

constexpr int kRunLength = 32;

template <class T>
struct ShiftRunsKernel {
  static constexpr int kTileHeight = 4;
  static constexpr int kRowsAhead = 4;

  using Scratch = NoScratch;

  Plane<const T> source;
  Plane<T> target;
  KernelAffine map;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*tile_x*/, int tile_y) const {
    const int top = tile_y * kTileHeight;
    for (int y = top; y < lesser(top + kTileHeight, target.height); ++y) {
      team.for_each_serial(divide_up(target.width, kRunLength),
                           [&](int run) { shift(run * kRunLength, y); });
    }
  }

  RPCA_KERNEL void shift(int left, int y) const {
    constexpr float kHalf = (kRunLength - 1) / 2.0F;
    const float middle = static_cast<float>(left) + kHalf;
    const int first = rounded(map.x(middle, static_cast<float>(y)) - kHalf);
    const int v = rounded(map.y(middle, static_cast<float>(y)));
    if (first < -kRunLength - 1 || first > source.width + 1 || v < -2 || v > source.height + 1)
      return;
    const int row = clamped(v, 0, source.height - 1);
    if (first >= 0 && first + kRunLength <= source.width && left + kRunLength <= target.width) {
      // A turn cuts rows into pieces too short for the processor to see the next one coming.
      prefetch(&source(first, lesser(row + kRowsAhead, source.height - 1)));
      memcpy(&target(left, y), &source(first, row), kRunLength * sizeof(T));
      return;
    }
    for (int i = 0; i < lesser(kRunLength, target.width - left); ++i) {
      target(left + i, y) = source.nearest(first + i, row);
    }
  }
};

// Whether a map turns and stretches so little that shift_runs() is within a pixel of it.
inline bool suits_runs(const Affine& map) {
  return std::max(std::abs(map.xx - 1), std::abs(map.yx)) * kRunLength <= 1;
}

// As warp(), but the target may be left alone where the map leads out of the source.
template <class Executor, class T>
void shift_runs(Executor& executor, Plane<const typename Plane<T>::Value> source, Plane<T> target,
                const Affine& map) {
  using Kernel = ShiftRunsKernel<T>;
  executor.for_tiles(1, divide_up(target.height, Kernel::kTileHeight),
                     Kernel{source, target, KernelAffine::from(map)});
}

}  // namespace rpca
