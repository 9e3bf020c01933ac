// Margins, and the blur that turns evidence at single pixels into evidence about areas.
#pragma once

#include "compute/executor.h"

namespace rpca {

// Each tile fills both ends of a band of rows; rows beyond the plane are filled whole.
template <class T>
struct ExtendBorderKernel {
  using Scratch = NoScratch;
  static constexpr int kRows = 128;

  Plane<T> plane;
  int margin;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*column*/, int band) const {
    const int width = plane.width;
    const int top = band * kRows - margin;
    const int bottom = lesser(top + kRows, plane.height + margin);
    team.for_each_serial(bottom - top, [&](int i) {
      const T* source = &plane.nearest(0, top + i);
      T* target = plane.row(top + i);
      for (int x = 1; x <= margin; ++x) {
        target[-x] = source[0];
        target[width - 1 + x] = source[width - 1];
      }
    });
    const auto repeat = [&](int y) {
      const T* source = &plane.nearest(0, y);
      T* target = plane.row(y);
      team.for_each(width, 1, [=](int x, int) { target[x] = source[x]; });
    };
    for (int y = top; y < lesser(bottom, 0); ++y) repeat(y);
    for (int y = greater(top, plane.height); y < bottom; ++y) repeat(y);
  }
};

// Repeats the edges of a plane into its margin.
template <class Executor, class T>
void extend_border(Executor& executor, Plane<T> plane, int margin) {
  using Kernel = ExtendBorderKernel<T>;
  executor.for_tiles(1, divide_up(plane.height + 2 * margin, Kernel::kRows), Kernel{plane, margin});
}

constexpr int kBlurRadius = 3;

// A triangle of seven taps each way (sigma 1.6), given to store(x, y, value). Most of a mask is
// empty, so a block with nothing above `faint` in reach is given 0 instead.
template <class Store>
struct BlurKernel {
  static constexpr int kTileWidth = 1024;
  static constexpr int kTileHeight = 8;
  static constexpr int kBlockWidth = 32;
  static constexpr int kReach = 2 * kBlurRadius;

  struct Scratch {
    alignas(
        EightBytes) std::uint8_t busy[kTileWidth + 64];  // for each column, from the first in reach
    std::uint8_t columns[kTileHeight][kTileWidth + 64];
  };

  Plane<const std::uint8_t> source;
  std::uint8_t faint;
  Store store;

  // 1 2 3 4 3 2 1 from averages of bytes, which round up but need no wider type.
  RPCA_KERNEL static std::uint8_t triangle(const std::uint8_t* at, std::ptrdiff_t step) {
    const auto mean = [](std::uint8_t a, std::uint8_t b) {
      return static_cast<std::uint8_t>((a + b + 1) >> 1);
    };
    const auto pair = [&](int reach) { return mean(at[-reach * step], at[reach * step]); };
    return mean(mean(at[0], pair(1)), mean(pair(2), mean(pair(1), pair(3))));
  }

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int column, int row) const {
    const int left = column * kTileWidth;
    const int top = row * kTileHeight;
    const int width = lesser(kTileWidth, source.width - left);
    const int height = lesser(kTileHeight, source.height - top);
    find_busy(team, scratch, source.window(left, top, width, height));
    for (int begin = 0, end = 0; begin < width; begin = end) {
      const bool busy = is_busy(scratch, begin);
      while (end < width && is_busy(scratch, end) == busy) end += kBlockWidth;
      const int count = lesser(end, width) - begin;
      if (busy) {
        blur_blocks(team, scratch, left + begin, top, count, height);
      } else {
        team.for_each(count, height, [&](int x, int y) { store(left + begin + x, top + y, 0); });
      }
    }
  }

  template <class Team>
  RPCA_KERNEL void find_busy(Team& team, Scratch& scratch, Plane<const std::uint8_t> tile) const {
    team.for_each(kBlockWidth + 8, 1, [&](int x, int) { scratch.busy[tile.width + x] = 0; });
    team.for_each(tile.width + kReach, 1, [&](int x, int) {
      std::uint8_t peak = faint;
      RPCA_UNROLL
      for (int i = 0; i < kTileHeight + kReach; ++i) {
        const int y = lesser(i, tile.height + kReach - 1) - kBlurRadius;
        peak = greater(peak, tile(x - kBlurRadius, y));
      }
      scratch.busy[x] = peak - faint;
    });
  }

  RPCA_KERNEL static bool is_busy(const Scratch& scratch, int block_left) {
    const EightBytes* words = reinterpret_cast<const EightBytes*>(scratch.busy + block_left);
    return (words[0] | words[1] | words[2] | words[3] | words[4]) != 0;
  }

  template <class Team>
  RPCA_KERNEL void blur_blocks(Team& team, Scratch& scratch, int left, int top, int width,
                               int height) const {
    const auto down = [&](int x, int y) {
      scratch.columns[y][x] = triangle(&source(left + x - kBlurRadius, top + y), source.stride);
    };
    // Six more columns are needed. One vector that overlaps is quicker than six single ones.
    const int last = clamped(width, +kReach, +kBlockWidth);
    team.for_each(width, height, down);
    team.for_each(last, height, [&](int x, int y) { down(width + kReach - last + x, y); });
    team.for_each(width, height, [&](int x, int y) {
      store(left + x, top + y, triangle(&scratch.columns[y][x + kBlurRadius], 1));
    });
  }
};

// `source` needs a margin of kBlurRadius, which this fills. A result that would be no more than
// `faint` may be 0.
template <class Executor, class Store>
void blur(Executor& executor, Plane<std::uint8_t> source, const Store& store,
          std::uint8_t faint = 0) {
  using Kernel = BlurKernel<Store>;
  extend_border(executor, source, kBlurRadius);
  executor.for_tiles(divide_up(source.width, Kernel::kTileWidth),
                     divide_up(source.height, Kernel::kTileHeight), Kernel{source, faint, store});
}

}  // namespace rpca
