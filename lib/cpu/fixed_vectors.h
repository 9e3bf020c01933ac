// The widths of compute/fixed.h that fill a CPU's vector registers.
#pragma once

#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "compute/fixed.h"
#include "cpu/vector.h"

namespace rpca {

template <int Count>
struct FixedVector {
  template <class T, int Size = Count>
  using Vector = VectorOf<T, Size>;

  using Raw = Vector<std::int16_t>;
  using Bits = Vector<std::uint16_t>;

  static constexpr int kCount = Count;

  template <class To>
  RPCA_KERNEL static To read(const void* from) {
    To value;
    std::memcpy(&value, from, sizeof(value));
    return value;
  }

  template <class T>
  RPCA_KERNEL static void load(Raw& to, const T* from) {
    to = __builtin_convertvector(read<Vector<T>>(from), Raw);
  }

  // The low halves of little-endian pairs.
  RPCA_KERNEL static Raw load_even(const std::uint8_t* from) { return read<Raw>(from) & 0xFF; }
  RPCA_KERNEL static Raw load_even(const Fixed* from) {
    return __builtin_convertvector(read<Vector<std::int32_t>>(from), Raw);
  }

  template <class T>
  RPCA_KERNEL static void store(T* to, Raw value) {
    const auto converted = __builtin_convertvector(value, Vector<T>);
    std::memcpy(to, &converted, sizeof(converted));
  }

  RPCA_KERNEL static void store_twice(Fixed* to, Raw value) {
    const auto low = __builtin_convertvector(Bits(value), Vector<std::uint32_t>);
    const auto pairs = low | low << 16;
    std::memcpy(to, &pairs, sizeof(pairs));
  }

  RPCA_KERNEL static void splat(Raw& to, int value) {
    to = Raw{} + static_cast<std::int16_t>(value);
  }
  RPCA_KERNEL static Raw less(Raw a, Raw b) { return a < b; }

  RPCA_KERNEL static bool any(const Raw& test) {
    const auto halves = Vector<std::uint64_t, Count / 4>(test);
    return (halves[0] | halves[1]) != 0;
  }

  RPCA_KERNEL static void scale(Raw& value, const Raw& factor) {
#if defined(__aarch64__)
    value = vqrdmulhq_s16(value, factor);
#elif defined(__x86_64__)
    const __m128i high = _mm_mulhi_epi16(__m128i(value), __m128i(factor));
    const __m128i low = _mm_srli_epi16(_mm_mullo_epi16(__m128i(value), __m128i(factor)), 14);
    value = Raw(Bits(_mm_slli_epi16(high, 1)) + ((Bits(low) + 1) >> 1));
#else
    using Wide = Vector<std::int32_t>;
    const Wide product =
        __builtin_convertvector(value, Wide) * __builtin_convertvector(factor, Wide);
    value = __builtin_convertvector((product + 0x4000) >> 15, Raw);
#endif
  }

  // These two serve the warp.
  RPCA_KERNEL static void add_saturated(Raw& value, const Raw& term) {
#if defined(__aarch64__)
    value = vqaddq_s16(value, term);
#elif defined(__x86_64__)
    value = Raw(_mm_adds_epi16(__m128i(value), __m128i(term)));
#else
    for (int i = 0; i < Count; ++i)
      value[i] = static_cast<Fixed>(clamped(value[i] + term[i], -32768, 32767));
#endif
  }

  RPCA_KERNEL static void take_above(Raw& value, const Raw& other, const Raw& key, Fixed limit) {
    value = key > limit ? other : value;
  }

  RPCA_KERNEL static void divide(float dividend, Raw& value) {
    using Wide = Vector<std::int32_t>;
    const auto exact =
        dividend / __builtin_convertvector(__builtin_convertvector(value, Wide), Vector<float>);
    value = __builtin_convertvector(__builtin_convertvector(exact, Wide), Raw);
  }
};

using BaselineFixed = FixedVector<8>;

#ifdef __x86_64__
// Only what the compiler does badly by itself. Vectors pass by reference, since an unoptimised
// caller is not built for AVX.
#define RPCA_AVX2 __attribute__((target("avx2"))) static

struct WideFixed : FixedVector<16> {
  using FixedVector::load;

  RPCA_AVX2 void splat(Raw& to, int value) {
    to = Raw(_mm256_set1_epi16(static_cast<Fixed>(value)));
  }

  RPCA_AVX2 void load(Raw& to, const std::uint8_t* from) {
    to = Raw(_mm256_cvtepu8_epi16(read<__m128i>(from)));
  }

  RPCA_AVX2 bool any(const Raw& test) { return _mm256_movemask_epi8(__m256i(test)) != 0; }

  RPCA_AVX2 void scale(Raw& value, const Raw& factor) {
    value = Raw(_mm256_mulhrs_epi16(__m256i(value), __m256i(factor)));
  }

  RPCA_AVX2 void add_saturated(Raw& value, const Raw& term) {
    value = Raw(_mm256_adds_epi16(__m256i(value), __m256i(term)));
  }

  RPCA_AVX2 void take_above(Raw& value, const Raw& other, const Raw& key, Fixed limit) {
    const __m256i above = _mm256_cmpgt_epi16(__m256i(key), _mm256_set1_epi16(limit));
    value = Raw(_mm256_blendv_epi8(__m256i(value), __m256i(other), above));
  }

  RPCA_AVX2 void divide(float dividend, Raw& value) {
    const __m256 above = _mm256_set1_ps(dividend);
    const __m256i low = _mm256_unpacklo_epi16(__m256i(value), __m256i{});
    const __m256i high = _mm256_unpackhi_epi16(__m256i(value), __m256i{});
    value = Raw(_mm256_packs_epi32(_mm256_cvttps_epi32(above / _mm256_cvtepi32_ps(low)),
                                   _mm256_cvttps_epi32(above / _mm256_cvtepi32_ps(high))));
  }
};

#undef RPCA_AVX2
#else
using WideFixed = BaselineFixed;
#endif

}  // namespace rpca
