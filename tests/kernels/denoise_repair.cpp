// The kernels that find and fill damage, against plain references and damage of known shape.
#include <algorithm>
#include <cmath>

#include "denoise/damage_fill.h"
#include "denoise/fast_movers.h"
#include "kernels/denoise_planes.h"
#include "support/test.h"

namespace rpca::test {
namespace {

using denoise::Agreement;
using Flags = std::vector<std::uint8_t>;

constexpr float kFlicker = 5;

template <class Inside>
Flags flags_where(const Inside& inside) {
  Flags flags(std::size_t{kWidth} * kHeight);
  for (int i = 0; i < kWidth * kHeight; ++i) flags[i] = inside(i % kWidth, i / kWidth) ? 1 : 0;
  return flags;
}

Values painted(Values picture, const Flags& where, float value) {
  for (std::size_t i = 0; i < picture.size(); ++i) picture[i] = where[i] != 0 ? value : picture[i];
  return picture;
}

// A picture and its witnesses. The first witness is darker by kFlicker.
struct Trio {
  Values picture = noisy(scene(), 2, 0);
  Values first = noisy(scene(), 2, 1);
  Values second = noisy(scene(), 2, 2);

  Trio() {
    for (float& value : first) value -= kFlicker;
  }
};

struct TrioPlanes {
  template <class Executor>
  TrioPlanes(Executor& executor, const Trio& trio)
      : picture(padded(executor, trio.picture)),
        first(padded(executor, trio.first)),
        second(padded(executor, trio.second)),
        agreement(cell_values(executor, Agreement{kFlicker, 0, 2})) {}

  denoise::Witnesses witnesses() const { return {picture.plane(), first.plane(), second.plane()}; }

