// The denoiser's pictures: planes of floats on the 8-bit scale, with room around them.
#pragma once

#include <array>
#include <utility>

#include "compute/executor.h"

namespace rpca::denoise {

constexpr int kMaxPlanes = 3;
constexpr int kCell = 8;     // the side of a patch, and of a block with one motion vector
constexpr int kBorder = 12;  // how far a moved cell and its interpolation reach outside
constexpr float kMidGrey = 128;

// Patch (i, j) of the live filter is centred on the pixel corner (4i, 4j).
constexpr int kPatchStep = 4;

RPCA_KERNEL constexpr int patch_count(int size) { return divide_up(size, kPatchStep) + 1; }

struct PlaneShape {
  int width = 0;
  int height = 0;
  int shift_x = 0;  // log2 of the subsampling
  int shift_y = 0;

  int cell_columns() const { return divide_up(width, kCell); }
  int cell_rows() const { return divide_up(height, kCell); }
};

// A progressive frame or one field.
struct Layout {
  int plane_count = 0;
  std::array<PlaneShape, kMaxPlanes> planes{};
  bool limited_range = false;
  bool from_rgb = false;
};

// Kernels work on whole tiles, so they read and write well beyond the right edge.
class PaddedPlane {
 public:
  PaddedPlane() = default;

  template <class Executor>
  PaddedPlane(Executor& executor, int width, int height)
      : image_(executor, width + kTileOverhang, height, kBorder),
        plane_(image_.plane().window(0, 0, width, height)) {}

  Plane<float> plane() const { return plane_; }

  // The same memory for a picture that may be smaller.
  Plane<float> plane(const PlaneShape& shape) const {
    return plane_.window(0, 0, shape.width, shape.height);
  }

 private:
  static constexpr int kTileOverhang = 80;

  Image<float> image_;
  Plane<float> plane_;
};

using Planes = Vec<Plane<float>, kMaxPlanes>;

class Picture {
 public:
  Picture() = default;

  template <class Executor>
  Picture(Executor& executor, const Layout& layout) {
    for (int p = 0; p < layout.plane_count; ++p) {
      planes_[p] = PaddedPlane(executor, layout.planes[p].width, layout.planes[p].height);
    }
  }

  Plane<float> operator[](int p) const { return planes_[p].plane(); }
  void swap(int p, PaddedPlane& other) { std::swap(planes_[p], other); }
  Planes planes() const { return {{(*this)[0], (*this)[1], (*this)[2]}}; }

 private:
  std::array<PaddedPlane, kMaxPlanes> planes_;
};

}  // namespace rpca::denoise
