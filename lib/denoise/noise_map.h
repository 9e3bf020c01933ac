// Spreads what the noise model knows over the cells and patches of a plane.
#pragma once

#include "denoise/noise_model.h"
#include "denoise/picture.h"

namespace rpca::denoise {

// Keeps quotients finite on a picture without noise.
constexpr float kLeastNoise = 1e-6F;

// The luma's brightness as the cells of one plane see it.
struct CellBrightness {
  Plane<const float> luma;
  int shift_x;
  int shift_y;

  RPCA_KERNEL float operator()(int column, int row) const {
    return luma(column << shift_x, row << shift_y);
  }
};

struct CellNoiseKernel {
  CellBrightness brightness;
  NoiseCurve curve;
  Plane<float> noise;

  RPCA_KERNEL void operator()(int x, int y) const { noise(x, y) = curve(brightness(x, y)); }
};

// For each patch, the noise of the cells under it. Run on the cells and one more column and row.
struct PatchNoiseKernel {
  Plane<const float> cells;
  Plane<float> patches;
  float gain;

  RPCA_KERNEL void operator()(int x, int y) const {
    const float here = cells.nearest(x, y);
    const float left = cells.nearest(x - 1, y);
    const float above = cells.nearest(x, y - 1);
    patches(2 * x, 2 * y) = kLeastNoise + gain * 0.5F * (left + above);
    patches(2 * x + 1, 2 * y) = kLeastNoise + gain * 0.5F * (here + above);
    patches(2 * x, 2 * y + 1) = kLeastNoise + gain * 0.5F * (here + left);
    patches(2 * x + 1, 2 * y + 1) = kLeastNoise + gain * here;
  }
};

}  // namespace rpca::denoise
