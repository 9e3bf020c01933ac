// Splits each group of matched patches into low-rank, sparse and noise parts, and adds the first
// to the pictures that the patches came from.
//
// With the patches as columns, the pilot X = U s V' gives the singular vectors, and each singular
// value gets the weight s^2 / (s^2 + c): L = (Y - S) V weights V'. That is (Y - S)(I - R) with
// R = c (X'X + c I)^-1, so one small inverse does the work of a singular value decomposition.
#pragma once

#include "denoise/dct.h"
#include "denoise/group_search.h"

namespace rpca::denoise {

// Weighted corrections to a picture, as integers so that their order does not matter.
struct Votes {
  static constexpr float kUnit = 64;
  static constexpr int kStripeRows = 32;  // of the picture, for each lock

  Plane<int> sum;
  Plane<int> weight;
  Plane<int> locks;  // one in each row
};

constexpr float kSparseSigmas = 5.5F;
constexpr float kDenseSparseSigmas = 3.0F;  // where impulses are many
constexpr float kRidge = 0.7F;              // c, in units of the noise's energy in a patch
constexpr float kFeedback = 0.03F;          // the share of the noisy patches in the pilot
constexpr float kLeftNoise = 0.22F;         // what will outlast the voting
constexpr float kOwnEnergy = 0.1F;
constexpr float kVoteScale = 0.8F;

struct GroupKernel {
  static constexpr int kTeamSize = 128;
  static constexpr int kPixels = kCell * kCell;
  static constexpr int kPacks = kGroupSize / kPackSize;

  using Row = float[kGroupSize];
  using Group = Row[kPixels];
  using Square = Row[kGroupSize];

  struct alignas(32) Scratch {
    Group pilot;
    Group noisy;
    union {
      GroupSearch::Scratch search;
      Group result;
    };
    Square square[2];
    Row passed;  // the share of the noise that each patch's low-rank part keeps
    PatchPlace members[kGroupSize + 1];
  };

  GroupSearch search;
  Vec<Plane<const float>, kMostPictures> pictures;
  Vec<Votes, kMostPictures> votes;
  Plane<const float> noise;  // of the reference's picture, for each of the live filter's patches
  Vec<float, kPixels> whiten;
  float sparse_sigmas;
  int spacing;
  int offset_x;
  int offset_y;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& scratch, int column, int row) const {
    const int x = clamped(column * spacing - offset_x, 0, pictures[0].width - kCell);
    const int y = clamped(row * spacing - offset_y, 0, pictures[0].height - kCell);
    const float variance = noise((x + 6) / kPatchStep, (y + 6) / kPatchStep);
    search(team, scratch.search, x, y, scratch.members);
    const float level = team.sum(kCell, kCell, [&](int i, int j) {
      return Vec<float, 1>{{search.pilots[search.centre](x + i, y + j) / kPixels}};
    })[0];
    gather(team, scratch, level, sparse_sigmas * sqrtf(variance));
    for (Row* group : {+scratch.pilot, +scratch.noisy}) transform(team, group);
    shrink(team, scratch, kDctPower * variance);
    restore(team, scratch, kDctPower * variance);
    vote(team, scratch, level);
  }

  // Four pixels of one patch lie together, so that load_fours turns patches into lanes.
  RPCA_KERNEL static float* fours(Row* group, int four, int member) {
    return &group[0][0] + 4 * (four * kGroupSize + member);
  }

  // What lies far from the pilot is the sparse part, and is left out.
  template <class Team>
  RPCA_KERNEL void gather(Team& team, Scratch& scratch, float level, float sparse) const {
    const auto collect = [&](const Vec<Plane<const float>, kMostPictures>& planes) {
      team.for_each_serial(kGroupSize, [&](int member) {
        const PatchPlace place = scratch.members[member];
        const Plane<const float> patch = planes[place.picture].window(place.x, place.y, 0, 0);
        RPCA_UNROLL
        for (int four = 0; four < kPixels / 4; ++four) {
          memcpy(fours(scratch.result, four, member), &patch(four % 2 * 4, four / 2),
                 4 * sizeof(float));
        }
      });
    };
    const auto spread = [&](const auto& store) {
      for_packs(team, kPixels / 4 * kPacks, [&](auto lanes, int i) {
        const int member = i % kPacks * kPackSize;
        PackOf<decltype(lanes)> values[4];
        lanes.load_fours(fours(scratch.result, i / kPacks, member), values);
        RPCA_UNROLL
        for (int n = 0; n < 4; ++n) store(lanes, i / kPacks * 4 + n, member, values[n] - level);
      });
    };
    collect(search.pilots);
    spread([&](auto lanes, int pixel, int member, auto value) {
      lanes.store(scratch.pilot[pixel] + member, value);
    });
    collect(pictures);
    spread([&](auto lanes, int pixel, int member, auto value) {
      const auto pilot = lanes.load(scratch.pilot[pixel] + member);
      value = magnitude(value - pilot) > sparse ? pilot : value;
      lanes.store(scratch.noisy[pixel] + member, value);
      lanes.store(scratch.pilot[pixel] + member, pilot + kFeedback * (value - pilot));
    });
  }

