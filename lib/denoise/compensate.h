// Moves each cell of a picture along its motion vector, with a sharp interpolator.
#pragma once

#include <cmath>

#include "denoise/motion_kernels.h"

namespace rpca::denoise {

constexpr int kTaps = 6;
constexpr int kPhaseBits = 5;
constexpr int kPhases = 1 << kPhaseBits;

using Taps = Vec<float, kTaps>;

// A windowed sinc for each fraction of a pixel, corrected so that ramps move by exactly that much.
template <class Executor>
Image<Taps> make_taps(Executor& executor) {
  const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(M_PI * x) / (M_PI * x); };
  constexpr int kCentre = kTaps / 2 - 1;
  std::array<Taps, kPhases> table{};
  for (int phase = 0; phase < kPhases; ++phase) {
    const double fraction = static_cast<double>(phase) / kPhases;
    double sum = 0;
    double moment = 0;
    for (int i = 0; i < kTaps; ++i) {
      const double x = i - kCentre - fraction;
      table[phase][i] = static_cast<float>(sinc(x) * sinc(2 * x / kTaps));
      sum += table[phase][i];
      moment += table[phase][i] * (i - kCentre);
    }
    table[phase][kCentre + 1] += static_cast<float>(fraction - moment);
    table[phase][kCentre] += static_cast<float>(1 - sum - (fraction - moment));
  }
  Image<Taps> taps(executor, kPhases);
  upload(executor, table.data(), taps.plane());
  return taps;
}

// The luma's motion as one plane sees it.
struct PlaneFlow {
  Flow luma;
  int shift_x;
  int shift_y;

  RPCA_KERNEL Vec<float, 2> operator()(int column, int row) const {
    const int x = column << shift_x;
    const int y = row << shift_y;
    return {{luma.x(x, y) * (shift_x == 0 ? 1 : 0.5F), luma.y(x, y) * (shift_y == 0 ? 1 : 0.5F)}};
  }

  RPCA_KERNEL bool moves(int column, int row) const {
    return luma.x(column << shift_x, row << shift_y) != 0 ||
           luma.y(column << shift_x, row << shift_y) != 0;
  }
};

// The source has mirrored borders, and the target's size.
struct CompensateKernel {
  static constexpr int kThreadsPerCell = kPackSize;
  static constexpr int kBefore = kTaps / 2 - 1;

  Plane<const float> source;
  Plane<float> target;
  PlaneFlow flow;
  const Taps* taps;  // without them, cells move by whole pixels
  bool skip_still = false;

  RPCA_KERNEL int position(int cell, float offset, int size) const {
    const int phases = taps != nullptr ? rounded(offset * kPhases) : rounded(offset) * kPhases;
    return clamped(cell * kCell * kPhases + phases, -kCell * kPhases, size * kPhases);
  }

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    // Left to itself, GCC makes this a function of its own, without AVX2.
    for_packs(
        team, count, [&](auto lanes, int i) __attribute__((always_inline)) {
          const int column = first + i;
          if (skip_still && !flow.moves(column, row)) return;
          const Vec<float, 2> offset = flow(column, row);
          const int x = position(column, offset[0], source.width);
          const int y = position(row, offset[1], source.height);
          const Plane<const float> from =
              source.window(x >> kPhaseBits, y >> kPhaseBits, kCell, kCell);
          const Plane<float> to = target.window(column * kCell, row * kCell, kCell, kCell);
          prefetch_cell(to.data, to.stride, column);
          if (((x | y) & (kPhases - 1)) == 0) {
            prefetch_cell(from.data, from.stride, column);
            copy_cell(lanes, from, to, 0, 0);
          } else {
            // The rows above these were read for the last row of cells.
            prefetch_cell(from.row(kTaps / 2), from.stride, column);
            interpolate(lanes, from, to, taps[x & (kPhases - 1)], taps[y & (kPhases - 1)]);
          }
        });
  }

  template <class Lanes>
  RPCA_KERNEL static void interpolate(Lanes lanes, Plane<const float> from, Plane<float> to,
                                      const Taps& across, const Taps& down) {
    PackOf<Lanes> rows[kCell + kTaps - 1];
    const float* line = &from(-kBefore, -kBefore);
    RPCA_UNROLL
    for (auto& sum : rows) {
      sum = across[0] * lanes.load(line);
      RPCA_UNROLL
      for (int i = 1; i < kTaps; ++i) sum += across[i] * lanes.load(line + i);
      line += from.stride;
    }
    const Taps weights = down;
    RPCA_UNROLL
    for (int y = 0; y < kCell; ++y) {
      auto sum = weights[0] * rows[y];
      RPCA_UNROLL
      for (int i = 1; i < kTaps; ++i) sum += weights[i] * rows[y + i];
      lanes.store(to.row(y), sum);
    }
  }
};

// Brings the cells that a CompensateKernel with skip_still has written back to its source.
struct KeepMovedKernel {
  static constexpr int kThreadsPerCell = kPackSize;

  Plane<const float> moved;
  Plane<float> picture;
  PlaneFlow flow;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    for_packs(team, count, [&](auto lanes, int i) {
      if (flow.moves(first + i, row)) copy_cell(lanes, moved, picture, first + i, row);
    });
  }
};

}  // namespace rpca::denoise
