// The packs of compute/packs.h in vector registers of four or eight floats.
#pragma once

#include <cstring>
#include <thread>

#include "compute/packs.h"
#include "cpu/team.h"
#include "cpu/vector.h"

namespace rpca {

#ifdef __CUDACC__

// nvcc takes no vector types in kernels.
template <int N>
struct CpuVectorTeam : CpuTeam {};

#else

template <int N>
struct VectorLanes {
  using Pack = VectorOf<float, N>;
  using Ints = VectorOf<int, N>;

  int first;

  RPCA_KERNEL static Pack all(float value) { return value - Pack{}; }

  RPCA_KERNEL Pack index() const {
    static constexpr float kIndices[kPackSize] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(kIndices);
  }

  RPCA_KERNEL Pack load(const float* run) const { return read<Pack>(run + first); }
  RPCA_KERNEL void store(float* run, Pack value) const { write(run + first, value); }

  RPCA_KERNEL static bool any_positive(Pack value) {
    return fold(value, [](Pack a, Pack b) { return greater(a, b); }) > 0;
  }

  RPCA_KERNEL void load_fours(const float* run, Pack* four) const {
    RPCA_UNROLL
    for (int i = 0; i < 4; ++i) four[i] = read<Pack>(run + 4 * first + N * i);
    if constexpr (N == 8) {
      const Pack a = four[0];
      const Pack b = four[1];
      four[0] = low_halves(a, four[2]);
      four[1] = high_halves(a, four[2]);
      four[2] = low_halves(b, four[3]);
      four[3] = high_halves(b, four[3]);
    }
    transpose_fours(four);
  }

  RPCA_KERNEL void store_fours(float* run, const Pack* four) const {
    Pack rows[4] = {four[0], four[1], four[2], four[3]};
    transpose_fours(rows);
    RPCA_UNROLL
    for (int i = 0; i < 4; ++i) {
      if constexpr (N == 8) {
        const Pack* pair = rows + 2 * (i % 2);
        write(run + N * i, i < 2 ? low_halves(pair[0], pair[1]) : high_halves(pair[0], pair[1]));
      } else {
        write(run + 4 * first + N * i, rows[i]);
      }
    }
  }

  RPCA_KERNEL void add_to(int* run, Pack value) const {
    write(run + first, read<Ints>(run + first) + __builtin_convertvector(value, Ints));
  }

  template <class Function>
  RPCA_KERNEL static void for_packs(int count, const Function& function) {
    for (int i = 0; i < count; ++i) {
      for (int lane = 0; lane < kPackSize; lane += N) function(VectorLanes{lane}, i);
    }
  }

  template <int Count, class Function>
  RPCA_KERNEL static Vec<float, Count> sum_lanes(const Function& function) {
    Pack sums[Count] = {};
    for (int lane = 0; lane < kPackSize; lane += N) function(VectorLanes{lane}, sums);
    Vec<float, Count> totals;
    RPCA_UNROLL
    for (int i = 0; i < Count; ++i) totals[i] = fold(sums[i], [](Pack a, Pack b) { return a + b; });
    return totals;
  }

  // Held for a few dozen instructions, and seldom wanted by two threads.
  template <class Function>
  RPCA_KERNEL static void exclusively(int* lock, const Function& function) {
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE) != 0) std::this_thread::yield();
    function();
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
  }

 private:
  template <class Vector, class T>
  RPCA_KERNEL static Vector read(const T* source) {
    Vector value;
    std::memcpy(&value, source, sizeof value);
    return value;
  }

  // Unlike memcpy, this store is known to change nothing but values of type T.
  template <class T, class Vector>
  RPCA_KERNEL static void write(T* target, Vector value) {
    using Unaligned __attribute__((aligned(sizeof(T)))) = Vector;
    *reinterpret_cast<Unaligned*>(target) = value;
  }

  template <int... Index>
  RPCA_KERNEL static Pack shuffle(Pack a, Pack b) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Index...);
#else
    return __builtin_shuffle(a, b, Ints{Index...});
#endif
  }

  // Within each four lanes: lanes A and B of `a`, then lanes C and D of `b`.
  template <int A, int B, int C, int D>
  RPCA_KERNEL static Pack pick(Pack a, Pack b) {
    if constexpr (N == 8) {
      return shuffle<A, B, C + 8, D + 8, A + 4, B + 4, C + 12, D + 12>(a, b);
    } else {
      return shuffle<A, B, C + 4, D + 4>(a, b);
    }
  }

  RPCA_KERNEL static Pack low_halves(Pack a, Pack b) {
    return shuffle<0, 1, 2, 3, 8, 9, 10, 11>(a, b);
  }

  RPCA_KERNEL static Pack high_halves(Pack a, Pack b) {
    return shuffle<4, 5, 6, 7, 12, 13, 14, 15>(a, b);
  }

  RPCA_KERNEL static void transpose_fours(Pack* rows) {
    const Pack a = pick<0, 2, 0, 2>(rows[0], rows[1]);
    const Pack b = pick<1, 3, 1, 3>(rows[0], rows[1]);
    const Pack c = pick<0, 2, 0, 2>(rows[2], rows[3]);
    const Pack d = pick<1, 3, 1, 3>(rows[2], rows[3]);
    rows[0] = pick<0, 2, 0, 2>(a, c);
    rows[1] = pick<0, 2, 0, 2>(b, d);
    rows[2] = pick<1, 3, 1, 3>(a, c);
    rows[3] = pick<1, 3, 1, 3>(b, d);
  }

  template <class Operation>
  RPCA_KERNEL static float fold(Pack value, const Operation& operation) {
    if constexpr (N == 8) value = operation(value, high_halves(value, value));
    value = operation(value, pick<2, 3, 2, 3>(value, value));
    return operation(value, pick<1, 1, 1, 1>(value, value))[0];
  }
};

template <int N>
struct CpuVectorTeam : CpuTeam {
  using Vectors = VectorLanes<N>;
};

#endif

}  // namespace rpca
