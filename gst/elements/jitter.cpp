// rpcajitter: takes camera shake out of video.
//
//   gst-launch-1.0 v4l2src ! videoconvert ! rpcajitter ! videoconvert ! autovideosink
#include "rpca/jitter.h"

#include <array>

#include "elements/elements.h"
#include "meta/array_field.h"
#include "meta/custom_meta.h"
#include "meta/regions.h"

namespace rpca::gst {
namespace {

constexpr const char* kPoseName = "rpca-jitter";

struct ElementSettings : JitterSettings {
  bool post_messages = false;
};

void set_pose(GstStructure* fields, const JitterResult& result) {
  gst_structure_set(fields, "dx", G_TYPE_DOUBLE, result.dx, "dy", G_TYPE_DOUBLE, result.dy, "angle",
                    G_TYPE_DOUBLE, result.angle, "scale", G_TYPE_DOUBLE, result.scale, "confidence",
                    G_TYPE_DOUBLE, result.confidence, "zoom", G_TYPE_DOUBLE, result.zoom,
                    "following", G_TYPE_BOOLEAN, static_cast<gboolean>(result.following), nullptr);
}

void set_matrix(GstStructure* fields, const Affine& pose) {
  set_array(fields, "matrix", std::array{pose.xx, pose.xy, pose.x0, pose.yx, pose.yy, pose.y0});
}

class JitterStream final : public StreamWith<ElementSettings> {
 public:
  JitterStream(GstElement* /*element*/, const ComputeOptions& options, const Settings& settings)
      : stabilizer_(Stabilizer::create(options)) {
    configure(settings);
  }

  Processor& processor() override { return *stabilizer_; }

  void configure(const Settings& settings) override {
    stabilizer_->configure(settings);
    post_messages_ = settings.post_messages;
  }

  void finish_frame(OutputFrame& frame) override {
    const JitterResult& result = stabilizer_->result();
    const auto filled = [&](GstStructure* fields) {
      set_pose(fields, result);
      set_matrix(fields, result.pose);
      return fields;
    };
    move_regions(frame, result.input_to_output);
    filled(add_custom_meta(frame.buffer, kPoseName));
    if (post_messages_) post(frame.times, filled(gst_structure_new_empty(kPoseName)));
  }

  void add_stats(GstStructure* stats) const override { set_pose(stats, stabilizer_->result()); }

 private:
  std::unique_ptr<Stabilizer> stabilizer_;
  bool post_messages_ = false;
};

Properties<ElementSettings> properties() {
  Properties<ElementSettings> table;
  table.choice<StabilizerMode>(
      {"mode", "Mode", "Whether the view stays fixed or moves smoothly with the camera"},
      RPCA_FIELD(mode), "GstRpcaStabilizerMode",
      {{StabilizerMode::Lock, "lock", "Hold the first frame's view, without drift"},
       {StabilizerMode::Follow, "follow", "Smooth a moving camera's path"},
       {StabilizerMode::Auto, "auto", "Lock until the camera really moves, follow, lock again"}});
  table.choice<Motion>(
      {"motion", "Motion", "The kinds of camera motion to measure and correct"}, RPCA_FIELD(motion),
      "GstRpcaJitterMotion",
      {{Motion::Translation, "translation", "Shifts"},
       {Motion::Rigid, "rigid", "Shifts and turns"},
       {Motion::Similarity, "similarity", "Shifts, turns and zooms"},
       {Motion::Affine, "affine", "Also stretch and shear, as from a rolling shutter"}});
  table.choice<Estimator>(
      {"estimator", "Estimator", "How the camera's motion is measured"}, RPCA_FIELD(estimator),
      "GstRpcaJitterEstimator",
      {{Estimator::Gradient, "gradient", "Robust Gauss-Newton: fast and precise"},
       {Estimator::Fourier, "fourier",
        "The incPCP-TI paper's method: slow; shifts and turns only"}});
  table.choice<Interpolation>(
      {"interpolation", "Interpolation", "How the picture is resampled"}, RPCA_FIELD(interpolation),
      "GstRpcaJitterInterpolation",
      {{Interpolation::Linear, "linear", "Bilinear: softer"},
       {Interpolation::Cubic, "cubic", "Bicubic"},
       {Interpolation::Fourier, "fourier", "Three FFT shears: sharpest, and slow"}});
  table.choice<Border>(
      {"border", "Border", "What is shown where the corrected picture does not reach"},
      RPCA_FIELD(border), "GstRpcaJitterBorder",
      {{Border::Background, "background", "What was seen there before"},
       {Border::Crop, "crop", "Nothing: enlarge by max-zoom, and limit the correction to fit"},
       {Border::Mirror, "mirror", "The picture's reflection"},
       {Border::Black, "black", "Black"},
       {Border::Auto, "auto", "Background when locked, easing into crop when following"}});
  table.number({"max-zoom", "Maximum zoom",
                "The most that cropping enlarges the picture, as a factor from 1 to 2; more leaves "
                "room to correct larger shake"},
               RPCA_FIELD(max_zoom), 1, JitterSettings::kMaxZoom);
  table.number({"lookahead", "Lookahead",
                "Frames of delay, from 0 to 120, in which to see moves coming and follow them more "
                "smoothly; unused when mode=lock"},
               RPCA_FIELD(lookahead), 0, JitterSettings::kMaxLookahead);
  table.number({"smoothing", "Smoothing",
                "Time in seconds, from 0 to 5, over which a followed camera's path is smoothed; "
                "more is steadier but slower to follow"},
               RPCA_FIELD(smoothing), 0, JitterSettings::kMaxSmoothing);
  table.boolean({"post-messages", "Post messages",
                 "Post an rpca-jitter element message with the pose of each frame: dx and dy in "
                 "pixels, angle in degrees, scale, and confidence from 0 to 1"},
                RPCA_FIELD(post_messages));
  return table;
}

}  // namespace

ElementDefinition define_jitter() {
  return define_element<JitterStream>(
      {"rpcajitter", "GstRpcaJitter", "Robust PCA video stabiliser", "Filter/Effect/Video",
       "Removes camera shake by aligning each frame with a low-rank background"},
      properties());
}

}  // namespace rpca::gst
