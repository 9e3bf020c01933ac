// Finds a shift of up to about a third of the picture, on a thumbnail.
#pragma once

#include "align/sparse_filter.h"
#include "imaging/warp.h"

namespace rpca {

constexpr int kThumbnailSide = 64;

// Writes a picture of mean 0 and variance 1, tapered, as one part of the complex numbers.
struct ThumbnailKernel {
  static constexpr float kTaper = kThumbnailSide / 4.0F;
  static constexpr int kRows = 8;
  static constexpr int kRun = kRows * kThumbnailSide;

  struct Scratch {
    float values[kThumbnailSide][kThumbnailSide];
    float across[kRun], down[kRun];
    int places[4][kRun];
    Level corners[4][kRun];
  };

  Plane<const Level> picture;
  KernelAffine map;
  Plane<float> part;  // every second element is written

  // Linear interpolation, with the gathers in a step of their own so that the rest vectorises.
  template <class Team>
  RPCA_KERNEL void draw_rows(Team& team, Scratch& s, int top) const {
    const auto stride = static_cast<int>(picture.stride);
    team.for_each(kThumbnailSide, kRows, [&](int column, int row) {
      const int i = row * kThumbnailSide + column;
      const auto u = static_cast<float>(column);
      const auto v = static_cast<float>(top + row);
      const float x = clamped(map.x(u, v), -kFarCoordinate, kFarCoordinate);
      const float y = clamped(map.y(u, v), -kFarCoordinate, kFarCoordinate);
      s.across[i] = x - floorf(x);
      s.down[i] = y - floorf(y);
      RPCA_UNROLL
      for (int n = 0; n < 4; ++n) {
        s.places[n][i] =
            clamped(static_cast<int>(floorf(y)) + n / 2, 0, picture.height - 1) * stride +
            clamped(static_cast<int>(floorf(x)) + n % 2, 0, picture.width - 1);
      }
    });
    team.for_each_serial(kRun, [&](int i) {
      RPCA_UNROLL
      for (int n = 0; n < 4; ++n) s.corners[n][i] = picture.data[s.places[n][i]];
    });
    team.for_each(kThumbnailSide, kRows, [&](int column, int row) {
      const int i = row * kThumbnailSide + column;
      const auto mix = [](float a, float b, float t) { return (0 + (1 - t) * a) + t * b; };
      s.values[top + row][column] =
          mix(mix(s.corners[0][i], s.corners[1][i], s.across[i]),
              mix(s.corners[2][i], s.corners[3][i], s.across[i]), s.down[i]);
    });
  }

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& s, int /*column*/, int /*row*/) const {
    constexpr int kArea = kThumbnailSide * kThumbnailSide;
    for (int top = 0; top < kThumbnailSide; top += kRows) draw_rows(team, s, top);
    const auto sums = team.sum(kThumbnailSide, kThumbnailSide, [&](int x, int y) {
      return Vec<float, 2>{{s.values[y][x], squared(s.values[y][x])}};
    });
    const float mean = sums[0] / kArea;
    const float gain = 1 / sqrtf(greater(sums[1] / kArea - squared(mean), float{kLevelUnit}));
    team.for_each(kThumbnailSide, kThumbnailSide, [&](int x, int y) {
      part(2 * x, y) = (s.values[y][x] - mean) * gain * taper(x, kThumbnailSide, kTaper) *
                       taper(y, kThumbnailSide, kTaper);
    });
  }
};

class Reach {
 public:
  template <class Executor>
  explicit Reach(Executor& executor) : filter_(executor, kThumbnailSide, kThumbnailSide) {}

  // The pictures are pyramid level `level`; `guess` and the result are in pixels of level 0.
  // Returns d, in the executor's memory, such that guess(p + d) is the better pose.
  template <class Executor>
  const Vec<float, 2>* find(Executor& executor, Plane<const Level> reference,
                            Plane<const Level> frame, int level, const Affine& guess) {
    constexpr SparseFilter::Weights kWeights{6, 0, 1};
    const Affine enlarge = Affine::resize(1 << level, 1 << level);
    const Affine spread = Affine::resize(1.0 * reference.width / kThumbnailSide,
                                         1.0 * reference.height / kThumbnailSide);
    const Plane<Complex> pair = filter_.pictures();
    const auto draw = [&](Plane<const Level> picture, const Affine& map, int part) {
      const Plane<float> target{reinterpret_cast<float*>(pair.data) + part, 2 * pair.width,
                                pair.height, 2 * pair.stride};
      executor.for_tiles(1, 1, ThumbnailKernel{picture, KernelAffine::from(map), target});
    };
    draw(reference, spread, 0);
    draw(frame, enlarge.inverse() * guess * enlarge * spread, 1);
    const KernelAffine unit = KernelAffine::from(enlarge * spread);
    return filter_.solve(executor, kWeights, {{unit.xx, unit.yy}}).data;
  }

 private:
  SparseFilter filter_;
};

}  // namespace rpca
