// Grows the damage that was found to its edges, and fills it. Only the cells near it are visited.
#pragma once

#include "denoise/damage_search.h"

namespace rpca::denoise {

constexpr int kGrowths = 4;
constexpr float kSameDamage = 9.0F;
constexpr float kGrowBar = 17.0F;
constexpr float kFringeBar = 6.0F;
constexpr float kFringeDoubt = 1.0F;

// Damage grows by less than a cell. The marks have a zeroed margin.
struct DamageMarks {
  static_assert(kGrowths < kCell);

  Plane<const int> luma;
  int shift_x;
  int shift_y;

  RPCA_KERNEL bool near(int column, int row) const {
    const int right = lesser((column + 1) << shift_x, luma.width);
    const int bottom = lesser((row + 1) << shift_y, luma.height);
    int marks = 0;
    for (int y = (row << shift_y) - 1; y <= bottom; ++y) {
      for (int x = (column << shift_x) - 1; x <= right; ++x) marks |= luma(x, y);
    }
    return marks != 0;
  }
};

// Runs a kernel for cells on those that damage may reach.
template <class Kernel>
struct CellsNearDamage {
  static constexpr int kThreadsPerCell = 2;

  Kernel kernel;
  DamageMarks marks;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    for (int column = first; column < first + count; ++column) {
      if (marks.near(column, row)) kernel(team, column, 1, row);
    }
  }
};

// Makes a kernel for cells of one for pixels.
template <class Kernel>
struct EachPixel {
  Kernel kernel;
  int width;
  int height;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    team.for_each_serial(count * kCell * kCell, [&](int i) {
      const int x = first * kCell + i % (count * kCell);
      const int y = row * kCell + i / (count * kCell);
      if (x < width && y < height) kernel(x, y);
    });
  }
};

struct KeepWitnessKernel {
  Plane<const float> source;
  Plane<std::uint8_t> witness;

  RPCA_KERNEL void operator()(int x, int y) const {
    witness(x, y) = static_cast<std::uint8_t>(clamped(source(x, y) + 0.5F, 0.0F, 255.0F));
  }
};

// Adds the neighbours of damage that have its value, and its fringe. Masks have a margin, and
// `to` holds no more than `from`.
struct GrowDamageKernel {
  Witnesses witnesses;
  Mask from;
  Mask to;

  RPCA_KERNEL void operator()(int x, int y) const {
    int beside = 0;
    RPCA_UNROLL
    for (int n = 0; n < 9; ++n) beside |= from(x + n % 3 - 1, y + n / 3 - 1);
    if (beside == 0) return;
    const float value = witnesses.picture(x, y);
    const float first = value - witnesses.first(x, y);
    const float second = value - witnesses.second(x, y);
    const bool disputed = greater(fabsf(first), fabsf(second)) > kGrowBar;
    int alike = 0;
    RPCA_UNROLL
    for (int n = 0; n < 9; ++n) {
      const int i = x + n % 3 - 1;
      const int j = y + n / 3 - 1;
      alike += fabsf(witnesses.picture(i, j) - value) < kSameDamage ? from(i, j) & kCore : 0;
    }
    // Real dirt has soft edges. They count only where the witnesses are smooth and agree.
    const Plane<const float>& sound = witnesses.second;
    const float doubt = fabsf(first - second) + fabsf(sound(x + 1, y) - sound(x - 1, y)) +
                        fabsf(sound(x, y + 1) - sound(x, y - 1));
    const bool fringe = beyond_both(first, second) > kFringeBar + kFringeDoubt * doubt;
    to(x, y) = static_cast<std::uint8_t>(from(x, y) | (alike > 0 && disputed ? kCore : 0) |
                                         (fringe ? kFringe : 0));
  }
};

// Damage becomes the median of the witnesses and of the sound pixels around it.
struct FillDamageKernel {
  Witnesses witnesses;
  Plane<const Agreement> wide;
  Mask mask;
  Plane<float> picture;

  RPCA_KERNEL void operator()(int x, int y) const {
    if (mask(x, y) == 0) return;
    const Agreement area = wide(x / kCell, y / kCell);
    const float first = witnesses.first(x, y) + area.first_offset;
    const float second = witnesses.second(x, y) + area.second_offset;
    constexpr float kWitnessWeight = 0.05F;
    float sum = kWitnessWeight * (first + second) / 2;
    float weight = kWitnessWeight;
    for (int side = 0; side < 4; ++side) {
      for (int distance = 1; distance <= kCell; ++distance) {
        const int step = side % 2 == 0 ? distance : -distance;
        const int i = side < 2 ? x + step : x;
        const int j = side < 2 ? y : y + step;
        if (i < 0 || j < 0 || i >= mask.width || j >= mask.height) break;
        if (mask(i, j) != 0) continue;
        sum += picture(i, j) / static_cast<float>(distance);
        weight += 1 / static_cast<float>(distance);
        break;
      }
    }
    picture(x, y) = clamped(sum / weight, lesser(first, second), greater(first, second));
  }
};

// Chroma under damaged luma is brought between the witnesses.
struct FillChromaKernel {
  Witnesses witnesses;
  Mask mask;
  Plane<float> picture;
  int shift_x;
  int shift_y;

  RPCA_KERNEL void operator()(int x, int y) const {
    const int left = x << shift_x;
    const int top = y << shift_y;
    if ((mask(left, top) | mask(left + shift_x, top) | mask(left, top + shift_y) |
         mask(left + shift_x, top + shift_y)) == 0) {
      return;
    }
    const float first = witnesses.first(x, y);
    const float second = witnesses.second(x, y);
    picture(x, y) = clamped(picture(x, y), lesser(first, second), greater(first, second));
  }
};

}  // namespace rpca::denoise
