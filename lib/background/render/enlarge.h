// Bilinear enlargement along the axes, from the model's pictures to the frame's.
#pragma once

#include <cmath>

#include "compute/executor.h"
#include "imaging/planar.h"
#include "imaging/warp.h"

namespace rpca::render {

// The target is worked on in tiles. If `wanted` has data, those where it is 0 may be left alone.
struct Tiling {
  int width = 1024;
  int height = 42;
  Plane<const std::uint8_t> wanted;
};

// a * b / 65536, rounded down: one instruction on 16-bit lanes.
RPCA_KERNEL Level high_product(Level a, Level b) { return static_cast<Level>((a * b) >> 16); }

RPCA_KERNEL Level magnitude(int value) {
  return greater(static_cast<Level>(value), static_cast<Level>(-value));
}

// A fraction from 0 to 1, for mix().
RPCA_KERNEL Level to_weight(float fraction) { return static_cast<Level>(fraction * 32767); }

RPCA_KERNEL Level mix(Level from, Level to, Level weight) {
  return static_cast<Level>(from + 2 * high_product(static_cast<Level>(to - from), weight));
}

// A picture to be enlarged: levels, or 8-bit samples. It is read as gain * picture + offset, on the
// 8-bit scale, with a gain from -2 to 2.
template <class T>
struct Source {
  explicit Source(Plane<const T> picture, float gain = 1, float offset = 0)
      : plane(picture),
        gain_(static_cast<Level>(std::ceil(gain * kUnitGain))),
        offset_(static_cast<Level>(rounded(offset * kLevelUnit))) {}

  RPCA_KERNEL Level level(T value) const { return mapped(widened(value)); }
  RPCA_KERNEL Level level(T from, T to, Level weight) const {
    return mapped(mix(widened(from), widened(to), weight));
  }

  Plane<const T> plane;

 private:
  static constexpr float kUnitGain = 1 << 14;

  RPCA_KERNEL static Level widened(T value) {
    return static_cast<Level>(sizeof(T) == 1 ? value * kLevelUnit : value);
  }
  RPCA_KERNEL Level mapped(Level value) const {
    return static_cast<Level>(2 * high_product(static_cast<Level>(2 * value), gain_) + offset_);
  }

  Level gain_;
  Level offset_;
};

// Turns levels into the samples of a format.
template <class T>
struct StoreSample {
  Plane<T> target;
  SampleScale scale{1, 0xFF};

  RPCA_KERNEL T sample(Level level) const {
    if constexpr (sizeof(T) == 1) {
      const Level limited = clamped<Level>(level, 0, 255 * kLevelUnit);
      return static_cast<T>(static_cast<std::uint16_t>(limited + kLevelUnit / 2) / kLevelUnit);
    } else {
      return to_sample<T>(level * (scale.unit / kLevelUnit), scale.maximum);
    }
  }

  RPCA_KERNEL void operator()(int x, int y, Level level) const { target(x, y) = sample(level); }
  RPCA_KERNEL void prepare(int x, int y) const { prefetch(&target(x, y)); }
};

// Only the few source rows of a tile are gathered along x. The rest is vectorised in 16 bits.
template <class T, class Sink>
struct EnlargeKernel {
  static constexpr int kMaxTileWidth = Tiling{}.width;
  static constexpr int kLevelsInCacheLine = 32;
  static constexpr int kLineSlack = 16;  // repeat_rows() writes a little more than a line
  static constexpr int kLineSamples = 17 * (kMaxTileWidth + kLineSlack);

  struct Scratch {
    Vec<T, 2> neighbours[kMaxTileWidth];
    Level lines[kLineSamples];
    Level weights[kMaxTileWidth];
    Level levels[kMaxTileWidth / 2 + 4];  // of one source row
    std::uint16_t columns[kMaxTileWidth];
  };

  Source<T> source;
  Sink sink;
  int width;
  int height;
  Tiling tiling;
  KernelAffine map;
  bool whole_pixels;  // the map only shifts, by whole pixels, and stays inside the source
  int whole_ratio;    // along x, or 0

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int tile_x, int tile_y) const {
    if (tiling.wanted.data != nullptr && tiling.wanted(tile_x, tile_y) == 0) return;
    const int left = tile_x * tiling.width;
    const int top = tile_y * tiling.height;
    const int columns = lesser(tiling.width, width - left);
    const int rows = lesser(tiling.height, height - top);
    // A tile's rows are too short for the processor to see the next one's coming.
    for (int y = top; y < top + rows; ++y) {
      for (int x = left; x < left + columns; x += kLevelsInCacheLine) sink.prepare(x, y);
    }
    if (whole_pixels) {
      const Plane<const T> from =
          source.plane.window(left + rounded(map.x0), top + rounded(map.y0), columns, rows);
      team.for_each(columns, rows,
                    [&](int x, int y) { sink(left + x, top + y, source.level(from(x, y))); });
      return;
    }
    const int first = row_above(source_y(top));
    const int last = lesser(row_above(source_y(top + rows - 1)) + 1, source.plane.height - 1);
    const Plane<const T> from = source.plane.window(0, first, source.plane.width, last - first + 1);
    const Plane<Level> room{scratch.lines, columns, from.height, columns + kLineSlack};
    const Plane<Level> lines = whole_ratio == 2   ? repeat_rows<2>(team, scratch, from, left, room)
                               : whole_ratio == 3 ? repeat_rows<3>(team, scratch, from, left, room)
                               : whole_ratio == 4 ? repeat_rows<4>(team, scratch, from, left, room)
                                                  : gather_rows(team, scratch, from, left, room);
    team.for_each(columns, rows, [&](int x, int y) {
      const float v = source_y(top + y);
      const int row = clamped(row_above(v), first, last);
      const Level upper = lines(x, row - first);
      const Level lower = lines(x, lesser(row + 1, last) - first);
      sink(left + x, top + y, mix(upper, lower, to_weight(v - static_cast<float>(row))));
    });
  }

