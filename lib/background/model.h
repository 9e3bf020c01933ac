// Incremental stable PCP, D = T(L) + S + E: separates one frame at a time, and learns from it.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "background/model/archive.h"
#include "background/model/conditions.h"
#include "background/model/evidence.h"
#include "background/model/ingest.h"
#include "background/model/lighting.h"
#include "background/model/objects.h"
#include "background/model/stills.h"
#include "background/model/timetable.h"

namespace rpca {
namespace background {

// A change of format, rank or analysis size needs a new model: snapshot, construct, restore.
template <class Executor>
class Model {
 public:
  Model(Executor& executor, const VideoFormat& format, const ModelSettings& settings)
      : executor_(executor),
        ingest_(executor, format, settings.analysis_size),
        memory_(executor, width(), height()),
        camera_(executor, width(), height()),
        weights_(executor, width(), height()),
        lighting_(executor, width(), height()),
        finder_(executor, width(), height()),
        components_(executor, width(), height()),
        aligned_(executor, width(), height()),
        lit_(executor, width(), height()),
        difference_(executor, width(), height(), kPeakReach),
        color_scores_(executor, width(), height() / 2),
        ignored_(executor, width(), height()),
        has_color_(format.pixels->model != ColorModel::Gray) {
    if (settings.rank > 1) {
      modes_.emplace(executor, width(), height(), settings.rank - 1);
      with_modes_ = YuvImage(executor, width(), height());
    }
    result_.matte = finder_.matte();
    result_.background = lit_;
  }

  int width() const { return ingest_.width(); }
  int height() const { return ingest_.height(); }

  // From the model's pixels to the frame's, while the camera is still.
  const Affine& at_rest() const { return ingest_.to_frame(); }

  // For the caller to fill: nothing is found where it is not 0.
  Plane<std::uint8_t> ignored() { return ignored_; }

  const Separation& separate(const PlanarFrame& frame, double step, const ModelSettings& settings) {
    now_ += step;
    const Yuv<Level> picture = ingest_.read(executor_, frame);
    const Yuv<const Level> seen{{picture[0], picture[1], picture[2]}};
    if (!started_) start(seen);
    align(seen, step, settings);
    const Light light = predict();
    const View view = conditions_.recognise(light, step);
    const bool restarts = view == View::New && !settings.freeze;
    if (restarts) {
      start(seen);
      moved_at_ = now_;
    }
    result_.to_frame = ingest_.to_frame() * camera_.pose();
    result_.signal_lost = view == View::Blank;
    result_.camera_moving = now_ - moved_at_ < kMovingSeconds;
    if (restarts || view == View::Blank || view == View::Unfamiliar) {
      fill(executor_, finder_.matte(), 0);
      result_.blobs.clear();
      result_.lighting_changed = false;
      return result_;
    }
    conditions_.follow(light, step);
    const Pace pace = choose_pace();
    const int visits = timetable_.advance(step, pace);
    for (int i = 0; i < visits; ++i) weigh_rows(timetable_.rows(i), light, settings);
    detect(settings);
    if (!settings.freeze) {
      // Other frames have enough to do, unless they come so seldom that all are alike.
      const bool spare_time = pace != Pace::Hurried && !camera_.renewed();
      learn_modes(spare_time || step > kHurrySeconds, settings);
      learn_rows(visits, light, settings);
    }
    finder_.fetch(executor_, result_.blobs);
    result_.lighting_changed = conditions_.lighting_changed();
    result_.noise = light.noise;
    result_.rank = 1 + (modes_ ? modes_->active() : 0);
    return result_;
  }

  ModelSnapshot snapshot() {
    if (!started_) return {};
    return save_model(executor_, memory_, modes_);
  }

  // Only for a model that has seen no frame.
  void restore(const ModelSnapshot& snapshot) {
    started_ = snapshot.width > 0;
    if (!started_) return;
    load_model(executor_, snapshot, memory_, modes_);
    has_color_ |= has_color(snapshot);
    for (int c = 0; c < 3; ++c) copy(executor_, memory_.plate[c], lit_[c]);
    camera_.anchor();
    started_at_ = -INFINITY;
    reseated_ = true;
  }

 private:
  using View = Conditions::View;

  static constexpr double kMovingSeconds = 0.5;  // after the model was last moved
  static constexpr double kHurrySeconds = 0.5;   // in which a new model learns with every row
  static constexpr float kLeastUpset = 0.1;
  // Thresholds start higher by this share, until the noise has been measured.
  static constexpr float kWarmUp = 2;
  static constexpr float kWarmUpSeconds = 0.25;
  // Floors fall with the scene's contrast, below this many levels, as far as this share.
  static constexpr float kFullContrast = 40;
  static constexpr float kLeastFloorScale = 0.35;
  // Slack for each level of surprise, for each share of change, and for each pixel of shake.
  static constexpr float kSurpriseSlack = 3;
  static constexpr float kChangeSlack = 0.1;
  static constexpr float kShakeSlack = 0.05;

  void start(Yuv<const Level> picture) {
    start_memory(executor_, memory_, picture);
    for (int c = 0; c < 3; ++c) copy(executor_, picture[c], lit_[c]);
    if (modes_) modes_->forget();
    camera_.anchor();
    result_.frame = picture;
    started_ = true;
    started_at_ = now_;
    conditions_ = {};
  }

