// Records a clip and a thumbnail for each motion event of a file or camera. Clips hold the video's
// own packets, from a key frame before the event, so nothing is encoded again.
//
//   rpca-record-clips rtsp://camera/stream clips gap=10 "zones=door: 0,0 0.5,0 0.5,1"
#include <gst/app/app.h>
#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <system_error>

namespace {

struct Release {
  void operator()(GstElement* element) const { gst_object_unref(element); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(gchar* text) const { g_free(text); }
  void operator()(void* mini_object) const { gst_mini_object_unref(GST_MINI_OBJECT(mini_object)); }
};

template <class T>
using Owned = std::unique_ptr<T, Release>;

constexpr GstClockTime kPreRoll = 2 * GST_SECOND;
constexpr std::size_t kMaxPackets = 5000;  // in case key frames never come

std::atomic<bool> interrupted = false;

void check(GError* error) {
  if (error != nullptr) throw std::runtime_error(Owned<GError>(error)->message);
}

class Pipeline {
 public:
  explicit Pipeline(const std::string& launch) {
    GError* error = nullptr;
    bin_.reset(gst_parse_launch(launch.c_str(), &error));
    check(error);
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { gst_element_set_state(get(), GST_STATE_NULL); }

  GstElement* get() const { return bin_.get(); }

  // The pipeline keeps the element alive.
  GstElement* operator[](const char* name) const {
    return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(get()), name)).get();
  }

  // Throws the pipeline's error, if it has one or gets one before its end and within `timeout`.
  void wait(GstClockTime timeout) const {
    const Owned<GstMessage> message(gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(get()), timeout, GstMessageType(GST_MESSAGE_ERROR | GST_MESSAGE_EOS)));
    GError* error = nullptr;
    if (message && GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) {
      gst_message_parse_error(message.get(), &error, nullptr);
    }
    check(error);
  }

 private:
  Owned<GstElement> bin_;
};

GstClockTime time_of(const Owned<GstSample>& sample) {
  return GST_BUFFER_PTS(gst_sample_get_buffer(sample.get()));
}

bool is_key_frame(const Owned<GstSample>& packet) {
  return !GST_BUFFER_FLAG_IS_SET(gst_sample_get_buffer(packet.get()), GST_BUFFER_FLAG_DELTA_UNIT);
}

// Creates an empty STEM.mkv that was not there before, as other recorders may share the folder.
std::string claim_stem(const std::filesystem::path& folder, GstClockTime time) {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%Y%m%dT%H%M%SZ-", std::gmtime(&now));
  const std::string wanted = folder / (date.data() + std::to_string(time / GST_MSECOND) + "ms");
  for (int count = 1;; ++count) {
    std::string stem = count == 1 ? wanted : wanted + "-" + std::to_string(count);
    if (std::FILE* file = std::fopen((stem + ".mkv").c_str(), "wx")) {
      std::fclose(file);
      return stem;
    }
    if (errno != EEXIST) throw std::system_error(errno, std::generic_category(), stem + ".mkv");
  }
}

// Each packet goes into the open clip once its picture has been seen, and is kept for pre-roll.
class Recorder {
 public:
  explicit Recorder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // From the decoder's thread.
  void add_packet(GstBuffer* packet, GstCaps* caps) {
    const Owned<GstBuffer> copy(gst_buffer_copy_deep(packet));
    if (!GST_BUFFER_PTS_IS_VALID(packet)) GST_BUFFER_PTS(copy.get()) = GST_BUFFER_DTS(packet);
    if (!GST_BUFFER_PTS_IS_VALID(copy.get())) return;
    const std::lock_guard lock(mutex_);
    ahead_.emplace_back(gst_sample_new(copy.get(), caps, nullptr, nullptr));
  }

