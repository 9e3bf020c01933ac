#include <cmath>

#include "support/errors.h"
#include "support/footage.h"
#include "support/test.h"

namespace rpca::test {
namespace {

using Picture = Footage::Picture;
constexpr int kWidth = Footage::kWidth;
constexpr int kArea = kWidth * Footage::kHeight;

JitterSettings locked(Border border = Border::Auto) {
  JitterSettings settings;
  settings.mode = StabilizerMode::Lock;
  settings.border = border;
  return settings;
}

// Shows `frames` shaken frames, each of which must be found to within `tolerance`.
void check_held(Footage& footage, const Landscape& scene, int frames, double tolerance = 0.08,
                double pixels = 4, double degrees = 1) {
  for (int n = 0; n < frames; ++n) {
    const Affine pose = footage.shake(pixels, degrees);
    const JitterResult& result = footage.push(Footage::view(scene, pose));
    ck_assert_double_le(Footage::distance(result.pose, pose), tolerance);
    ck_assert_double_gt(result.confidence, 0.5);
  }
}

RPCA_LOOP_TEST(each_estimator_and_interpolation_holds_the_view, 4) {
  JitterSettings settings = locked();
  settings.estimator = index == 3 ? Estimator::Fourier : Estimator::Gradient;
  settings.interpolation = static_cast<Interpolation>(index % 3);
  Footage footage(settings);
  const Landscape scene(index);
  check_held(footage, scene, 12, index == 3 ? 0.25 : 0.08, 10);
  ck_assert_double_le(footage.difference(Footage::view(scene), 14), index % 3 == 0 ? 7 : 3);
}

RPCA_LOOP_TEST(only_the_chosen_motion_is_corrected, 4) {
  JitterSettings settings = locked();
  settings.motion = static_cast<Motion>(index);
  Footage footage(settings);
  const Landscape scene(1);
  const Affine truth = Footage::pose(2, -3, 0.5, 1.01) * Affine{1, 0.005, -0.3};
  footage.push(Footage::view(scene));
  const JitterResult& result = footage.push(Footage::view(scene, truth));
  ck_assert_double_eq_tol(result.dx, 2, 0.3);
  ck_assert_double_eq_tol(result.dy, -3, 0.3);
  ck_assert_double_eq_tol(result.angle, index < 1 ? 0 : 0.36, index < 1 ? 1e-9 : 0.15);
  ck_assert_double_eq_tol(result.scale, index < 2 ? 1 : 1.01, index < 2 ? 1e-9 : 0.002);
  ck_assert_double_eq_tol(result.pose.xy + result.pose.yx, index < 3 ? 0 : 0.005, 0.001);
}

// Twice, day turns to a night that has no detail in common with it, while shadows creep one way
// over the scene. The view may wander a little by night, but must be back by day.
RPCA_TEST(an_hour_of_changing_light_leaves_no_drift) {
  constexpr int kFrames = 3000;
  constexpr int kPoses = 11;
  Footage footage(locked());
  std::vector<Affine> poses;
  std::vector<Picture> days;
  std::vector<Picture> nights;
  for (int i = 0; i < kPoses; ++i) {
    poses.push_back(Footage::pose(3 * std::sin(i), 2 * std::sin(5 * i), 0.5 * std::sin(3 * i)));
    days.push_back(noisy(Footage::view(Landscape(1), poses[i]), 2, i));
    nights.push_back(noisy(Footage::view(Landscape(2), poses[i]), 2, i));
  }
  Picture picture(kArea);
  std::vector<float> light(kWidth);
  for (int n = 0; n <= kFrames; ++n) {
    const auto night =
        static_cast<float>(std::clamp(0.5 - 0.7 * std::cos(4 * M_PI * n / kFrames), 0.0, 1.0));
    for (int x = 0; x < kWidth; ++x) {
      light[x] =
          static_cast<float>(0.8 + 0.15 * std::sin(0.07 * x + 0.02 * n)) * (1 - 0.6F * night);
    }
    for (int i = 0; i < kArea; ++i) {
      picture[i] =
          light[i % kWidth] * ((1 - night) * days[n % kPoses][i] + night * nights[n % kPoses][i]);
    }
    const double error =
        Footage::distance(footage.push(picture, 3600.0 / kFrames).pose, poses[n % kPoses]);
    ck_assert_double_le(error, night == 0 ? 0.12 : 1);
  }
}

RPCA_LOOP_TEST(something_that_fills_the_view_causes_no_lurch, 4) {
  Footage footage(locked());
  const Landscape scene(1 + 2 * index);
  const Landscape lorry(2 + 2 * index);
  check_held(footage, scene, 10);
  double least_confidence = 1;
  for (int front = 0; front < 3 * kWidth; front += 6) {
    const Affine pose = footage.shake(3);
    Picture picture = Footage::view(scene, pose);
    const Picture cover = Footage::view(lorry, pose * Footage::pose(front, 0));
    for (int i = 0; i < kArea; ++i) {
      if (i % kWidth < front && i % kWidth > front - 2 * kWidth) picture[i] = cover[i];
    }
    const JitterResult& result = footage.push(picture);
    ck_assert_double_le(Footage::distance(result.pose, {}), 6);
    least_confidence = std::min(least_confidence, result.confidence);
  }
  ck_assert_double_lt(least_confidence, 0.1);
  check_held(footage, scene, 10, 0.15);
}

RPCA_LOOP_TEST(a_cut_starts_afresh_and_leaves_no_trace, 2) {
  JitterSettings settings = locked();
  settings.estimator = static_cast<Estimator>(index);
  Footage footage(settings);
  check_held(footage, Landscape(1), 4, 0.25);
  const Landscape after(2);
  const JitterResult& cut = footage.push(Footage::view(after));
  ck_assert_double_lt(cut.confidence, 0.15);
  ck_assert_double_le(Footage::distance(cut.pose, {}), 1e-6);
  check_held(footage, after, 3, 0.25);
  ck_assert_double_le(footage.difference(Footage::view(after)), 25);
}

RPCA_LOOP_TEST(the_lock_comes_back_after_an_interruption, 3) {
  Footage footage(locked());
  const Landscape scene(1);
  check_held(footage, scene, 10);
  const Affine held = footage.results().back().pose;
  const Picture flat(kArea, 90);
  for (int n = 0; n < 20; ++n) {
    const Picture picture = index == 0   ? flat
                            : index == 1 ? noisy(flat, 5, n)
                                         : Footage::view(Landscape(2));
    const JitterResult& result = footage.push(picture);
    if (index == 2) continue;
    ck_assert_double_lt(result.confidence, 0.15);
    ck_assert_double_le(Footage::distance(result.pose, held), 1e-6);
    ck_assert_double_le(footage.difference(flat), 20 * index);
  }
  check_held(footage, scene, 10);
}

RPCA_TEST(a_lock_that_has_lost_its_scene_finds_the_middle_again) {
  Footage footage(locked());
  const Landscape scene(1);
  for (int n = 0; n < 300; ++n)
    footage.push(Footage::view(scene, Footage::pose(3 * std::min(n, 70), 0)));
  ck_assert(!footage.results().back().following);
  ck_assert_double_le(Footage::distance(footage.results().back().pose, {}), 5);
}

RPCA_LOOP_TEST(each_border_shows_what_it_should, 4) {
  const auto border = static_cast<Border>(index);
  Footage footage(locked(border));
  const Landscape scene(1);
  Picture wanted = Footage::view(scene);
  for (int n = 0; n < 12; ++n) footage.push(wanted);
  const JitterResult& result = footage.push(Footage::view(scene, Footage::pose(-6, 0)));
  ck_assert_double_eq(result.zoom, border == Border::Crop ? 1.15 : 1);
  for (int i = 0; i < kArea; ++i) {
    const int x = i % kWidth;
    if (x < 6 && border == Border::Black) wanted[i] = 16;
    if (x < 6 && border == Border::Mirror) wanted[i] = wanted[i + 11 - 2 * x];
  }
  if (border == Border::Crop) wanted = Footage::view(scene, Footage::pose(0, 0, 0, 1.15));
  ck_assert_double_le(footage.difference(wanted), 3);
}

RPCA_TEST(the_plate_follows_the_light_and_ignores_passers_by) {
  Footage footage(locked(Border::Background));
  const Landscape scene(1);
  const auto dimmed = [](Picture picture) {
    for (float& value : picture) value = 16 + (value - 16) * 0.5F;
    return picture;
  };
  for (int n = 0; n < 16; ++n) {
    Picture picture = Footage::view(scene);
    for (int y = 0; y < 40 && n >= 12; ++y) std::fill_n(&picture[std::size_t{kWidth} * y], 10, 255);
    footage.push(picture);
  }
  footage.push(dimmed(Footage::view(scene, Footage::pose(-8, 0))));
  ck_assert_double_le(footage.difference(dimmed(Footage::view(scene))), 6);
}

RPCA_TEST(a_crop_limits_the_correction_but_not_the_lock) {
  Footage footage(locked(Border::Crop));
  const Landscape scene(1);
  footage.push(Footage::view(scene));
  const JitterResult& far = footage.push(Footage::view(scene, Footage::pose(20, 2)));
  ck_assert_double_eq_tol(far.dx, (kWidth - 1) / 2.0 * (1 - 1 / 1.15), 0.1);
  ck_assert_double_eq_tol(far.dy, 2, 0.1);
  check_held(footage, scene, 3);
}

RPCA_TEST(each_field_is_corrected_by_itself) {
  Footage footage(locked(), true);
  const Landscape scene(1);
  const auto woven = [&](const Affine& first, const Affine& second) {
    Picture picture = Footage::view(scene, first);
    const Picture later = Footage::view(scene, second);
    for (int i = 0; i < kArea; ++i)
      picture[i] = i / kWidth % 2 == 0 ? picture[i] / 3 : later[i] / 3 + 150;
    return picture;
  };
  for (int n = 0; n < 6; ++n) {
    const Affine first = footage.shake(3, 1);
    footage.push(woven(first, first * footage.shake(2)));
    ck_assert_double_le(footage.difference(woven({}, {}), 10), 5);
  }
}

RPCA_LOOP_TEST(the_sparse_part_holds_movers_alone, 2) {
  JitterSettings settings = locked();
  settings.estimator = static_cast<Estimator>(index);
  Footage footage(settings);
  const Landscape scene(1);
  check_held(footage, scene, 8, 0.25);
  Picture picture = Footage::view(scene, footage.shake(4, 1));
  const auto on_mover = [](int i) { return i % kWidth / 20 == 3 && i / kWidth / 20 == 2; };
  for (int i = 0; i < kArea; ++i) picture[i] += on_mover(i) ? 35 : 0;
  footage.push(picture);
  const SparsePart sparse = footage.stabilizer().sparse();
  ck_assert_int_eq(sparse.width * sparse.height, kArea);
  for (int i = 0; i < kArea; ++i) ck_assert_float_eq_tol(sparse.values[i], on_mover(i) ? 25 : 0, 7);
}

RPCA_LOOP_TEST(settings_out_of_range_are_refused, 4) {
  JitterSettings settings;
  if (index == 0) settings.max_zoom = 0.9;
  if (index == 1) settings.lookahead = -1;
  if (index == 2) settings.smoothing = NAN;
  if (index == 3) settings.lookahead = JitterSettings::kMaxLookahead + 1;
  assert_contains(error_of([&] { Footage footage(settings); }), "must be from");
}

}  // namespace
}  // namespace rpca::test
