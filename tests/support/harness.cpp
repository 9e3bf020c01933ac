#include "support/harness.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/caps.h"
#include "memory/memory_kind.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

// What other libraries leak. GLib abandons its table of quarks whenever that grows, and its stacks
// end at g_malloc; GStreamer's leaks tracer covers the objects that this hides.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:^g_malloc$\nleak:libx265\nleak:libsrt\n";
}

// ASan guesses the size of a plugin's thread-local block from its address, at times wildly wrong.
extern "C" const char* __asan_default_options() { return "intercept_tls_get_addr=0"; }

namespace rpca::test {
namespace {

Owned<GstBuffer> blank_frame(GstVideoInfo info, int number, int padding) {
  if (padding > 0) {
    const VideoFormat format = gst::video_format(info);
    info.size = 0;
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      info.stride[plane] += padding;
      info.offset[plane] = info.size + padding;
      info.size =
          info.offset[plane] + static_cast<gsize>(info.stride[plane]) * format.plane_rows(plane);
    }
  }
  Owned<GstBuffer> buffer(gst_buffer_new_allocate(nullptr, info.size, nullptr));
  gst_buffer_memset(buffer.get(), 0, 0, info.size);
  if (padding > 0) {
    gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, info.finfo->format,
                                   info.width, info.height, info.finfo->n_planes, info.offset,
                                   info.stride);
  }
  GST_BUFFER_PTS(buffer.get()) = number * kFramePeriod;
  GST_BUFFER_DURATION(buffer.get()) = kFramePeriod;
  return buffer;
}

std::string message_text(GstMessage* message) {
  GError* error = nullptr;
  gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, nullptr);
  return Owned<GError>(error)->message;
}

}  // namespace

void init_gstreamer() {
  if (gst_is_initialized()) return;
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL));
  gst_init(nullptr, nullptr);
  // The leaks tracer reports then.
  ck_assert_int_eq(std::atexit(gst_deinit), 0);
#ifdef __SANITIZE_ADDRESS__
  // What libc keeps for a thread looks leaked while that thread ends. So pooled threads stay, and
  // the check comes before gst_deinit ends them.
  g_thread_pool_set_max_unused_threads(-1);
  g_thread_pool_set_max_idle_time(0);
  ck_assert_int_eq(std::atexit(__lsan_do_leak_check), 0);
#endif
  GError* error = nullptr;
  // For tests that run away from their build folder.
  const char* moved = g_getenv("RPCA_PLUGIN_FILE");
  const Owned<GstPlugin> plugin(
      gst_plugin_load_file(moved != nullptr ? moved : RPCA_PLUGIN_FILE, &error));
  ck_assert_msg(error == nullptr, "%s", error->message);
}

Owned<GstElement> create_element(const std::string& launch) {
  init_gstreamer();
  GError* error = nullptr;
  GstElement* element = gst_parse_launch(launch.c_str(), &error);
  ck_assert_msg(error == nullptr, "%s: %s", launch.c_str(), error->message);
  return Owned<GstElement>(GST_ELEMENT_CAST(gst_object_ref_sink(element)));
}

std::string video_caps(const std::string& format, int width, int height, const std::string& more) {
  return "video/x-raw,format=" + format + ",width=" + std::to_string(width) +
         ",height=" + std::to_string(height) + ",framerate=25/1" + more;
}

GstVideoInfo video_info(const std::string& caps) {
  init_gstreamer();
  GstVideoInfo info;
  ck_assert(
      gst_video_info_from_caps(&info, Owned<GstCaps>(gst_caps_from_string(caps.c_str())).get()));
  return info;
}

