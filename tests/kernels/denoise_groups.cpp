// The kernels for patch groups against plain references.
#include <algorithm>
#include <cmath>

#include "denoise/group_split.h"
#include "kernels/denoise_planes.h"
#include "support/test.h"

namespace rpca::test {
namespace {

using denoise::PatchPlace;

struct FindGroupKernel {
  struct Scratch {
    denoise::GroupSearch::Scratch search;
    PatchPlace members[denoise::kGroupSize + 1];
  };

  denoise::GroupSearch search;
  PatchPlace reference;
  PatchPlace* found;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int /*x*/, int /*y*/) const {
    search(team, scratch.search, reference.x, reference.y, scratch.members);
    team.for_each_serial(denoise::kGroupSize, [&](int i) { found[i] = scratch.members[i]; });
  }
};

// The view pans by (6, -2) pixels a picture. The reference is in the middle, then in each corner.
RPCA_LOOP_TEST(a_group_is_the_nearest_patches_along_the_motion, 3) {
  const PatchPlace reference{1, std::array{45, 0, kWidth - 8}[index],
                             std::array{17, 0, kHeight - 8}[index]};
  std::vector<Values> pictures(3);
  for (int i = 0; i < 3; ++i) pictures[i] = noisy(scene(6 * i, -2 * i), 3, i);
  const auto distance = [&](const PatchPlace& place) {
    double sum = 0;
    for (int i = 0; i < 64; ++i) {
      sum += squared(at(pictures[place.picture], place.x + i % 8, place.y + i / 8) -
                     at(pictures[1], reference.x + i % 8, reference.y + i / 8));
    }
    return sum;
  };
  std::vector<double> nearest;
  for (int picture = 0; picture < 3; ++picture) {
    const int side = picture == 1 ? 16 : 8;
    const int left = std::clamp(reference.x + 6 * (picture - 1) - side / 2, 0, kWidth - 7 - side);
    const int top = std::clamp(reference.y - 2 * (picture - 1) - side / 2, 0, kHeight - 7 - side);
    for (int i = 0; i < side * side; ++i)
      nearest.push_back(distance({picture, left + i % side, top + i / side}));
  }
  std::sort(nearest.begin(), nearest.end());
  for_each_executor([&](auto& executor) {
    const Image<float> flows[] = {cell_values(executor, -6.0F), cell_values(executor, 2.0F)};
    const Image<PatchPlace> found(executor, denoise::kGroupSize);
    FindGroupKernel kernel{{{}, {}, 3, 1}, reference, found.data()};
    std::array<PaddedPlane, 3> pilots;
    for (int i = 0; i < 3; ++i) {
      pilots[i] = padded(executor, pictures[i]);
      kernel.search.pilots[i] = pilots[i].plane();
      kernel.search.flows[i] = {{flows[0], flows[1]}, 0, 0};
    }
    executor.for_tiles(1, 1, kernel);
    const std::vector<PatchPlace> members = to_vector(executor, found.plane());
    std::vector<double> distances(members.size());
    std::transform(members.begin(), members.end(), distances.begin(), distance);
    std::sort(distances.begin(), distances.end());
    for (int i = 0; i < denoise::kGroupSize; ++i) {
      ck_assert_double_eq_tol(distances[i], nearest[i], 1e-3 * (nearest[i] + 1));
    }
  });
}

constexpr int kGroupValues = denoise::GroupKernel::kPixels * denoise::kGroupSize;

// Shrinks a group that is its own pilot.
struct ShrinkGroupKernel {
  using Scratch = denoise::GroupKernel::Scratch;

  float* group;
  float variance;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int /*x*/, int /*y*/) const {
    constexpr int kSize = denoise::kGroupSize;
    team.for_each(kSize, kGroupValues / kSize, [&](int x, int y) {
      scratch.pilot[y][x] = scratch.noisy[y][x] = group[y * kSize + x];
    });
    denoise::GroupKernel::shrink(team, scratch, variance);
    team.for_each(kSize, kGroupValues / kSize,
                  [&](int x, int y) { group[y * kSize + x] = scratch.result[y][x]; });
  }
};

RPCA_TEST(a_group_has_each_singular_value_weighted) {
  constexpr double kVariance = 50;
  const double ridge = denoise::kRidge * 64 * kVariance;
  const auto cosine = [](int k, int i, int size) {
    return std::cos((i + 0.5) * k * M_PI / size) * std::sqrt(2.0 / size);
  };
  Values group(kGroupValues);
  std::vector<double> expected(kGroupValues);
  for (int k = 1; k < denoise::kGroupSize; ++k) {
    const double value = 900.0 / (k * k);
    for (int i = 0; i < kGroupValues; ++i) {
      const double part = value * cosine(2 * k, i / denoise::kGroupSize, 64) *
                          cosine(k, i % denoise::kGroupSize, denoise::kGroupSize);
      group[i] += static_cast<float>(part);
      expected[i] += part * value * value / (value * value + ridge);
    }
  }
  for_each_executor([&](auto& executor) {
    const Image<float> image = to_image(executor, group, kGroupValues);
    executor.for_tiles(1, 1, ShrinkGroupKernel{image.data(), kVariance});
    const Values result = to_vector(executor, image.plane());
    for (int i = 0; i < kGroupValues; ++i) ck_assert_double_eq_tol(result[i], expected[i], 0.01);
  });
}

}  // namespace
}  // namespace rpca::test
