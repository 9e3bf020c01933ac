// The compiler's portable vector types.
#pragma once

namespace rpca {

template <class T, int Count>
struct GnuVector {
  using Type [[gnu::vector_size(Count * sizeof(T))]] = T;
};

// Code that is not built for AVX aligns one to 16 bytes at most, so a wider member needs alignas.
template <class T, int Count>
using VectorOf = typename GnuVector<T, Count>::Type;

}  // namespace rpca
