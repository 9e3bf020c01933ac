// The executor's contract.
#include <algorithm>
#include <complex>
#include <cstring>
#include <numeric>

#include "compute/reduce.h"
#include "support/executors.h"
#include "support/test.h"

namespace rpca::test {
namespace {

constexpr int kSizes[][2] = {{1, 1}, {300, 1}, {1, 300}, {31, 7}, {130, 33}, {64, 4}, {1, 70000}};
constexpr int kSizeCount = static_cast<int>(std::size(kSizes));

struct NumberKernel {
  Plane<int> plane;

  RPCA_KERNEL void operator()(int x, int y) const { plane(x, y) += y * plane.width + x; }
};

struct CountKernel {
  int* total;

  RPCA_KERNEL void operator()(int i) const { atomic_add(total, i + 1); }
};

template <int N>
struct TermKernel {
  Plane<const int> plane;

  RPCA_KERNEL Vec<float, N> operator()(int x, int y) const {
    Vec<float, N> terms;
    for (int i = 0; i < N; ++i) terms[i] = static_cast<float>(plane(x, y) + i);
    return terms;
  }
};

// Reverses a row and adds its sum, with each kind of step reading what the last one wrote.
template <int TeamSize>
struct StepsKernel {
  static constexpr int kTeamSize = TeamSize;
  static constexpr int kLength = 150;

  struct Scratch {
    int values[kLength];
    int sum;
  };

  Plane<int> plane;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int column, int y) const {
    int* row = &plane(column * kLength, y);
    team.for_each(50, 3,
                  [&](int x, int part) { scratch.values[50 * part + x] = row[50 * part + x]; });
    const int sum = team.sum(
        kLength, 1, [&](int x, int) { return Vec<int, 1>{scratch.values[kLength - 1 - x]}; })[0];
    team.once([&] { scratch.sum = sum; });
    team.for_each_serial(kLength,
                         [&](int x) { row[x] = scratch.values[kLength - 1 - x] + scratch.sum; });
  }
};

RPCA_LOOP_TEST(for_each_visits_zeroed_memory_once, kSizeCount) {
  const int width = kSizes[index][0];
  const int height = kSizes[index][1];
  std::vector<int> expected(static_cast<std::size_t>(width) * height);
  std::iota(expected.begin(), expected.end(), 0);
  for_each_executor([&](auto& executor) {
    const Image<int> image(executor, width, height);
    executor.for_each(width, height, NumberKernel{image});
    executor.for_each(0, height, NumberKernel{image});
    executor.for_each(width, 0, NumberKernel{image});
    ck_assert(to_vector(executor, image.plane()) == expected);
  });
}

// From the heap, from shared slabs and from mappings of their own, while earlier ones are freed.
RPCA_TEST(planes_of_any_size_are_aligned_zeroed_and_apart) {
  PlaneMemory memory;
  std::vector<std::pair<std::shared_ptr<void>, int>> planes;
  const auto holds_only = [](const auto& plane, int value) {
    const auto* bytes = static_cast<const std::uint8_t*>(plane.first.get());
    return std::count(bytes, bytes + plane.second, value) == plane.second;
  };
  for (const int root : random_values<int>(0, 40, 1, 1600)) {
    if (root % 3 == 0 && !planes.empty()) planes[root % planes.size()] = {};
    const auto& plane = planes.emplace_back(memory.allocate(squared(root)), squared(root));
    ck_assert_uint_eq(reinterpret_cast<std::uintptr_t>(plane.first.get()) % 64, 0);
    ck_assert(holds_only(plane, 0));
    std::memset(plane.first.get(), static_cast<int>(planes.size()), plane.second);
  }
  for (std::size_t i = 0; i < planes.size(); ++i)
    ck_assert(holds_only(planes[i], static_cast<int>(i) + 1));
}

RPCA_LOOP_TEST(for_items_visits_each_once, 4) {
  const int count = index * index * 111;
  for_each_executor([&](auto& executor) {
    const Image<int> total(executor, 1);
    executor.for_items(count, CountKernel{total.data()});
    ck_assert_int_eq(to_vector(executor, total.plane())[0], count * (count + 1) / 2);
  });
}

template <int N>
void check_sums(int seed, int width, int height) {
  const auto values = random_values<int>(seed, width * height, -99, 99);
  const int total = std::accumulate(values.begin(), values.end(), 0);
  for_each_executor([&](auto& executor) {
    const auto image = to_image(executor, values, width);
    const auto sums =
        Reduction<float, N>(executor).sum(executor, width, height, TermKernel<N>{image});
    for (int i = 0; i < N; ++i) ck_assert_double_eq(sums[i], total + i * width * height);
  });
}

RPCA_LOOP_TEST(reductions_sum_every_term, kSizeCount) {
  check_sums<3>(index, kSizes[index][0], kSizes[index][1]);
  check_sums<37>(index, kSizes[index][0], kSizes[index][1]);
}

template <class Kernel>
void check_steps() {
  constexpr int kLength = Kernel::kLength;
  const auto values = random_values<int>(1, 2 * kLength * 3, -99, 99);
  for_each_executor([&](auto& executor) {
    const auto image = to_image(executor, values, 2 * kLength);
    executor.for_tiles(2, 3, Kernel{image});
    const auto result = to_vector(executor, image.plane());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const int* row = &values[i - i % kLength];
      ck_assert_int_eq(result[i],
                       row[kLength - 1 - i % kLength] + std::accumulate(row, row + kLength, 0));
    }
  });
}

