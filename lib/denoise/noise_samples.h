// Measures a few cells of a plane for the noise model.
#pragma once

#include "denoise/compensate.h"
#include "denoise/dct.h"
#include "denoise/impulses.h"
#include "denoise/noise_map.h"

namespace rpca::denoise {

// Takes one cell from each of `count` equal runs of the whole cells, in reading order.
struct SampleKernel {
  Plane<const float> source;
  CleanedCells cleaned;
  Plane<const float> prediction;
  Plane<const float> uncertainty;  // of the prediction, for each patch
  CellBrightness brightness;
  PlaneFlow flow;
  NoiseSample* samples;
  int count;
  unsigned seed;

  RPCA_KERNEL void operator()(int index) const {
    const int columns = source.width / kCell;
    const std::int64_t cells = std::int64_t{columns} * (source.height / kCell);
    const auto first = static_cast<int>(cells * index / count);
    const auto run = static_cast<unsigned>(cells * (index + 1) / count - first);
    constexpr unsigned kGoldenRatio = 2654435761U;
    const int cell = first + static_cast<int>((seed + (index * kGoldenRatio >> 16U)) % run);
    samples[index] = measure(cell % columns, cell / columns);
  }

  RPCA_KERNEL NoiseSample measure(int column, int row) const {
    NoiseSample sample{};
    sample.brightness = brightness(column, row);
    sample.moves = flow.moves(column, row);
    sample.least = INFINITY;
    sample.greatest = -INFINITY;
    const Plane<const float> frame = cleaned.or_else(source, column, row);
    float now[kCell][kCell];
    float before[kCell][kCell];
    for (int y = 0; y < kCell; ++y) {
      for (int x = 0; x < kCell; ++x) {
        now[y][x] = frame(column * kCell + x, row * kCell + y);
        before[y][x] = prediction(column * kCell + x, row * kCell + y);
        sample.least = lesser(sample.least, now[y][x]);
        sample.greatest = greater(sample.greatest, now[y][x]);
      }
    }
    transform(now);
    transform(before);
    // Most of the prediction's uncertainty is doubt about the motion, not noise.
    constexpr float kNoiseShare = 0.3F;
    const float scale =
        1 / (1 + kNoiseShare * lesser(uncertainty(2 * column + 1, 2 * row + 1), 1.0F));
    sample.mean_change = (now[0][0] - before[0][0]) * sqrtf(scale / kDctPower);
    float sizes[kBands] = {};
    RPCA_UNROLL
    for (int i = 1; i < kCell * kCell; ++i) {
      const int u = i % kCell;
      const int v = i / kCell;
      const int band = band_of(u, v);
      sizes[band] += kDctPower;
      sample.energy[band] += squared(now[v][u]);
      sample.change[band] += squared(now[v][u] - before[v][u]);
      if (band == 0) sample.predicted_energy += squared(before[v][u]);
    }
    sample.predicted_energy /= sizes[0];
    count_impulses(column, row, now[0][0] / (kCell * kCell), sample);
    RPCA_UNROLL
    for (int band = 0; band < kBands; ++band) {
      sample.energy[band] /= sizes[band];
      sample.change[band] *= scale / sizes[band];
    }
    return sample;
  }

  // Only those too far from the patch's mean to be its texture count. The energies are still sums.
  RPCA_KERNEL void count_impulses(int column, int row, float mean, NoiseSample& sample) const {
    constexpr float kLeastDistance = 48;
    constexpr float kDeviations = 5;
    float energy = 0;
    for (const float band : sample.energy.values) energy += band;
    const float far = greater(kDeviations * sqrtf(energy) / kDctPower, kLeastDistance);
    int found = 0;
    for (int y = 0; y < kCell; ++y) {
      const float* values = &source(column * kCell, row * kCell + y);
      for (int x = 0; x < kCell; ++x) found += fabsf(values[x] - mean) > far ? 1 : 0;
    }
    sample.impulses = static_cast<float>(found);
    sample.exposure =
        (greater(mean - far, 0.0F) + greater(255 - mean - far, 0.0F)) / 255 * kCell * kCell;
  }

  // Leaves the result transposed, which no band minds.
  RPCA_KERNEL static void transform(float (&patch)[kCell][kCell]) {
    float across[kCell][kCell];
    transform_columns(patch, across);
    for (int y = 0; y < kCell; ++y) {
      for (int x = 0; x < kCell; ++x) patch[x][y] = across[y][x];
    }
    transform_columns(patch, patch);
  }

  RPCA_KERNEL static void transform_columns(const float (&from)[kCell][kCell],
                                            float (&to)[kCell][kCell]) {
    for (int x = 0; x < kCell; ++x) {
      float column[kCell];
      RPCA_UNROLL
      for (int y = 0; y < kCell; ++y) column[y] = from[y][x];
      forward_dct(column);
      RPCA_UNROLL
      for (int y = 0; y < kCell; ++y) to[y][x] = column[y];
    }
  }
};

}  // namespace rpca::denoise
