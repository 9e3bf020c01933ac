// PCP, stable PCP and amFastPCP.
#include <algorithm>

#include "batch/alm.h"
#include "batch/problem.h"

namespace rpca {
namespace {

using Eigen::MatrixXd;

constexpr double kAlmTolerance = 1e-7;
constexpr double kFastTolerance = 1e-4;
constexpr double kNegligibleShareOfNoise = 1e-3;

// The Gram matrix is taken along the longer side.
Problem tall_problem(const DataMatrix& data, const BatchOptions& options) {
  Problem problem = checked_problem(data, options);
  if (data.cols() > data.rows()) problem.data.transposeInPlace();
  return problem;
}

// Gram-Schmidt, twice. A column that the others explain becomes 0. Returns how many do not.
int orthonormalise(MatrixXd& columns) {
  constexpr double kLeastRemainder = 1e-13;
  const double floor = kLeastRemainder * columns.norm();
  int rank = 0;
  for (Eigen::Index j = 0; j < columns.cols(); ++j) {
    for (Eigen::Index k = 0; k < 2 * j; ++k) {
      columns.col(j) -= columns.col(k % j).dot(columns.col(j)) * columns.col(k % j);
    }
    const double norm = columns.col(j).norm();
    columns.col(j) *= norm > floor ? 1 / norm : 0;
    rank += norm > floor ? 1 : 0;
  }
  return rank;
}

// L is kept as its factors and S follows from it, so a pass reads nothing large but the data. One
// step of subspace iteration in each pass stands in for the partial SVD.
class Alternation {
 public:
  Alternation(CpuExecutor& executor, const MatrixXd& data, int rank)
      : data_(data),
        scores_(MatrixXd::Zero(data.rows(), rank)),
        loadings_(MatrixXd::Zero(rank, data.cols())),
        sweep_(executor, data) {
    if (data.hasNaN()) start_from_rank_one();
    const auto body = [&](const Strip& strip, SweepSums& sums) {
      load_cleaned(strip, kNoThreshold);
      add_inner_products<double>(strip.work, strip.work, true, plane_of(sums.products));
    };
    const SweepSums sums = sweep_.run(data.cols(), data.cols(), body);
    basis_ = spectrum_of_gram(sums.products).vectors.leftCols(rank);
    iterate(kNoThreshold);
  }

  // Returns the objective from before the step.
  double iterate(double threshold) {
    const auto body = [&](const Strip& strip, SweepSums& sums) {
      sums.residual += load_cleaned(strip, threshold);
      combine_columns<double>(strip.work, plane_of(basis_), strip.of(scores_));
      add_inner_products<double>(strip.work, strip.of(scores_), false, plane_of(sums.products));
    };
    SweepSums sums = sweep_.run(basis_.rows(), basis_.cols(), body);
    loadings_ = basis_.transpose();
    basis_ = std::move(sums.products);
    rank_ = orthonormalise(basis_);
    return sums.residual;
  }

  int rank() const { return rank_; }
  MatrixXd low_rank() const { return scores_ * loadings_; }

 private:
  static constexpr double kNoThreshold = 2;

  // A row that is mostly missing stays near its start, in whatever the rank leaves undetermined.
  // So the start is the best rank-1 fit to what is observed, by alternating least squares.
  void start_from_rank_one() {
    constexpr int kRounds = 3;
    constexpr double kRidge = 1e-4;  // of the mean square; holds a row that says next to nothing
    const auto seen = [](double entry) { return is_observed(entry) ? 1.0 : 0.0; };
    const auto value = [](double entry) { return is_observed(entry) ? entry : 0.0; };
    const auto ridge = [](const auto& factors) {
      return kRidge * factors.square().mean() + 1e-300;
    };
    Eigen::ArrayXd gains = Eigen::ArrayXd::Ones(data_.cols());
    Eigen::ArrayXd levels;
    for (int round = 0; round < kRounds; ++round) {
      for (Eigen::Index j = 0; j < data_.cols() && round > 0; ++j) {
        const auto column = data_.col(j).array();
        gains[j] = (column.unaryExpr(value) * levels).sum() /
                   ((column.unaryExpr(seen) * levels.square()).sum() + ridge(levels));
      }
      levels.setZero(data_.rows());
      Eigen::ArrayXd weights = Eigen::ArrayXd::Constant(data_.rows(), ridge(gains));
      for (Eigen::Index j = 0; j < data_.cols(); ++j) {
        levels += gains[j] * data_.col(j).array().unaryExpr(value);
        weights += squared(gains[j]) * data_.col(j).array().unaryExpr(seen);
      }
      levels /= weights;
    }
    scores_.col(0) = levels;
    loadings_.row(0) = gains.transpose();
  }

