// The Gram matrix and the incremental SVD's kernels against plain double-precision loops.
#include <cmath>

#include "subspace/incremental_svd.h"
#include "support/executors.h"
#include "support/test.h"

namespace rpca::test {
namespace {

// The length of the columns, and their number.
constexpr int kShapes[][2] = {{1, 1}, {7, 2}, {1025, 3}, {40001, 4}, {300, kMaxGramColumns}};

RPCA_LOOP_TEST(gram_gives_inner_products, std::size(kShapes)) {
  const int length = kShapes[index][0];
  const int count = kShapes[index][1];
  const auto values = random_values<float>(index, length * count, -100, 255);
  for_each_executor([&](auto& executor) {
    const Image<float> gram(executor, count, count);
    executor.gram(to_image(executor, values, length), gram);
    const auto result = to_vector(executor, gram.plane());
    for (int entry = 0; entry < count * count; ++entry) {
      double sum = 0;
      for (int k = 0; k < length; ++k) {
        sum += 1.0 * values[entry % count * length + k] * values[entry / count * length + k];
      }
      // Without vectors, a strip of a thousand terms is one float sum.
      ck_assert_double_eq_tol(result[entry], sum, 1e-5 * 255 * 255 * length);
    }
  });
}

// While nothing is cut off, W W' is the sum of c c'. A few rows of it are checked.
RPCA_LOOP_TEST(svd_keeps_the_outer_products_of_its_columns, kMaxSvdRank) {
  constexpr int kLength = 4500;
  const int rank = index + 1;
  const auto data = random_values<float>(index, kLength * rank, -255, 255);
  for_each_executor([&](auto& executor) {
    IncrementalSvd svd(executor, kLength, rank);
    for (int first = 0; first < kLength * rank; first += kLength) {
      upload(executor, &data[first], svd.column());
      svd.append(executor);
    }
    const auto basis = to_vector(executor, svd.basis());
    double worst = 0;
    for (const int x : {0, kLength / 2, kLength - 1}) {
      for (int y = 0; y < kLength; ++y) {
        double difference = 0;
        for (int first = 0; first < kLength * rank; first += kLength) {
          difference += 1.0 * basis[first + x] * basis[first + y];
          difference -= 1.0 * data[first + x] * data[first + y];
        }
        if (!(std::abs(difference) <= worst)) worst = std::abs(difference);
      }
    }
    ck_assert_double_lt(worst, 1e-5 * 255 * 255);
  });
}

}  // namespace
}  // namespace rpca::test
