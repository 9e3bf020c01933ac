// Timestamps, events, changes of caps and latency.
#include <utility>

#include "base/timeline.h"
#include "elements/dependable/modes.h"

namespace rpca::test {
namespace {

const char* const kCaps = "video/x-raw,format=I420,width=32,height=24,framerate=25/1";
constexpr int kRun = 5;

void push_stamped(Harness& harness, GstClockTime timestamp, guint flags = 0) {
  Owned<GstBuffer> buffer = paint_frame(harness.input_info(), 0, busy_scene(0));
  GST_BUFFER_PTS(buffer.get()) = timestamp;
  GST_BUFFER_DURATION(buffer.get()) = GST_CLOCK_TIME_NONE;
  GST_BUFFER_FLAG_SET(buffer.get(), flags);
  ck_assert_int_eq(harness.push(std::move(buffer)), GST_FLOW_OK);
}

GstEvent* new_segment(GstFormat format, double rate = 1) {
  GstSegment segment;
  gst_segment_init(&segment, format);
  segment.rate = rate;
  segment.stop = 100 * GST_SECOND;
  return gst_event_new_segment(&segment);
}

struct Disturbance {
  const char* name;
  void (*apply)(Harness& harness);
};

void change_caps(Harness& harness, const char* more) {
  harness.set_caps(kCaps + std::string(more));
}

void push_times(Harness& harness, GstClockTime first, GstClockTimeDiff step) {
  for (int i = 0; i < kRun; ++i) push_stamped(harness, first + i * step);
}

const std::vector<Disturbance>& disturbances() {
  static const std::vector<Disturbance> all{
      {"larger", [](Harness& h) { change_caps(h, ",width=51,height=37"); }},
      {"one pixel", [](Harness& h) { change_caps(h, ",width=1,height=1"); }},
      {"RGB", [](Harness& h) { change_caps(h, ",format=BGRA"); }},
      {"16 bits", [](Harness& h) { change_caps(h, ",format=GRAY16_LE"); }},
      {"interlaced", [](Harness& h) { change_caps(h, ",interlace-mode=interleaved"); }},
      {"frame rate", [](Harness& h) { change_caps(h, ",framerate=5/1"); }},
      {"no frame rate", [](Harness& h) { change_caps(h, ",framerate=0/1"); }},
      {"missing times", [](Harness& h) { push_times(h, GST_CLOCK_TIME_NONE, 0); }},
      {"repeated times", [](Harness& h) { push_times(h, GST_SECOND, 0); }},
      {"backward times", [](Harness& h) { push_times(h, GST_SECOND, -GST_MSECOND); }},
      {"years between frames", [](Harness& h) { push_times(h, 0, GST_SECOND * 100'000'000); }},
      {"nanoseconds between frames", [](Harness& h) { push_times(h, GST_SECOND, 1); }},
      {"flags",
       [](Harness& h) {
         push_stamped(h, 0,
                      GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_GAP | GST_VIDEO_BUFFER_FLAG_TFF);
       }},
      {"gap", [](Harness& h) { h.send(gst_event_new_gap(kRun * kFramePeriod, kFramePeriod)); }},
      {"segment", [](Harness& h) { h.send(new_segment(GST_FORMAT_TIME)); }},
      {"segment in bytes", [](Harness& h) { h.send(new_segment(GST_FORMAT_BYTES)); }},
      {"reverse",
       [](Harness& h) {
         h.send(new_segment(GST_FORMAT_TIME, -1));
         push_times(h, GST_SECOND, -static_cast<GstClockTimeDiff>(kFramePeriod));
       }},
      {"segment done", [](Harness& h) { h.send(gst_event_new_segment_done(GST_FORMAT_TIME, 0)); }},
      {"new stream", [](Harness& h) { h.send(gst_event_new_stream_start("next")); }},
      {"key frame request",
       [](Harness& h) { h.send(gst_video_event_new_downstream_force_key_unit(0, 0, 0, TRUE, 1)); }},
      {"flush", [](Harness& h) { h.flush(); }},
      {"seek after the end",
       [](Harness& h) {
         h.end();
         h.flush();
       }},
  };
  return all;
}

// In frames that went in and have not come out.
int held(const Harness& harness) {
  return harness.next_frame() - static_cast<int>(gst_harness_buffers_received(harness.get()));
}

guint buffers_asked_of_upstream(const Harness& harness) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(harness.get()->srcpad));
  const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  ck_assert(gst_pad_peer_query(harness.get()->srcpad, query.get()));
  ck_assert(gst_query_find_allocation_meta(query.get(), GST_VIDEO_META_API_TYPE, nullptr));
  guint least = 0;
  gst_query_parse_nth_allocation_pool(query.get(), 0, nullptr, nullptr, &least, nullptr);
  return least;
}

