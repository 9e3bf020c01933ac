// The 16-bit arithmetic, the blur and the labelling that masks are made with.
#include <algorithm>
#include <array>

#include "compute/components.h"
#include "compute/fixed.h"
#include "imaging/stencil.h"
#include "support/executors.h"
#include "support/test.h"

namespace rpca::test {

struct ArithmeticKernel {
  Plane<const Fixed> a;
  Plane<const Fixed> b;
  Vec<Plane<Fixed>, 4> results;

  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> at) const {
    at.store(results[0], times(at(a), at(b)));
    at.store(results[1], choose(at(a) < at(b), size_of(at(a)), at(b) >> 3));
    at.store(results[2], quotient(30000, most(at(b), 1)));
    at.store(results[3], length_of(size_of(at(a)) >> 1, size_of(at(b)) >> 1));
  }
};

struct StoreBytes {
  Plane<std::uint8_t> target;

  RPCA_KERNEL void operator()(int x, int y, std::uint8_t value) const { target(x, y) = value; }
};

struct SumColumns {
  RPCA_KERNEL ComponentSums operator()(int /*y*/, int begin, int end) const {
    return {{(begin + end - 1) * (end - begin) / 2}};
  }
};

// Writes a digest of each component to its pixels, and marks the holes.
struct PaintComponents {
  Plane<int> digests;
  Plane<int> holes;

  RPCA_KERNEL static int digest(const Component& c) {
    return 1 + c.left + 3 * c.top + 7 * c.right + 11 * c.bottom + 13 * c.area + c.sums[0];
  }

  RPCA_KERNEL void operator()(const Span& span, const Component& component) const {
    for (int x = span.begin; x < span.end; ++x) digests(x, span.y) = digest(component);
    for (int x = span.end; x < span.filled_end; ++x) holes(x, span.y) = 1;
  }
};

namespace {

// The pixels that are joined to `start` and on its side of the threshold.
std::vector<int> flood(const std::vector<std::uint8_t>& mask, int width, int start) {
  const int height = static_cast<int>(mask.size()) / width;
  const bool inside = mask[start] > 127;
  std::vector<int> found{start};
  std::vector<bool> seen(mask.size());
  seen[start] = true;
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (int step = 0; step < 9; ++step) {
      const int x = found[next] % width + step % 3 - 1;
      const int y = found[next] / width + step / 3 - 1;
      if (x < 0 || y < 0 || x >= width || y >= height || (!inside && step % 2 == 0)) continue;
      const int i = y * width + x;
      if (seen[i] || (mask[i] > 127) != inside) continue;
      seen[i] = true;
      found.push_back(i);
    }
  }
  return found;
}

}  // namespace

RPCA_LOOP_TEST(fixed_point_arithmetic_is_exact, 3) {
  constexpr int kWidth = 45;
  const auto a = random_values<Fixed>(index, kWidth * 4, -32767, 32766);
  const auto b = random_values<Fixed>(index + 3, kWidth * 4, -32767, 32766);
  for_each_executor([&](auto& executor) {
    const auto first = to_image(executor, a, kWidth);
    const auto second = to_image(executor, b, kWidth);
    const Image<Fixed> all(executor, kWidth, 16);
    ArithmeticKernel kernel{first, second, {}};
    for (int k = 0; k < 4; ++k) kernel.results[k] = all.plane().window(0, 4 * k, kWidth, 4);
    for_pixels(executor, kWidth, 4, kernel);
    const auto results = to_vector(executor, all.plane());
    for (std::size_t i = 0; i < a.size(); ++i) {
      const auto result = [&](std::size_t k) { return results[k * a.size() + i]; };
      ck_assert_int_eq(result(0), std::floor(a[i] * (b[i] / 32768.0) + 0.5));
      ck_assert_int_eq(result(1), a[i] < b[i] ? std::abs(a[i]) : std::floor(b[i] / 8.0));
      ck_assert_int_eq(result(2), 30000 / std::max<int>(b[i], 1));
      ck_assert_double_eq_tol(result(3), std::hypot(a[i], b[i]) / 2, 0.07 * result(3) + 2);
    }
  });
}

// The later pictures are a few specks, so that most blocks are passed over.
RPCA_LOOP_TEST(blur_is_a_triangle, 8) {
  const int width = std::array{1, 50, 37, 1030, 64, 259, 133, 1100}[index];
  const int height = std::array{1, 19, 9, 3, 40, 27, 50, 12}[index];
  auto values = random_values<std::uint8_t>(index, width * height, 0, 255);
  if (index >= 4) {
    const auto draws = random_values<int>(index + 1, width * height, 0, 500);
    for (int i = 0; i < width * height; ++i) values[i] = draws[i] == 1 ? 255 : 0;
  }
  const Plane<std::uint8_t> host{values.data(), width, height, width};
  for_each_executor([&](auto& executor) {
    const auto source = to_image(executor, values, width, kBlurRadius);
    const Image<std::uint8_t> target(executor, width, height);
    blur(executor, source.plane(), StoreBytes{target});
    const auto result = to_vector(executor, target.plane());
    for (int i = 0; i < width * height; ++i) {
      double sum = 0;
      for (int tap = 0; tap < 49; ++tap) {
        const int dx = tap % 7 - 3;
        const int dy = tap / 7 - 3;
        sum +=
            (4 - std::abs(dx)) * (4 - std::abs(dy)) * host.nearest(i % width + dx, i / width + dy);
      }
      // Each average rounds up.
      ck_assert_double_eq_tol(result[i], sum / 256 + 1.7, 1.71);
    }
  });
}

RPCA_LOOP_TEST(components_and_holes_match_a_flood_fill, 8) {
  constexpr int kBlock = 6;
  const int width = index == 0 ? 1 : 53 + index;
  const int height = index == 1 ? 1 : 21;
  const auto blocks = random_values<std::uint8_t>(index, 12 * height, index < 4 ? 0 : 50, 255);
  std::vector<std::uint8_t> mask(static_cast<std::size_t>(width) * height);
  for (int i = 0; i < width * height; ++i) mask[i] = blocks[i / width * 12 + i % width / kBlock];

  std::vector<int> digests(mask.size());
  std::vector<int> holes(mask.size());
  for (int i = 0; i < width * height; ++i) {
    Component c{width, height, 0, 0, 0, {}};
    for (const int pixel : flood(mask, width, i)) {
      const int x = pixel % width;
      const int y = pixel / width;
      c = {std::min(c.left, x),       std::min(c.top, y), std::max(c.right, x + 1),
           std::max(c.bottom, y + 1), c.area + 1,         {{c.sums[0] + x}}};
    }
    const bool enclosed = c.left > 0 && c.top > 0 && c.right < width && c.bottom < height;
    if (mask[i] > 127) digests[i] = PaintComponents::digest(c);
    if (mask[i] <= 127 && enclosed) holes[i] = 1;
  }
  for_each_executor([&](auto& executor) {
    const auto image = to_image(executor, mask, width);
    const Image<int> found_digests(executor, width, height);
    const Image<int> found_holes(executor, width, height);
    Components components(executor, width, height);
    components.label(executor, image, SumColumns{});
    components.visit(executor, PaintComponents{found_digests, found_holes});
    ck_assert(to_vector(executor, found_digests.plane()) == digests);
    ck_assert(to_vector(executor, found_holes.plane()) == holes);
  });
}

}  // namespace rpca::test
