// rpcabg: background subtraction and motion detection.
//
//   gst-launch-1.0 v4l2src ! videoconvert ! rpcabg output=overlay ! videoconvert ! autovideosink
#include "rpca/background.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "elements/background/boxes.h"
#include "elements/background/explainer.h"
#include "elements/background/report.h"
#include "elements/elements.h"

#define GST_CAT_DEFAULT category_

namespace rpca::gst {
namespace {

constexpr double kDay = 86400;

// The polygons of the base are parsed from these texts.
struct ElementSettings : BackgroundSettings {
  std::string zones_text;
  std::string ignore_text;
  std::string model_location;
  bool drop_idle = false;
  BoxMode boxes = BoxMode::Objects;
  double box_hold = 0;
  int unique_id = 15;
  int class_id = 127;
};

std::vector<Polygon> polygons_of(unsigned source, const char* property, const std::string& text) {
  try {
    std::vector<Polygon> polygons = parse_polygons(text);
    const auto is_for_another = [&](const Polygon& polygon) {
      return polygon.source.value_or(source) != source;
    };
    polygons.erase(std::remove_if(polygons.begin(), polygons.end(), is_for_another),
                   polygons.end());
    return polygons;
  } catch (const Error& error) {
    throw Error(error.kind(), std::string(property) + ": " + error.what());
  }
}

class BackgroundStream : public StreamWith<ElementSettings> {
 public:
  // `source` is the number of a source in a batch.
  BackgroundStream(GstElement* element, const ComputeOptions& options, const Settings& settings,
                   std::optional<unsigned> source = std::nullopt)
      : element_(element),
        category_(debug_category(element)),
        source_(source.value_or(0)),
        model_path_(settings.model_location),
        subtractor_(BackgroundSubtractor::create(options)),
        explainer_(element, category_, source_, options) {
    BackgroundStream::configure(settings);
    if (model_path_.empty()) return;
    if (source) model_path_ += "." + std::to_string(*source);
    check_model_location(model_path_);
    const bool loaded = subtractor_->load(model_path_);
    if (loaded) explainer_.restart(model_path_);
    GST_INFO_OBJECT(element_, "%s %s", loaded ? "loaded" : "starting afresh, as there is no",
                    model_path_.c_str());
  }

  Processor& processor() override { return *subtractor_; }

  void configure(const Settings& given) override {
    Settings settings = given;
    settings.zones = given.zones_text == settings_.zones_text
                         ? settings_.zones
                         : polygons_of(source_, "zones", given.zones_text);
    settings.ignore = given.ignore_text == settings_.ignore_text
                          ? settings_.ignore
                          : polygons_of(source_, "ignore", given.ignore_text);
    subtractor_->configure(settings);
    explainer_.configure(settings);
    settings_ = std::move(settings);
  }

  void push(const FrameView& picture, const OutputFrame& frame) override {
    const FrameTimes& times = frame.times;
    subtractor_->tag_next({times.timestamp, times.running_time, times.stream_time});
    subtractor_->push(picture, frame.seconds);
    explainer_.watch(picture, frame.seconds);
  }

  bool leaves_video_untouched() const override {
    return settings_.output == BackgroundOutput::Video;
  }
  void pull_untouched() override { subtractor_->skip(); }

  void finish_frame(OutputFrame& frame) override {
    const BackgroundResult& result = subtractor_->result();
    const std::vector<MovingObject>& boxes = boxes_.choose(
        result.objects, frame.format, frame.seconds, settings_.boxes, settings_.box_hold);
    add_score_meta(frame.buffer, result, boxes);
    add_object_metas(frame, boxes);
    frame.component_id = settings_.unique_id;
    frame.class_id = settings_.class_id;
    frame.drop = settings_.drop_idle && result.idle;
    explainer_.explain(result, frame.times.timestamp);
    post_events();
  }

  void interrupt(Interruption reason) override {
    subtractor_->drain();
    boxes_.clear();
    post_events();
    if (reason == Interruption::Stop && !model_path_.empty()) save_model();
  }

  void add_stats(GstStructure* stats) const override {
    const BackgroundResult& result = subtractor_->result();
    gst_structure_set(stats, "rank", G_TYPE_INT, result.rank, "noise", G_TYPE_DOUBLE, result.noise,
                      "score", G_TYPE_DOUBLE, result.score, "objects", G_TYPE_INT,
                      static_cast<int>(result.objects.size()), "events", G_TYPE_UINT64, events_,
                      nullptr);
  }

