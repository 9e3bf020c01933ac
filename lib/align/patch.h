// The small pieces of the reference that alignment looks for: their choice, and how one is
// compared.
#pragma once

#include "imaging/warp.h"

namespace rpca {

constexpr int kPatchSide = 8;
constexpr int kPatchArea = kPatchSide * kPatchSide;
constexpr float kPatchCentre = (kPatchSide - 1) / 2.0F;
constexpr int kPatchStep = 4;     // between the places where a patch may lie
constexpr int kPatchInset = 2;    // of the first such place: even, and clear of the gradient's taps
constexpr int kPatchWindow = 16;  // columns read to compare one: a whole vector

// The gradients have the constant and the patch itself projected out, so that each patch has its
// own gain and offset at no cost. They are scaled for `stiffness` to have a trace of 1.
struct alignas(32) Patch {
  float shape[kPatchArea];  // mean 0, norm 1
  float along_x[kPatchArea];
  float along_y[kPatchArea];
  float x, y;               // of the centre
  Vec<float, 3> stiffness;  // the xx, xy and yy sums of the gradients' products
  Vec<float, 3> moment_x;   // the same, weighted by the offset from the centre
  Vec<float, 3> moment_y;
  float sharpness;  // the gradients' energy over the patch's
  float quality;    // 0 for flat, noise or avoided, to 1
};

// One patch against the frame. A shift d would leave `pull - stiffness * d`.
struct PatchMatch {
  float pull_x = 0;
  float pull_y = 0;
  float variance = 1;  // of the pull, in squared pixels
  float likeness = 0;  // 0 to 1, allowing for a small shift
  float found = 0;     // the same, exactly where the pose puts it
  bool visible = false;
};

RPCA_KERNEL float ramp(float value, float low, float high) {
  return clamped((value - low) / (high - low), 0.0F, 1.0F);
}

// The weights of samples -1, 0, 1 and 2 in a cubic B-spline. It blurs, but by nearly the same at
// every `t`, where an interpolating cubic would pull fine detail towards whole pixels.
RPCA_KERNEL Vec<float, 4> spline_weights(float t) {
  constexpr float kSixth = 1.0F / 6;
  const float u = 1 - t;
  return {{kSixth * u * u * u, 4 * kSixth + t * t * (0.5F * t - 1),
           4 * kSixth + u * u * (0.5F * u - 1), kSixth * t * t * t}};
}

// The sums of the Vec<float, N> that term(x, y) returns for a patch's pixels, by one thread.
template <class Term>
RPCA_KERNEL auto patch_sum(const Term& term) {
  using Sum = decltype(term(0, 0));
  float lanes[Sum::kSize][kPatchSide];
  // A struct declared in the vectorised loop itself would stay in memory.
  const auto add_column = [&](int x) {
    Sum column = term(x, 0);
    RPCA_UNROLL
    for (int y = 1; y < kPatchSide; ++y) {
      const Sum terms = term(x, y);
      RPCA_UNROLL
      for (int i = 0; i < Sum::kSize; ++i) column[i] += terms[i];
    }
    RPCA_UNROLL
    for (int i = 0; i < Sum::kSize; ++i) lanes[i][x] = column[i];
  };
  RPCA_SIMD
  for (int x = 0; x < kPatchSide; ++x) add_column(x);
  Sum total;
  RPCA_UNROLL
  for (int i = 0; i < Sum::kSize; ++i) {
    const float* l = lanes[i];
    total[i] = ((l[0] + l[4]) + (l[2] + l[6])) + ((l[1] + l[5]) + (l[3] + l[7]));
  }
  return total;
}

// How well a patch at each place would fix a position, from the picture at half size.
struct StrengthKernel {
  Plane<const Level> half;
  Plane<Level> strength;

  RPCA_KERNEL void operator()(int x, int y) const {
    const auto gap = [&](int x0, int y0, int x1, int y1) {
      const Level a = half(2 * x + 1 + x0, 2 * y + 1 + y0);
      const Level b = half(2 * x + 1 + x1, 2 * y + 1 + y1);
      return static_cast<Level>(static_cast<Level>(greater(a, b) - lesser(a, b)) >> 3);
    };
    Level across = 0;
    Level down = 0;
    RPCA_UNROLL
    for (int i = 0; i < 4; ++i) {
      across = static_cast<Level>(across + gap(1, i, 2, i));
      down = static_cast<Level>(down + gap(i, 1, i, 2));
    }
    // Corners count for more than edges.
    strength(x, y) = static_cast<Level>(across + down + 2 * lesser(across, down));
  }
};

// Cuts the strongest patch out of each cell of a grid.
struct ChoosePatchKernel {
  static constexpr float kFaintGradient = 0.75F * kLevelUnit;