  // Sets result_.frame to the picture in the model's coordinates.
  void align(Yuv<const Level> picture, double step, const ModelSettings& settings) {
    if (now_ > started_at_) camera_.follow(picture[0], memory_, settings.jitter, step, aligned_[0]);
    const bool turned = camera_.has_turned();
    if (turned) moved_at_ = now_;
    if ((turned || camera_.has_settled()) && !settings.freeze) {
      move_memory(executor_, memory_, camera_.pose(), picture, aligned_, finder_.evidence());
      if (modes_) modes_->forget();
      camera_.anchor();
      reseated_ = true;
    }
    result_.frame = picture;
    if (!camera_.displaced()) return;
    for (int c = 0; c < 3; ++c) {
      const Affine map = for_component(camera_.pose(), c);
      if (c > 0) warp(executor_, picture[c], aligned_[c], map, {Resampling::Linear});
      fill_outside(executor_, aligned_[c], map, lit_[c]);
    }
    result_.frame = aligned_;
  }

  // Sets lit_ to L.
  Light predict() {
    base_ = modes_ ? modes_->fit(executor_, memory_, result_.frame, with_modes_) : memory_.plate;
    const Light light = lighting_.fit(executor_, result_.frame, base_, memory_.cover);
    const float glare = conditions_.glare(light);
    lighting_.apply_to_luma(executor_, light, glare, result_.frame[0], base_[0], memory_.plate[0],
                            lit_[0], difference_[0]);
    if (has_color_) {
      lighting_.apply_to_chroma(executor_, light, glare, result_.frame, base_, lit_, difference_);
    }
    return light;
  }

  Residual residual() const {
    return {result_.frame, lit_, difference_, weights_.inverse_brightness};
  }

  Pace choose_pace() {
    if (std::exchange(reseated_, false) || now_ - started_at_ < kHurrySeconds) return Pace::Hurried;
    return conditions_.upset() > kLeastUpset ? Pace::Steady : Pace::Calm;
  }

  void weigh_rows(const Rows& rows, const Light& light, const ModelSettings& settings) {
    const double warm_up = 1 + kWarmUp * std::exp((started_at_ - now_) / kWarmUpSeconds);
    weigh(executor_,
          {rows, lit_, planes_of<const Level>(memory_.noise), memory_.support, ignored_,
           static_cast<float>(std::exp2(1 - 2 * settings.sensitivity) * warm_up),
           clamped(light.contrast / kFullContrast, kLeastFloorScale, 1.0F),
           planes_of<Share>(weights_.of), weights_.inverse_brightness},
          has_color_);
  }

  void detect(const ModelSettings& settings) {
    const Slack slack{fixed(std::min(kSurpriseSlack * conditions_.surprise(), 64.0F), kUnit),
                      share(kChangeSlack * conditions_.change()),
                      share(kShakeSlack * camera_.shake())};
    if (has_color_) {
      for_pixels(executor_, width() / 2, height() / 2,
                 ColorEvidenceKernel{residual(), memory_.noise[kColorFeature],
                                     weights_.of[kColorFeature], slack, color_scores_});
    }
    for_pixels(
        executor_, width(), height(),
        EvidenceKernel{residual(), memory_.noise[kLevelFeature], weights_.of[kLevelFeature],
                       weights_.of[kTextureFeature], color_scores_, slack, finder_.evidence()});
    finder_.find(executor_, components_, memory_, difference_[0], ignored_,
                 static_cast<int>(std::ceil(settings.min_area * width() * height())));
  }

  // A delay must not move the timetable, or that could lock onto something periodic in the scene.
  void learn_modes(bool spare_time, const ModelSettings& settings) {
    if (!modes_) return;
    if (now_ - modes_due_at_ >= settings.history / Modes::kColumnsInHistory) {
      modes_due_at_ = now_;
      modes_due_ = true;
    }
    if (!spare_time) return;
    if (modes_->learning()) modes_->finish_learning(executor_);
    if (std::exchange(modes_due_, false))
      modes_->start_learning(executor_, memory_, result_.frame, base_[0], lit_);
  }

  void learn_rows(int visits, const Light& light, const ModelSettings& settings) {
    for (int i = 0; i < visits; ++i) {
      learn(executor_, memory_, residual(),
            timetable_.lesson(i, now_, conditions_.upset(), light.noise, settings), has_color_);
      if (timetable_.rows(i).first == 0 && !result_.blobs.empty()) {
        absorb_stills(executor_, components_, memory_, result_, finder_.evidence(),
                      settings.hold_time);
      }
    }
  }

  Executor& executor_;
  Ingest ingest_;
  Memory memory_;
  Camera<Executor> camera_;
  Weights weights_;
  Lighting lighting_;
  ObjectFinder finder_;
  Components components_;
  std::optional<Modes> modes_;
  YuvImage aligned_;
  YuvImage with_modes_;
  Yuv<const Level> base_{};  // the plate, or with_modes_
  YuvImage lit_;
  YuvImage difference_;
  Image<Level> color_scores_;
  Image<std::uint8_t> ignored_;
  Conditions conditions_;
  Timetable timetable_;
  Separation result_;

  bool has_color_;  // if not, chroma is neutral throughout, and needs no work
  bool started_ = false;
  double now_ = 0;
  double started_at_ = 0;
  double moved_at_ = -INFINITY;
  double modes_due_at_ = 0;
  bool modes_due_ = false;
  bool reseated_ = false;
};

}  // namespace background

template <class Executor>
using BackgroundModel = background::Model<Executor>;

}  // namespace rpca
