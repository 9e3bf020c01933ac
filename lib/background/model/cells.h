// Compares the frame with the unlit background in cells of 8x8 pixels.
#pragma once

#include "background/model/state.h"

namespace rpca::background {

constexpr int kCellSide = 8;

// Means on the 8-bit scale. Levels count from black or neutral; texture is the size of the step
// to a diagonal neighbour.
enum CellMeasure {
  kFrameLuma,
  kBaseLuma,
  kFrameTexture,
  kBaseTexture,
  kChangeTexture,  // of the difference between the two
  kUnclipped,      // the share of pixels that the five above are taken from
  kCover,          // the share of pixels under the last mask
  kFrameU,
  kFrameV,
  kBaseU,
  kBaseV,
  kCellMeasures
};

using Cells = Vec<Plane<float>, kCellMeasures>;

// Two rows of a cell are enough. One that the picture fills only in part repeats its last pixels.
struct MeasureCellsKernel {
  static constexpr int kTileCells = 128;
  static constexpr int kSamples = 2 * kCellSide;
  static constexpr int kShift = 3;  // makes room for the sum of a cell's samples

  struct Scratch {
    alignas(EightBytes) Fixed columns[kCellMeasures][kTileCells * kCellSide];
  };

  Yuv<const Level> frame;
  Yuv<const Level> base;
  Plane<const std::uint8_t> cover;
  Cells cells;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int column, int row) const {
    const int first = column * kTileCells;
    const int count = lesser(+kTileCells, cells[0].width - first);
    const int left = first * kCellSide;
    // The last two columns are left out: the steps from them would leave the picture.
    const int width = lesser(count * kCellSide, greater(cover.width - 2 - left, 2));
    const int upper = lesser(row * kCellSide + 1, cover.height - 2);
    const int lower = lesser(upper + kCellSide / 2, cover.height - 2);
    team.for_each(width, 1, [&](int x, int) { sum_luma(scratch, x, left + x, upper, lower); });
    team.for_each(width / 2, 1,
                  [&](int x, int) { sum_chroma(scratch, x, left / 2 + x, upper / 2, lower / 2); });
    team.for_each_serial(count * kCellSide - width, [&](int i) {
      for (int m = 0; m < kCellMeasures; ++m) {
        const int end = m < kFrameU ? width : width / 2;
        scratch.columns[m][end + i] = scratch.columns[m][end - 1];
      }
    });
    team.for_each(count, 1, [&](int x, int) { finish(scratch, x, first + x, row); });
  }

  RPCA_KERNEL void sum_luma(Scratch& scratch, int slot, int x, int upper, int lower) const {
    using Value = FixedLanes<OnePixel>;
    const auto put = [&](CellMeasure m, int i, Value value) {
      Fixed& sum = scratch.columns[m][slot];
      sum = (i == 0 ? value : value + sum).raw;
    };
    RPCA_UNROLL
    for (int i = 0; i < 2; ++i) {
      const Pixels<OnePixel> at{x, i == 0 ? upper : lower};
      const Value seen = at(frame[0]);
      const Value known = at(base[0]);
      const Value seen_step = at(frame[0], 1, 1) - seen;
      const Value known_step = at(base[0], 1, 1) - known;
      const Value usable = most(seen, known) < kClipped;
      put(kFrameLuma, i, usable & seen >> kShift);
      put(kBaseLuma, i, usable & known >> kShift);
      put(kFrameTexture, i, usable & size_of(seen_step) >> kShift);
      put(kBaseTexture, i, usable & size_of(known_step) >> kShift);
      put(kChangeTexture, i, usable & least(size_of(seen_step - known_step), kMaxLevel) >> kShift);
      put(kUnclipped, i, usable & 1);
      put(kCover, i, at(cover));
    }
  }

  RPCA_KERNEL void sum_chroma(Scratch& scratch, int slot, int x, int upper, int lower) const {
    const auto sum = [&](Plane<const Level> plane) {
      return static_cast<Fixed>((plane(x, upper) + plane(x, lower)) >> kShift);
    };
    RPCA_UNROLL
    for (int c = 1; c < 3; ++c) {
      scratch.columns[kFrameU + c - 1][slot] = sum(frame[c]);
      scratch.columns[kBaseU + c - 1][slot] = sum(base[c]);
    }
  }

  // Adds four at a time, in one word: they are positive, and their total fits a Fixed.
  template <int Count>
  RPCA_KERNEL static float total(const Fixed* columns, int cell) {
    const EightBytes* words = reinterpret_cast<const EightBytes*>(columns) + cell * (Count / 4);
    const EightBytes fours = Count == 4 ? words[0] : words[0] + words[1];
    const auto twos = static_cast<int>(fours + (fours >> 32));
    return static_cast<float>((twos + (twos >> 16)) & 0xFFFF);
  }

  RPCA_KERNEL void finish(const Scratch& scratch, int slot, int x, int y) const {
    constexpr float kStep = (1 << kShift) / kUnit;
    const auto luma = [&](int m) { return total<kCellSide>(scratch.columns[m], slot); };
    const float count = luma(kUnclipped);
    const float scale = kStep / greater(count, 1.0F);
    RPCA_UNROLL
    for (int m = 0; m < kUnclipped; ++m) {
      const float mean = luma(m) * scale;
      cells[m](x, y) =
          m < kFrameTexture ? (count > 0 ? mean : kClipped / kUnit) - kBlack / kUnit : mean;
    }
    cells[kUnclipped](x, y) = count / kSamples;
    cells[kCover](x, y) = luma(kCover) * (1.0F / (255 * kSamples));
    RPCA_UNROLL
    for (int m = kFrameU; m < kCellMeasures; ++m) {
      cells[m](x, y) =
          total<kCellSide / 2>(scratch.columns[m], slot) * (kStep / kCellSide) - kNeutral / kUnit;
    }
  }
};

}  // namespace rpca::background
