// What cameras in the field do to motion detectors, staged on a generated scene, at the defaults.
#include <functional>

#include "rpca/background.h"
#include "support/landscape.h"
#include "support/test.h"

namespace rpca::test {
namespace {

using Kind = BackgroundEvent::Kind;

constexpr int kWidth = 192;
constexpr int kHeight = 128;
constexpr int kPixels = kWidth * kHeight;
constexpr int kRate = 25;
constexpr int kOnset = 40;  // the frame at which most scenes change

using Color = std::array<float, 3>;

// One frame under construction, in RGB, with its true foreground.
struct Shot {
  int frame;
  std::vector<Color> picture;
  std::vector<bool> truth = std::vector<bool>(kPixels);
  double sigma = 2;

  double ramp(int frames, int start = kOnset) const {
    return std::clamp((frame - start + 1.0) / frames, 0.0, 1.0);
  }

  template <class Function>
  void each(const Function& function) {
    for (int i = 0; i < kPixels; ++i) function(i % kWidth, i / kWidth, picture[i]);
  }

  template <class Gain>
  void light(const Gain& gain) {
    each([&](int x, int y, Color& color) {
      const auto factor = static_cast<float>(gain(x, y));
      for (float& value : color) value *= factor;
    });
  }

  void light_all(double gain) {
    light([&](int, int) { return gain; });
  }

  void person(double centre, double size = 1) {
    static const Landscape cloth(9);
    each([&](int x, int y, Color& color) {
      const Point p{(x - centre) / size, (y - kHeight / 2.0) / size};
      if (p.x * p.x / 144 + p.y * p.y / 784 > 1) return;
      const auto weave = static_cast<float>(cloth(p) / 3);
      color = p.y < 0 ? Color{150 + weave, weave, 20 + weave} : Color{weave, weave, 70 + weave};
      truth[y * kWidth + x] = true;
    });
  }

  void walker(double speed = 3, double size = 1) { person((frame - kOnset) * speed - 13, size); }

  void streak(double x, int top, int length, double slant, int thickness, const Color& color) {
    for (int y = top; y < std::min(top + length, kHeight); ++y) {
      const int left = static_cast<int>(x + slant * (y - top));
      for (int i = left; i < std::min(left + thickness, kWidth); ++i)
        picture[y * kWidth + i] = color;
    }
  }
};

std::vector<Color> scenery(const Affine& pose, int seed = 1) {
  const auto shade = Landscape(seed).view(kWidth, kHeight, pose);
  const auto hue = Landscape(seed + 1).view(kWidth, kHeight, pose * Affine::resize(4, 4));
  std::vector<Color> picture(kPixels);
  for (int i = 0; i < kPixels; ++i) {
    picture[i] = {shade[i] * (0.7F + hue[i] / 400), shade[i], shade[i] * (1.1F - hue[i] / 400)};
  }
  return picture;
}

struct Film {
  std::vector<BackgroundEvent> events;
  std::vector<int> hits, false_alarms, misses;  // pixels in each frame
  int rank = 1;

  std::vector<int> frames_of(Kind kind) const {
    std::vector<int> frames;
    for (const BackgroundEvent& event : events) {
      if (event.kind == kind) frames.push_back(static_cast<int>(std::lround(event.time * kRate)));
    }
    return frames;
  }

  int count(Kind kind) const { return static_cast<int>(frames_of(kind).size()); }

  void assert_found(int first, int last) const {
    double found = 0;
    double wrong = 0;
    for (int i = first; i <= last; ++i) found += 2 * hits[i], wrong += false_alarms[i] + misses[i];
    ck_assert_double_gt(found / (found + wrong), 0.85);
  }

