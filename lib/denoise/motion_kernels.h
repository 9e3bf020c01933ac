// One level of motion estimation: whole-pixel matching, then a gradient step shared by neighbours.
#pragma once

#include "denoise/walks.h"

namespace rpca::denoise {

// For each cell of a picture, where its content lies in the reference, as an offset in pixels.
struct Flow {
  Plane<float> x;
  Plane<float> y;
};

// What one cell says of its offset u: the normal equations [xx xy; xy yy] u = (bx, by), in units
// of the residual's variance, and the guess that they were formed around.
struct FlowEvidence {
  Flow guess;
  Plane<float> xx;
  Plane<float> xy;
  Plane<float> yy;
  Plane<float> bx;
  Plane<float> by;
};

struct HalveKernel {
  Plane<const float> source;
  Plane<float> target;

  RPCA_KERNEL void operator()(int x, int y) const {
    const float* upper = source.row(2 * y);
    const float* lower = source.row(2 * y + 1);
    target(x, y) = 0.25F * ((upper[2 * x] + lower[2 * x]) + (upper[2 * x + 1] + lower[2 * x + 1]));
  }
};

// Factors on the cost of a match.
constexpr float kOtherGuessPenalty = 1.07F;
constexpr float kStepPenalty = 1.27F;
constexpr float kResidualFloor = 64.0F;  // one level in each pixel of a cell

struct MatchKernel {
  static constexpr int kThreadsPerCell = 1;
  static constexpr int kGradientReach = 2;

  struct Candidate {
    float x;
    float y;
    int left;
    int top;
    float cost;
  };

  Plane<const float> current;
  Plane<const float> reference;
  Flow coarser;
  FlowEvidence evidence;
  int steps;  // of one pixel, after the best guess from the coarser level

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, int first, int count, int row) const {
    team.for_each_serial(count, [&](int i) {
      const int column = first + i;
      Candidate best = best_guess(team, column, row);
      prefetch_cell(&current(column * kCell, row * kCell), current.stride, column);
      prefetch_cell(&reference(best.left, best.top + kGradientReach), reference.stride, column);
      for (int step = 0; step < steps && descend(team, column, row, best); ++step) {
      }
      weigh(team, column, row, best);
    });
  }

  RPCA_KERNEL Candidate place(int column, int row, float x, float y) const {
    constexpr int kOutside = kCell - kGradientReach;
    const int left = column * kCell + rounded(x);
    const int top = row * kCell + rounded(y);
    const int inside_left = clamped(left, -kOutside, reference.width);
    const int inside_top = clamped(top, -kOutside, reference.height);
    return {x + static_cast<float>(inside_left - left), y + static_cast<float>(inside_top - top),
            inside_left, inside_top, 0};
  }

  template <class Team>
  RPCA_KERNEL float distance(Team& team, int column, int row, const Candidate& candidate) const {
    const float* here = &current(column * kCell, row * kCell);
    const float* there = &reference(candidate.left, candidate.top);
    return sum_lanes<1>(team, [&](auto lanes, auto* sums) {
      PackOf<decltype(lanes)> parts[2] = {};
      RPCA_UNROLL
      for (int y = 0; y < kCell; ++y) {
        parts[y % 2] += squared(lanes.load(here + y * current.stride) -
                                lanes.load(there + y * reference.stride));
      }
      sums[0] += parts[0] + parts[1];
    })[0];
  }

  // The penalties are factors, so that they grow with the noise that they guard against.
  template <class Team>
  RPCA_KERNEL Candidate best_guess(Team& team, int column, int row) const {
    const auto inherited = [&](int x, int y) {
      return place(column, row, 2 * coarser.x(x, y), 2 * coarser.y(x, y));
    };
    const int beside = clamped(column / 2 + column % 2 * 2 - 1, 0, coarser.x.width - 1);
    const int beyond = clamped(row / 2 + row % 2 * 2 - 1, 0, coarser.x.height - 1);
    Candidate best = inherited(column / 2, row / 2);
    best.cost = distance(team, column, row, best);
    const auto consider = [&](Candidate other) {
      if (other.left == best.left && other.top == best.top) return;
      other.cost = kOtherGuessPenalty * distance(team, column, row, other);
      if (other.cost < best.cost) best = other;
    };
    consider(inherited(beside, row / 2));
    consider(inherited(column / 2, beyond));
    consider({0, 0, column * kCell, row * kCell, 0});
    return best;
  }