  // Calls change(lanes, values, line, member) on the eight values of each row or column of the
  // patches, and keeps what it leaves there.
  template <int Step, class Team, class Change>
  RPCA_KERNEL static void along(Team& team, Row* group, const Change& change) {
    for_packs(team, kCell * kPacks, [&](auto lanes, int i) {
      const int member = i % kPacks * kPackSize;
      const int first = i / kPacks * (kCell / Step);
      PackOf<decltype(lanes)> values[kCell];
      RPCA_UNROLL
      for (int n = 0; n < kCell; ++n) values[n] = lanes.load(group[first + n * Step] + member);
      change(lanes, values, first, member);
      RPCA_UNROLL
      for (int n = 0; n < kCell; ++n) lanes.store(group[first + n * Step] + member, values[n]);
    });
  }

  // To cosine coefficients, scaled so that the noise is white.
  template <class Team>
  RPCA_KERNEL void transform(Team& team, Row* group) const {
    along<kCell>(team, group, [](auto, auto* values, int, int) { forward_dct(values); });
    along<1>(team, group, [&](auto, auto* values, int first, int) {
      forward_dct(values);
      RPCA_UNROLL
      for (int n = 0; n < kCell; ++n) values[n] *= whiten[first + n];
    });
  }

  // For four rows from `top` and two packs from `left`: the sums over k of a(row, k) * b[k].
  template <class Lanes, class Left, class Store>
  RPCA_KERNEL static void multiply(Lanes lanes, const Left& a, const Row* b, int depth, int top,
                                   int left, const Store& store) {
    PackOf<Lanes> sums[4][2] = {};
    for (int k = 0; k < depth; ++k) {
      RPCA_UNROLL
      for (int i = 0; i < 8; ++i) {
        sums[i / 2][i % 2] += a(top + i / 2, k) * lanes.load(b[k] + left + i % 2 * kPackSize);
      }
    }
    RPCA_UNROLL
    for (int i = 0; i < 8; ++i) store(top + i / 2, left + i % 2 * kPackSize, sums[i / 2][i % 2]);
  }

  template <class Team>
  RPCA_KERNEL static void shrink(Team& team, Scratch& scratch, float variance) {
    constexpr int kHalves = kPacks / 2;
    Row* gram = scratch.square[0];
    // The lower left quarter is the upper right one's mirror image.
    static_assert(kHalves == 2);
    constexpr int kHalf = kGroupSize / 2;
    for_packs(team, 3 * kHalf / 4, [&](auto lanes, int i) {
      const bool right = i >= kHalf / 4;
      multiply(
          lanes, [&](int row, int k) { return scratch.pilot[k][row]; }, scratch.pilot, kPixels,
          right ? 4 * i - kHalf : 4 * i, right ? kHalf : 0,
          [&](int row, int left, auto sum) { lanes.store(gram[row] + left, sum); });
    });
    team.for_each(kHalf, kHalf, [&](int x, int y) { gram[kHalf + y][x] = gram[x][kHalf + y]; });
    const float trace =
        team.sum(kGroupSize, 1, [&](int i, int) { return Vec<float, 1>{{gram[i][i]}}; })[0];
    // Floats cannot invert with a smaller ridge; there the removed part is scaled down instead.
    constexpr float kLeastRidge = 1e-5F;
    const float wanted = kRidge * kPixels * variance;
    const float ridge = greater(wanted, kLeastRidge * trace);
    const float scale = 1 / (trace + ridge);
    team.for_each_serial(kGroupSize, [&](int i) { gram[i][i] += ridge; });
    team.for_each(kGroupSize, kGroupSize, [&](int x, int y) { gram[y][x] *= scale; });
    invert(team, scratch.square);
    team.for_each(kGroupSize, kGroupSize, [&](int x, int y) { gram[y][x] *= -wanted * scale; });
    team.for_each_serial(kGroupSize, [&](int i) { gram[i][i] += 1; });
    for_packs(team, kPacks, [&](auto lanes, int i) {
      PackOf<decltype(lanes)> sum{};
      for (int k = 0; k < kGroupSize; ++k) sum += squared(lanes.load(gram[k] + i * kPackSize));
      lanes.store(scratch.passed + i * kPackSize, greater(sum, lanes.all(1.0F / kGroupSize)));
    });
    for_packs(team, kPixels / 4 * kHalves, [&](auto lanes, int i) {
      multiply(
          lanes, [&](int row, int k) { return scratch.noisy[row][k]; }, gram, kGroupSize,
          i / kHalves * 4, i % kHalves * 2 * kPackSize,
          [&](int row, int left, auto sum) { lanes.store(scratch.result[row] + left, sum); });
    });
  }

