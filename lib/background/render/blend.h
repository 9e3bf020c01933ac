// Mixes pictures by the mask, and draws boxes.
#pragma once

#include <type_traits>

#include "compute/executor.h"
#include "imaging/level.h"
#include "rpca/background.h"

namespace rpca::render {

// A sink for enlarge() that lays `front` over the target: exactly none of it at level 0, and
// exactly all of it at kOpaque.
template <class T, class Front>
struct Blend {
  static constexpr int kOpaque = 256;  // on the 8-bit scale

  // 16-bit lanes are enough for 8-bit samples, and twice as many fit a vector.
  using Wide = std::conditional_t<sizeof(T) == 1, std::uint16_t, std::uint32_t>;

  Front front;
  Plane<T> target;
  T significant_bits;

  RPCA_KERNEL void operator()(int x, int y, Level opacity) const {
    const Wide weight =
        static_cast<std::uint16_t>(greater<Level>(opacity, 0) + kLevelUnit / 2) / kLevelUnit;
    const auto sum =
        static_cast<Wide>(front(x, y) * weight + target(x, y) * (kOpaque - weight) + kOpaque / 2);
    target(x, y) = static_cast<T>(sum / kOpaque) & significant_bits;
  }

  RPCA_KERNEL void prepare(int x, int y) const {
    prefetch(&target(x, y));
    if constexpr (!std::is_same_v<Front, Flat<T>>) prefetch(&front(x, y));
  }
};

// A sink that lays all of `front` over the target wherever any of it would show.
template <class T>
struct CutOut {
  Plane<const T> front;
  Plane<T> target;

  RPCA_KERNEL void operator()(int x, int y, Level opacity) const {
    const T over = front(x, y);
    const T under = target(x, y);
    target(x, y) = opacity >= kLevelUnit / 2 ? over : under;
  }

  RPCA_KERNEL void prepare(int x, int y) const {
    prefetch(&target(x, y));
    prefetch(&front(x, y));
  }
};

// Each tile is one of the four sides of a box, drawn inside it. No two sides of a box overlap.
template <class T>
struct OutlineKernel {
  static constexpr int kSides = 4;

  using Scratch = NoScratch;

  const Box* boxes;  // in the frame's pixels
  int thickness;
  int shift_x;  // of the component
  int shift_y;
  T value;
  Plane<T> target;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int side, int index) const {
    const Box box = boxes[index];
    const Vec<int, 4> xs = cuts(box.x, box.width, shift_x);
    const Vec<int, 4> ys = cuts(box.y, box.height, shift_y);
    const bool level = side < 2;
    const int far = 2 * (side % 2);
    const int left = level ? xs[0] : xs[far];
    const int right = level ? xs[3] : xs[far + 1];
    const int top = level ? ys[far] : ys[1];
    const int bottom = level ? ys[far + 1] : ys[2];
    team.for_each(right - left, bottom - top,
                  [&](int x, int y) { target(left + x, top + y) = value; });
  }

  // The outer and inner edges of two opposite sides, in order, in the component's samples.
  RPCA_KERNEL Vec<int, 4> cuts(int start, int length, int shift) const {
    const int first = start >> shift;
    const int last = divide_up(start + length, 1 << shift);
    const int line = divide_up(thickness, 1 << shift);
    const int inner = lesser(first + line, last);
    return {{first, inner, greater(last - line, inner), last}};
  }
};

}  // namespace rpca::render
