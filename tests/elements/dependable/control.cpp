// States, properties and threads.
#include <gst/controller/gstdirectcontrolbinding.h>
#include <gst/controller/gstinterpolationcontrolsource.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>
#include <thread>

#include "elements/dependable/modes.h"
#include "support/errors.h"

namespace rpca::test {
namespace {

const char* const kCaps = "video/x-raw,format=NV12,width=48,height=32,framerate=25/1";

#ifdef __SANITIZE_ADDRESS__
constexpr int kCycles = 100;
#else
constexpr int kCycles = 1000;
#endif

// Those of the element's own class, but for the one that drops frames.
std::vector<GParamSpec*> live_properties(GstElement* element) {
  guint count = 0;
  GParamSpec** all = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  std::vector<GParamSpec*> live;
  std::copy_if(all, all + count, std::back_inserter(live), [&](const GParamSpec* spec) {
    return spec->owner_type == G_OBJECT_TYPE(element) &&
           (spec->flags & GST_PARAM_CONTROLLABLE) != 0 && std::strcmp(spec->name, "drop-idle") != 0;
  });
  g_free(all);
  return live;
}

// Any value in range; half of the numbers are at its ends.
void set_at_random(GstElement* element, GParamSpec* spec, std::mt19937& random) {
  const double share = std::clamp(std::uniform_real_distribution(-0.5, 1.5)(random), 0.0, 1.0);
  if (G_IS_PARAM_SPEC_DOUBLE(spec)) {
    const GParamSpecDouble& range = *G_PARAM_SPEC_DOUBLE(spec);
    g_object_set(element, spec->name, (1 - share) * range.minimum + share * range.maximum, nullptr);
  } else if (G_IS_PARAM_SPEC_INT(spec)) {
    const GParamSpecInt& range = *G_PARAM_SPEC_INT(spec);
    g_object_set(element, spec->name,
                 range.minimum + static_cast<int>(share * (range.maximum - range.minimum)),
                 nullptr);
  } else if (G_IS_PARAM_SPEC_ENUM(spec)) {
    const GEnumClass& choices = *G_PARAM_SPEC_ENUM(spec)->enum_class;
    g_object_set(element, spec->name, choices.values[random() % choices.n_values].value, nullptr);
  } else {
    g_object_set(element, spec->name, static_cast<gboolean>(share > 0.5), nullptr);
  }
}

std::vector<Bytes> finish(const Harness& harness) {
  harness.end();
  return harness.pictures();
}

void bind_step(GstElement* element, const char* property, GstClockTime time, double value) {
  const Owned<GstControlSource> source(gst_interpolation_control_source_new());
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()), time, value);
  ck_assert(gst_object_add_control_binding(
      GST_OBJECT(element),
      gst_direct_control_binding_new(GST_OBJECT(element), property, source.get())));
}

}  // namespace

RPCA_MODE_TEST(state_cycles_give_the_same_frame) {
  const std::string caps = video_caps("GRAY8", 8, 8);
  Harness harness(mode.launch, caps);
  const Owned<GstBuffer> frame = paint_frame(harness.input_info(), 0, busy_scene(0));
  std::vector<Bytes> first;
  for (int cycle = 0; cycle < kCycles; ++cycle) {
    ck_assert_int_eq(harness.push(Owned<GstBuffer>(gst_buffer_ref(frame.get()))), GST_FLOW_OK);
    // The other cycles stop with the frame still held.
    if (cycle % 50 == 0) {
      const std::vector<Bytes> pictures = finish(harness);
      if (cycle == 0) first = pictures;
      ck_assert(pictures.size() == 1 && pictures == first);
    }
    harness.restart(cycle % 2 == 0 ? GST_STATE_NULL : GST_STATE_READY, caps);
    harness.buffers();
  }
  ck_assert(harness.errors().empty());
}

RPCA_MODE_TEST(any_property_can_change_between_any_frames) {
  constexpr int kFrames = 60;
  Harness harness(mode.launch, kCaps, kCaps);
  const Traffic traffic(harness.element());
  const std::vector<GParamSpec*> properties = live_properties(harness.element());
  std::mt19937 random(g_str_hash(mode.launch));
  for (int frame = 0; frame < kFrames; ++frame) {
    set_at_random(harness.element(), properties[random() % properties.size()], random);
    push_frames(harness, 1);
  }
  harness.end();
  traffic.expect_same(mode.launch, kFrames);
}