  void assert_clear_from(int first) const {
    for (std::size_t i = first; i < hits.size(); ++i) {
      ck_assert_msg(hits[i] + false_alarms[i] == 0, "frame %zu has foreground", i);
    }
  }
};

Film film(int length, const std::function<void(Shot&)>& stage,
          const BackgroundSettings& settings = {}) {
  const auto subtractor = BackgroundSubtractor::create({Backend::Cpu, 0, 1});
  subtractor->configure(settings);
  const std::vector<Color> still = scenery({});
  const std::vector<float> grain = noisy(std::vector<float>(std::size_t{4} * kPixels), 1, 3);
  std::minstd_rand random(5);
  std::vector<std::uint8_t> input(std::size_t{3} * kPixels);
  std::vector<std::uint8_t> mask(kPixels);
  Film result;
  for (int frame = 0; frame < length; ++frame) {
    Shot shot{frame, still};
    stage(shot);
    const float* noise = &grain[random() % kPixels];
    for (int i = 0; i < 3 * kPixels; ++i) {
      const double value = shot.picture[i / 3][i % 3] + shot.sigma * noise[i];
      input[i] = static_cast<std::uint8_t>(std::clamp(value + 0.5, 0.0, 255.0));
    }
    subtractor->push(packed_view({&pixel_format("RGB"), kWidth, kHeight, true}, input.data()),
                     1.0 * frame / kRate);
    subtractor->pull(packed_view({&pixel_format("GRAY8"), kWidth, kHeight, true}, mask.data()));
    int counts[2][2] = {};
    for (int i = 0; i < kPixels; ++i) ++counts[mask[i] / 128][shot.truth[i] ? 1 : 0];
    result.hits.push_back(counts[1][1]);
    result.false_alarms.push_back(counts[1][0]);
    result.misses.push_back(counts[0][1]);
  }
  result.rank = subtractor->result().rank;
  subtractor->drain();
  result.events = subtractor->take_events();
  return result;
}

void light_step(Shot& shot) { shot.light_all(1 + 0.45 * shot.ramp(2, kOnset + 20)); }

void lamp(Shot& shot) {
  shot.light([&](int x, int y) {
    return 1 + 0.6 * shot.ramp(2) * std::exp(-((x - 60) * (x - 60) + (y - 40) * (y - 40)) / 7000.0);
  });
}

void blinding_lamp(Shot& shot) {
  shot.light_all(1.25);
  lamp(shot);
}

void infrared(Shot& shot) {
  if (shot.frame < kOnset) return;
  shot.each([](int, int, Color& color) { color.fill(16 * std::sqrt(0.7F * color[0])); });
}

void flicker(Shot& shot) {
  shot.light([&](int, int y) { return 1 + 0.07 * std::sin(y / 20.0 + shot.frame); });
}

void dusk(Shot& shot) {
  shot.light_all(1 - 0.7 * shot.ramp(80, 20));
  shot.sigma += 8 * shot.ramp(80, 20);
}

void night(Shot& shot) {
  shot.light_all(0.25);
  shot.sigma = 5;
}

// A starved codec keeps the noise only in its key frames.
void key_frames(Shot& shot) {
  shot.light_all(0.25);
  if (shot.frame % kOnset == kOnset - 1) shot.sigma = 14;
}

void rain(Shot& shot) {
  std::minstd_rand random(shot.frame * 7919 + 1);
  for (int drop = 0; drop < 12; ++drop) {
    const auto x = static_cast<double>(random() % kWidth);
    shot.streak(x, static_cast<int>(random() % kHeight), 14, 0.2, 1, {240, 240, 240});
  }
}

void shadow(Shot& shot) {
  shot.light([&](int x, int y) {
    const double reach = std::hypot((x + 40 - 3 * (shot.frame - kOnset)) / 1.5, y - 90);
    return 1 - 0.35 * std::clamp((22 - reach) / 8, 0.0, 1.0);
  });
}

void wind(Shot& shot) {
  const double t = shot.frame;
  shot.picture = scenery(pose_of(kWidth, kHeight, 3 * std::sin(1.9 * t), 3 * std::sin(2.7 * t),
                                 0.4 * std::sin(1.3 * t)));
}

void nothing(Shot& /*shot*/) {}

using Disturbance = void (*)(Shot&);

constexpr Disturbance kHarmless[] = {nothing,  light_step, lamp, blinding_lamp,
                                     infrared, flicker,    dusk, night,
                                     rain,     shadow,     wind, key_frames};

}  // namespace

RPCA_LOOP_TEST(disturbances_are_not_motion, static_cast<int>(std::size(kHarmless))) {
  const Film result = film(110, kHarmless[index]);
  result.assert_clear_from(0);
  ck_assert_int_eq(result.count(Kind::MotionStart), 0);
  if (kHarmless[index] == light_step) ck_assert_int_eq(result.count(Kind::Lighting), 1);
}

RPCA_LOOP_TEST(a_walker_is_found_through_a_disturbance, 5) {
  const Film result = film(125, [&](Shot& shot) {
    if (index == 0) wind(shot);
    shot.walker(3, index == 1 ? 0.5 : 1);
    constexpr Disturbance kAfter[] = {nothing, rain, light_step, night, flicker};
    kAfter[index](shot);
  });
  result.assert_found(kOnset + 10, kOnset + 65);
  ck_assert_int_eq(result.count(Kind::MotionStart), 1);
  ck_assert_int_le(std::abs(result.frames_of(Kind::MotionStart)[0] - (kOnset + 3)), 4);
  ck_assert_int_le(std::abs(result.frames_of(Kind::MotionEnd)[0] - (kOnset + 70)), 4);
}

RPCA_TEST(a_slow_walker_is_not_learned) {
  film(200, [](Shot& shot) { shot.walker(0.3); }).assert_found(150, 199);
}

RPCA_TEST(a_visitor_who_fills_the_view_stays_motion) {
  const Film result = film(110, [](Shot& shot) {
    if (shot.frame >= kOnset) shot.person(kWidth / 2.0, 0.5 + 6 * shot.ramp(40));
  });
  result.assert_found(kOnset + 10, 109);
  ck_assert_int_eq(result.count(Kind::MotionStart), 1);
}

RPCA_TEST(a_swaying_branch_is_learned) {
  const auto branch = [](Shot& shot) {
    shot.streak(130, 0, 60, 0.12 * std::sin(0.5 * shot.frame) + 0.04 * std::sin(0.2 * shot.frame),
                6, {25, 55, 30});
  };
  film(160, branch).assert_clear_from(75);
}

RPCA_TEST(busy_traffic_is_not_learned) {
  const auto traffic = [](Shot& shot) {
    for (int lap = 0; lap < 3; ++lap) shot.person((6 * shot.frame + 100 * lap) % 300 - 50, 1.2);
  };
  film(250, traffic).assert_found(200, 249);
}

RPCA_TEST(a_pan_is_reported_and_is_not_motion) {
  const Film result = film(100, [](Shot& shot) {
    shot.picture = scenery(pose_of(kWidth, kHeight, -70 * shot.ramp(25), 10 * shot.ramp(25)));
  });
  result.assert_clear_from(0);
  ck_assert_int_eq(result.count(Kind::CameraMoved), 1);
}

RPCA_TEST(another_view_is_learned_afresh) {
  const std::vector<Color> other = scenery({}, 20);
  const Film result = film(130, [&](Shot& shot) {
    if (shot.frame >= kOnset) shot.picture = other;
    shot.person(3 * (shot.frame - 90) - 13);
  });
  ck_assert_int_eq(result.count(Kind::CameraMoved), 1);
  ck_assert_int_ge(result.frames_of(Kind::MotionStart).at(0), 90);
  result.assert_found(100, 129);
}

RPCA_TEST(a_camera_that_starts_with_black_frames_is_quiet) {
  const auto wake = [](Shot& shot) {
    if (shot.frame < 10) shot.light_all(0), shot.sigma = 0;
  };
  film(60, wake).assert_clear_from(0);
}

RPCA_TEST(the_model_outlasts_a_lost_signal) {
  const Film result = film(80, [](Shot& shot) {
    if (shot.frame >= 70) shot.person(90);
    if (shot.frame < kOnset || shot.frame >= 70) return;
    shot.picture.assign(kPixels, {128, 128, 128});
    shot.sigma = 0;
  });
  ck_assert(result.frames_of(Kind::SignalLost) == std::vector<int>{kOnset});
  ck_assert(result.frames_of(Kind::Recovered) == std::vector<int>{70});
  ck_assert(result.frames_of(Kind::MotionStart) == std::vector<int>{70});
  result.assert_found(70, 79);
}

RPCA_LOOP_TEST(a_ghost_clears_within_a_second_or_two, 2) {
  const Film result = film(120, [=](Shot& shot) {
    shot.sigma += 12 * index;
    shot.person(100 + 5 * std::max(shot.frame - kOnset, 0));
  });
  result.assert_clear_from(kOnset + 40);
  ck_assert_int_eq(result.count(Kind::MotionStart), 1);
}

RPCA_LOOP_TEST(a_stopped_object_is_held_and_then_absorbed, 2) {
  constexpr int kStop = kOnset + 30;
  BackgroundSettings settings;
  settings.hold_time = 4;
  const auto stops = [=](Shot& shot) {
    shot.sigma += 12 * index;
    shot.person(3 * (std::min(shot.frame, +kStop) - kOnset) - 13);
  };
  const Film result = film(kStop + 6 * kRate, stops, settings);
  result.assert_found(kStop + 3 * kRate, kStop + 4 * kRate - 10);
  result.assert_clear_from(kStop + 5 * kRate);
}

RPCA_TEST(a_sudden_cloud_does_not_start_the_hold_again) {
  BackgroundSettings settings;
  settings.hold_time = 6;
  const auto stays = [](Shot& shot) {
    if (shot.frame >= kOnset) shot.person(100);
    if (shot.frame >= kOnset + 4 * kRate) shot.light_all(0.7);
  };
  const Film result = film(kOnset + 8 * kRate, stays, settings);
  result.assert_found(kOnset + 5 * kRate, kOnset + 5 * kRate + 10);
  result.assert_clear_from(kOnset + 7 * kRate);
}

// The planted background has two more basis images, too fine and too strong for any light field.
RPCA_TEST(planted_low_rank_and_sparse_parts_are_recovered) {
  const auto first = Landscape(30).view(kWidth, kHeight, Affine::resize(0.4, 0.4));
  const auto second = Landscape(31).view(kWidth, kHeight, Affine::resize(0.3, 0.3));
  const auto planted = [&](Shot& shot) {
    const double a = 0.6 * std::sin(0.11 * shot.frame);
    const double b = 0.6 * std::sin(0.19 * shot.frame);
    shot.each([&](int x, int y, Color& color) {
      const int i = y * kWidth + x;
      for (float& value : color)
        value += static_cast<float>(a * (first[i] - 120) + b * (second[i] - 120));
    });
    if (shot.frame < 300) return;
    shot.each([&](int x, int y, Color& color) {
      if (std::abs(x - 3 * (shot.frame - 295)) > 12 || std::abs(y - 64) > 20) return;
      for (float& value : color) value += 45;
      shot.truth[y * kWidth + x] = true;
    });
  };
  const Film result = film(340, planted);
  ck_assert_int_eq(result.rank, 3);
  result.assert_found(305, 339);

  BackgroundSettings rank_one;
  rank_one.rank = 1;
  const Film plain = film(340, planted, rank_one);
  ck_assert_int_gt(plain.misses[330] + plain.false_alarms[330],
                   3 * (result.misses[330] + result.false_alarms[330]));
}

}  // namespace rpca::test