  void add_picture(const Owned<GstSample>& picture) {
    GstBuffer* buffer = gst_sample_get_buffer(picture.get());
    gboolean in_event = FALSE;
    gboolean is_best = FALSE;
    gst_structure_get(
        gst_custom_meta_get_structure(gst_buffer_get_custom_meta(buffer, "GstRpcaMotionMeta")),
        "in-event", G_TYPE_BOOLEAN, &in_event, "key-frame", G_TYPE_BOOLEAN, &is_best, nullptr);
    while (Owned<GstSample> packet = next_packet(time_of(picture))) {
      if (clip_) write(packet);
      past_.push_back(std::move(packet));
    }
    forget_before(time_of(picture) - std::min(time_of(picture), kPreRoll));
    if (in_event && !clip_) open(time_of(picture));
    if (!in_event) close();
    if (!is_best) return;
    // A copy, because the decoder may need its buffer back.
    const Owned<GstBuffer> copy(gst_buffer_copy_deep(buffer));
    best_.reset(gst_sample_new(copy.get(), gst_sample_get_caps(picture.get()), nullptr, nullptr));
  }

  void close() {
    if (!clip_) return;
    const std::unique_ptr<Pipeline> clip = std::move(clip_);
    gst_app_src_end_of_stream(GST_APP_SRC((*clip)["packets"]));
    clip->wait(GST_CLOCK_TIME_NONE);
    const Owned<GstCaps> jpeg(gst_caps_new_empty_simple("image/jpeg"));
    GError* error = nullptr;
    const Owned<GstSample> thumbnail(
        gst_video_convert_sample(best_.get(), jpeg.get(), GST_CLOCK_TIME_NONE, &error));
    check(error);
    GstBuffer* bytes = gst_sample_get_buffer(thumbnail.get());
    std::string contents(gst_buffer_get_size(bytes), '\0');
    gst_buffer_extract(bytes, 0, contents.data(), contents.size());
    g_file_set_contents((stem_ + ".jpg").c_str(), contents.data(),
                        static_cast<gssize>(contents.size()), &error);
    check(error);
    std::printf("%s.mkv\n", stem_.c_str());
    std::fflush(stdout);
  }

 private:
  // In decoding order, so that a clip can end at any packet.
  Owned<GstSample> next_packet(GstClockTime now) {
    const std::lock_guard lock(mutex_);
    if (std::none_of(ahead_.begin(), ahead_.end(),
                     [&](const auto& packet) { return time_of(packet) <= now; }))
      return nullptr;
    Owned<GstSample> packet = std::move(ahead_.front());
    ahead_.pop_front();
    return packet;
  }

  // Leaves the last key frame that is old enough at the front.
  void forget_before(GstClockTime time) {
    const auto key = std::find_if(past_.rbegin(), past_.rend(), [&](const auto& packet) {
      return is_key_frame(packet) && time_of(packet) <= time;
    });
    if (key != past_.rend()) past_.erase(past_.begin(), key.base() - 1);
    while (past_.size() > kMaxPackets) past_.pop_front();
  }

  void open(GstClockTime time) {
    if (past_.empty()) throw std::runtime_error("the video must be compressed, with timestamps");
    const std::string codec =
        gst_structure_get_name(gst_caps_get_structure(gst_sample_get_caps(past_.back().get()), 0));
    const std::string parser = codec == "video/x-h264"   ? "h264parse"
                               : codec == "video/x-h265" ? "h265parse"
                                                         : "identity";
    stem_ = claim_stem(folder_, time);
    clip_ = std::make_unique<Pipeline>("appsrc name=packets format=time ! " + parser +
                                       " ! matroskamux offset-to-zero=true ! filesink name=file");
    g_object_set((*clip_)["file"], "location", (stem_ + ".mkv").c_str(), nullptr);
    gst_element_set_state(clip_->get(), GST_STATE_PLAYING);
    std::for_each(std::find_if(past_.begin(), past_.end(), is_key_frame), past_.end(),
                  [&](const auto& packet) { write(packet); });
  }

