// Fits the light that turns the background into the frame: one map for the whole picture, then a
// smooth field of gains. Light changes slowly across a picture and keeps its texture, so only
// cells that do both have a say.
#pragma once

#include "background/model/cells.h"
#include "background/model/residual.h"

namespace rpca::background {

constexpr float kGainPedestal = (kBlack - kGainOrigin) / kUnit;

// On the 8-bit scale, from black or from neutral.
struct Light {
  float gain = 1;
  float offset = 0;
  float saturation = 1;  // what chroma is multiplied by
  float tint_u = 0;      // and what is added to it, for each level of luma
  float tint_v = 0;

  float misfit = 0;       // how far cells outside the mask still are from the frame
  float change = 0;       // how far the light moves them, as a share of their level
  float correlation = 1;  // of their texture in the frame and the background; 0.5 by chance
  float noise = 0;        // sigma, on the 8-bit scale
  float brightness = 0;   // of the frame
  float contrast = 0;
  float blank_frame = 0;  // the share of cells with no texture and no noise
  float blank_base = 0;

  RPCA_KERNEL float luma(float base) const { return gain * base + offset; }
};

struct LightPlanes {
  Cells cells;
  Plane<float> trust;  // how much each cell counts
  Plane<float> ratio;  // the gain that it asks for, less 1
  Plane<float> field;  // the gain that it gets, less 1
  Light* light;
};

// Cauchy's weight: halved by an error of `tolerance`.
RPCA_KERNEL float tolerated(float weight, float error, float tolerance) {
  return weight * squared(tolerance) / (squared(tolerance) + squared(error));
}

struct TrustCellsKernel {
  LightPlanes at;

  RPCA_KERNEL float ratio(int x, int y) const {
    return (at.cells[kFrameLuma](x, y) + kGainPedestal) /
           greater(at.cells[kBaseLuma](x, y) + kGainPedestal, 1.0F);
  }

  RPCA_KERNEL void operator()(int x, int y) const {
    constexpr float kTextureTolerance = 3;
    constexpr float kBendTolerance = 1.5;
    const Cells& cells = at.cells;
    const float gain = ratio(x, y);
    const float unexplained =
        cells[kChangeTexture](x, y) - fabsf(gain - 1) * cells[kBaseTexture](x, y);
    const float around = ratio(x - 1, y) + ratio(x + 1, y) + ratio(x, y - 1) + ratio(x, y + 1);
    const float bend = (gain - around / 4) * (cells[kBaseLuma](x, y) + kGainPedestal);
    const float doubt = 1 + squared(greater(unexplained, 0.0F) / kTextureTolerance) +
                        squared(bend / kBendTolerance);
    const float cover = cells[kCover](x, y) + cells[kCover](x - 1, y) + cells[kCover](x + 1, y) +
                        cells[kCover](x, y - 1) + cells[kCover](x, y + 1);
    at.trust(x, y) = cover > 0.1F ? 0 : squared(cells[kUnclipped](x, y)) / doubt;
  }
};

// One team does it all, so that the reweighting needs no trip to the host.
struct FitGlobalLightKernel {
  using Scratch = NoScratch;

  LightPlanes at;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*column*/, int /*row*/) const {
    constexpr float kTolerances[] = {1000, 8, 3};
    Light light;
    for (const float tolerance : kTolerances) fit_luma(team, tolerance, light);
    fit_chroma(team, light);
    team.once([&] { *at.light = light; });
  }

  RPCA_KERNEL float weight(int x, int y, const Light& light, float tolerance) const {
    const float error = at.cells[kFrameLuma](x, y) - light.luma(at.cells[kBaseLuma](x, y));
    return tolerated(at.trust(x, y), error, tolerance);
  }

  // A ridge keeps the offset at 0 and the gain at 1 where the cells say nothing about them.
  template <class Team>
  RPCA_KERNEL void fit_luma(Team& team, float tolerance, Light& light) const {
    const auto sums = team.sum(at.trust.width, at.trust.height, [&](int x, int y) {
      const float w = weight(x, y, light, tolerance);
      const float b = at.cells[kBaseLuma](x, y);
      const float change = at.cells[kFrameLuma](x, y) - b;
      return Vec<float, 5>{{w, w * b, w * b * b, w * change, w * b * change}};
    });
    const float count = sums[0] * 1.02F + 0.01F;
    const float energy = sums[2] + 25 * sums[0] + 100;
    const float scale = 1 / (count * energy - squared(sums[1]));
    light.gain = greater(1 + (count * sums[4] - sums[1] * sums[3]) * scale, 0.0F);
    light.offset = (sums[3] - (light.gain - 1) * sums[1]) / count;
  }

  template <class Team>
  RPCA_KERNEL void fit_chroma(Team& team, Light& light) const {
    const auto sums = team.sum(at.trust.width, at.trust.height, [&](int x, int y) {
      const float w = weight(x, y, light, 3);
      const float level = at.cells[kBaseLuma](x, y) + kGainPedestal;
      const float u = at.cells[kBaseU](x, y);
      const float v = at.cells[kBaseV](x, y);
      const float du = at.cells[kFrameU](x, y) - light.gain * u;
      const float dv = at.cells[kFrameV](x, y) - light.gain * v;
      return Vec<float, 7>{{w * level * level, w * level * u, w * level * v,
                            w * (u * u + v * v + 1), w * level * du, w * level * dv,
                            w * (u * du + v * dv)}};
    });
    const float energy = sums[0] + 100;
    const float extra = (sums[6] - (sums[1] * sums[4] + sums[2] * sums[5]) / energy) /
                        (sums[3] + 1 - (squared(sums[1]) + squared(sums[2])) / energy);
    light.saturation = light.gain + extra;
    light.tint_u = (sums[4] - extra * sums[1]) / energy;
    light.tint_v = (sums[5] - extra * sums[2]) / energy;
  }
};