  PaddedPlane picture;
  PaddedPlane first;
  PaddedPlane second;
  Image<Agreement> agreement;
};

template <class Executor, class Kernel>
void near_damage(Executor& executor, const Kernel& kernel, Plane<const int> marks) {
  denoise::for_cells(executor, kWidth, kHeight,
                     denoise::CellsNearDamage<denoise::EachPixel<Kernel>>{{kernel, kWidth, kHeight},
                                                                          {marks, 0, 0}});
}

// From a picture of the same size, and of half.
RPCA_LOOP_TEST(motion_becomes_the_median_of_nine_cells, 2) {
  constexpr int kSide = 11;
  const int scale = 1 << index;
  const int side = scale * kSide;
  const Values offsets = random_values<float>(1, kSide * kSide, -20, 20);
  for_each_executor([&](auto& executor) {
    const Image<float> source = to_image(executor, offsets, kSide);
    const Image<float> target(executor, side, side);
    executor.for_each(side, side, denoise::MedianMotionKernel{source, target, index});
    const Values result = to_vector(executor, target.plane());
    for (int i = 0; i < side * side; ++i) {
      std::array<float, 9> nine{};
      for (int n = 0; n < 9; ++n) {
        nine[n] = offsets[std::clamp(i / side / scale + n / 3 - 1, 0, kSide - 1) * kSide +
                          std::clamp(i % side / scale + n % 3 - 1, 0, kSide - 1)];
      }
      std::sort(nine.begin(), nine.end());
      ck_assert_float_eq(result[i], scale * nine[4]);
    }
  });
}

RPCA_TEST(agreement_is_the_limited_difference_from_each_witness) {
  Trio trio;
  trio.picture[20 * kWidth + 50] = 1000;
  for_each_executor([&](auto& executor) {
    const TrioPlanes planes(executor, trio);
    const Image<Agreement> cells = cell_values(executor, Agreement{});
    denoise::for_cells(executor, kWidth, kHeight,
                       denoise::CellAgreementKernel{planes.witnesses(), cells});
    executor.for_each(cells.width(), cells.height(),
                      denoise::WideAgreementKernel{cells, planes.agreement});
    const std::vector<Agreement> result = to_vector(executor, planes.agreement.plane());
    for (const int cell : {0, 31, 77}) {
      double sums[3] = {};
      for (int i = 0; i < 49 * 64; ++i) {
        const int x =
            8 * std::clamp(cell % cells.width() + i / 64 % 7 - 3, 0, cells.width() - 1) + i % 8;
        const int y = 8 * std::clamp(cell / cells.width() + i / 64 / 7 - 3, 0, cells.height() - 1) +
                      i / 8 % 8;
        const auto gap = [&](const Values& witness) {
          constexpr double kLimit = denoise::CellAgreementKernel::kLimit;
          return std::clamp(at(trio.picture, x, y) - at(witness, x, y), -kLimit, kLimit) /
                 (49 * 64);
        };
        sums[0] += gap(trio.first);
        sums[1] += gap(trio.second);
        sums[2] += std::min(std::abs(gap(trio.first)), std::abs(gap(trio.second)));
      }
      ck_assert_double_eq_tol(result[cell].first_offset, sums[0], 1e-3);
      ck_assert_double_eq_tol(result[cell].second_offset, sums[1], 1e-3);
      ck_assert_double_eq_tol(result[cell].excess, sums[2], 1e-3);
    }
  });
}

// The scratch is in the later witness too. The box moves, and is at another place in each witness.
RPCA_TEST(a_blotch_and_a_scratch_are_found_and_a_mover_is_not) {
  const auto in_blotch = [](int x, int y) { return std::hypot(x - 24, y - 15) < 3.5; };
  const auto in_scratch = [](int x, int /*y*/) { return x == 47; };
  const auto box = [](int left) {
    return flags_where(
        [=](int x, int y) { return x >= left && x < left + 12 && y >= 20 && y < 32; });
  };
  Trio trio;
  trio.picture = painted(
      painted(painted(trio.picture, flags_where(in_blotch), 250), flags_where(in_scratch), 5),
      box(72), 230);
  trio.first = painted(painted(trio.first, flags_where(in_scratch), 5), box(75), 230 - kFlicker);
  trio.second = painted(trio.second, box(69), 230);
  const Flags damage =
      flags_where([&](int x, int y) { return in_blotch(x, y) || in_scratch(x, y); });
  for_each_executor([&](auto& executor) {
    const TrioPlanes planes(executor, trio);
    const Image<std::uint8_t> masks[] = {{executor, kWidth, kHeight, 1},
                                         {executor, kWidth, kHeight, 1}};
    const Image<int> marks = cell_values(executor, 0);
    denoise::for_cells(
        executor, kWidth, kHeight,
        denoise::FindDamageKernel{planes.witnesses(), planes.agreement, masks[0], marks, true});
    for (int i = 0; i < denoise::kGrowths; ++i) {
      near_damage(executor,
                  denoise::GrowDamageKernel{planes.witnesses(), masks[i % 2], masks[1 - i % 2]},
                  marks);
    }
    const Flags found = to_vector(executor, masks[denoise::kGrowths % 2].plane());
    for (int i = 0; i < kWidth * kHeight; ++i) {
      ck_assert_msg((found[i] & denoise::kCore) == damage[i], "at %d, %d", i % kWidth, i / kWidth);
    }
  });
}

// A white spot at x = 50 has its like in the witnesses: on one course, off it, or in the repaired
// one.
RPCA_LOOP_TEST(a_spot_is_spared_if_it_keeps_a_course_or_outlived_a_repair, 3) {
  const auto spot = [](int centre) {
    return flags_where([=](int x, int y) { return std::hypot(x - centre, y - 22) < 3.5; });
  };
  Trio trio;
  trio.picture = painted(trio.picture, spot(50), 250);
  trio.first = painted(trio.first, spot(index == 0 ? 70 : 20), 250);
  const Values unrepaired = painted(trio.second, spot(30), 250);
  if (index == 2) trio.second = unrepaired;
  for_each_executor([&](auto& executor) {
    const TrioPlanes planes(executor, trio);
    const auto kept = [&](const Values& values) {
      return to_image(executor, quantised<std::uint8_t>(values, 1), kWidth);
    };
    const Image<std::uint8_t> witnesses[] = {kept(trio.first), kept(unrepaired), kept(trio.second)};
    const Image<std::uint8_t> mask(executor, kWidth, kHeight, 1);
    const Image<int> marks = cell_values(executor, 0);
    denoise::for_cells(
        executor, kWidth, kHeight,
        denoise::FindDamageKernel{planes.witnesses(), planes.agreement, mask, marks, true});
    ck_assert(to_vector(executor, mask.plane()) == spot(50));
    denoise::for_cells(executor, kWidth, kHeight,
                       denoise::SpareMoversKernel{planes.witnesses(), witnesses[0], witnesses[1],
                                                  witnesses[2], -1, mask, marks});
    ck_assert(to_vector(executor, mask.plane()) ==
              (index == 1 ? spot(50) : Flags(trio.picture.size())));
  });
}

// The doubt is summed in vectors, which are a column wider than its square.
struct LocalDoubtKernel {
  using Scratch = NoScratch;

