// The batch solvers recover planted problems, and refuse what they cannot use.
#include "rpca/batch.h"

#include <cmath>

#include "support/errors.h"
#include "support/random_matrix.h"

namespace rpca::test {
namespace {

using Eigen::MatrixXd;

constexpr int kRank = 3;
constexpr double kExact = 1e-5;

struct Planted {
  MatrixXd low_rank;
  MatrixXd sparse;
  MatrixXd data;
  BatchOptions options;
};

// Tall, square and wide in turn, and from the fourth on with entries missing.
Planted planted(int index, double noise = 0) {
  constexpr int kShapes[][2] = {{600, 90}, {100, 100}, {70, 300}};
  const auto [rows, columns] = kShapes[index % 3];
  std::mt19937 random(index);
  std::uniform_real_distribution<double> uniform;
  Planted problem;
  problem.low_rank = gaussian_matrix(random, rows, kRank);
  problem.low_rank *= gaussian_matrix(random, kRank, columns);
  problem.sparse = MatrixXd::NullaryExpr(
      rows, columns, [&] { return uniform(random) < 0.05 ? 20 * uniform(random) - 10 : 0; });
  problem.data = problem.low_rank + problem.sparse + noise * gaussian_matrix(random, rows, columns);
  if (index >= 3) {
    const BatchMask seen =
        BatchMask::NullaryExpr(rows, columns, [&] { return uniform(random) < 0.75; });
    problem.data = seen.select(problem.data, NAN);
    problem.sparse = seen.select(problem.sparse, 0);
    problem.options.observed = seen;
  }
  return problem;
}

double relative_error(const MatrixXd& actual, const MatrixXd& expected) {
  return (actual - expected).norm() / expected.norm();
}

void check_recovery(const Decomposition& result, const Planted& problem, double tolerance) {
  ck_assert(result.converged);
  ck_assert_int_le(result.rank, kRank + (tolerance > kExact ? 1 : 0));  // noise may add a faint one
  ck_assert_double_lt(relative_error(result.low_rank, problem.low_rank), tolerance);
  ck_assert_double_lt(relative_error(result.sparse, problem.sparse), tolerance);
}

RPCA_LOOP_TEST(pcp_recovers_exactly, 6) {
  const Planted problem = planted(index);
  check_recovery(pcp(problem.data, problem.options), problem, kExact);
}

RPCA_LOOP_TEST(fast_pcp_recovers_exactly_with_a_small_lambda, 6) {
  Planted problem = planted(index);
  problem.options.lambda = 1e-8;
  problem.options.tolerance = 1e-9;
  check_recovery(fast_pcp(problem.data, kRank, problem.options), problem, kExact);
}

RPCA_LOOP_TEST(stable_pcp_recovers_to_within_the_noise, 6) {
  constexpr double kNoise = 0.01;
  const Planted problem = planted(index, kNoise);
  const Decomposition result = stable_pcp(problem.data, kNoise, problem.options);
  check_recovery(result, problem, kNoise);
  ck_assert_double_lt((result.low_rank - problem.low_rank).norm(),
                      kNoise * std::sqrt(problem.data.size()));
}

// The light fades from frame to frame. Two entries cannot determine a row of rank 3.
RPCA_LOOP_TEST(fast_pcp_fills_rows_that_are_mostly_missing, 2) {
  const MatrixXd frames =
      Eigen::VectorXd::LinSpaced(5000, 50, 250) * Eigen::RowVectorXd::LinSpaced(7, 1, 0.6);
  BatchOptions options;
  options.observed.setConstant(5000, 7, true);
  options.observed.bottomRightCorner(100, 5) = false;
  MatrixXd data = frames;
  data.block(1000, 3, 500, 1).setZero();
  const MatrixXd error = fast_pcp(data, index == 0 ? 1 : 3, options).low_rank - frames;
  ck_assert_double_lt(error.bottomRows(100).cwiseAbs().maxCoeff(), index == 0 ? 2 : 15);
}

RPCA_TEST(units_and_threads_change_nothing) {
  Planted problem = planted(0);
  const Decomposition plain = pcp(problem.data);
  problem.options.threads = 1;
  for (const double unit : {0x1p-700, 0x1p700}) {
    ck_assert(pcp(unit * problem.data, problem.options).low_rank / unit == plain.low_rank);
  }
}

RPCA_TEST(the_callback_sees_each_iteration_and_can_stop) {
  Planted problem = planted(1);
  int calls = 0;
  problem.options.progress = [&](const BatchProgress& progress) {
    ck_assert_int_eq(progress.iterations, ++calls);
    return calls < 3;
  };
  const Decomposition result = pcp(problem.data, problem.options);
  ck_assert_int_eq(result.iterations, 3);
  ck_assert(!result.converged);
  problem.options.progress = nullptr;
  problem.options.max_iterations = 2;
  ck_assert_int_eq(fast_pcp(problem.data, 1, problem.options).iterations, 2);
}

RPCA_LOOP_TEST(flat_and_tiny_matrices_add_up, 4) {
  const MatrixXd data = MatrixXd::Constant(index < 2 ? 16 : 64, index < 2 ? 1 : 5, index % 2 * 7);
  const auto check = [&](const Decomposition& result) {
    ck_assert(result.converged);
    ck_assert_double_lt((result.low_rank + result.sparse - data).norm(), 1e-4);
  };
  check(pcp(data));
  check(fast_pcp(data, 9));
  check(rasl(data, 4, Motion::Affine));
  ck_assert(stable_pcp(data, 1e300).low_rank.isZero());
}

template <class Call>
void check_refused(const char* words, const Call& call) {
  assert_contains(error_of(call), words);
}

RPCA_TEST(bad_input_is_named) {
  MatrixXd data = MatrixXd::Ones(20, 3);
  BatchOptions options;
  check_refused("empty", [] { pcp(MatrixXd(0, 4)); });
  check_refused("noise", [&] { stable_pcp(data, NAN); });
  check_refused("rank", [&] { fast_pcp(data, 0); });
  check_refused("not a picture of width 7", [&] { rasl(data, 7); });
  check_refused("4 pixels a side", [&] { rasl(data, 10); });
  options.observed = BatchMask::Constant(3, 20, true);
  check_refused("mask is 3 by 20", [&] { pcp(data, options); });
  options.observed = BatchMask::Constant(20, 3, false);
  check_refused("no entry observed", [&] { pcp(data, options); });
  options.lambda = -1;
  check_refused("lambda", [&] { pcp(data, options); });
  data(5, 2) = INFINITY;
  check_refused("entry (5, 2) is not finite", [&] { pcp(data); });
}

constexpr int kWidth = 64;
constexpr int kHeight = 48;

double scene(Point p) {
  return 120 + 40 * std::sin(0.13 * p.x + 0.002 * p.y * p.y) +
         30 * std::cos(0.17 * p.y - 0.05 * p.x) + 15 * std::sin(0.45 * p.x) * std::sin(0.4 * p.y);
}

Affine random_pose(std::mt19937& random, Motion motion) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  const auto drawn = [&](Motion least, double range) {
    return motion >= least ? range * uniform(random) : 0;
  };
  const double angle = drawn(Motion::Rigid, 0.03);
  const double scale = 1 + drawn(Motion::Similarity, 0.02);
  const double c = scale * std::cos(angle);
  const double s = scale * std::sin(angle);
  return {c + drawn(Motion::Affine, 0.01),
          drawn(Motion::Affine, 0.01) - s,
          3 * uniform(random),
          s,
          c,
          3 * uniform(random)};
}

// Each picture has its own pose and brightness, and a block in front of the scene.
RPCA_LOOP_TEST(rasl_finds_the_poses_and_the_blocks, 5) {
  constexpr int kCount = 16;
  const Motion motion = index < 4 ? static_cast<Motion>(index) : Motion::Rigid;
  std::mt19937 random(index);
  std::vector<Affine> poses(kCount);
  MatrixXd pictures(kWidth * kHeight, kCount);
  BatchOptions options;
  options.observed.setConstant(kWidth * kHeight, kCount, true);
  for (int k = 0; k < kCount; ++k) {
    if (k > 0) poses[k] = random_pose(random, motion);
    const Affine back = poses[k].inverse();
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; ++x) {
        const bool block = std::abs(x - 8 - 13 * k % 50) < 5 && std::abs(y - 8 - 11 * k % 34) < 5;
        pictures(y * kWidth + x, k) =
            block ? 255 : (1 - 0.01 * k) * scene(back({1.0 * x, 1.0 * y}));
        options.observed(y * kWidth + x, k) = index < 4 || std::abs(x - 4 * k) > 2;
      }
    }
  }
  const AlignedDecomposition result =
      rasl(options.observed.select(pictures, NAN).matrix(), kWidth, motion, options);
  ck_assert(result.converged);
  for (int k = 0; k < kCount; ++k) {
    ck_assert_double_lt(corner_distance(result.poses[k], poses[k], kWidth, kHeight), 0.03);
  }
  ck_assert_double_lt(relative_error(result.low_rank + result.sparse, result.aligned), 1e-6);
  ck_assert_double_eq_tol(result.low_rank(8 * kWidth + 8, 0), scene({8, 8}), 2);
}

}  // namespace
}  // namespace rpca::test