RPCA_TEST(each_step_of_a_team_sees_the_last) {
  check_steps<StepsKernel<32>>();
  check_steps<StepsKernel<1024>>();
}

// Every alignment, with the rows of the copy running upwards.
RPCA_LOOP_TEST(copies_take_any_offset_and_direction, 5) {
  constexpr int kWidth = 64;
  constexpr int kHeight = 5;
  const int left = 1 << index;
  const int width = kWidth - left;
  const auto values = random_values<std::uint8_t>(0, width * kHeight, 0, 255);
  for_each_executor([&](auto& executor) {
    const Image<std::uint8_t> first(executor, kWidth, kHeight);
    const Image<std::uint8_t> second(executor, kWidth, kHeight);
    const auto upwards = [&](Plane<std::uint8_t> plane) {
      return Plane<std::uint8_t>{&plane(left, kHeight - 1), width, kHeight, -plane.stride};
    };
    std::vector<std::uint8_t> reused = values;
    upload(executor, reused.data(), upwards(first));
    std::fill(reused.begin(), reused.end(), 0);
    const Plane<std::uint8_t> target = second.plane().window(0, 0, width, kHeight);
    copy(executor, upwards(first), target);
    ck_assert(to_vector(executor, target) == values);
    ck_assert(to_vector(executor, upwards(first)) == values);
  });
}

RPCA_TEST(many_uploads_between_waits_stay_apart) {
  constexpr int kRows = 24;
  constexpr int kWidth = 50000;
  const auto values = random_values<int>(0, kRows * kWidth, 0, 1 << 30);
  for_each_executor([&](auto& executor) {
    const Image<int> image(executor, kWidth, kRows);
    for (int y = 0; y < kRows; ++y) {
      upload(executor, &values[std::size_t{kWidth} * y], image.plane().window(0, y, kWidth, 1));
    }
    ck_assert(to_vector(executor, image.plane()) == values);
  });
}

RPCA_LOOP_TEST(transforms_match_their_definition, 4) {
  constexpr int kWidth = 20;
  constexpr int kHeight = 16;
  const bool columns = index % 2 == 1;
  const bool inverse = index / 2 == 1;
  const auto parts = random_values<float>(0, 2 * kWidth * kHeight, -99, 99);
  std::vector<Complex> values;
  for (std::size_t i = 0; i < parts.size(); i += 2) values.push_back({parts[i], parts[i + 1]});
  for_each_executor([&](auto& executor) {
    const auto image = to_image(executor, values, kWidth);
    executor.fft({image, columns, inverse});
    const auto result = to_vector(executor, image.plane());
    const int length = columns ? kHeight : kWidth;
    const int step = columns ? kWidth : 1;
    for (int i = 0; i < kWidth * kHeight; ++i) {
      const int k = i / step % length;
      std::complex<double> sum;
      for (int n = 0; n < length; ++n) {
        const Complex& value = values[i + (n - k) * step];
        sum += std::complex<double>(value.re, value.im) *
               std::polar(1.0, (inverse ? 2 : -2) * M_PI * k * n / length);
      }
      ck_assert_double_lt(std::abs(sum - std::complex<double>(result[i].re, result[i].im)), 0.01);
    }
  });
}

}  // namespace
}  // namespace rpca::test
