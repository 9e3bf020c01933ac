// Explicit vectors, for tile kernels that the compiler would not vectorise well by itself. The same
// code runs as one CPU thread with vector registers (cpu/packs.h) or as eight device threads.
//
//   for_packs(team, n, f)   a team step: f(lanes, i), all independent, on runs of kPackSize floats
//   sum_lanes<N>(team, f)   inside a serial step: f(lanes, sums) adds to N packs; their totals
//   exclusively(team, lock, f)  inside for_packs: f(), in which lanes.add_to is safe from others
//                           that hold the same lock (a zeroed int)
//
// `lanes` loads and stores its share of a run as a Pack, which has the arithmetic, comparisons and
// ?: of a float. f may be called several times for one run, each time for other lanes.
#pragma once

#include <type_traits>

#include "compute/kernel.h"

namespace rpca {

constexpr int kPackSize = 8;

template <class Lanes>
using PackOf = typename Lanes::Pack;

template <class Pack>
RPCA_KERNEL Pack magnitude(Pack value) {
  return greater(value, -value);
}

template <class Pack>
RPCA_KERNEL Pack positive_part(Pack value) {
  return greater(value, Pack{});
}

struct OneLane {
  using Pack = float;

  int lane;

  RPCA_KERNEL static Pack all(float value) { return value; }
  RPCA_KERNEL Pack index() const { return static_cast<float>(lane); }
  RPCA_KERNEL Pack load(const float* run) const { return run[lane]; }
  RPCA_KERNEL void store(float* run, Pack value) const { run[lane] = value; }
  RPCA_KERNEL static bool any_positive(Pack value) { return value > 0; }

  // Each lane takes four neighbours of a run of 4 * kPackSize.
  RPCA_KERNEL void load_fours(const float* run, Pack* four) const {
    RPCA_UNROLL
    for (int i = 0; i < 4; ++i) four[i] = run[4 * lane + i];
  }

  RPCA_KERNEL void store_fours(float* run, const Pack* four) const {
    RPCA_UNROLL
    for (int i = 0; i < 4; ++i) run[4 * lane + i] = four[i];
  }

  // Adds the whole part. Sums of integers do not depend on the order.
  RPCA_KERNEL void add_to(int* run, Pack value) const {
    atomic_add(run + lane, static_cast<int>(value));
  }
};

// A team that has vector registers names them in `Vectors`.
template <class Team, class = void>
struct HasVectors : std::false_type {};

template <class Team>
struct HasVectors<Team, std::void_t<typename Team::Vectors>> : std::true_type {};

template <class Team, class Function>
RPCA_KERNEL void for_packs(Team& team, int count, const Function& function) {
  if constexpr (HasVectors<Team>::value) {
    Team::Vectors::for_packs(count, function);
  } else {
    team.for_each_serial(count * kPackSize,
                         [&](int i) { function(OneLane{i % kPackSize}, i / kPackSize); });
  }
}

template <int N, class Team, class Function>
RPCA_KERNEL Vec<float, N> sum_lanes(Team& /*team*/, const Function& function) {
  if constexpr (HasVectors<Team>::value) {
    return Team::Vectors::template sum_lanes<N>(function);
  } else {
    Vec<float, N> sums{};
    for (int lane = 0; lane < kPackSize; ++lane) function(OneLane{lane}, sums.values);
    return sums;
  }
}

template <class Team, class Function>
RPCA_KERNEL void exclusively(Team& /*team*/, [[maybe_unused]] int* lock, const Function& function) {
  if constexpr (HasVectors<Team>::value) {
    Team::Vectors::exclusively(lock, function);
  } else {
    function();
  }
}

}  // namespace rpca