RPCA_MODE_TEST(properties_can_change_from_another_thread) {
  constexpr int kFrames = 40;
  Harness harness(mode.launch + std::string(" n-threads=1"), kCaps, kCaps);
  const std::vector<GParamSpec*> properties = live_properties(harness.element());
  const bool can_reset = g_signal_lookup("reset", G_OBJECT_TYPE(harness.element())) != 0;
  std::atomic<bool> playing = true;
  std::atomic<int> changes = 0;
  std::thread application([&] {
    std::mt19937 random(1);
    while (playing) {
      set_at_random(harness.element(), properties[random() % properties.size()], random);
      harness.stats();
      gst_harness_query_latency(harness.get());
      if (changes.fetch_add(1, std::memory_order_relaxed) % 8 == 0 && can_reset) {
        g_signal_emit_by_name(harness.element(), "reset");
      }
      g_usleep(100);
    }
  });
  while (harness.next_frame() < kFrames || changes.load(std::memory_order_relaxed) < kFrames) {
    push_frames(harness, 1);
  }
  ck_assert_uint_eq(finish(harness).size(), harness.next_frame());
  harness.stop();
  playing = false;
  application.join();
}

RPCA_MODE_TEST(a_controller_acts_on_the_exact_frame) {
  constexpr int kBefore = 4;
  Harness untouched(mode.launch, kCaps);
  push_frames(untouched, kBefore + kPastDelay);

  Harness controlled(mode.launch, kCaps);
  bind_step(controlled.element(), mode.knob, kBefore * kFramePeriod, mode.knob_position);
  push_frames(controlled, kBefore + kPastDelay);

  Harness by_hand(mode.launch, kCaps);
  push_frames(by_hand, kBefore);
  GValue reached = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(controlled.element()), mode.knob, &reached);
  g_object_set_property(G_OBJECT(by_hand.element()), mode.knob, &reached);
  push_frames(by_hand, kPastDelay);

  const std::vector<Bytes> pictures = finish(controlled);
  ck_assert(pictures == finish(by_hand));
  ck_assert(pictures != finish(untouched));
}

RPCA_MODE_TEST(results_do_not_depend_on_threads) {
  const auto run = [&](const char* threads) {
    Harness harness(mode.launch + std::string(threads), video_caps("I420", 160, 120));
    push_frames(harness, 4);
    return finish(harness);
  };
  ck_assert(run(" n-threads=1") == run(" n-threads=2"));
}

RPCA_MODE_TEST(a_bus_handler_can_call_back_into_the_element) {
  Harness harness(mode.launch, kCaps);
  GstBus* bus = GST_ELEMENT_BUS(harness.element());
  gst_bus_set_sync_handler(
      bus,
      [](GstBus*, GstMessage*, gpointer data) {
        const Harness& caller = *static_cast<Harness*>(data);
        caller.stats();
        if (g_signal_lookup("reset", G_OBJECT_TYPE(caller.element())) != 0) {
          g_signal_emit_by_name(caller.element(), "reset");
        }
        return GST_BUS_PASS;
      },
      &harness, nullptr);
  push_frames(harness, 2 * kPastDelay);
  ck_assert_uint_eq(finish(harness).size(), 2 * kPastDelay);
  gst_bus_set_sync_handler(bus, nullptr, nullptr, nullptr);
}

RPCA_MODE_TEST(stats_count_frames_and_outlast_the_stream) {
  Harness harness(mode.launch + std::string(" backend=cpu"), kCaps);
  push_frames(harness, 3);
  harness.end();
  harness.stop();
  const Owned<GstStructure> stats = harness.stats();
  ck_assert(string_field(stats.get(), "backend") == "cpu");
  ck_assert_double_eq(number_field(stats.get(), "frames"), 3);
  ck_assert_double_gt(number_field(stats.get(), "time-per-frame"), 0);
}

RPCA_MODE_TEST(a_missing_gpu_fails_the_start) {
  assert_contains(start_error(mode.launch + std::string(" backend=cuda cuda-device-id=255")),
                  "CUDA");
}

}  // namespace rpca::test