Owned<GstBuffer> paint_frame(const GstVideoInfo& info, int number, const Painter& painter,
                             int padding) {
  Owned<GstBuffer> buffer = blank_frame(info, number, padding);
  const gst::Mapping mapping(buffer.get(), info, GST_MAP_WRITE, Memory::Host);
  const FrameView& view = mapping.view();
  const PixelFormat& pixels = *view.format.pixels;
  for (int c = 0; c < pixels.component_count; ++c) {
    const ComponentLayout& layout = pixels.components[c];
    for (int y = 0; y < view.format.component_height(c); ++y) {
      std::uint8_t* row = view.data[layout.plane] + y * view.stride[layout.plane];
      for (int x = 0; x < view.format.component_width(c); ++x) {
        const auto sample = static_cast<std::uint16_t>(std::clamp(painter(c, x, y), 0, 255)
                                                       << (pixels.depth - 8 + pixels.bit_shift));
        const int at = (layout.offset + x * layout.step) * pixels.sample_bytes();
        std::memcpy(row + at, &sample, pixels.sample_bytes());
      }
    }
  }
  return buffer;
}

Owned<GstBuffer> make_frame(const GstVideoInfo& info, int number, const Bytes& packed) {
  const VideoFormat format = gst::video_format(info);
  ck_assert_uint_eq(packed.size(), packed_size(format));
  Owned<GstBuffer> buffer = blank_frame(info, number, 0);
  Bytes source = packed;
  gst::copy_frame(packed_view(format, source.data()),
                  gst::Mapping(buffer.get(), info, GST_MAP_WRITE, Memory::Host).view());
  return buffer;
}

Bytes packed_bytes(GstBuffer* buffer, const GstVideoInfo& info) {
  const VideoFormat format = gst::video_format(info);
  Bytes packed(packed_size(format));
  gst::copy_frame(gst::Mapping(buffer, info, GST_MAP_READ, Memory::Host).view(),
                  packed_view(format, packed.data()));
  return packed;
}

std::vector<GstVideoRegionOfInterestMeta*> regions(GstBuffer* buffer) {
  std::vector<GstVideoRegionOfInterestMeta*> found;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    found.push_back(reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta));
  }
  return found;
}

Harness::Harness(const std::string& launch, const std::string& input_caps,
                 const std::string& output_caps) {
  const Owned<GstElement> created = create_element(launch);
  bus_.reset(gst_bus_new());
  gst_element_set_bus(created.get(), bus_.get());
  harness_ = gst_harness_new_with_element(created.get(), "sink", "src");
  if (!output_caps.empty()) gst_harness_set_sink_caps_str(harness_, output_caps.c_str());
  gst_harness_set_src_caps_str(harness_, input_caps.c_str());
  input_info_ = video_info(input_caps);
}

Harness::~Harness() {
  // Messages left on the bus hold the element, which holds the bus.
  gst_bus_set_flushing(bus_.get(), TRUE);
  posted_.clear();
  gst_harness_teardown(harness_);
}

GstVideoInfo Harness::output_info() const {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(harness_->sinkpad));
  GstVideoInfo info;
  ck_assert(caps && gst_video_info_from_caps(&info, caps.get()));
  return info;
}

void Harness::set(const char* property, const std::string& value) const {
  ck_assert_msg(g_object_class_find_property(G_OBJECT_GET_CLASS(element()), property) != nullptr,
                "no property %s", property);
  gst_util_set_object_arg(G_OBJECT(element()), property, value.c_str());
}

void Harness::set_caps(const std::string& caps) {
  input_info_ = video_info(caps);
  send(gst_event_new_caps(Owned<GstCaps>(gst_caps_from_string(caps.c_str())).get()));
}

GstFlowReturn Harness::push(Owned<GstBuffer> buffer) const {
  return gst_harness_push(harness_, buffer.release());
}

void Harness::push(const Painter& painter) {
  const GstFlowReturn flow = push(paint_frame(input_info_, next_frame_++, painter));
  ck_assert_msg(flow == GST_FLOW_OK, "%s: %s", gst_flow_get_name(flow), errors().c_str());
}

void Harness::send(GstEvent* event) const { ck_assert(gst_harness_push_event(harness_, event)); }

void Harness::flush() const {
  send(gst_event_new_flush_start());
  send(gst_event_new_flush_stop(TRUE));
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  send(gst_event_new_segment(&segment));
}