  Plane<const Level> picture;
  Plane<const Level> strength;
  Plane<const std::uint8_t> avoid;  // may be empty; any size, spanning the same view
  Patch* patches;
  int columns;
  int rows;
  int skip;  // only every so many cells

  RPCA_KERNEL bool avoided(int left, int top) const {
    if (avoid.data == nullptr) return false;
    int marks = 0;
    for (int i = 0; i < 9; ++i) {
      const int x = left + i % 3 * (kPatchSide - 1) / 2;
      const int y = top + i / 3 * (kPatchSide - 1) / 2;
      marks += avoid(x * avoid.width / picture.width, y * avoid.height / picture.height) > 0;
    }
    return marks > 1;
  }

  RPCA_KERNEL void operator()(int item) const {
    const int index = item * skip;
    const int column = index % columns;
    const int row = index / columns;
    const int first_x = column * strength.width / columns;
    const int end_x = (column + 1) * strength.width / columns;
    const int end_y = (row + 1) * strength.height / rows;
    int best = 0;
    int left = 0;
    int top = 0;
    for (int y = row * strength.height / rows; y < end_y; ++y) {
      for (int x = first_x; x < end_x; ++x) {
        if (strength(x, y) <= best) continue;
        if (avoided(kPatchInset + kPatchStep * x, kPatchInset + kPatchStep * y)) continue;
        best = strength(x, y);
        left = kPatchInset + kPatchStep * x;
        top = kPatchInset + kPatchStep * y;
      }
    }
    patches[index].quality = 0;
    if (best > 0) cut(left, top, patches[index]);
  }

  RPCA_KERNEL void cut(int left, int top, Patch& patch) const {
    float* shape = patch.shape;
    float* gx = patch.along_x;
    float* gy = patch.along_y;
    float rough[kPatchArea];
    // The patch and a rim of one pixel, blurred as spline_weights(0) would.
    constexpr int kRimmed = kPatchSide + 2;
    const int window = lesser(left - 2, picture.width - kPatchWindow);
    const Level base = picture(left, top);
    const auto blur = [](float a, float b, float c) { return (a + 4 * b + c) * (1.0F / 6); };
    float columns[kRimmed][kPatchWindow];
    for (int y = 0; y < kRimmed; ++y) {
      const Level* at = &picture(window, top + y - 1);
      RPCA_SIMD
      for (int x = 0; x < kPatchWindow; ++x) {
        columns[y][x] = blur(at[x - picture.stride], at[x], at[x + picture.stride]) - base;
      }
    }
    for (int y = 0; y < kPatchSide; ++y) {
      const Level* at = &picture(left, top + y);
      const auto smooth = [&](int x, int dy) {
        const float* line = columns[y + 1 + dy] + (left - window);
        return blur(line[x - 1], line[x], line[x + 1]);
      };
      RPCA_SIMD
      for (int x = 0; x < kPatchSide; ++x) {
        const int i = y * kPatchSide + x;
        shape[i] = smooth(x, 0);
        gx[i] = 0.5F * (smooth(x + 1, 0) - smooth(x - 1, 0));
        gy[i] = 0.5F * (smooth(x, 1) - smooth(x, -1));
        rough[i] = static_cast<float>(2 * at[x] - at[x + 1] - at[x + picture.stride]);
      }
    }
    const auto raw = patch_sum([&](int x, int y) {
      const int i = y * kPatchSide + x;
      return Vec<float, 7>{{shape[i], gx[i], gy[i], shape[i] * shape[i], shape[i] * gx[i],
                            shape[i] * gy[i], rough[i] * rough[i]}};
    });
    const float mean = raw[0] / kPatchArea;
    const float energy = raw[3] - mean * raw[0];
    if (energy < kPatchArea) return;
    const float share_x = (raw[4] - mean * raw[1]) / energy;
    const float share_y = (raw[5] - mean * raw[2]) / energy;
    RPCA_SIMD
    for (int i = 0; i < kPatchArea; ++i) {
      shape[i] -= mean;
      gx[i] -= raw[1] / kPatchArea + share_x * shape[i];
      gy[i] -= raw[2] / kPatchArea + share_y * shape[i];
    }
    const auto sums = patch_sum([&](int x, int y) {
      const int i = y * kPatchSide + x;
      const float xx = gx[i] * gx[i];
      const float xy = gx[i] * gy[i];
      const float yy = gy[i] * gy[i];
      const float u = static_cast<float>(x) - kPatchCentre;
      const float v = static_cast<float>(y) - kPatchCentre;
      return Vec<float, 9>{{xx, xy, yy, xx * u, xy * u, yy * u, xx * v, xy * v, yy * v}};
    });
    const float trace = sums[0] + sums[2];
    if (trace < kPatchArea) return;
    const float unit = 1 / sqrtf(energy);
    const float gradient_unit = 1 / (unit * trace);
    RPCA_SIMD
    for (int i = 0; i < kPatchArea; ++i) {
      shape[i] *= unit;
      gx[i] *= gradient_unit;
      gy[i] *= gradient_unit;
    }
    for (int i = 0; i < 3; ++i) {
      patch.stiffness[i] = sums[i] / trace;
      patch.moment_x[i] = sums[3 + i] / trace;
      patch.moment_y[i] = sums[6 + i] / trace;
    }
    patch.x = static_cast<float>(left) + kPatchCentre;
    patch.y = static_cast<float>(top) + kPatchCentre;
    patch.sharpness = trace / energy;
    // White noise has a roughness of 25; real detail, far less.
    const float structure = 1 - 0.9F * ramp(raw[6] / energy, 8, 18);
    patch.quality = structure * trace / (trace + kPatchArea * squared(kFaintGradient));
  }
};

// About the share of the patches that are neither flat nor noise. One tile.
struct PatchDetailKernel {
  using Scratch = NoScratch;

