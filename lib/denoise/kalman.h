// The rank-1 temporal model: a running mean along the motion, with a Kalman gain for each patch.
#pragma once

#include "denoise/compensate.h"
#include "denoise/noise_model.h"

namespace rpca::denoise {

constexpr float kMovingUncertainty = 0.75F;
constexpr float kInterpolationSigma = 10.0F;  // of the noise that halves it
constexpr float kFractionSlope = 4.5F;        // for each pixel of distance from the grid

// Each interpolation costs the mean some detail, which matters more where there is little noise.
inline float interpolation_doubt(const Noise& noise) {
  return kMovingUncertainty / (1 + std::sqrt(noise.variance) / kInterpolationSigma);
}

// Moves a value for each patch along the motion. Run on the cells and one more column and row.
struct CarryUncertaintyKernel {
  Plane<const float> source;
  Plane<float> target;
  PlaneFlow flow;
  int columns;
  int rows;
  float doubt;  // added by an interpolation far from the pixels

  RPCA_KERNEL void operator()(int x, int y) const {
    const Vec<float, 2> offset = flow(lesser(x, columns - 1), lesser(y, rows - 1));
    const int left = clamped(2 * x + rounded(offset[0] / kPatchStep), 0, source.width - 1);
    const int top = clamped(2 * y + rounded(offset[1] / kPatchStep), 0, source.height - 1);
    const int right = lesser(left + 1, source.width - 1);
    const int bottom = lesser(top + 1, source.height - 1);
    const float added =
        doubt * lesser(kFractionSlope * (fabsf(offset[0] - static_cast<float>(rounded(offset[0]))) +
                                         fabsf(offset[1] - static_cast<float>(rounded(offset[1])))),
                       1.0F);
    target(2 * x, 2 * y) = source(left, top) + added;
    target(2 * x + 1, 2 * y) = source(right, top) + added;
    target(2 * x, 2 * y + 1) = source(left, bottom) + added;
    target(2 * x + 1, 2 * y + 1) = source(right, bottom) + added;
  }
};

// For each block, the energy of the frame's difference from the mean at two scales: of pixels,
// and of 2x2 pixels. For white noise each is its variance.
struct ChangeKernel {
  Plane<const float> frame;
  Plane<const float> mean;
  Vec<Plane<float>, 2> energies;

  template <class Lanes>
  RPCA_KERNEL void operator()(Lanes lanes, int column, int row) const {
    using Pack = PackOf<Lanes>;
    Pack fine{};
    Pack coarse{};
    RPCA_UNROLL
    for (int pair = 0; pair < 2; ++pair) {
      Pack halves[2] = {};
      RPCA_UNROLL
      for (int line = 2 * pair; line < 2 * pair + 2; ++line) {
        Pack now[kPatchStep];
        Pack before[kPatchStep];
        lanes.load_fours(&frame(column * kPatchStep, row * kPatchStep + line), now);
        lanes.load_fours(&mean(column * kPatchStep, row * kPatchStep + line), before);
        RPCA_UNROLL
        for (int x = 0; x < kPatchStep; ++x) now[x] -= before[x];
        fine += (squared(now[0]) + squared(now[1])) + (squared(now[2]) + squared(now[3]));
        halves[0] += now[0] + now[1];
        halves[1] += now[2] + now[3];
      }
      coarse += squared(halves[0]) + squared(halves[1]);
    }
    constexpr float kShare = 1.0F / squared(kPatchStep);
    lanes.store(&energies[0](column, row), kShare * fine);
    lanes.store(&energies[1](column, row), kShare * coarse);
  }
};

// Energy beyond an allowance, in units of what noise explains, adds this much doubt: for pixels and
// for 2x2 pixels within the patch, and for 2x2 pixels in 16x16 around it.
constexpr float kFineAllowance = 1.53F;
constexpr float kCoarseAllowance = 1.98F;
constexpr float kWideAllowance = 1.15F;
constexpr float kFineMismatch = 3.36F;
constexpr float kCoarseMismatch = 3.25F;
constexpr float kWideMismatch = 0.819F;
constexpr float kRestingUncertainty = 0.25F;
constexpr float kRestingAllowance = 0.5F;
constexpr float kLeastUncertainty = 0.004F;  // the mean remembers 250 frames at most

// Change that noise does not explain means that the mean is wrong there, and counts for less.
// Variances are in units of the noise's. The energies have mirrored borders.
struct GainKernel {
  Vec<Plane<float>, 2> energies;
  Vec<float, 2> colour;  // the inverse of the noise's energy at each scale
  Plane<const float> noise;
  Plane<const float> carried;  // the mean's variance
  Plane<float> gain;           // which is also the new mean's variance