void expect_declared_delay(const Harness& harness) {
  ck_assert_uint_eq(gst_harness_query_latency(harness.get()), held(harness) * kFramePeriod);
  ck_assert_uint_eq(buffers_asked_of_upstream(harness), held(harness) + 1);
}

}  // namespace

RPCA_MODE_TEST(frames_and_events_keep_their_order) {
  for (const Disturbance& disturbance : disturbances()) {
    Harness harness(mode.launch, kCaps);
    const Traffic traffic(harness.element());
    push_frames(harness, kRun);
    disturbance.apply(harness);
    push_frames(harness, kRun);
    harness.end();
    traffic.expect_same(disturbance.name, kRun);
    ck_assert(harness.errors().empty());
  }
}

RPCA_TEST(processors_count_stream_time_in_the_direction_of_play) {
  gst::Timeline timeline;
  timeline.set_rate(video_info(kCaps + std::string(",framerate=5/1")));
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  const Owned<GstBuffer> buffer(gst_buffer_new());
  const auto step = [&](GstClockTime first, GstClockTime second) {
    GST_BUFFER_PTS(buffer.get()) = first;
    const double before = timeline.advance(segment, buffer.get());
    GST_BUFFER_PTS(buffer.get()) = second;
    return timeline.advance(segment, buffer.get()) - before;
  };
  ck_assert_double_eq_tol(step(GST_SECOND, GST_CLOCK_TIME_NONE), 0.2, 1e-9);
  segment.rate = 4;
  ck_assert_double_eq(step(GST_SECOND, 3 * GST_SECOND), 2);
  segment.rate = -1;
  ck_assert_double_eq(step(3 * GST_SECOND, GST_SECOND), 2);
  // Upstream has reversed and doubled the speed, and restamped the frames.
  segment.rate = 1;
  segment.applied_rate = -2;
  ck_assert_double_eq(step(GST_SECOND, 3 * GST_SECOND), 4);
}

RPCA_TEST(messages_carry_the_times_of_their_own_frame) {
  Harness harness("rpcajitter mode=follow lookahead=3 post-messages=true", kCaps);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.base = 10 * GST_SECOND;
  segment.time = 20 * GST_SECOND;
  harness.send(gst_event_new_segment(&segment));
  push_frames(harness, kRun);
  harness.send(new_segment(GST_FORMAT_TIME));
  const auto messages = harness.messages("rpca-jitter");
  ck_assert_uint_eq(messages.size(), kRun);
  for (int i = 0; i < kRun; ++i) {
    const auto timestamp = static_cast<double>(i * kFramePeriod);
    ck_assert_double_eq(number_field(messages[i].get(), "timestamp"), timestamp);
    ck_assert_double_eq(number_field(messages[i].get(), "running-time"), timestamp + 10e9);
    ck_assert_double_eq(number_field(messages[i].get(), "stream-time"), timestamp + 20e9);
  }
}

RPCA_MODE_TEST(short_streams_end) {
  for (const int count : {0, 1, 2}) {
    Harness harness(mode.launch, kCaps);
    push_frames(harness, count);
    harness.end();
    ck_assert_uint_eq(harness.buffers().size(), count);
    ck_assert_uint_eq(harness.events(GST_EVENT_EOS).size(), 1);
    ck_assert_double_eq(number_field(harness.stats().get(), "frames"), count);
  }
}

