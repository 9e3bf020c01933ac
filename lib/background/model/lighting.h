// Lights the background as the frame is lit.
#pragma once

#include "background/model/light_fit.h"

namespace rpca::background {

// Gains, less 1, are kept in 4096ths.
constexpr int kGainUnit = 4096;

// Spreads each row of the gain field over the columns of a plane that has `Steps` for each cell.
template <int Steps>
struct WidenFieldKernel {
  Plane<const float> field;
  float gain;
  Plane<Fixed> wide;

  RPCA_KERNEL float at(int x, int y) const {
    return clamped(gain * (1 + field(x, y)) - 1, -1.0F, 6.0F) * kGainUnit;
  }

  RPCA_KERNEL void operator()(int x, int y) const {
    const float centre = at(x, y);
    const float left = at(x - 1, y) - centre;
    const float right = at(x + 1, y) - centre;
    RPCA_UNROLL
    for (int i = 0; i < Steps; ++i) {
      const float offset = (i + 0.5F) / Steps - 0.5F;
      wide(Steps * x + i, y) =
          static_cast<Fixed>(centre + fabsf(offset) * (offset < 0 ? left : right));
    }
  }
};

// The gains for a plane that has `Steps` pixels for each cell.
template <int Steps>
struct GainField {
  Plane<const Fixed> wide;  // with one more row at either end

  // A level, scaled about `origin`.
  template <class Width>
  RPCA_KERNEL FixedLanes<Width> apply(Pixels<Width> at, FixedLanes<Width> level, int origin) const {
    constexpr int kScale = 32768 / kGainUnit;
    const Pixels<Width> above = at.on_row((at.y + Steps / 2) / Steps);
    const int lower = (2 * ((at.y + Steps / 2) % Steps) + 1) * (16384 / Steps);
    const auto gain = above(wide) + times(above(wide, 0, 1) - above(wide), lower);
    const auto change =
        within(times(level - origin, gain), -kMaxLevel / kScale, kMaxLevel / kScale);
    return within(level + change * kScale, 0, kMaxLevel);
  }
};

// D - L, less what may only be the error of a large correction for the light.
template <class Value>
RPCA_KERNEL Value difference_of(Value seen, Value lit, Value unlit, Value more_slack = 0) {
  constexpr float kLightError = 0.2;
  const Value slack = times(size_of(lit - unlit), share(kLightError)) + more_slack;
  const Value difference = seen - lit;
  return (difference - within(difference, 0 - slack, slack) + (1 << kDifferenceShift) / 2) >>
         kDifferenceShift;
}

// Where a new light nears saturation its gain cannot be measured, and one primary after another
// clips, which changes the colour. `glare` is a Share: how much the light is changing.
template <class Value>
RPCA_KERNEL Value glare_slack(Value seen, Share glare) {
  constexpr float kFirstClipping = 160;
  return times(most(seen - fixed(kFirstClipping, kUnit), 0), glare);
}

struct LightLumaKernel {
  Plane<const Level> frame;
  Plane<const Level> base;
  Plane<const Level> plate;
  GainField<kCellSide> gains;
  Fixed offset;
  Share glare;
  Plane<Level> lit;
  Plane<Fixed> difference;

  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> at) const {
    constexpr float kPlateMatch = 6;
    const auto seen = at(frame);
    const auto known = at(base);
    const auto ceiling = choose(seen > kClipped, most(seen, known), kMaxLevel);
    const auto value = within(gains.apply(at, known, kGainOrigin) + offset, 0, ceiling);
    at.store(lit, value);

    // A correction that overshoots its area must not make foreground where nothing has changed.
    const auto plain = at(plate);
    const auto unchanged =
        size_of(seen - plain) < least(size_of(seen - value), fixed(kPlateMatch, kUnit));
    at.store(difference,
             difference_of(seen, choose(unchanged, plain, value), choose(unchanged, plain, known),
                           (seen > value) & glare_slack(seen, glare)));
  }
};

struct LightChromaKernel {
  Yuv<const Level> frame;
  Yuv<const Level> base;
  GainField<kCellSide / 2> gains;
  Share tint_u;
  Share tint_v;
  Share glare;
  Yuv<Level> lit;
  Yuv<Fixed> differences;

  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> at) const {
    const auto brightness = at.doubled(base[0]) - kGainOrigin;
    const auto clipping = glare_slack(at.doubled(frame[0]), glare) >> 1;
    RPCA_UNROLL
    for (int c = 1; c < 3; ++c) {
      const auto tint = times(brightness, c == 1 ? tint_u : tint_v);
      const auto value = within(gains.apply(at, at(base[c]), kNeutral) + tint, 0, kMaxLevel);
      at.store(lit[c], value);
      at.store(differences[c], difference_of(at(frame[c]), value, at(base[c]), clipping));
    }
  }
};