  RPCA_KERNEL void operator()(int x, int y) const {
    const float precision = 1 / noise(x, y);
    // The longer a patch has been at rest, the more it takes to believe that it has changed.
    const float rest = greater(1 - carried(x, y) / kRestingUncertainty, 0.0F);
    const float expected = 1 + carried(x, y) + kRestingAllowance * rest;
    const auto excess = [&](int scale, int reach, float allowance) {
      float sum = 0;
      RPCA_UNROLL
      for (int i = 0; i < 4 * reach * reach; ++i) {
        sum += energies[scale](x + i % (2 * reach) - reach, y + i / (2 * reach) - reach);
      }
      const float mean = sum * (colour[scale] / static_cast<float>(4 * reach * reach));
      return greater(mean * precision - allowance * expected, 0.0F);
    };
    const float mismatch = kFineMismatch * excess(0, 1, kFineAllowance) +
                           kCoarseMismatch * excess(1, 1, kCoarseAllowance) +
                           kWideMismatch * excess(1, 2, kWideAllowance);
    const float doubt = carried(x, y) + mismatch;
    gain(x, y) = greater(doubt / (doubt + 1), kLeastUncertainty);
  }
};

struct BlendKernel {
  Plane<const float> frame;
  Plane<float> mean;
  Plane<const float> gain;  // at the corners of the blocks

  template <class Lanes>
  RPCA_KERNEL void operator()(Lanes lanes, int column, int row) const {
    using Pack = PackOf<Lanes>;
    const auto between = [](Pack first, Pack second, int i) {
      return first + (static_cast<float>(2 * i + 1) / (2 * kPatchStep)) * (second - first);
    };
    const Pack corners[] = {lanes.load(&gain(column, row)), lanes.load(&gain(column, row + 1)),
                            lanes.load(&gain(column + 1, row)),
                            lanes.load(&gain(column + 1, row + 1))};
    RPCA_UNROLL
    for (int line = 0; line < kPatchStep; ++line) {
      const int y = row * kPatchStep + line;
      const Pack left = between(corners[0], corners[1], line);
      const Pack right = between(corners[2], corners[3], line);
      Pack now[kPatchStep];
      Pack before[kPatchStep];
      lanes.load_fours(&frame(column * kPatchStep, y), now);
      lanes.load_fours(&mean(column * kPatchStep, y), before);
      RPCA_UNROLL
      for (int x = 0; x < kPatchStep; ++x) {
        // Rounding at this size keeps a mean that fades to black from becoming denormal.
        constexpr float kCoarsening = 128;
        now[x] = (before[x] + kCoarsening + between(left, right, x) * (now[x] - before[x])) -
                 kCoarsening;
      }
      lanes.store_fours(&mean(column * kPatchStep, y), now);
    }
  }
};

// How much of the noise's variance each of ChangeKernel's scales sees, inverted.
inline Vec<float, 2> inverse_colour(const Vec<float, kBands>& spectrum) {
  return {{1, 16 / (6 * spectrum[0] + 7 * spectrum[1] + 3 * spectrum[2])}};
}

}  // namespace rpca::denoise