  const Patch* patches;
  int count;
  int skip;  // of every so many
  float* detail;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*column*/, int /*row*/) const {
    const float total = team.sum(count, 1, [&](int i, int) {
      return Vec<float, 1>{{squared(squared(patches[i * skip].quality))}};
    })[0];
    team.once([&] { *detail = total / static_cast<float>(count); });
  }
};

// Compares a patch with the frame around (x, y). The frame is sampled on an upright grid, which
// needs no gathers; `strain`, from that grid's offsets to the patch's, less the identity, corrects
// for the rest of the pose to first order.
RPCA_KERNEL PatchMatch match_patch(const Patch& patch, Plane<const Level> frame, float x, float y,
                                   const KernelAffine& strain) {
  constexpr int kTaps = kPatchSide + 3;
  x -= kPatchCentre + 1;
  y -= kPatchCentre + 1;
  PatchMatch match;
  match.visible = x >= 0 && y >= 0 && x < static_cast<float>(frame.width - kTaps + 1) &&
                  y < static_cast<float>(frame.height - kTaps + 1);
  if (!match.visible) return match;
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const Vec<float, 4> across = spline_weights(x - static_cast<float>(left));
  const Vec<float, 4> down = spline_weights(y - static_cast<float>(top));
  const int window = lesser(left, frame.width - kPatchWindow);
  const Level* source = &frame(window, top);
  const Level base = frame(left + kPatchSide / 2, top + kPatchSide / 2);  // keeps the sums small

  float columns[kPatchSide][kPatchWindow];
  const auto filter_column = [&](int i) {
    const auto at = [&](int row) {
      return static_cast<float>(static_cast<Level>(source[row * frame.stride + i] - base));
    };
    float a = at(0);
    float b = at(1);
    float c = at(2);
    RPCA_UNROLL
    for (int row = 0; row < kPatchSide; ++row) {
      const float d = at(row + 3);
      columns[row][i] = down[0] * a + down[1] * b + down[2] * c + down[3] * d;
      a = b;
      b = c;
      c = d;
    }
  };
  RPCA_SIMD
  for (int i = 0; i < kPatchWindow; ++i) filter_column(i);
  const auto sums = patch_sum([&](int x0, int y0) {
    const float* line = columns[y0] + (left - window);
    const float v = across[0] * line[x0] + across[1] * line[x0 + 1] + across[2] * line[x0 + 2] +
                    across[3] * line[x0 + 3];
    const int i = y0 * kPatchSide + x0;
    return Vec<float, 5>{
        {v, v * v, v * patch.shape[i], v * patch.along_x[i], v * patch.along_y[i]}};
  });

  const float unit = 1 / sqrtf(greater(sums[1] - sums[0] * sums[0] / kPatchArea, 1.0F));
  const float correlation = sums[2] * unit;
  const float pull_x = -sums[3] * unit;
  const float pull_y = -sums[4] * unit;
  const float explained =
      squared(greater(correlation, 0.0F)) + patch.sharpness * (squared(pull_x) + squared(pull_y));
  const Vec<float, 3>& mx = patch.moment_x;
  const Vec<float, 3>& my = patch.moment_y;
  match.pull_x =
      pull_x + strain.xx * mx[0] + strain.xy * my[0] + strain.yx * mx[1] + strain.yy * my[1];
  match.pull_y =
      pull_y + strain.xx * mx[1] + strain.xy * my[1] + strain.yx * mx[2] + strain.yy * my[2];
  // Residuals are not white: a patch holds about this many independent ones.
  constexpr float kIndependent = 16;
  match.variance = greater(1 - explained, 1e-4F) / (kIndependent * patch.sharpness);
  match.likeness = correlation > 0 ? ramp(explained, 0.2F, 0.8F) : 0;
  match.found = ramp(correlation, 0.55F, 0.85F);
  return match;
}

}  // namespace rpca
