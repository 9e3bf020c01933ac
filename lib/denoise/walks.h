// Ways to run a kernel over a plane: by pixels, by cells and by blocks.
#pragma once

#include "compute/packs.h"
#include "denoise/picture.h"

namespace rpca::denoise {

// Runs kernel(x, y) like for_each, and asks early for what it will read of its `source`: a CPU does
// not look far enough ahead by itself. Pixel (x, y) reads the Scale x Scale pixels from Scale * (x,
// y).
template <class Kernel, int Scale>
struct ReadingAhead {
  using Scratch = NoScratch;
  static constexpr int kRun = 128;
  static constexpr int kTeamSize = kRun;
  static constexpr int kLine = 16;  // floats in a cache line

  Kernel kernel;
  int width;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int run, int y) const {
    const int left = run * kRun;
    RPCA_UNROLL
    for (int i = 0; i < Scale * Scale * kRun / kLine; ++i) {
      prefetch(&kernel.source(Scale * left + i / Scale * kLine, Scale * (y + 1) + i % Scale));
    }
    team.for_each(lesser(+kRun, width - left), 1, [&](int x, int) { kernel(left + x, y); });
  }
};

template <int Scale = 1, class Executor, class Kernel>
void for_each_reading_ahead(Executor& executor, int width, int height, const Kernel& kernel) {
  using Runs = ReadingAhead<Kernel, Scale>;
  executor.for_tiles(divide_up(width, Runs::kRun), height, Runs{kernel, width});
}

// Cells are worked on in rows, which is more streams than a CPU follows by itself. Two cells share
// their cache lines, so each asks for half the rows of one further on.
RPCA_KERNEL void prefetch_cell(const float* cell, std::ptrdiff_t stride, int column) {
  constexpr int kAhead = 8 * kCell;
  RPCA_UNROLL
  for (int y = 0; y < kCell / 2; ++y) prefetch(cell + (2 * y + column % 2) * stride + kAhead);
}

template <class Lanes>
RPCA_KERNEL void copy_cell(Lanes lanes, Plane<const float> from, Plane<float> to, int column,
                           int row) {
  RPCA_UNROLL
  for (int y = row * kCell; y < (row + 1) * kCell; ++y) {
    lanes.store(&to(column * kCell, y), lanes.load(&from(column * kCell, y)));
  }
}

constexpr int kCellsInRun = 32;

// Runs kernel(team, first, count, y) on runs of `count` cells of row y that begin at `first`.
template <class Kernel>
struct CellRuns {
  using Scratch = NoScratch;
  static constexpr int kTeamSize = kCellsInRun * Kernel::kThreadsPerCell;

  Kernel kernel;
  int columns;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int run, int y) const {
    kernel(team, run * kCellsInRun, lesser(kCellsInRun, columns - run * kCellsInRun), y);
  }
};

template <class Executor, class Kernel>
void for_cells(Executor& executor, int width, int height, const Kernel& kernel) {
  const int columns = divide_up(width, kCell);
  executor.for_tiles(divide_up(columns, kCellsInRun), divide_up(height, kCell),
                     CellRuns<Kernel>{kernel, columns});
}

// A run of blocks of 4x4 pixels, one for each lane, spans this many.
constexpr int kBlockRun = kPackSize * kPatchStep;

// Runs kernel(lanes, column, row) for every kPackSize blocks.
template <class Kernel>
struct BlockRuns {
  using Scratch = NoScratch;
  static constexpr int kRuns = 16;

  Kernel kernel;
  int runs;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int tile, int row) const {
    for_packs(team, lesser(kRuns, runs - tile * kRuns),
              [&](auto lanes, int i) { kernel(lanes, (tile * kRuns + i) * kPackSize, row); });
  }
};

template <class Executor, class Kernel>
void for_blocks(Executor& executor, int width, int height, const Kernel& kernel) {
  const int runs = divide_up(width, kBlockRun);
  executor.for_tiles(divide_up(runs, BlockRuns<Kernel>::kRuns), divide_up(height, kPatchStep),
                     BlockRuns<Kernel>{kernel, runs});
}

}  // namespace rpca::denoise
