// A mixed-radix Stockham FFT that transforms one line in each lane of a vector. It takes any
// length, and is fast for those whose only factors are 2, 3 and 5.
#pragma once

#include <cmath>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "cpu/executor.h"

namespace rpca {
namespace lane_fft {

constexpr int kSamplesPerTask = 16 * 1024;
constexpr int kLanes = 8;
using Floats = VectorOf<float, kLanes>;

struct alignas(64) Lanes {
  Floats re;
  Floats im;
};

RPCA_KERNEL Lanes operator+(const Lanes& a, const Lanes& b) { return {a.re + b.re, a.im + b.im}; }
RPCA_KERNEL Lanes operator-(const Lanes& a, const Lanes& b) { return {a.re - b.re, a.im - b.im}; }
RPCA_KERNEL Lanes operator*(const Lanes& a, float b) { return {a.re * b, a.im * b}; }
RPCA_KERNEL Lanes operator*(const Lanes& a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
RPCA_KERNEL Lanes times_minus_i(const Lanes& a) { return {a.im, -a.re}; }

// The transforms of 2, 3, 4 and 5 points, in place.
RPCA_KERNEL void butterfly(Lanes& a, Lanes& b) {
  const Lanes difference = a - b;
  a = a + b;
  b = difference;
}

RPCA_KERNEL void butterfly(Lanes& a, Lanes& b, Lanes& c) {
  constexpr float kSin60 = 0.866025404F;
  const Lanes even = a - (b + c) * 0.5F;
  const Lanes odd = times_minus_i(b - c) * kSin60;
  a = a + (b + c);
  b = even + odd;
  c = even - odd;
}

RPCA_KERNEL void butterfly(Lanes& a, Lanes& b, Lanes& c, Lanes& d) {
  butterfly(a, c);
  butterfly(b, d);
  const Lanes odd = times_minus_i(d);
  const Lanes even = c;
  c = a - b;
  a = a + b;
  b = even + odd;
  d = even - odd;
}

RPCA_KERNEL void butterfly(Lanes& a, Lanes& b, Lanes& c, Lanes& d, Lanes& e) {
  constexpr float kCos72 = 0.309016994F;
  constexpr float kSin72 = 0.951056516F;
  constexpr float kCos144 = -0.809016994F;
  constexpr float kSin144 = 0.587785252F;
  butterfly(b, e);
  butterfly(c, d);
  const Lanes near_even = a + b * kCos72 + c * kCos144;
  const Lanes far_even = a + b * kCos144 + c * kCos72;
  const Lanes near_odd = times_minus_i(e * kSin72 + d * kSin144);
  const Lanes far_odd = times_minus_i(e * kSin144 - d * kSin72);
  a = a + b + c;
  b = near_even + near_odd;
  c = far_even + far_odd;
  d = far_even - far_odd;
  e = near_even - near_odd;
}

// Splits each of `done` interleaved transforms into `radix` shorter ones.
struct Stage {
  const Lanes* from;
  Lanes* to;
  const Complex* roots;
  int length;
  int done;

  template <int... K>
  RPCA_KERNEL void run(std::integer_sequence<int, K...> /*points*/) const {
    constexpr int kRadix = sizeof...(K);
    const int gap = length / kRadix;
    for (int first = 0; first < gap; first += done) {
      for (int i = 0; i < done; ++i) {
        Lanes points[] = {from[first + i + K * gap]...};
        butterfly(points[K]...);
        ((to[kRadix * first + i + K * done] = K == 0 ? points[K] : points[K] * roots[first * K]),
         ...);
      }
    }
  }

  RPCA_KERNEL void run_any(int radix) const {
    const int gap = length / radix;
    for (int i = 0; i < gap; ++i) {
      const int first = i / done * done;
      for (int k = 0; k < radix; ++k) {
        Lanes sum = from[i];
        for (int j = 1; j < radix; ++j) sum = sum + from[i + j * gap] * roots[j * k % radix * gap];
        to[i + (radix - 1) * first + k * done] = sum * roots[first * k];
      }
    }
  }
};

// Returns whichever of the two buffers holds the result.
RPCA_KERNEL Lanes* transform(Lanes* from, Lanes* to, const Complex* roots, int length) {
  for (int done = 1; done < length; std::swap(from, to)) {
    const int rest = length / done;
    int radix = rest % 4 == 0 ? 4 : 2;
    while (rest % radix != 0) ++radix;
    const Stage stage{from, to, roots, length, done};
    switch (radix) {
      case 2:
        stage.run(std::make_integer_sequence<int, 2>());
        break;
      case 3:
        stage.run(std::make_integer_sequence<int, 3>());
        break;
      case 4:
        stage.run(std::make_integer_sequence<int, 4>());
        break;
      case 5:
        stage.run(std::make_integer_sequence<int, 5>());
        break;
      default:
        stage.run_any(radix);
    }
    done *= radix;
  }
  return from;
}

// Two buffers of `length`. Each thread keeps its own from call to call.
__attribute__((noinline)) inline Lanes* workspace(int length) {
  thread_local std::vector<Lanes> lanes;
  lanes.resize(greater(lanes.size(), 2 * static_cast<std::size_t>(length)));
  return lanes.data();
}

// to(y, x) = from(x, y), in blocks of 4x4.
RPCA_KERNEL void transpose(Plane<const float> from, Plane<float> to) {
  using Four = VectorLanes<4>;
  const int width = from.width / 4 * 4;
  const int height = from.height / 4 * 4;
  const auto move_block = [&](int x, int y) {
    float block[16];
    Four::Pack columns[4];
    RPCA_UNROLL
    for (int i = 0; i < 4; ++i) std::memcpy(block + 4 * i, &from(x, y + i), sizeof(Four::Pack));
    Four{0}.load_fours(block, columns);
    RPCA_UNROLL
    for (int i = 0; i < 4; ++i) Four{0}.store(&to(y, x + i), columns[i]);
  };
  // Along the longer side last, so that each cache line of the lanes is finished in one visit.
  if (width > height) {
    for (int x = 0; x < width; x += 4) {
      for (int y = 0; y < height; y += 4) move_block(x, y);
    }
  } else {
    for (int y = 0; y < height; y += 4) {
      for (int x = 0; x < width; x += 4) move_block(x, y);
    }
  }
  for (int y = width == from.width ? height : 0; y < from.height; ++y) {
    for (int x = y < height ? width : 0; x < from.width; ++x) to(y, x) = from(x, y);
  }
}

}  // namespace lane_fft

class CpuFft {
 public:
  // The powers of exp(-2 pi i / length).
  const Complex* roots(int length) {
    std::vector<Complex>& table = roots_[length];
    for (int i = static_cast<int>(table.size()); i < length; ++i) {
      const double angle = -2 * M_PI * i / length;
      table.push_back({static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
    }
    return table.data();
  }

 private:
  std::map<int, std::vector<Complex>> roots_;
};

}  // namespace rpca