  template <class Team>
  RPCA_KERNEL bool descend(Team& team, int column, int row, Candidate& best) const {
    const auto x = static_cast<float>(best.left - column * kCell);
    const auto y = static_cast<float>(best.top - row * kCell);
    const float before = best.cost;
    RPCA_UNROLL
    for (int side = 0; side < 4; ++side) {
      const float step = side % 2 == 0 ? 1 : -1;
      Candidate next = place(column, row, side < 2 ? x + step : x, side < 2 ? y : y + step);
      next.cost = kStepPenalty * distance(team, column, row, next);
      if (next.cost < best.cost) best = next;
    }
    return best.cost < before;
  }

  // The gradients are the reference's, which is the cleaner picture.
  template <class Team>
  RPCA_KERNEL void weigh(Team& team, int column, int row, const Candidate& best) const {
    const float* here = &current(column * kCell, row * kCell);
    const float* there = &reference(best.left, best.top);
    const std::ptrdiff_t down = reference.stride;
    const Vec<float, 5> sums = sum_lanes<5>(team, [&](auto lanes, auto* sum) {
      RPCA_UNROLL
      for (int y = 0; y < kCell; ++y) {
        const float* at = there + y * down;
        const auto slope = [&](std::ptrdiff_t step) {
          return (lanes.load(at + step) - lanes.load(at - step)) -
                 kFarTap * (lanes.load(at + 2 * step) - lanes.load(at - 2 * step));
        };
        const auto gx = slope(1);
        const auto gy = slope(down);
        const auto error = lanes.load(here + y * current.stride) - lanes.load(at);
        sum[0] += gx * gx;
        sum[1] += gx * gy;
        sum[2] += gy * gy;
        sum[3] += gx * error;
        sum[4] += gy * error;
      }
    });
    const float scale = kNearTap * (kCell * kCell) / (best.cost + kResidualFloor);
    const float xx = kNearTap * scale * sums[0];
    const float xy = kNearTap * scale * sums[1];
    const float yy = kNearTap * scale * sums[2];
    const auto x = static_cast<float>(best.left - column * kCell);
    const auto y = static_cast<float>(best.top - row * kCell);
    evidence.guess.x(column, row) = best.x;
    evidence.guess.y(column, row) = best.y;
    evidence.xx(column, row) = xx;
    evidence.xy(column, row) = xy;
    evidence.yy(column, row) = yy;
    evidence.bx(column, row) = scale * sums[3] + xx * x + xy * y;
    evidence.by(column, row) = scale * sums[4] + xy * x + yy * y;
  }

  // The five-point derivative.
  static constexpr float kNearTap = 2.0F / 3;
  static constexpr float kFarTap = 1.0F / 8;
};

// In pixels, squared or inversely so.
constexpr float kGuessPrecision = 6.28F;
constexpr float kNeighbourVariance = 0.042F;
constexpr float kSameMotion = 2.1F;

constexpr float kNeighbourWeight = 0.6F;
constexpr float kStillEvidence = 7.0F;  // chi-square with two degrees of freedom, at 3%

// Pools the evidence of the 3x3 cells that move alike. The evidence has a zeroed margin.
struct SolveFlowKernel {
  FlowEvidence evidence;
  Flow flow;

  RPCA_KERNEL void operator()(int x, int y) const {
    const float guess_x = evidence.guess.x(x, y);
    const float guess_y = evidence.guess.y(x, y);
    float xx = kGuessPrecision;
    float xy = 0;
    float yy = kGuessPrecision;
    float bx = kGuessPrecision * guess_x;
    float by = kGuessPrecision * guess_y;
    RPCA_UNROLL
    for (int n = 0; n < 9; ++n) {
      const int i = x + n % 3 - 1;
      const int j = y + n / 3 - 1;
      const float apart =
          squared(evidence.guess.x(i, j) - guess_x) + squared(evidence.guess.y(i, j) - guess_y);
      const float trust =
          kNeighbourWeight / (1 + kNeighbourVariance * (evidence.xx(i, j) + evidence.yy(i, j)));
      const float weight = n == 4 ? 1 : (apart < kSameMotion ? trust : 0);
      xx += weight * evidence.xx(i, j);
      xy += weight * evidence.xy(i, j);
      yy += weight * evidence.yy(i, j);
      bx += weight * evidence.bx(i, j);
      by += weight * evidence.by(i, j);
    }
    const float inverse = 1 / greater(xx * yy - xy * xy, 1.0F);
    const float u = clamped((yy * bx - xy * by) * inverse, guess_x - 1, guess_x + 1);
    const float v = clamped((xx * by - xy * bx) * inverse, guess_y - 1, guess_y + 1);
    // Motion that noise alone could explain would only blur a still scene.
    const bool moves = xx * u * u + 2 * xy * u * v + yy * v * v > kStillEvidence;
    flow.x(x, y) = moves ? u : 0;
    flow.y(x, y) = moves ? v : 0;
  }
};

}  // namespace rpca::denoise