  denoise::FindDamageKernel search;
  Plane<float> doubt;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*column*/, int y) const {
    team.for_each_serial(doubt.width, [&](int x) {
      doubt(x, y) = search.local_doubt(team, x, y, search.wide(0, 0));
    });
  }
};

RPCA_TEST(doubt_is_the_witnesses_dispute_and_texture) {
  Trio trio;
  trio.first[20 * kWidth + 50] = 1000;
  for_each_executor([&](auto& executor) {
    const TrioPlanes planes(executor, trio);
    const Image<float> doubt(executor, kWidth, kHeight);
    executor.for_tiles(
        1, kHeight, LocalDoubtKernel{{planes.witnesses(), planes.agreement, {}, {}, true}, doubt});
    const Values result = to_vector(executor, doubt.plane());
    for (int i = 0; i < kWidth * kHeight; i += 3) {
      double sum = 0;
      for (int n = 0; n < 49; ++n) {
        const int x = i % kWidth + n % 7 - 3;
        const int y = i / kWidth + n / 7 - 3;
        const auto from_second = [&](double value) {
          return std::abs(value - at(trio.second, x, y));
        };
        sum += denoise::kLocalDoubt * std::min<double>(from_second(at(trio.first, x, y) + kFlicker),
                                                       denoise::kDisputeCap) +
               denoise::kTextureDoubt * (from_second(at(trio.second, x + 1, y)) +
                                         from_second(at(trio.second, x, y + 1)));
      }
      ck_assert_double_eq_tol(result[i], sum / 49, 1e-2);
    }
  });
}

// The witnesses are far apart, so that the estimate from the sound pixels mostly stands.
RPCA_TEST(damage_is_filled_from_its_sound_neighbours_within_the_witnesses) {
  const Flags damage =
      flags_where([](int x, int y) { return x == 0 || (x >= 30 && x < 33 && y >= 14 && y < 17); });
  Trio trio;
  trio.first = noisy(scene(), 40, 1);
  trio.second = noisy(scene(), 40, 2);
  trio.picture = painted(trio.picture, damage, 255);
  Values expected = trio.picture;
  for (int i = 0; i < kWidth * kHeight; ++i) {
    if (damage[i] == 0) continue;
    const int x = i % kWidth;
    const int y = i / kWidth;
    std::array<double, 3> three{trio.first[i] + kFlicker, trio.second[i]};
    double weight = 0.05;
    double sum = weight * (three[0] + three[1]) / 2;
    const auto add = [&](int u, int v) {
      sum += at(trio.picture, u, v) / std::hypot(u - x, v - y);
      weight += 1 / std::hypot(u - x, v - y);
    };
    if (x == 0) {
      add(1, y);
    } else {
      for (const int u : {29, 33}) add(u, y);
      for (const int v : {13, 17}) add(x, v);
    }
    three[2] = sum / weight;
    std::sort(three.begin(), three.end());
    expected[i] = static_cast<float>(three[1]);
  }
  for_each_executor([&](auto& executor) {
    const TrioPlanes planes(executor, trio);
    const Image<std::uint8_t> mask = to_image(executor, damage, kWidth, 1);
    const Image<int> marks = cell_values(executor, 1);
    near_damage(executor,
                denoise::FillDamageKernel{planes.witnesses(), planes.agreement, mask,
                                          planes.picture.plane()},
                marks);
    const Values result = to_vector(executor, planes.picture.plane());
    for (int i = 0; i < kWidth * kHeight; ++i)
      ck_assert_double_eq_tol(result[i], expected[i], 1e-3);
  });
}

}  // namespace
}  // namespace rpca::test