void Harness::stop() const {
  ck_assert_int_eq(gst_element_set_state(element(), GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
}

void Harness::restart(GstState state, const std::string& caps) {
  ck_assert_int_eq(gst_element_set_state(element(), state), GST_STATE_CHANGE_SUCCESS);
  // The harness's own pads remember the end of a stream.
  for (GstPad* pad : {harness_->srcpad, harness_->sinkpad}) {
    ck_assert(gst_pad_set_active(pad, FALSE) && gst_pad_set_active(pad, TRUE));
  }
  gst_harness_play(harness_);
  send(gst_event_new_stream_start("restarted"));
  gst_harness_set_src_caps_str(harness_, caps.c_str());
  input_info_ = video_info(caps);
}

std::vector<Bytes> Harness::pictures() const {
  std::vector<Bytes> found;
  for (const auto& buffer : buffers()) found.push_back(packed_bytes(buffer.get(), output_info()));
  return found;
}

std::vector<Owned<GstBuffer>> Harness::buffers() const {
  std::vector<Owned<GstBuffer>> found;
  while (GstBuffer* buffer = gst_harness_try_pull(harness_)) found.emplace_back(buffer);
  return found;
}

std::vector<Owned<GstEvent>> Harness::events(GstEventType type) const {
  std::vector<Owned<GstEvent>> found;
  while (GstEvent* pulled = gst_harness_try_pull_event(harness_)) {
    Owned<GstEvent> event(pulled);
    if (GST_EVENT_TYPE(pulled) == type) found.push_back(std::move(event));
  }
  return found;
}

std::vector<Owned<GstMessage>> Harness::take(const std::function<bool(GstMessage*)>& wanted) {
  while (GstMessage* message = gst_bus_pop(bus_.get())) posted_.emplace_back(message);
  std::vector<Owned<GstMessage>> found;
  for (Owned<GstMessage>& message : std::exchange(posted_, {})) {
    (wanted(message.get()) ? found : posted_).push_back(std::move(message));
  }
  return found;
}

std::vector<Owned<GstStructure>> Harness::messages(const std::string& name) {
  std::vector<Owned<GstStructure>> found;
  for (const auto& message :
       take([&](GstMessage* each) { return gst_message_has_name(each, name.c_str()); })) {
    found.emplace_back(gst_structure_copy(gst_message_get_structure(message.get())));
  }
  return found;
}

std::vector<Owned<GstMessage>> Harness::messages(GstMessageType type) {
  return take([&](GstMessage* each) { return GST_MESSAGE_TYPE(each) == type; });
}

std::string Harness::errors(GstMessageType type) {
  std::string texts;
  for (const auto& message : messages(type)) texts += message_text(message.get()) + "\n";
  return texts;
}

Owned<GstStructure> Harness::stats() const {
  GstStructure* stats = nullptr;
  g_object_get(element(), "stats", &stats, nullptr);
  return Owned<GstStructure>(stats);
}

std::string start_error(const std::string& launch) {
  const Owned<GstElement> element = create_element(launch);
  const Owned<GstBus> bus(gst_bus_new());
  gst_element_set_bus(element.get(), bus.get());
  const bool failed =
      gst_element_set_state(element.get(), GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE;
  const Owned<GstMessage> error(gst_bus_pop_filtered(bus.get(), GST_MESSAGE_ERROR));
  gst_bus_set_flushing(bus.get(), TRUE);
  gst_element_set_state(element.get(), GST_STATE_NULL);
  ck_assert(failed == (error != nullptr));
  return failed ? message_text(error.get()) : "";
}

double number_field(const GstStructure* structure, const char* name) {
  const GValue* field = gst_structure_get_value(structure, name);
  GValue number = G_VALUE_INIT;
  g_value_init(&number, G_TYPE_DOUBLE);
  ck_assert_msg(field != nullptr && g_value_transform(field, &number), "no number %s", name);
  return g_value_get_double(&number);
}

std::string string_field(const GstStructure* structure, const char* name) {
  const char* text = gst_structure_get_string(structure, name);
  ck_assert_msg(text != nullptr, "no string %s", name);
  return text;
}

}  // namespace rpca::test
