// Takes the noise that averaging has left from overlapping 8x8 patches, by shrinking their cosine
// coefficients. The last output, moved onto this frame, says which of them hold signal.
#pragma once

#include "compute/packs.h"
#include "denoise/dct.h"
#include "denoise/noise_map.h"

namespace rpca::denoise {

// The window's two outer values.
constexpr float kWindow0 = 0.3F;
constexpr float kWindow1 = 0.42F;

// A coefficient's ratio of signal to noise is taken as a weighted sum of the guide's energy and the
// square of its own, in units of the noise.
constexpr float kGuideWeight = 1.32F;
constexpr float kOwnWeight = 0.00953F;
constexpr float kLoneWeight = 0.012F;  // in place of both, with no guide

// The same for a column of coefficients, whose content must exceed its noise.
constexpr float kOwnContent = 0.45F;
constexpr float kGuideContent = 12.0F;
constexpr float kContentScale = 0.615F;

// For each coefficient [u][v], the weights of the two signs of signal in it.
struct SignalWeights {
  float guide[kCell][kCell];
  float own[kCell][kCell];
  float column_noise[kCell] = {};  // the mean over v

  explicit SignalWeights(const Vec<float, kBands>& spectrum) {
    for (int u = 0; u < kCell; ++u) {
      for (int v = 0; v < kCell; ++v) {
        guide[u][v] = 1 / spectrum[band_of(u, v)];
        own[u][v] = 1 / squared(spectrum[band_of(u, v)]);
        column_noise[u] += spectrum[band_of(u, v)] / kCell;
      }
    }
  }
};

// A tile walks down a strip of patches, four rows at a time; each lane has one patch of the strip.
struct WienerKernel {
  static constexpr int kPacks = 3;
  static constexpr int kPatches = kPacks * kPackSize;
  static constexpr int kTeamSize = kPatches * kCell;
  static constexpr int kTileWidth = (kPatches - 1) * kPatchStep;
  static constexpr int kTileSteps = 24;
  static constexpr int kTileHeight = kTileSteps * kPatchStep;

  using Run = float[kPatches];
  using Rows = Run[kPatchStep][kCell];  // four rows of each patch, transformed along x

  // Four rows, which are the lower half of some patches and then the upper half of the next.
  struct Half {
    Rows mean;
    Rows guide;
    Run energy[kCell];  // of each column, weighted
    Rows result;
  };

  struct alignas(32) Scratch {
    Half halves[2];
    Run noise;  // the variance of a coefficient
    Run guide_weight;
    Run own_weight;
    Run content[kCell];  // by how much each column's energy exceeds its noise
  };

  // These two have mirrored borders.
  Plane<const float> mean;
  Plane<const float> guide;
  // These two have a value for each patch.
  Plane<const float> noise;
  Plane<const float> uncertainty;
  Plane<float> output;
  SignalWeights weights;
  bool guided;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int tile_x, int tile_y) const {
    const int first = tile_x * (kPatches - 1);
    const int top = tile_y * kTileSteps;
    const int bottom = lesser(top + kTileSteps, patch_count(mean.height) - 1);
    for (int row = top - 1; row <= bottom; ++row) {
      Half& upper = scratch.halves[~row & 1];
      Half& lower = scratch.halves[row & 1];
      for_packs(team, kPacks * kPatchStep, [&](auto lanes, int i) {
        const int patch = patch_of(i, kPatchStep);
        const int line = part_of(i, kPatchStep);

        const int x = (first + patch - 1) * kPatchStep;
        transform_row(lanes, mean, x, row * kPatchStep + line, lower.mean[line], patch);
        transform_row(lanes, guide, x, row * kPatchStep + line, lower.guide[line], patch);
      });
      for_packs(team, kPacks * kCell, [&](auto lanes, int i) {
        const int patch = patch_of(i, kCell);
        const int u = part_of(i, kCell);
        begin_column(lanes, lower, patch, u);
      });
      if (row < top) continue;
      for_packs(team, kPacks, [&](auto lanes, int pack) {
        set_weights(lanes, scratch, upper, lower, first, row, pack * kPackSize);
      });
      for_packs(team, kPacks * kCell, [&](auto lanes, int i) {
        const int patch = patch_of(i, kCell);
        const int u = part_of(i, kCell);

        // Most columns of a large picture hold nothing but noise, and need no transform.
        if (u > 0 && !lanes.any_positive(lanes.load(scratch.content[u] + patch))) return;
        filter_column(lanes, scratch, upper, lower, patch, u);
      });
      if (row == top) continue;
      for_packs(team, kPacks * kPatchStep, [&](auto lanes, int i) {
        const int patch = patch_of(i, kPatchStep);
        const int line = part_of(i, kPatchStep);

        restore_row(lanes, upper.result[line], patch);
      });
      write_rows(team, upper.result, first, row - 1);
    }
  }

  // A step has an item for each row, or each column, of each pack.
  RPCA_KERNEL static int patch_of(unsigned item, unsigned parts) {
    return static_cast<int>(item / parts * kPackSize);
  }
  RPCA_KERNEL static int part_of(unsigned item, unsigned parts) {
    return static_cast<int>(item % parts);
  }

  RPCA_KERNEL static void prefetch_run(const float* pixels) {
    prefetch(pixels + 2 * kPackSize);
    prefetch(pixels + 4 * kPackSize);
  }

  // Overlapping halves add up to one, once the gain of the transforms is taken out.
  RPCA_KERNEL static float window(int i) {
    const int edge = lesser(i, kCell - 1 - i);
    const float outer = edge == 0 || edge == 3 ? kWindow0 : kWindow1;
    return (edge < 2 ? outer : 1 - outer) / kCell;
  }