// Upstream, which would otherwise post the error, never learns of it.
RPCA_MODE_TEST(held_frames_that_are_refused_at_the_end_are_an_error) {
  Harness harness(mode.launch, kCaps);
  push_frames(harness, 1);
  gst_pad_set_chain_function(harness.get()->sinkpad, [](GstPad*, GstObject*, GstBuffer* buffer) {
    gst_buffer_unref(buffer);
    return GST_FLOW_NOT_NEGOTIATED;
  });
  harness.end();
  ck_assert(harness.errors().empty() != mode.holds_frames);
}

RPCA_MODE_TEST(flush_and_stop_release_held_frames) {
  for (const auto interrupt : {&Harness::flush, &Harness::stop}) {
    Harness harness(mode.launch, kCaps);
    const Owned<GstBuffer> buffer = paint_frame(harness.input_info(), 0, busy_scene(0));
    ck_assert_int_eq(harness.push(Owned<GstBuffer>(gst_buffer_ref(buffer.get()))), GST_FLOW_OK);
    (harness.*interrupt)();
    ck_assert_uint_eq(harness.buffers().size(), mode.holds_frames ? 0 : 1);
    ck_assert(gst_buffer_is_writable(buffer.get()));
  }
}

RPCA_MODE_TEST(declared_latency_is_the_real_one) {
  Harness harness(mode.launch, kCaps);
  push_frames(harness, kPastDelay);
  ck_assert((held(harness) > 0) == mode.holds_frames);
  ck_assert(harness.messages(GST_MESSAGE_LATENCY).empty() != mode.holds_frames);
  expect_declared_delay(harness);

  const Owned<GstQuery> drain(gst_query_new_drain());
  gst_pad_peer_query(harness.get()->srcpad, drain.get());
  ck_assert_int_eq(held(harness), 0);
}

RPCA_MODE_TEST(latency_follows_timestamps_if_there_is_no_frame_rate) {
  constexpr int kFrames = 20;
  constexpr GstClockTime kStep = GST_SECOND / 5;
  Harness harness(mode.launch, kCaps + std::string(",framerate=0/1"));
  for (int i = 0; i < kFrames; ++i) push_stamped(harness, i * kStep);
  const GstClockTime real = (kFrames - harness.buffers().size()) * kStep;
  ck_assert_uint_ge(gst_harness_query_latency(harness.get()), real * 99 / 100);
  ck_assert_uint_le(gst_harness_query_latency(harness.get()), real * 5 / 4);
}

RPCA_LOOP_TEST(delay_can_change_while_playing, 2) {
  struct Change {
    const char* launch;
    const char* property;
    std::array<const char*, 3> values;
  };
  const Change change =
      std::array{
          Change{"rpcajitter mode=follow", "lookahead", {"5", "2", "0"}},
          Change{"rpcadenoise", "preset", {"best", "live", "best"}},
      }
          .at(index);
  Harness harness(change.launch, kCaps);
  const Traffic traffic(harness.element());
  push_frames(harness, 2);
  for (const char* value : change.values) {
    harness.set(change.property, value);
    push_frames(harness, kPastDelay);
    ck_assert_uint_eq(harness.messages(GST_MESSAGE_LATENCY).size(), 1);
    expect_declared_delay(harness);
  }
  harness.end();
  traffic.expect_same(change.launch, 3 * kPastDelay);
}

RPCA_MODE_TEST(late_frames_are_dropped_only_if_qos_is_on) {
  for (const bool qos : {false, true}) {
    Harness harness(mode.launch + std::string(qos ? " qos=true" : ""), kCaps);
    push_frames(harness, 2);
    gst_harness_push_upstream_event(
        harness.get(), gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 0, 3 * kFramePeriod));
    push_frames(harness, 4);
    harness.end();
    const std::vector<Owned<GstBuffer>> outputs = harness.buffers();
    ck_assert_uint_eq(outputs.size(), qos ? 4 : 6);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      ck_assert(GST_BUFFER_IS_DISCONT(outputs[i].get()) == (qos && i == 2));
    }
  }
}

}  // namespace rpca::test
