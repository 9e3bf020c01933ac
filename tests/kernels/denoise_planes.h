// Small planes for the tests of the denoiser's kernels.
#pragma once

#include "denoise/mirror.h"
#include "support/executors.h"
#include "support/landscape.h"

namespace rpca::test {

using denoise::PaddedPlane;
using Values = std::vector<float>;

constexpr int kWidth = 101;
constexpr int kHeight = 43;
constexpr denoise::PlaneShape kShape{kWidth, kHeight};
constexpr int kPatchColumns = denoise::patch_count(kWidth);
constexpr int kPatchRows = denoise::patch_count(kHeight);

inline Values scene(double dx = 0, double dy = 0) {
  return Landscape(1).view(kWidth, kHeight, pose_of(1, 1, dx, dy));
}

inline double at(const Values& values, int x, int y) {
  using Mirror = denoise::MirrorKernel<1>;
  return values[Mirror::mirrored(y, kHeight) * kWidth + Mirror::mirrored(x, kWidth)];
}

template <class Executor>
PaddedPlane padded(Executor& executor, const Values& values) {
  PaddedPlane image(executor, kWidth, kHeight);
  upload(executor, values.data(), image.plane());
  denoise::mirror_borders<denoise::kBorder>(executor, image.plane());
  return image;
}

template <class Executor, class T>
Image<T> cell_values(Executor& executor, T value) {
  Image<T> image(executor, kShape.cell_columns(), kShape.cell_rows(), 1);
  fill(executor, image.plane(), value);
  return image;
}

}  // namespace rpca::test