class Lighting {
 public:
  template <class Executor>
  Lighting(Executor& executor, int width, int height)
      : columns_(divide_up(width, kCellSide)),
        rows_(divide_up(height, kCellSide)),
        cells_(executor, columns_, kCellMeasures * (rows_ + 2), 1),
        trust_(executor, columns_, rows_, kWideRadius),
        ratio_(executor, columns_, rows_, kWideRadius),
        flat_(executor, columns_, rows_, kWideRadius),
        rough_(executor, columns_, rows_, kNarrowRadius),
        field_(executor, columns_, rows_, 1),
        luma_gains_(executor, columns_ * kCellSide, rows_ + 2),
        chroma_gains_(executor, columns_ * kCellSide / 2, rows_ + 2),
        light_(executor, 1) {}

  template <class Executor>
  Light fit(Executor& executor, Yuv<const Level> frame, Yuv<const Level> base,
            Plane<const std::uint8_t> cover) {
    constexpr float kWideTolerance = 0.1;
    constexpr float kNarrowTolerance = 0.04;
    constexpr float kWidePrior = 0.002;
    constexpr float kNarrowPrior = 0.02;
    LightPlanes at{{}, trust_.plane(), ratio_.plane(), field_.plane(), light_.data()};
    for (int m = 0; m < kCellMeasures; ++m) {
      at.cells[m] = cells_.plane().window(0, m * (rows_ + 2) + 1, columns_, rows_);
    }
    executor.for_tiles(divide_up(columns_, MeasureCellsKernel::kTileCells), rows_,
                       MeasureCellsKernel{frame, base, cover, at.cells});
    extend_border(executor, at.cells[kFrameLuma], 1);
    extend_border(executor, at.cells[kBaseLuma], 1);
    executor.for_each(columns_, rows_, TrustCellsKernel{at});
    executor.for_tiles(1, 1, FitGlobalLightKernel{at});
    executor.for_each(columns_, rows_, GainRatiosKernel{at});
    smooth(executor, SmoothGainsKernel<kWideRadius>{at, flat_, rough_, kWideTolerance, kWidePrior});
    smooth(executor,
           SmoothGainsKernel<kNarrowRadius>{at, rough_, field_, kNarrowTolerance, kNarrowPrior});
    extend_border(executor, field_.plane(), 1);
    executor.for_tiles(1, 1, JudgeLightKernel{at});
    Light light;
    download(executor, light_.plane(), &light);
    return light;
  }

  template <class Executor>
  void apply_to_luma(Executor& executor, const Light& light, float glare, Plane<const Level> frame,
                     Plane<const Level> base, Plane<const Level> plate, Plane<Level> lit,
                     Plane<Fixed> difference) {
    widen<kCellSide>(executor, light.gain, luma_gains_);
    const float offset = light.offset - (light.gain - 1) * kGainPedestal;
    for_pixels(executor, lit.width, lit.height,
               LightLumaKernel{frame,
                               base,
                               plate,
                               {luma_gains_},
                               fixed(clamped(offset, -255.0F, 255.0F), kUnit),
                               share(glare),
                               lit,
                               difference});
    extend_border(executor, lit, 1);
    extend_border(executor, difference, kPeakReach);
  }

  template <class Executor>
  void apply_to_chroma(Executor& executor, const Light& light, float glare, Yuv<const Level> frame,
                       Yuv<const Level> base, Yuv<Level> lit, Yuv<Fixed> differences) {
    widen<kCellSide / 2>(executor, light.saturation, chroma_gains_);
    for_pixels(executor, lit[1].width, lit[1].height,
               LightChromaKernel{frame,
                                 base,
                                 {chroma_gains_},
                                 share(light.tint_u),
                                 share(light.tint_v),
                                 share(glare),
                                 lit,
                                 differences});
    for (int c = 1; c < 3; ++c) extend_border(executor, differences[c], kPeakReach);
  }

 private:
  static constexpr int kWideRadius = 6;
  static constexpr int kNarrowRadius = 2;

  template <int Steps, class Executor>
  void widen(Executor& executor, float gain, Plane<Fixed> wide) {
    const Plane<float> field = field_.plane().window(0, -1, columns_, rows_ + 2);
    executor.for_each(field.width, field.height, WidenFieldKernel<Steps>{field, gain, wide});
  }

  template <class Executor, class Kernel>
  void smooth(Executor& executor, const Kernel& kernel) {
    executor.for_tiles(divide_up(columns_, Kernel::kTileWidth),
                       divide_up(rows_, Kernel::kTileHeight), kernel);
  }

  int columns_;
  int rows_;
  Image<float> cells_;  // one above another, each with room for a margin
  Image<float> trust_;
  Image<float> ratio_;
  Image<float> flat_;  // stays 0
  Image<float> rough_;
  Image<float> field_;
  Image<Fixed> luma_gains_;
  Image<Fixed> chroma_gains_;
  Image<Light> light_;
};

}  // namespace rpca::background
