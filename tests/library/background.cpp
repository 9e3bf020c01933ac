// The background subtractor's public API, where the element does not reach.
#include "rpca/background.h"

#include <sys/prctl.h>

#include <random>

#include "background/model_file.h"
#include "support/errors.h"
#include "support/scratch_folder.h"
#include "support/yard.h"

namespace rpca::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

Bytes photograph(const Yard& yard) {
  Bytes samples;
  for (int y = 0; y < yard.format.height; ++y) {
    for (int x = 0; x < yard.format.width; ++x) {
      samples.push_back(static_cast<std::uint8_t>(yard(0, x, y)));
    }
  }
  return samples;
}

[[maybe_unused]] std::size_t anonymous_bytes() {
  const std::string usage = read_file("/proc/self/smaps_rollup");
  return 1024 * std::stoul(usage.substr(usage.find(':', usage.find("\nAnonymous")) + 1));
}

VideoFormat gray(int width, int height) { return {&pixel_format("GRAY8"), width, height}; }

}  // namespace

RPCA_TEST(bad_settings_and_frames_are_refused) {
  const auto subtractor = BackgroundSubtractor::create();
  BackgroundSettings settings;
  settings.gap = NAN;
  assert_contains(error_of([&] { subtractor->configure(settings); }), "gap");
  settings = {};
  settings.zones = {{{{0, 0}, {640, 0}, {0, 480}}, "pixels", {}}};
  assert_contains(error_of([&] { subtractor->configure(settings); }), "fractions");

  Bytes input(64);
  Bytes output(64);
  assert_contains(error_of([&] { subtractor->pull(packed_view(gray(8, 8), output.data())); }),
                  "no frame");
  subtractor->push(packed_view(gray(8, 8), input.data()), 0);
  assert_contains(error_of([&] { subtractor->pull(packed_view(gray(4, 8), output.data())); }),
                  "size and format");
  subtractor->pull(packed_view(gray(8, 8), output.data()));
  ck_assert(!subtractor->ready());
}

// ASan adds memory of its own.
#ifndef __SANITIZE_ADDRESS__
RPCA_TEST(the_model_takes_at_most_ten_float_copies_of_the_frame) {
  const VideoFormat format{&pixel_format("I420"), 640, 360};
  Bytes input = photograph({gray(640, 360)});
  input.resize(packed_size(format), 128);
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);  // a huge page would round the count up
  const auto run = [&] {
    auto subtractor = BackgroundSubtractor::create({Backend::Cpu, 0, 1});
    BackgroundSettings settings;
    settings.rank = 1;
    subtractor->configure(settings);
    for (int frame = 0; frame < 100; ++frame) {
      subtractor->push(packed_view(format, input.data()), frame / 12.5);
      subtractor->skip();
    }
    return subtractor;
  };
  const auto first =
      run();  // takes what is needed only once, such as an emulator's translated code
  const std::size_t before = anonymous_bytes();
  const auto second = run();
  const std::size_t taken = anonymous_bytes() - before;
  ck_assert_uint_gt(taken, input.size());
  ck_assert_uint_le(taken, 10 * sizeof(float) * input.size());
}
#endif

RPCA_TEST(pictures_do_not_depend_on_the_number_of_threads) {
  const auto film = [](int threads) {
    const auto subtractor = BackgroundSubtractor::create({Backend::Cpu, 0, threads});
    Yard yard{gray(1100, 200)};
    Bytes empty = photograph(yard);
    yard.visitor_left = 0.4;
    Bytes visited = photograph(yard);
    std::vector<Bytes> pictures;
    for (int frame = 0; frame < 21; ++frame) {
      BackgroundSettings settings;
      settings.output = static_cast<BackgroundOutput>(frame % 7);
      subtractor->configure(settings);
      subtractor->push(packed_view(yard.format, (frame < 14 ? empty : visited).data()),
                       frame / 10.0);
      subtractor->pull(packed_view(yard.format, pictures.emplace_back(empty.size()).data()));
    }
    ck_assert_uint_eq(subtractor->result().objects.size(), 1);
    return pictures;
  };
  ck_assert(film(1) == film(2));
}

RPCA_TEST(gray_video_leaves_a_frozen_model_its_colour) {
  const Yard yard{gray(64, 48)};
  const ScratchFolder folder;
  const auto run = [&](const VideoFormat& format, bool freeze, const std::string& saved) {
    Bytes frame = photograph(yard);
    frame.resize(packed_size(format), 90);
    const auto subtractor = BackgroundSubtractor::create();
    BackgroundSettings settings;
    settings.freeze = freeze;
    subtractor->configure(settings);
    subtractor->load(folder / "colour");
    for (int i = 0; i < 20; ++i) subtractor->push(packed_view(format, frame.data()), i / 10.0);
    subtractor->save(folder / saved);
    return read_model(folder / saved).value_or(ModelSnapshot{}).plate;
  };
  const auto learned = run({&pixel_format("I420"), 64, 48}, false, "colour");
  ck_assert_int_eq(learned[1].at(0), 90 * kLevelUnit);
  ck_assert(run(yard.format, true, "after") == learned);
}

// The checksum vouches for a file's bytes, not for their sense.
RPCA_TEST(a_model_of_any_values_is_safe_to_run) {
  std::mt19937 random(1);
  ModelSnapshot snapshot;
  snapshot.width = 16;
  snapshot.height = 12;
  snapshot.modes.resize(2);
  for (auto* picture : {&snapshot.plate, &snapshot.noise, &snapshot.modes[0], &snapshot.modes[1]}) {
    for (int c = 0; c < 3; ++c) {
      (*picture)[c].resize(c == 0 ? 192 : 48);
      for (Level& sample : (*picture)[c]) sample = static_cast<Level>(random());
    }
  }
  const ScratchFolder folder;
  write_model(folder / "wild.model", snapshot);
  const auto subtractor = BackgroundSubtractor::create();
  ck_assert(subtractor->load(folder / "wild.model"));
  const Yard yard{gray(64, 48)};
  Bytes frame = photograph(yard);
  for (int i = 0; i < 300; ++i) subtractor->push(packed_view(yard.format, frame.data()), i);
  ck_assert_double_eq(subtractor->result().score, 0);
}

}  // namespace rpca::test
