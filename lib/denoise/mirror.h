// Fills the room around a plane with its reflection.
#pragma once

#include <cstring>

#include "denoise/picture.h"

namespace rpca::denoise {

// Each tile is a band of rows, those above and below the picture included.
template <int Reach>
struct MirrorKernel {
  using Scratch = NoScratch;
  static constexpr int kRows = 16;

  Planes planes;

  RPCA_KERNEL static int mirrored(int i, int size) {
    return clamped(i < 0 ? -1 - i : (i < size ? i : 2 * size - 1 - i), 0, size - 1);
  }

  RPCA_KERNEL static void extend(const float* begin, const float* end, float* left, float* right) {
    float first[Reach];
    float last[Reach];
    RPCA_UNROLL
    for (int i = 0; i < Reach; ++i) {
      first[i] = begin[Reach - 1 - i];
      last[i] = end[-1 - i];
    }
    memcpy(left - Reach, first, sizeof first);
    memcpy(right, last, sizeof last);
  }

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int index, int band) const {
    const Plane<float> plane = planes[index];
    const int top = band * kRows - Reach;
    const int rows = lesser(kRows, plane.height + Reach - top);
    team.for_each_serial(rows, [&](int row) {
      const float* source = plane.row(mirrored(top + row, plane.height));
      float* target = plane.row(top + row);
      if (plane.width >= Reach) {
        extend(source, source + plane.width, target, target + plane.width);
        return;
      }
      for (int i = 0; i < Reach; ++i) {
        target[-1 - i] = source[mirrored(-1 - i, plane.width)];
        target[plane.width + i] = source[mirrored(plane.width + i, plane.width)];
      }
    });
    for (int y = top; y < top + rows; ++y) {
      if (y >= 0 && y < plane.height) continue;
      const float* source = plane.row(mirrored(y, plane.height));
      float* target = plane.row(y);
      team.for_each(plane.width, 1, [&](int x, int) { target[x] = source[x]; });
    }
  }
};

// No plane may be taller than the first.
template <int Reach, class Executor, class... More>
void mirror_borders(Executor& executor, Plane<float> first, More... more) {
  executor.for_tiles(1 + sizeof...(more),
                     divide_up(first.height + 2 * Reach, MirrorKernel<Reach>::kRows),
                     MirrorKernel<Reach>{{{first, more...}}});
}

}  // namespace rpca::denoise