// Sets the field to a weighted mean of the ratios around each cell. Cells that are far from the
// field so far count for less.
template <int Radius>
struct SmoothGainsKernel {
  static constexpr int kTileWidth = 80;
  static constexpr int kTileHeight = 20;
  static constexpr int kRows = kTileHeight + 2 * Radius;

  struct Scratch {
    float terms[2][kRows][kTileWidth + 2 * Radius];
    float columns[2][kTileHeight][kTileWidth + 2 * Radius];
  };

  LightPlanes at;
  Plane<const float> rough;  // with a margin of Radius, like trust and ratio
  Plane<float> target;
  float tolerance;
  float prior;  // the weight of `rough` itself

  RPCA_KERNEL static float triangle(const float* first, int step) {
    float sum = 0;
    RPCA_UNROLL
    for (int i = 0; i <= 2 * Radius; ++i) {
      sum += first[i * step] * ((lesser(i, 2 * Radius - i) + 1.0F) / squared(Radius + 1.0F));
    }
    return sum;
  }

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int column, int row) const {
    const int left = column * kTileWidth;
    const int top = row * kTileHeight;
    const int width = lesser(kTileWidth, target.width - left);
    const int height = lesser(kTileHeight, target.height - top);
    team.for_each(width + 2 * Radius, height + 2 * Radius, [&](int x, int y) {
      const int cx = left + x - Radius;
      const int cy = top + y - Radius;
      const float error = at.ratio(cx, cy) - rough(cx, cy);
      const float weight = tolerated(at.trust(cx, cy), error, tolerance);
      scratch.terms[0][y][x] = weight;
      scratch.terms[1][y][x] = weight * error;
    });
    team.for_each(width + 2 * Radius, height, [&](int x, int y) {
      RPCA_UNROLL
      for (int k = 0; k < 2; ++k) {
        scratch.columns[k][y][x] = triangle(&scratch.terms[k][y][x], kTileWidth + 2 * Radius);
      }
    });
    team.for_each(width, height, [&](int x, int y) {
      target(left + x, top + y) =
          rough(left + x, top + y) +
          triangle(&scratch.columns[1][y][x], 1) / (triangle(&scratch.columns[0][y][x], 1) + prior);
    });
  }
};

struct GainRatiosKernel {
  LightPlanes at;

  RPCA_KERNEL void operator()(int x, int y) const {
    const float lit = at.light->luma(at.cells[kBaseLuma](x, y));
    at.ratio(x, y) = (at.cells[kFrameLuma](x, y) - lit) / greater(lit + kGainPedestal, 1.0F);
  }
};

// Fills in the fields of Light that describe the scene.
struct JudgeLightKernel {
  using Scratch = NoScratch;

  LightPlanes at;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*column*/, int /*row*/) const {
    constexpr float kBlankTexture = 0.4;
    constexpr float kMisfitCap = 24;
    const Cells& cells = at.cells;
    Light light = *at.light;
    const auto fit = team.sum(at.trust.width, at.trust.height, [&](int x, int y) {
      const float w = at.trust(x, y) > 0 ? 1.0F : 0.0F;
      const float base = cells[kBaseLuma](x, y);
      const float lit = (light.luma(base) + kGainPedestal) * (1 + at.field(x, y)) - kGainPedestal;
      const float seen = cells[kFrameTexture](x, y);
      const float known = cells[kBaseTexture](x, y);
      return Vec<float, 8>{{w, w * lesser(fabsf(cells[kFrameLuma](x, y) - lit), kMisfitCap),
                            w * fabsf(lit - base), w * (greater(base, lit) + kGainPedestal),
                            w * lesser(seen, known),
                            w * (seen + known - cells[kChangeTexture](x, y)) / 2, at.trust(x, y),
                            at.trust(x, y) * cells[kChangeTexture](x, y)}};
    });
    const auto scene = team.sum(at.trust.width, at.trust.height, [&](int x, int y) {
      const float level = cells[kFrameLuma](x, y);
      return Vec<float, 4>{{level, level * level + squared(cells[kFrameTexture](x, y)),
                            cells[kFrameTexture](x, y) < kBlankTexture ? 1.0F : 0.0F,
                            cells[kBaseTexture](x, y) < kBlankTexture ? 1.0F : 0.0F}};
    });
    const float share = 1.0F / static_cast<float>(at.trust.width * at.trust.height);
    light.misfit = fit[1] / (fit[0] + 1);
    light.change = fit[2] / (fit[3] + 1);
    light.correlation = (fit[5] + 1) / (fit[4] + 1);
    // The mean size of the step between two Gaussian samples is 1.13 sigma.
    light.noise = fit[7] / (1.13F * fit[6] + 1e-3F);
    light.brightness = scene[0] * share;
    light.contrast = sqrtf(greater(scene[1] * share - squared(light.brightness), 0.0F));
    light.blank_frame = scene[2] * share;
    light.blank_base = scene[3] * share;
    team.once([&] { *at.light = light; });
  }
};

}  // namespace rpca::background