  template <class Lanes>
  RPCA_KERNEL static void transform_row(Lanes lanes, const Plane<const float>& plane, int x, int y,
                                        Run* row, int patch) {
    const float* pixels = &plane(x, y);
    prefetch_run(pixels + kPatchStep * plane.stride);
    PackOf<Lanes> values[kCell];
    lanes.load_fours(pixels, values);
    lanes.load_fours(pixels + kPatchStep, values + kPatchStep);
    forward_dct(values);
    RPCA_UNROLL
    for (int u = 0; u < kCell; ++u) lanes.store(row[u] + patch, values[u]);
  }

  template <class Lanes>
  RPCA_KERNEL static void begin_column(Lanes lanes, Half& half, int patch, int u) {
    PackOf<Lanes> own{};
    PackOf<Lanes> led{};
    RPCA_UNROLL
    for (int y = 0; y < kPatchStep; ++y) {
      own += squared(lanes.load(half.mean[y][u] + patch));
      led += squared(lanes.load(half.guide[y][u] + patch));
      lanes.store(half.result[y][u] + patch, lanes.all(0));
    }
    lanes.store(half.energy[u] + patch, kOwnContent * own + kGuideContent * led);
  }

  template <class Lanes>
  RPCA_KERNEL void set_weights(Lanes lanes, Scratch& scratch, const Half& upper, const Half& lower,
                               int first, int row, int patch) const {
    const auto at = [&](const Plane<const float>& plane) {
      return lanes.load(&plane(first + patch, row));
    };
    // Patches beyond the picture have no noise.
    const auto variance = kDctPower * at(noise) * at(uncertainty) + kLeastNoise;
    const auto precision = 1 / variance;
    lanes.store(scratch.noise + patch, variance);
    lanes.store(scratch.guide_weight + patch, (guided ? kGuideWeight : 0) * precision);
    lanes.store(scratch.own_weight + patch,
                (guided ? kOwnWeight : kLoneWeight) * squared(precision));
    RPCA_UNROLL
    for (int u = 0; u < kCell; ++u) {
      const auto energy = lanes.load(upper.energy[u] + patch) + lanes.load(lower.energy[u] + patch);
      lanes.store(scratch.content[u] + patch,
                  positive_part(energy - variance * weights.column_noise[u]));
    }
  }

  template <class Lanes>
  RPCA_KERNEL void filter_column(Lanes lanes, const Scratch& scratch, Half& upper, Half& lower,
                                 int patch, int u) const {
    using Pack = PackOf<Lanes>;
    const auto transform = [&](const Rows& above, const Rows& below, Pack* column) {
      RPCA_UNROLL
      for (int y = 0; y < kPatchStep; ++y) {
        column[y] = lanes.load(above[y][u] + patch);
        column[y + kPatchStep] = lanes.load(below[y][u] + patch);
      }
      forward_dct(column);
    };
    const Pack content = lanes.load(scratch.content[u] + patch);
    const Pack belief = content / (content + kContentScale * weights.column_noise[u] *
                                                 lanes.load(scratch.noise + patch));
    Pack ratios[kCell];  // one more than the ratio of signal to noise
    transform(upper.guide, lower.guide, ratios);
    const Pack led = belief * lanes.load(scratch.guide_weight + patch);
    RPCA_UNROLL
    for (int v = 0; v < kCell; ++v) {
      ratios[v] = 1 + led * weights.guide[u][v] * squared(ratios[v]);
    }
    Pack values[kCell];
    transform(upper.mean, lower.mean, values);
    const Pack own = belief * lanes.load(scratch.own_weight + patch);
    const Pack level = values[0];
    RPCA_UNROLL
    for (int v = 0; v < kCell; ++v) {
      const Pack ratio = ratios[v] + own * weights.own[u][v] * squared(squared(values[v]));
      values[v] = values[v] - values[v] / ratio;
    }
    if (u == 0) values[0] = level;
    inverse_dct(values);
    RPCA_UNROLL
    for (int y = 0; y < kPatchStep; ++y) {
      float* overlapped = upper.result[y][u] + patch;
      lanes.store(overlapped, lanes.load(overlapped) + window(y) * values[y]);
      lanes.store(lower.result[y][u] + patch, window(y + kPatchStep) * values[y + kPatchStep]);
    }
  }

  template <class Lanes>
  RPCA_KERNEL static void restore_row(Lanes lanes, Run* row, int patch) {
    PackOf<Lanes> values[kCell];
    RPCA_UNROLL
    for (int u = 0; u < kCell; ++u) values[u] = lanes.load(row[u] + patch);
    inverse_dct(values);
    RPCA_UNROLL
    for (int x = 0; x < kCell; ++x) lanes.store(row[x] + patch, window(x) * values[x]);
  }

  // Four pixels are the right half of one patch and the left half of the next. The strip has one
  // patch more than it has fours, so its last pack repeats a lane of the one before.
  template <class Team>
  RPCA_KERNEL void write_rows(Team& team, const Rows& rows, int first, int row) const {
    for_packs(team, kPacks * kPatchStep, [&](auto lanes, int i) {
      const int start = patch_of(i, kPatchStep);
      const int line = part_of(i, kPatchStep);

      const int patch = lesser(start, kPatches - 1 - kPackSize);
      const Run* halves = rows[line];
      PackOf<decltype(lanes)> four[kPatchStep];
      RPCA_UNROLL
      for (int x = 0; x < kPatchStep; ++x) {
        four[x] = lanes.load(halves[x + kPatchStep] + patch) + lanes.load(halves[x] + patch + 1);
      }
      float* pixels = &output((first + patch) * kPatchStep, row * kPatchStep + line);
      prefetch_run(pixels + kPatchStep * output.stride);
      lanes.store_fours(pixels, four);
    });
  }
};

}  // namespace rpca::denoise
