// The contract between algorithms and backends. An algorithm is a template over an executor, and
// its kernels are small trivially copyable functors, free of Eigen and of allocation. Work runs in
// the order issued, but perhaps later: only a copy to the host and sync() wait for it.
//
// An executor offers:
//
//   kBackend                     Backend::Cpu or Backend::Cuda
//   allocate(bytes)              zeroed memory as a std::shared_ptr<void>; see Image
//   copy(Copy)                   see copy(), upload() and download() below
//   for_each(w, h, kernel)       kernel(x, y), all independent; vectorised along x
//                                (for 16-bit kernels, see for_pixels in fixed.h)
//   for_items(n, kernel)         kernel(i), for work too irregular to vectorise
//   for_tiles(nx, ny, kernel)    kernel(team, scratch, tile_x, tile_y); see below
//   gram(columns, result)        the inner products of up to kMaxGramColumns rows of a Plane
//   fft(Fft)                     batched transforms
//   Staging                      where a host frame is kept while a device works on it
//   stage_input(frame, staging)  a view of `frame` that kernels can read
//   stage_output(frame, staging) a view that kernels can write, to be given to
//   commit_output(staged, frame) which returns once `frame` holds the result
//   sync()
//
// A tile is worked on by a team (one CPU thread, or one CUDA block) that shares an uninitialised
// `typename Kernel::Scratch` of at most kMaxScratchBytes. Every member runs the kernel's body, so
// the body itself only reads and must branch alike in all of them. Writes go inside these steps,
// each of which waits for the whole team before it starts and after it ends:
//
//   team.for_each(w, h, f)       f(x, y), all independent; vectorised along x
//   team.for_each_serial(n, f)   f(i), all independent; not vectorised
//   team.sum(w, h, f)            the sum of the Vec<T, N> that f(x, y) returns, in a fixed order
//   team.once(f)                 f(), by one member
//
// Each member has its own locals: what a step works out reaches the others only through scratch.
// A kernel may set the threads of a CUDA team with `static constexpr int kTeamSize`, a multiple
// of 32.
#pragma once

#include "compute/plane.h"

namespace rpca {

constexpr std::size_t kMaxScratchBytes = std::size_t{44} * 1024;
constexpr int kMaxGramColumns = 12;

struct NoScratch {};

struct Copy {
  enum class Direction { Within, FromHost, ToHost };

  Direction direction;
  const void* source;
  std::ptrdiff_t source_pitch;  // in bytes
  void* target;
  std::ptrdiff_t target_pitch;
  std::size_t row_bytes;
  int rows;
};

struct alignas(8) Complex {
  float re;
  float im;
};

// Transforms every row, or every column, in place. Neither direction is scaled.
struct Fft {
  Plane<Complex> data;
  bool columns = false;
  bool inverse = false;
};

template <class T>
Copy plane_copy(Copy::Direction direction, Plane<const T> source, Plane<T> target) {
  constexpr auto kBytes = static_cast<std::ptrdiff_t>(sizeof(T));
  return {direction,
          source.data,
          source.stride * kBytes,
          target.data,
          target.stride * kBytes,
          sizeof(T) * source.width,
          source.height};
}

template <class Executor, class T>
void copy(Executor& executor, Plane<const typename Plane<T>::Value> source, Plane<T> target) {
  executor.copy(plane_copy(Copy::Direction::Within, source, target));
}

// `host` holds the rows without padding, and may be reused as soon as this returns.
template <class Executor, class T>
void upload(Executor& executor, const T* host, Plane<T> target) {
  const Plane<const T> source{host, target.width, target.height, target.width};
  executor.copy(plane_copy(Copy::Direction::FromHost, source, target));
}

template <class Executor, class T>
void download(Executor& executor, Plane<T> source, typename Plane<T>::Value* host) {
  using Value = typename Plane<T>::Value;
  const Plane<Value> target{host, source.width, source.height, source.width};
  executor.copy(plane_copy<Value>(Copy::Direction::ToHost, source, target));
}

template <class T>
struct FillKernel {
  Plane<T> target;
  T value;

  RPCA_KERNEL void operator()(int x, int y) const { target(x, y) = value; }
};

template <class Executor, class T>
void fill(Executor& executor, Plane<T> target, typename Plane<T>::Value value) {
  executor.for_each(target.width, target.height, FillKernel<T>{target, value});
}

}  // namespace rpca
