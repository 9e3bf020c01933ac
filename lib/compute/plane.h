// Two-dimensional arrays in an executor's memory: the view that kernels hold, and its owner.
#pragma once

#include <memory>
#include <type_traits>

#include "compute/kernel.h"

namespace rpca {

template <class T>
struct Plane {
  using Value = std::remove_const_t<T>;

  T* data = nullptr;
  int width = 0;
  int height = 0;
  std::ptrdiff_t stride = 0;  // in elements

  RPCA_KERNEL T* row(int y) const { return data + y * stride; }
  RPCA_KERNEL T& operator()(int x, int y) const { return row(y)[x]; }

  // The nearest element inside the plane. This gathers: keep it off hot CPU loops.
  RPCA_KERNEL T& nearest(int x, int y) const {
    return (*this)(clamped(x, 0, width - 1), clamped(y, 0, height - 1));
  }

  RPCA_KERNEL Plane window(int x, int y, int window_width, int window_height) const {
    return {row(y) + x, window_width, window_height, stride};
  }

  // The even (0) or odd (1) rows.
  RPCA_KERNEL Plane field(int parity) const {
    return {row(parity), width, (height + 1 - parity) / 2, 2 * stride};
  }

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T> && !std::is_const_v<T>>>
  RPCA_KERNEL operator Plane<U>() const {
    return {data, width, height, stride};
  }
};

// Stands in for a plane of one value.
template <class T>
struct Flat {
  T value;

  RPCA_KERNEL T operator()(int /*x*/, int /*y*/) const { return value; }
};

// Owns a zeroed plane. `margin` more elements lie beyond each edge, for stencils to read.
template <class T>
class Image {
 public:
  Image() = default;
  Image(const Image&) = delete;
  Image(Image&&) noexcept = default;
  Image& operator=(const Image&) = delete;
  Image& operator=(Image&&) noexcept = default;
  ~Image() = default;

  template <class Executor>
  Image(Executor& executor, int width, int height = 1, int margin = 0) {
    const std::ptrdiff_t left = aligned(margin);
    std::ptrdiff_t stride = left + aligned(width + margin);
    // Rows a large power of two apart compete for the same cache sets.
    if (stride * sizeof(T) % 1024 == 0) stride += kLineElements;
    memory_ = executor.allocate(sizeof(T) * stride * (height + 2 * margin));
    plane_ = {static_cast<T*>(memory_.get()) + margin * stride + left, width, height, stride};
  }

  Plane<T> plane() const { return plane_; }
  T* data() const { return plane_.data; }
  int width() const { return plane_.width; }
  int height() const { return plane_.height; }
  bool empty() const { return memory_ == nullptr; }

  operator Plane<T>() const { return plane_; }
  operator Plane<const T>() const { return plane_; }

 private:
  static constexpr int kLineElements = divide_up(64, sizeof(T));

  static int aligned(int count) { return divide_up(count, kLineElements) * kLineElements; }

  std::shared_ptr<void> memory_;
  Plane<T> plane_;
};

}  // namespace rpca