  // At a whole ratio the same few weights serve every source column, and nothing is gathered.
  template <int Ratio, class Team>
  RPCA_KERNEL Plane<Level> repeat_rows(Team& team, Scratch& scratch, Plane<const T> rows, int left,
                                       Plane<Level> lines) const {
    const float u = map.xx * static_cast<float>(left) + map.x0;
    const float steps = (u - floorf(u)) * Ratio;
    const int skipped = lesser(static_cast<int>(steps), Ratio - 1);
    Vec<Level, Ratio> weights;
    for (int k = 0; k < Ratio; ++k)
      weights[k] = to_weight((steps + static_cast<float>(k - skipped)) / Ratio);
    const int first = static_cast<int>(floorf(u));
    const int count = divide_up(skipped + lines.width, Ratio) + 1;
    const int before = clamped(-first, 0, count);
    const int inside = clamped(rows.width - first, before, count) - before;
    for (int y = 0; y < rows.height; ++y) {
      team.for_each(inside, 1, [&](int i, int) {
        scratch.levels[before + i] = source.level(rows(first + before + i, y));
      });
      team.for_each_serial(count - inside, [&](int i) {
        const int at = i < before ? i : i + inside;
        scratch.levels[at] = source.level(rows.nearest(first + at, y));
      });
      team.for_each(count - 1, 1, [&](int i, int) {
        RPCA_UNROLL
        for (int k = 0; k < Ratio; ++k)
          lines(Ratio * i + k, y) = mix(scratch.levels[i], scratch.levels[i + 1], weights[k]);
      });
    }
    return lines.window(skipped, 0, lines.width, lines.height);
  }

  template <class Team>
  RPCA_KERNEL Plane<Level> gather_rows(Team& team, Scratch& scratch, Plane<const T> rows, int left,
                                       Plane<Level> lines) const {
    const int columns = lines.width;
    team.for_each(columns, 1, [&](int x, int) {
      const float u = clamped(map.xx * static_cast<float>(left + x) + map.x0, 0.0F,
                              static_cast<float>(rows.width - 1));
      const int column = lesser(static_cast<int>(u), greater(rows.width - 2, 0));
      scratch.columns[x] = static_cast<std::uint16_t>(column);
      scratch.weights[x] = to_weight(u - static_cast<float>(column));
    });
    for (int y = 0; y < rows.height; ++y) {
      // With a constant distance between them, two neighbours move in one load and one store.
      const auto gather = [&](int distance) {
        team.for_each_serial(columns, [&](int x) {
          const T* from = rows.row(y) + scratch.columns[x];
          scratch.neighbours[x] = {{from[0], from[distance]}};
        });
      };
      if (rows.width > 1) {
        gather(1);
      } else {
        gather(0);
      }
      team.for_each(columns, 1, [&](int x, int) {
        lines(x, y) =
            source.level(scratch.neighbours[x][0], scratch.neighbours[x][1], scratch.weights[x]);
      });
    }
    return lines;
  }

  RPCA_KERNEL float source_y(int y) const {
    return clamped(map.yy * static_cast<float>(y) + map.y0, 0.0F,
                   static_cast<float>(source.plane.height - 1));
  }

  RPCA_KERNEL static int row_above(float y) { return static_cast<int>(y); }
};

// Whether a map moves no pixel of a picture visibly further than a shift by whole pixels does.
inline bool is_whole_shift(const Affine& map, int width, int height) {
  constexpr double kInvisible = 0.02;
  const Affine shift{1, 0, std::round(map.x0), 0, 1, std::round(map.y0)};
  return corner_distance(map, shift, width, height) < kInvisible;
}

// Calls sink(x, y, the level at map(x, y)) for each target pixel, and before that
// sink.prepare(x, y), which may prefetch, for some. The map must neither turn nor mirror.
template <class Executor, class T, class Sink>
void enlarge(Executor& executor, const Source<T>& source, const Affine& map, int width, int height,
             const Sink& sink, Tiling tiling = {}) {
  using Kernel = EnlargeKernel<T, Sink>;
  const KernelAffine kernel_map = KernelAffine::from(map);
  const int left = rounded(kernel_map.x0);
  const int top = rounded(kernel_map.y0);
  const bool whole_pixels = is_whole_shift(map, width, height) && left >= 0 && top >= 0 &&
                            left + width <= source.plane.width &&
                            top + height <= source.plane.height;
  const int spare_lines = Kernel::kLineSamples / (tiling.width + Kernel::kLineSlack) - 3;
  if (tiling.height * map.yy > spare_lines) {
    tiling = {tiling.width, greater(static_cast<int>(spare_lines / map.yy), 1), {}};
  }
  const double ratio = std::round(1 / map.xx);
  const bool repeats = std::abs(map.xx * ratio - 1) < 1e-6;
  executor.for_tiles(divide_up(width, tiling.width), divide_up(height, tiling.height),
                     Kernel{source, sink, width, height, tiling, kernel_map, whole_pixels,
                            repeats ? static_cast<int>(ratio) : 0});
}

}  // namespace rpca::render
