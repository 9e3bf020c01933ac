// What a kernel may use: this code compiles for the host and for a CUDA device.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define RPCA_KERNEL __host__ __device__ __forceinline__
#else
#define RPCA_KERNEL inline __attribute__((always_inline))
#endif

// A loop inside a kernel must be unrolled before the loop around the kernel can be vectorised.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define RPCA_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define RPCA_UNROLL
#else
#define RPCA_UNROLL _Pragma("GCC unroll 64")
#endif

// Vectorises a loop of independent steps within the work of one thread.
#ifdef __CUDACC__
#define RPCA_SIMD RPCA_UNROLL
#else
#define RPCA_SIMD _Pragma("omp simd")
#endif

namespace rpca {

// By value and without NaN rules, unlike std::min and fminf, so that they vectorise.
template <class T>
RPCA_KERNEL constexpr T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
RPCA_KERNEL constexpr T greater(T a, T b) {
  return a > b ? a : b;
}

template <class T>
RPCA_KERNEL constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

template <class T>
RPCA_KERNEL constexpr T squared(T value) {
  return value * value;
}

RPCA_KERNEL constexpr int divide_up(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}

RPCA_KERNEL int rounded(float value) { return static_cast<int>(value + copysignf(0.5F, value)); }

// Starts to load a CPU's cache. A GPU hides the wait by itself.
RPCA_KERNEL void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
#endif
}

// Eight bytes of anything, aligned. The first is the lowest.
using EightBytes [[gnu::may_alias]] = std::uint64_t;

// Of a word that is not 0.
RPCA_KERNEL int first_nonzero_byte(EightBytes word) {
#ifdef __CUDA_ARCH__
  return (__ffsll(static_cast<long long>(word)) - 1) / 8;
#else
  return __builtin_ctzll(word) / 8;
#endif
}

// A fixed-size array that device code can index.
template <class T, int N>
struct Vec {
  using Value = T;
  static constexpr int kSize = N;

  T values[N];

  RPCA_KERNEL T& operator[](int i) { return values[i]; }
  RPCA_KERNEL const T& operator[](int i) const { return values[i]; }
};

// Atomics are for integers only, whose result does not depend on the order. Each returns the
// previous value. They do not vectorise: use them from for_items, once or for_each_serial.
RPCA_KERNEL int atomic_add(int* target, int value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(target, value);
#else
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
#endif
}

RPCA_KERNEL int atomic_load(const int* source) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile int*>(source);
#else
  return __atomic_load_n(source, __ATOMIC_RELAXED);
#endif
}

RPCA_KERNEL int atomic_min(int* target, int value) {
#ifdef __CUDA_ARCH__
  return atomicMin(target, value);
#else
  int seen = atomic_load(target);
  while (value < seen && !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
  return seen;
#endif
}

RPCA_KERNEL int atomic_max(int* target, int value) {
#ifdef __CUDA_ARCH__
  return atomicMax(target, value);
#else
  int seen = atomic_load(target);
  while (value > seen && !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
  return seen;
#endif
}

}  // namespace rpca
