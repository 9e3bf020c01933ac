// 16-bit kernels, written once for one pixel (CUDA) and for a vector of them (CPU). They do twice
// the pixels of float at a time and give the same bits everywhere. Compilers do not find the
// rounding multiply reliably, so these kernels are not left to the vectoriser.
#pragma once

#include "compute/executor.h"
#include "rpca/processor.h"

namespace rpca {

using Fixed = std::int16_t;

// A factor from -1 to just below 1, in 32768ths.
using Share = std::int16_t;

RPCA_KERNEL constexpr Fixed fixed(float value, float unit) {
  return static_cast<Fixed>(clamped(value * unit, -32767.0F, 32767.0F));
}

RPCA_KERNEL constexpr Share share(float factor) { return fixed(factor, 32768); }

// The operations that differ between widths. See cpu/fixed_vectors.h for the others.
struct OnePixel {
  using Raw = std::int16_t;
  using Bits = std::uint16_t;

  template <class T>
  RPCA_KERNEL static void load(Raw& to, const T* from) {
    to = *from;
  }
  template <class T>
  RPCA_KERNEL static Raw load_even(const T* from) {
    return *from;
  }
  template <class T>
  RPCA_KERNEL static void store(T* to, Raw value) {
    *to = static_cast<T>(value);
  }
  RPCA_KERNEL static void store_twice(Fixed* to, Raw value) { to[0] = to[1] = value; }
  RPCA_KERNEL static void splat(Raw& to, int value) { to = static_cast<Raw>(value); }
  RPCA_KERNEL static Raw less(Raw a, Raw b) { return a < b ? -1 : 0; }
  RPCA_KERNEL static bool any(const Raw& test) { return test != 0; }
  RPCA_KERNEL static void scale(Raw& value, const Raw& factor) {
    value = static_cast<Raw>((value * factor + 0x4000) >> 15);
  }
  RPCA_KERNEL static void divide(float dividend, Raw& value) {
    value = static_cast<Raw>(dividend / static_cast<float>(value));
  }
};

// Arithmetic wraps. A comparison gives all ones or all zeros.
template <class Width>
struct FixedLanes {
  using Raw = typename Width::Raw;
  using Bits = typename Width::Bits;

  Raw raw;

  RPCA_KERNEL FixedLanes(int value) { Width::splat(raw, value); }

  // Undefined until `raw` is set.
  FixedLanes() = default;

  template <class T>
  RPCA_KERNEL static FixedLanes of(T bits) {
    FixedLanes lanes;
    lanes.raw = Raw(bits);
    return lanes;
  }

  RPCA_KERNEL friend FixedLanes operator+(FixedLanes a, FixedLanes b) {
    return of(Bits(a.raw) + Bits(b.raw));
  }
  RPCA_KERNEL friend FixedLanes operator-(FixedLanes a, FixedLanes b) {
    return of(Bits(a.raw) - Bits(b.raw));
  }
  RPCA_KERNEL friend FixedLanes operator*(FixedLanes a, FixedLanes b) {
    return of(Bits(a.raw) * 1U * Bits(b.raw));
  }
  RPCA_KERNEL friend FixedLanes operator<<(FixedLanes a, int bits) {
    return of(Bits(a.raw) << bits);
  }
  RPCA_KERNEL friend FixedLanes operator>>(FixedLanes a, int bits) { return of(a.raw >> bits); }
  RPCA_KERNEL friend FixedLanes operator&(FixedLanes a, FixedLanes b) { return of(a.raw & b.raw); }
  RPCA_KERNEL friend FixedLanes operator|(FixedLanes a, FixedLanes b) { return of(a.raw | b.raw); }
  RPCA_KERNEL friend FixedLanes operator~(FixedLanes a) { return of(~a.raw); }
  RPCA_KERNEL friend FixedLanes operator<(FixedLanes a, FixedLanes b) {
    return of(Width::less(a.raw, b.raw));
  }
  RPCA_KERNEL friend FixedLanes operator>(FixedLanes a, FixedLanes b) { return b < a; }

  // For skipping work only: the result must not depend on the width.
  RPCA_KERNEL friend bool any_of(FixedLanes test) { return Width::any(test.raw); }

  RPCA_KERNEL friend FixedLanes choose(FixedLanes test, FixedLanes a, FixedLanes b) {
    return (test & a) | (~test & b);
  }
  RPCA_KERNEL friend FixedLanes least(FixedLanes a, FixedLanes b) {
    return of(a.raw < b.raw ? a.raw : b.raw);
  }
  RPCA_KERNEL friend FixedLanes most(FixedLanes a, FixedLanes b) {
    return of(a.raw > b.raw ? a.raw : b.raw);
  }
  RPCA_KERNEL friend FixedLanes size_of(FixedLanes a) { return of(a.raw < 0 ? -a.raw : a.raw); }
  RPCA_KERNEL friend FixedLanes within(FixedLanes value, FixedLanes low, FixedLanes high) {
    return least(most(value, low), high);
  }

  // value * factor, rounded, where the factor is a Share.
  RPCA_KERNEL friend FixedLanes times(FixedLanes value, FixedLanes factor) {
    Width::scale(value.raw, factor.raw);
    return value;
  }

  // The length of (a, b), both positive, to within 7%.
  RPCA_KERNEL friend FixedLanes length_of(FixedLanes a, FixedLanes b) {
    return most(a, b) + times(least(a, b), share(0.375F));
  }

  // Of positive numbers, rounded down. It must fit.
  RPCA_KERNEL friend FixedLanes quotient(float dividend, FixedLanes divisor) {
    Width::divide(dividend, divisor.raw);
    return divisor;
  }
};

// The pixels that a call of a kernel works on: those from (x, y) along the row.
template <class Width>
struct Pixels {
  using Value = FixedLanes<Width>;

  int x;
  int y;

  RPCA_KERNEL Pixels on_row(int row) const { return {x, row}; }

  // From a plane of Fixed or of bytes.
  template <class T>
  RPCA_KERNEL Value operator()(Plane<T> plane, int dx = 0, int dy = 0) const {
    Value value;
    Width::load(value.raw, &plane(x, y + dy) + dx);
    return value;
  }

  // From a plane twice as wide and high.
  template <class T>
  RPCA_KERNEL Value doubled(Plane<T> plane) const {
    return Value::of(Width::load_even(&plane(2 * x, 2 * y)));
  }

  template <class T>
  RPCA_KERNEL void store(Plane<T> plane, Value value) const {
    Width::store(&plane(x, y), value.raw);
  }

  // Only where the test holds.
  RPCA_KERNEL void update(Plane<Fixed> plane, Value test, Value value) const {
    store(plane, choose(test, value, (*this)(plane)));
  }

  // To a plane twice as wide.
  RPCA_KERNEL void store_twice(Plane<Fixed> plane, Value value) const {
    Width::store_twice(&plane(2 * x, y), value.raw);
  }
};

template <class Kernel>
struct OnePixelKernel {
  Kernel kernel;

  RPCA_KERNEL void operator()(int x, int y) const { kernel(Pixels<OnePixel>{x, y}); }
};

// Calls kernel(Pixels) to cover the grid. The last vector of a row runs into the padding and the
// right margin, so every plane must be whole rows of an Image.
template <class Executor, class Kernel>
void for_pixels(Executor& executor, int width, int height, const Kernel& kernel) {
  if constexpr (Executor::kBackend == Backend::Cpu) {
    executor.for_vectors(width, height, kernel);
  } else {
    executor.for_each(width, height, OnePixelKernel<Kernel>{kernel});
  }
}

}  // namespace rpca
