// The denoiser's pictures: planes of floats on the 8-bit scale, with room around them.
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "compute/executor.h"

namespace rpca::denoise {

constexpr int kMaxPlanes = 3;
constexpr int kCell = 8;     // the side of a patch, and of a block with one motion vector
constexpr int kBorder = 12;  // how far a moved cell and its interpolation reach outside
constexpr float kMidGrey = 128;

struct PlaneShape {
  int width = 0;
  int height = 0;
  int shift_x = 0;  // log2 of the subsampling
  int shift_y = 0;

  int cell_columns() const { return divide_up(width, kCell); }
  int cell_rows() const { return divide_up(height, kCell); }
};

// A progressive frame or one field.
struct Layout {
  int plane_count = 0;
  std::array<PlaneShape, kMaxPlanes> planes{};
  bool limited_range = false;
  bool from_rgb = false;
};

// Kernels work on whole tiles, so they read and write well beyond the right edge.
class PaddedPlane {
 public:
  PaddedPlane() = default;

  template <class Executor>
  PaddedPlane(Executor& executor, int width, int height)
      : image_(executor, width + kTileOverhang, height, kBorder),
        plane_(image_.plane().window(0, 0, width, height)) {}

  Plane<float> plane() const { return plane_; }

  // The same memory for a picture that may be smaller.
  Plane<float> plane(const PlaneShape& shape) const {
    return plane_.window(0, 0, shape.width, shape.height);
  }

 private:
  static constexpr int kTileOverhang = 80;

  Image<float> image_;
  Plane<float> plane_;
};

using Planes = Vec<Plane<float>, kMaxPlanes>;

class Picture {
 public:
  Picture() = default;

  template <class Executor>
  Picture(Executor& executor, const Layout& layout) {
    for (int p = 0; p < layout.plane_count; ++p) {
      planes_[p] = PaddedPlane(executor, layout.planes[p].width, layout.planes[p].height);
    }
  }

  Plane<float> operator[](int p) const { return planes_[p].plane(); }
  void swap(int p, PaddedPlane& other) { std::swap(planes_[p], other); }
  Planes planes() const { return {{(*this)[0], (*this)[1], (*this)[2]}}; }

 private:
  std::array<PaddedPlane, kMaxPlanes> planes_;
};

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

// Cells are worked on in rows, which is more streams than a CPU follows by itself. Two cells share
// their cache lines, so each asks for half the rows of one further on.
template <class Lanes>
RPCA_KERNEL void prefetch_cell(Lanes lanes, const float* cell, std::ptrdiff_t stride, int column) {
  constexpr int kAhead = 8 * kCell;
  RPCA_UNROLL
  for (int y = 0; y < kCell / 2; ++y) lanes.prefetch(cell + (2 * y + column % 2) * stride + kAhead);
}

// Runs kernel(x, y) like for_each, and asks early for what it will read: a CPU does not look far
// enough ahead by itself. Pixel (x, y) reads the Scale x Scale pixels from Scale * (x, y).
template <class Kernel, int Scale>
struct ReadingAhead {
  using Scratch = NoScratch;
  static constexpr int kRun = 128;
  static constexpr int kLine = 16;

  Kernel kernel;
  int width;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*column*/, int y) const {
    for (int left = 0; left < width; left += kRun) {
      for_packs(team, 1, [&](auto lanes, int) {
        RPCA_UNROLL
        for (int i = 0; i < Scale * Scale * kRun / kLine; ++i) {
          lanes.prefetch(
              &kernel.source(Scale * left + i / Scale * kLine, Scale * (y + 1) + i % Scale));
        }
      });
      team.for_each(lesser(+kRun, width - left), 1, [&](int x, int) { kernel(left + x, y); });
    }
  }
};

template <int Scale = 1, class Executor, class Kernel>
void for_each_reading_ahead(Executor& executor, int width, int height, const Kernel& kernel) {
  executor.for_tiles(1, height, ReadingAhead<Kernel, Scale>{kernel, width});
}

template <class Lanes>
RPCA_KERNEL void copy_cell(Lanes lanes, Plane<const float> from, Plane<float> to, int column,
                           int row) {
  RPCA_UNROLL
  for (int y = row * kCell; y < (row + 1) * kCell; ++y) {
    lanes.store(&to(column * kCell, y), lanes.load(&from(column * kCell, y)));
  }
}

// Runs kernel(team, first, count, y) on runs of `count` cells of row y that begin at `first`.
template <class Kernel>
struct CellRuns {
  using Scratch = NoScratch;
  static constexpr int kCells = 32;
  static constexpr int kTeamSize = kCells * Kernel::kThreadsPerCell;

  Kernel kernel;
  int columns;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int run, int y) const {
    kernel(team, run * kCells, lesser(kCells, columns - run * kCells), y);
  }
};

template <class Executor, class Kernel>
void for_cells(Executor& executor, int width, int height, const Kernel& kernel) {
  const int columns = divide_up(width, kCell);
  executor.for_tiles(divide_up(columns, CellRuns<Kernel>::kCells), divide_up(height, kCell),
                     CellRuns<Kernel>{kernel, columns});
}

}  // namespace rpca::denoise