  // Puts D - S in the work strip, and returns |D - L - S|^2 / 2 + threshold |S|_1.
  double load_cleaned(const Strip& strip, double threshold) const {
    const auto data = strip.of(data_);
    const Plane<double> work = strip.work;
    combine_columns<double>(strip.of(scores_), plane_of(loadings_), work);
    return CpuTeam().sum(data.width, data.height, [&](int i, int j) {
      const double difference = data(i, j) - work(i, j);
      const double rest = is_observed(difference) ? difference : 0;
      const double kept = clamped(rest, -threshold, threshold);
      work(i, j) += kept;
      return Vec<double, 1>{{kept * (rest - kept / 2)}};
    })[0];
  }

  const MatrixXd& data_;
  MatrixXd scores_;  // L = scores * loadings
  MatrixXd loadings_;
  MatrixXd basis_;  // orthonormal, for the rows of the next L
  int rank_ = 0;
  Sweep sweep_;
};

}  // namespace

void detail::stable_pcp(const DataMatrix& data, double noise, const BatchOptions& options,
                        Decomposition& result) {
  require_argument(std::isfinite(noise) && noise >= 0, "the noise level must be 0 or more");
  CpuExecutor executor({Backend::Cpu, 0, options.threads});
  const Problem problem = tall_problem(data, options);
  const double fraction = observed_fraction(problem.data);
  const double norm = std::max(observed_norm(problem.data), 1.0);
  // Noise this far above the data already explains all of it.
  constexpr double kMaxNoise = 1e6;
  const double deviation = std::min(noise / problem.scale, kMaxNoise) * std::sqrt(fraction);
  // The largest singular value that the noise alone is expected to have.
  const double tau = deviation * (std::sqrt(data.rows()) + std::sqrt(data.cols()));
  const double tolerance =
      std::max(options.tolerance.value_or(kAlmTolerance),
               kNegligibleShareOfNoise * deviation * std::sqrt(data.size()) / norm);

  // Missing entries fill in slowly, and the penalty must not outrun them.
  Alm alm(executor, problem.data, sparse_weight(problem.data, options), tau,
          1 + (Alm::kUsualGrowth - 1) * squared(fraction));
  do {
    const Alm::Step step = alm.iterate();
    result.rank = step.rank;
    result.error = std::max(step.residual, noise > 0 ? step.length : 0) / norm;
    result.converged = result.error <= tolerance;
  } while (report_iteration(options, result));
  deliver(problem, alm.low_rank(), alm.sparse(), result);
}

void detail::fast_pcp(const DataMatrix& data, int rank, const BatchOptions& options,
                      Decomposition& result) {
  // L moves by about the threshold each iteration, so the threshold starts high and sinks.
  constexpr double kFirstThreshold = 0.25;
  constexpr double kSinking = 0.7;
  require_argument(rank > 0, "the rank must be at least 1");
  CpuExecutor executor({Backend::Cpu, 0, options.threads});
  const Problem problem = tall_problem(data, options);
  const double rounding_error = 1e-18 * static_cast<double>(data.size());
  const double lambda = sparse_weight(problem.data, options);
  const double sinking = std::pow(kSinking, squared(observed_fraction(problem.data)));

  Alternation alternation(executor, problem.data,
                          std::min(rank, static_cast<int>(problem.data.cols())));
  double threshold = kFirstThreshold;
  double previous = 0;
  do {
    threshold = std::max(sinking * threshold, lambda);
    const double objective = alternation.iterate(threshold);
    result.error = std::abs(previous - objective) / std::max(objective, rounding_error);
    result.rank = alternation.rank();
    result.converged =
        threshold == lambda && result.error <= options.tolerance.value_or(kFastTolerance);
    previous = objective;
  } while (report_iteration(options, result));
  const MatrixXd low_rank = alternation.low_rank();
  const auto shrink = [&](double rest) { return shrunk(rest, threshold); };
  deliver(problem, low_rank, (problem.data - low_rank).unaryExpr(shrink), result);
}

}  // namespace rpca