  // Gauss-Jordan, from one square to the other and back. The matrix is positive definite, and its
  // pivots are at most 1, so that nothing cancels.
  template <class Team>
  RPCA_KERNEL static void invert(Team& team, Square* squares) {
    constexpr int kRows = 8;
    for (int k = 0; k < kGroupSize; ++k) {
      const Row* from = squares[k % 2];
      Row* to = squares[1 - k % 2];
      for_packs(team, kGroupSize / kRows * kPacks, [&](auto lanes, int i) {
        const int left = i % kPacks * kPackSize;
        const int top = i / kPacks * kRows;
        const auto unit =
            lanes.index() == static_cast<float>(k - left) ? lanes.all(1) : lanes.all(0);
        const auto pivot = (lanes.load(from[k] + left) + unit) * (1 / from[k][k]);
        RPCA_UNROLL
        for (int row = top; row < top + kRows; ++row) {
          lanes.store(to[row] + left, lanes.load(from[row] + left) - from[row][k] * pivot);
        }
        if (k / kRows == i / kPacks) lanes.store(to[k] + left, pivot - unit);
      });
    }
  }

  // The low-rank part still has noise at every frequency; a Wiener step takes it from those that
  // hold no signal. Then back to pixels.
  template <class Team>
  RPCA_KERNEL void restore(Team& team, Scratch& scratch, float variance) const {
    along<1>(team, scratch.result, [&](auto lanes, auto* values, int first, int member) {
      const auto left = kLeftNoise * variance * lanes.load(scratch.passed + member);
      RPCA_UNROLL
      for (int n = 0; n < kCell; ++n) {
        const auto mixed = lanes.load(scratch.pilot[first + n] + member);
        const auto pilot = (mixed - kFeedback * lanes.load(scratch.noisy[first + n] + member)) *
                           (1 / (1 - kFeedback));
        const auto energy = squared(pilot) + kOwnEnergy * squared(values[n]);
        values[n] *= energy / ((energy + left) * (kDctPower * whiten[first + n]));
      }
      inverse_dct(values);
    });
    along<kCell>(team, scratch.result, [](auto, auto* values, int, int) { inverse_dct(values); });
  }

  template <class Team>
  RPCA_KERNEL void vote(Team& team, Scratch& scratch, float level) const {
    for_packs(team, kPixels / 4 * kPacks, [&](auto lanes, int i) {
      const int member = i % kPacks * kPackSize;
      PackOf<decltype(lanes)> values[4];
      RPCA_UNROLL
      for (int n = 0; n < 4; ++n) {
        values[n] = lanes.load(scratch.result[i / kPacks * 4 + n] + member) + level;
      }
      lanes.store_fours(fours(scratch.noisy, i / kPacks, member), values);
    });
    team.for_each_serial(kGroupSize, [&](int member) {
      float* patch = &scratch.pilot[0][0] + member * kPixels;
      RPCA_UNROLL
      for (int four = 0; four < kPixels / 4; ++four) {
        memcpy(patch + 4 * four, fours(scratch.noisy, four, member), 4 * sizeof(float));
      }
    });
    for_packs(team, kGroupSize, [&](auto lanes, int member) {
      const PatchPlace place = scratch.members[member];
      const Votes to = votes[place.picture];
      const Plane<const float> picture = pictures[place.picture];
      const float* patch = &scratch.pilot[0][0] + member * kPixels;
      const auto weight =
          static_cast<float>(static_cast<int>(1 + kVoteScale / scratch.passed[member]));
      for (int y = place.y; y < place.y + kCell;) {
        const int stripe = y / Votes::kStripeRows;
        const int end = lesser(place.y + kCell, (stripe + 1) * Votes::kStripeRows);
        exclusively(team, to.locks.row(stripe), [&] {
          for (; y < end; ++y) {
            const auto change =
                lanes.load(patch + (y - place.y) * kCell) - lanes.load(&picture(place.x, y));
            lanes.add_to(&to.sum(place.x, y), change * (weight * Votes::kUnit));
            lanes.add_to(&to.weight(place.x, y), lanes.all(weight));
          }
        });
      }
    });
  }
};

}  // namespace rpca::denoise