  bool save_model() {
    if (model_path_.empty()) {
      throw Error(Error::Kind::InvalidArgument, "set model-location before start to save a model");
    }
    const bool saved = subtractor_->save(model_path_);
    GST_INFO_OBJECT(element_, "%s %s", saved ? "saved" : "nothing learned yet to save in",
                    model_path_.c_str());
    return saved;
  }

  void reset() {
    subtractor_->reset();
    explainer_.restart();
    boxes_.clear();
    post_events();
  }

 private:
  void post_events() {
    for (const BackgroundEvent& event : subtractor_->take_events()) {
      GstStructure* fields = event_fields(event);
      GST_INFO_OBJECT(element_, "%" GST_TIME_FORMAT ": %" GST_PTR_FORMAT,
                      GST_TIME_ARGS(event.tag[0]), fields);
      post({event.tag[0], event.tag[1], event.tag[2]}, fields);
      events_ = std::max<guint64>(events_, event.number);
    }
  }

  GstElement* element_;
  GstDebugCategory* category_;
  unsigned source_;
  std::string model_path_;
  std::unique_ptr<BackgroundSubtractor> subtractor_;
  Explainer explainer_;
  Settings settings_;
  BoxChooser boxes_;
  guint64 events_ = 0;
};

gboolean on_save_model(GstElement* element) {
  bool saved = false;
  return for_each_stream(element,
                         [&](Stream& stream) {
                           saved |= static_cast<BackgroundStream&>(stream).save_model();
                         }) &&
         saved;
}

void on_reset(GstElement* element) {
  for_each_stream(element, [](Stream& stream) { static_cast<BackgroundStream&>(stream).reset(); });
}

void add_signals(GType type) {
  const auto flags = static_cast<GSignalFlags>(G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION);
  g_signal_new_class_handler("save-model", type, flags, G_CALLBACK(on_save_model), nullptr, nullptr,
                             nullptr, G_TYPE_BOOLEAN, 0);
  g_signal_new_class_handler("reset", type, flags, G_CALLBACK(on_reset), nullptr, nullptr, nullptr,
                             G_TYPE_NONE, 0);
}

void add_output_properties(Properties<ElementSettings>& table) {
  using Output = BackgroundOutput;
  table.choice<Output>(
      {"output", "Output", "The picture that goes downstream; metadata and messages come with all"},
      RPCA_FIELD(output), "GstRpcaBgOutput",
      {{Output::Mask, "mask", "Objects white on black; GRAY8 if downstream asks"},
       {Output::Video, "video", "The input, untouched"},
       {Output::Overlay, "overlay", "The input, with objects tinted and boxed"},
       {Output::Foreground, "foreground", "Objects on black, transparent if the format has alpha"},
       {Output::Background, "background", "The scene without its objects"},
       {Output::Sparse, "sparse", "Distance from the background, with automatic gain"},
       {Output::Composite, "composite", "Live objects over a still background; cheap to encode"}});
  table.choice<BoxMode>(
      {"boxes", "Boxes", "The regions attached to each frame, such as for inference to run in"},
      RPCA_FIELD(boxes), "GstRpcaBgBoxes",
      {{BoxMode::Objects, "objects", "One for each object"},
       {BoxMode::Union, "union", "One around all objects in the zones"},
       {BoxMode::Frame, "frame", "The whole frame, while there is an object in the zones"}});
  table.number({"box-hold", "Box hold",
                "Seconds, 0 to 3600, for which an object's box stays after the object has gone"},
               RPCA_FIELD(box_hold), 0, 3600);
  table.number({"unique-id", "Unique id",
                "From 1: the component id of the boxes in DeepStream batches, which nvinfer's "
                "operate-on-gie-id selects"},
               RPCA_FIELD(unique_id), 1, G_MAXINT);
  table.number({"class-id", "Class id",
                "From 0 to 127: the class of the boxes in DeepStream batches. Keep it apart from "
                "those of detectors that share a tracker"},
               RPCA_FIELD(class_id), 0, 127);
  table.boolean({"drop-idle", "Drop idle frames",
                 "Send GAP events in place of the frames outside motion events"},
                RPCA_FIELD(drop_idle));
  table.number({"idle-refresh", "Idle refresh",
                "Seconds, up to a day, between the idle frames that drop-idle lets through "
                "(0 = none)"},
               RPCA_FIELD(idle_refresh), 0, kDay);
}

void add_model_properties(Properties<ElementSettings>& table) {
  table.number({"sensitivity", "Sensitivity",
                "From 0 to 1; higher finds fainter objects and more false ones. Each 0.5 more "
                "halves the contrast that is needed"},
               RPCA_FIELD(sensitivity), 0, 1);
  table.number({"rank", "Rank",
                "The most basis images, 1 to 8; more explain more recurring change, at a cost in "
                "time and memory"},
               RPCA_FIELD(rank), 1, ModelSettings::kMaxRank);
  table.number({"history", "History",
                "Seconds, 0.1 to a day, that the model remembers; shorter follows slow change "
                "sooner"},
               RPCA_FIELD(history), 0.1, kDay);
  table.number({"analysis-size", "Analysis size",
                "Longest side of the modelled picture in pixels, up to 8192 (0 = the frame's); "
                "larger finds smaller objects and takes longer. Output is always full size"},
               RPCA_FIELD(analysis_size), 0, kMaxFrameSide);
  table.choice<JitterMode>(
      {"jitter", "Jitter", "Whether to solve for camera motion, so that shake is not foreground"},
      RPCA_FIELD(jitter), "GstRpcaBgJitter",
      {{JitterMode::Auto, "auto", "When the camera is seen to move"},
       {JitterMode::On, "on", "On every frame"},
       {JitterMode::Off, "off", "Never"}});
  table.number({"hold-time", "Hold time",
                "Seconds, 0 to 3600, for which an object that has stopped stays foreground and "
                "keeps its event open"},
               RPCA_FIELD(hold_time), 0, 3600);
  table.boolean({"freeze", "Freeze",
                 "Stop learning: compare with the background as it is now. The reset action makes "
                 "the next frame the background"},
                RPCA_FIELD(freeze));
  table.string({"model-location", "Model location",
                "File that the model is loaded from at start, if it exists, and saved to at stop "
                "and by save-model. Source N of a batch uses this name and \".N\""},
               RPCA_FIELD(model_location), Change::BeforeStart);
}

void add_event_properties(Properties<ElementSettings>& table) {
  table.number({"min-area", "Least area",
                "The smallest object, as a fraction of the frame's area from 0 to 1; smaller ones "
                "are not in the mask and make no events"},
               RPCA_FIELD(min_area), 0, 1);
  table.number(
      {"gap", "Gap",
       "Seconds without motion, 0 to a day, that end an event; longer joins visits into one"},
      RPCA_FIELD(gap), 0, kDay);
  table.string({"zones", "Zones",
                "Polygons, in fractions of the frame from 0 to 1: \"door: 0,0 0.5,0 0.5,1; ...\". "
                "Only objects that touch one make events, which name them. Start one with [N] to "
                "keep it to source N of a batch"},
               RPCA_FIELD(zones_text));
  table.string({"ignore", "Ignored areas",
                "Polygons in which nothing is found, in fractions of the frame from 0 to 1: "
                "\"0,0 0.4,0 0.4,0.1 0,0.1; ...\". Start one with [N] to keep it to source N of a "
                "batch"},
               RPCA_FIELD(ignore_text));
}

}  // namespace

ElementDefinition define_background() {
  Properties<ElementSettings> table;
  add_output_properties(table);
  add_model_properties(table);
  add_event_properties(table);
  ElementDefinition definition = define_element<BackgroundStream>(
      {"rpcabg", "GstRpcaBg", "Robust PCA background subtractor", "Filter/Analyzer/Video",
       "Separates moving objects from the background. Posts rpca-motion, rpca-key-frame and "
       "rpca-scene messages, and marks each object as a region of interest. GST_DEBUG=rpcabg:5 "
       "says why frames do not count as motion"},
      table);
  definition.offers_gray = [](const std::any& settings) {
    return is_gray(std::any_cast<const ElementSettings&>(settings).output);
  };
  definition.add_signals = add_signals;
  return definition;
}

}  // namespace rpca::gst