  void write(const Owned<GstSample>& packet) {
    try {
      clip_->wait(0);
    } catch (const std::exception&) {
      clip_.reset();  // it would never reach its end
      throw;
    }
    gst_app_src_push_sample(GST_APP_SRC((*clip_)["packets"]), packet.get());
  }

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::deque<Owned<GstSample>> ahead_;
  std::deque<Owned<GstSample>> past_;
  std::unique_ptr<Pipeline> clip_;
  std::string stem_;
  Owned<GstSample> best_;
};

void tap_decoder(GstBin* /*pipeline*/, GstBin* /*parent*/, GstElement* element, gpointer recorder) {
  if (!GST_IS_VIDEO_DECODER(element)) return;
  const auto on_packet = [](GstPad* pad, GstPadProbeInfo* info, gpointer data) noexcept {
    const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
    static_cast<Recorder*>(data)->add_packet(GST_PAD_PROBE_INFO_BUFFER(info), caps.get());
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(GST_VIDEO_DECODER_SINK_PAD(element), GST_PAD_PROBE_TYPE_BUFFER, on_packet,
                    recorder, nullptr);
}

void set_property(GstElement* element, const std::string& setting) {
  const std::string name = setting.substr(0, setting.find('='));
  const char* text = setting.c_str() + std::min(name.size() + 1, setting.size());
  GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
  GValue value = G_VALUE_INIT;
  if (spec == nullptr || name == setting ||
      !gst_value_deserialize(g_value_init(&value, spec->value_type), text) ||
      g_param_value_validate(spec, &value)) {
    throw std::runtime_error("rpcabg cannot take '" + setting + "'; see gst-inspect-1.0 rpcabg");
  }
  g_object_set_property(G_OBJECT(element), name.c_str(), &value);
  g_value_unset(&value);
}

// A file wins over a URI: "cam:1.mp4" is both.
Owned<gchar> to_uri(const char* place) {
  if (g_file_test(place, G_FILE_TEST_EXISTS))
    return Owned<gchar>(gst_filename_to_uri(place, nullptr));
  if (gst_uri_is_valid(place)) return Owned<gchar>(g_strdup(place));
  throw std::runtime_error(std::string("there is no file '") + place + "'");
}

}  // namespace

int main(int argc, char** argv) try {
  gst_init(&argc, &argv);
  if (argc < 3)
    throw std::runtime_error("usage: rpca-record-clips FILE|URI FOLDER [PROPERTY=VALUE...]");
  const Owned<gchar> uri = to_uri(argv[1]);
  std::filesystem::create_directories(argv[2]);
  Recorder recorder(argv[2]);
  const Pipeline camera(
      "uridecodebin name=source caps=video/x-raw(ANY) expose-all-streams=false ! videoconvert ! "
      "rpcabg name=detector output=video ! appsink name=pictures sync=false max-buffers=2");
  g_object_set(camera["source"], "uri", uri.get(), nullptr);
  for (int i = 3; i < argc; ++i) set_property(camera["detector"], argv[i]);
  // The recorder has to see the idle frames, to end a clip and to let go of old packets.
  g_object_set(camera["detector"], "drop-idle", FALSE, nullptr);
  g_signal_connect(camera.get(), "deep-element-added", G_CALLBACK(tap_decoder), &recorder);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });

  gst_element_set_state(camera.get(), GST_STATE_PLAYING);
  GstAppSink* pictures = GST_APP_SINK(camera["pictures"]);
  try {
    do {
      camera.wait(0);
      const Owned<GstSample> picture(gst_app_sink_try_pull_sample(pictures, GST_SECOND / 10));
      if (picture) recorder.add_picture(picture);
    } while (!interrupted && !gst_app_sink_is_eos(pictures));
    camera.wait(0);
  } catch (const std::exception&) {
    recorder.close();
    throw;
  }
  recorder.close();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
