// The steps that keep the full-size background; see plate.h.
#pragma once

#include "background/render/enlarge.h"

namespace rpca::render {

// Objects hide the detail. Where the frame differs from L without one, it may be a shadow, which
// must not be learned, or the detail may be that of something gone: there it fades.
struct BlockedKernel {
  // So low that the enlarged edge of an object is above it.
  static constexpr std::uint8_t kDoubtful = 1;
  static constexpr std::uint8_t kCovered = 255;

  Plane<const std::uint8_t> matte;
  Plane<const Level> frame;
  Plane<const Level> background;
  Level tolerance;
  Plane<std::uint8_t> blocked;

  RPCA_KERNEL void operator()(int x, int y) const {
    const auto difference = static_cast<Level>(frame(x, y) - background(x, y));
    const bool differs = magnitude(difference) > tolerance;
    const bool covered = matte(x, y) > 0;
    blocked(x, y) = covered ? kCovered : (differs ? kDoubtful : 0);
  }
};

// The rates are weights for mix().
template <class T>
struct LearnDetail {
  Plane<const T> frame;
  Plane<const std::uint8_t> blocked;
  Plane<Level> detail;
  float levels_per_sample;
  Level rate;
  Level hurried_rate;  // for the outline of something that the model has let go of
  Level blocked_rate;  // at which detail behind objects fades
  Level tolerance;

  RPCA_KERNEL void operator()(int x, int y, Level background) const {
    // The limit keeps the sum of L and the detail within a Level.
    constexpr Level kMostDetail = 192 * kLevelUnit;
    const int level =
        sizeof(T) == 1
            ? frame(x, y) * kLevelUnit
            : static_cast<int>(lesser(frame(x, y) * levels_per_sample, float{kMaxLevel}));
    const Level seen =
        clamped<Level>(static_cast<Level>(level - background), -kMostDetail, kMostDetail);
    const Level known = detail(x, y);
    const Level visible_rate = magnitude(seen - known) > tolerance ? hurried_rate : rate;
    const Level hidden_rate = blocked(x, y) > BlockedKernel::kDoubtful ? blocked_rate : rate;
    const bool visible = blocked(x, y) == 0;
    detail(x, y) = mix(known, visible ? seen : Level{0}, visible ? visible_rate : hidden_rate);
  }
};

// Marks the tiles of the plate whose part of L is no longer what they were drawn from. Those in
// certain rows are not marked, as they have just been drawn.
struct StaleTilesKernel {
  using Scratch = NoScratch;

  Plane<const Level> background;
  Plane<Level> drawn_from;
  Plane<std::uint8_t> stale;
  float columns_per_tile;  // of L
  float rows_per_tile;
  int first_row;    // of tiles
  int last_row;     // lies just outside
  float tolerance;  // for the root mean square of a tile's change

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int tile_x, int tile_y) const {
    const auto edge = [](int tile, float per_tile, int size) {
      return lesser(rounded(static_cast<float>(tile) * per_tile), size);
    };
    const int left = edge(tile_x, columns_per_tile, background.width);
    const int top = edge(tile_y, rows_per_tile, background.height);
    const int columns = edge(tile_x + 1, columns_per_tile, background.width) - left;
    const int rows = edge(tile_y + 1, rows_per_tile, background.height) - top;
    const Plane<const Level> now = background.window(left, top, columns, rows);
    const Plane<Level> before = drawn_from.window(left, top, columns, rows);
    const auto excess = [&](int x, int y) {
      const auto change = static_cast<float>(now(x, y) - before(x, y));
      return Vec<float, 1>{{squared(change) - squared(tolerance)}};
    };
    // A tile smaller than a pixel of L may have none of its own to watch.
    const bool drawn = tile_y >= first_row && tile_y < last_row;
    const bool redraw =
        !drawn && (columns == 0 || rows == 0 || team.sum(columns, rows, excess)[0] > 0);
    team.once([&] { stale(tile_x, tile_y) = redraw ? 1 : 0; });
    if (drawn || redraw)
      team.for_each(columns, rows, [&](int x, int y) { before(x, y) = now(x, y); });
  }
};

// The target holds the previous picture, and keeps each sample that is within the dead band.
template <class T>
struct ShowPlate {
  Plane<const Level> detail;
  StoreSample<T> store;
  T dead_band;

  RPCA_KERNEL void operator()(int x, int y, Level background) const {
    const T sample = store.sample(static_cast<Level>(background + detail(x, y)));
    const T shown = store.target(x, y);
    const auto change = static_cast<T>(greater(sample, shown) - lesser(sample, shown));
    store.target(x, y) = change < dead_band ? shown : sample;
  }

  RPCA_KERNEL void prepare(int x, int y) const {
    prefetch(&detail(x, y));
    store.prepare(x, y);
  }
};

template <class T>
struct LearnAndShow {
  LearnDetail<T> learn;
  ShowPlate<T> show;

  RPCA_KERNEL void operator()(int x, int y, Level background) const {
    learn(x, y, background);
    show(x, y, background);
  }

  RPCA_KERNEL void prepare(int x, int y) const {
    prefetch(&learn.frame(x, y));
    prefetch(&learn.blocked(x, y));
    show.prepare(x, y);
  }
};

}  // namespace rpca::render
