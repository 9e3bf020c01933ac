// Finds the patches most like a reference patch, along its motion through a window of pictures.
#pragma once

#include <cstring>

#include "denoise/compensate.h"

namespace rpca::denoise {

constexpr int kGroupRadius = 3;  // pictures on either side of the reference
constexpr int kMostPictures = 2 * kGroupRadius + 1;
constexpr int kGroupSize = 32;

// A smaller plane has too few patches for a group.
constexpr int kLeastGroupSide = 16;

struct PatchPlace {
  int picture;
  int x;
  int y;
};

// Candidates come in squares of 8x8 places: one in each other picture, more in the reference's.
struct GroupSearch {
  static constexpr int kMostSquares = kMostPictures + 4;
  static constexpr int kSquare = kPackSize * kPackSize;
  static constexpr int kRowsAtOnce = 4;
  static constexpr int kIndexMask = 1023;

  struct Scratch {
    float reference[kCell][kCell];
    float costs[kMostSquares * kSquare];
    int keys[kMostSquares * kSquare];
    PatchPlace squares[kMostSquares];
  };

  Vec<Plane<const float>, kMostPictures> pilots;
  Vec<PlaneFlow, kMostPictures> flows;  // from each picture to the one before
  int count;
  int centre;  // the reference's picture

  RPCA_KERNEL int own_side() const { return count > 2 ? 2 : 3; }
  RPCA_KERNEL int square_count() const { return count - 1 + squared(own_side()); }

  // `members` has room for one more than the group.
  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int x, int y,
                              PatchPlace* members) const {
    team.for_each_serial(2, [&](int later) { lay_squares(scratch.squares, x, y, later != 0); });
    for_packs(team, kCell, [&](auto lanes, int row) {
      lanes.store(scratch.reference[row], lanes.load(&pilots[centre](x, y + row)));
    });
    for_packs(team, square_count() * (kPackSize / kRowsAtOnce), [&](auto lanes, int i) {
      compare(lanes, scratch, i / (kPackSize / kRowsAtOnce), i * kRowsAtOnce % kPackSize);
    });
    select(team, scratch, members);
  }

  RPCA_KERNEL static int window_start(int middle, int span, int size) {
    return greater(lesser(middle - span / 2, size - kCell + 1 - span), 0);
  }

  RPCA_KERNEL void lay_squares(PatchPlace* squares, int x, int y, bool later) const {
    const int width = pilots[0].width;
    const int height = pilots[0].height;
    auto u = static_cast<float>(x);
    auto v = static_cast<float>(y);
    const int step = later ? 1 : -1;
    for (int picture = centre + step; picture >= 0 && picture < count; picture += step) {
      const Vec<float, 2> offset = flows[later ? picture : picture + 1](
          clamped(rounded(u) + kCell / 2, 0, width - 1) / kCell,
          clamped(rounded(v) + kCell / 2, 0, height - 1) / kCell);
      u -= static_cast<float>(step) * offset[0];
      v -= static_cast<float>(step) * offset[1];
      squares[later ? picture - 1 : picture] = {
          picture, window_start(rounded(u + 0.49F), kPackSize, width),
          window_start(rounded(v + 0.49F), kPackSize, height)};
    }
    if (later) return;
    const int side = own_side();
    for (int i = 0; i < side * side; ++i) {
      squares[count - 1 + i] = {centre,
                                window_start(x, side * kPackSize, width) + i % side * kPackSize,
                                window_start(y, side * kPackSize, height) + i / side * kPackSize};
    }
  }

  // Each lane has one column of candidates.
  template <class Lanes>
  RPCA_KERNEL void compare(Lanes lanes, Scratch& scratch, int square, int top) const {
    const PatchPlace place = scratch.squares[square];
    const Plane<const float> pilot = pilots[place.picture];
    PackOf<Lanes> sums[kRowsAtOnce][2] = {};
    // A square can hang far below a small picture. Its places there count as outside.
    const int first_row = lesser(place.y + top, pilot.height - kCell);
    for (int x = 0; x < kCell; ++x) {
      const float* column = &pilot(place.x + x, first_row);
      RPCA_UNROLL
      for (int y = 0; y < kCell; ++y) {
        RPCA_UNROLL
        for (int row = 0; row < kRowsAtOnce; ++row) {
          sums[row][y % 2] +=
              squared(lanes.load(column + (y + row) * pilot.stride) - scratch.reference[y][x]);
        }
      }
    }
    const auto spare = static_cast<float>(pilot.width - kCell - place.x) - lanes.index();
    RPCA_UNROLL
    for (int row = 0; row < kRowsAtOnce; ++row) {
      const bool inside = place.y + top + row <= pilot.height - kCell;
      const auto cost = inside ? sums[row][0] + sums[row][1] : lanes.all(kOutside);
      lanes.store(scratch.costs + square * kSquare + (top + row) * kPackSize,
                  spare >= 0 ? cost : lanes.all(kOutside));
    }
  }

  // The bits of a cost order as it does. With its index in the low ones every key is unique, so
  // bisection ends on a limit that has exactly a group below it.
  template <class Team>
  RPCA_KERNEL void select(Team& team, Scratch& scratch, PatchPlace* members) const {
    const int total = square_count() * kSquare;
    team.for_each(total, 1, [&](int i, int) {
      scratch.keys[i] = (bits_of(scratch.costs[i] + kLeastCost) & ~kIndexMask) | i;
    });
    int low = bits_of(kLeastCost) & ~kIndexMask;
    int high = bits_of(2 * kOutside);
    int limit = 0;
    for (int below = 0; below != kGroupSize && low < high;) {
      limit = low + (high - low) / 2;
      below = team.sum(kSquare, total / kSquare, [&](int i, int square) {
        return Vec<int, 1>{{scratch.keys[square * kSquare + i] <= limit ? 1 : 0}};
      })[0];
      if (below > kGroupSize) high = limit;
      if (below < kGroupSize) low = limit + 1;
    }
    team.once([&] {
      int found = 0;
      for (int i = 0; i < total; ++i) {
        members[found].picture = i;
        found += scratch.keys[i] <= limit ? 1 : 0;
      }
    });
    team.for_each_serial(kGroupSize, [&](int member) {
      const int i = members[member].picture;
      const PatchPlace square = scratch.squares[i / kSquare];
      members[member] = {square.picture, square.x + i % kPackSize,
                         square.y + i % kSquare / kPackSize};
    });
  }

  RPCA_KERNEL static int bits_of(float value) {
    int bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
  }

  static constexpr float kLeastCost = 0.01F;
  static constexpr float kOutside = 1e8F;
};

}  // namespace rpca::denoise
