// The background at full size: the model's L, which follows the light, plus the fine detail that
// the model is too small to hold, which is learned here.
#pragma once

#include <algorithm>
#include <array>

#include "background/render/components.h"
#include "background/render/plate_kernels.h"

namespace rpca::render {

// The plate's own coordinates are those of the frame while the camera is at rest.
class Plate {
 public:
  // A still plate changes only where the background visibly has, so that an encoder can skip it.
  enum class Look { Exact, Still };

  template <class Executor>
  Plate(Executor& executor, const VideoFormat& format, const Affine& at_rest, int model_width,
        int model_height, Look look)
      : format_(format),
        at_rest_(at_rest),
        look_(look),
        blocked_(executor, model_width, model_height),
        stale_(executor, divide_up(format.width, kTileWidth),
               divide_up(format.height, kTileHeight)) {
    for (int c = 0; c < format.pixels->color_count(); ++c) {
      const int shift = c == 0 || is_rgb() ? 0 : 1;
      detail_[c] = Image<Level>(executor, format.component_width(c), format.component_height(c));
      drawn_from_[c] = Image<Level>(executor, model_width >> shift, model_height >> shift);
      if (is_rgb()) rgb_[c] = Image<Level>(executor, model_width, model_height);
    }
  }

  // Learns from the frame, and fills the target's colour components with the background, in the
  // frame's coordinates. `seconds` have passed since the previous call.
  template <class T, class Executor>
  void draw(Executor& executor, const Separation& separation, const PlanarFrame& frame,
            double seconds, const PlanarFrame& target) {
    follow(executor, separation);
    const Lesson lesson = plan(separation, seconds);
    const bool learns =
        !separation.signal_lost && !(model_has_detail(0) && model_has_detail(last_color()));
    if (learns) find_blocked(executor, separation);
    for (int c = 0; c <= last_color(); ++c) {
      // Bands are whole rows of tiles.
      const int tile_rows = divide_up(detail_[c].height(), kTileHeight);
      const Band band{tile_rows * lesson.band / lesson.bands,
                      tile_rows * (lesson.band + 1) / lesson.bands};
      const Plane<T> shown = shown_[c].get<T>(executor, format_, c);
      if (learns && !model_has_detail(c)) {
        learn(executor, c, frame.component<const T>(c), band, lesson, tolerance(separation), shown);
      } else {
        enlarge(executor, coarse(c), to_coarse(c) * band.to_whole(), shown.width,
                band.of(shown).height, show(c, band, shown));
      }
      refresh(executor, c, band, shown);
      if (shaken_) {
        warp(executor, shown, target.component<T>(c), to_plate(c), warp_options(c));
      } else {
        copy(executor, shown, target.component<T>(c));
      }
    }
    fresh_ = false;
  }

 private:
  static constexpr int kTileWidth = 256;
  static constexpr int kTileHeight = 32;
  // Detail changes slowly, so each frame teaches only one band of rows.
  static constexpr double kRoundTime = 0.65;  // seconds, like the next
  static constexpr double kMemory = 2;
  static constexpr double kMostBands = 32;
  static constexpr float kRateInNewLight = 0.3F;
  static constexpr float kHurriedRate = 0.85F;
  static constexpr float kDeadBand = 4;  // these four are on the 8-bit scale
  static constexpr float kChromaDeadBand = 2;
  static constexpr float kInvisibleChange = 1;
  static constexpr float kTolerance = 8;
  static constexpr float kNoiseTolerance = 3;
  static constexpr double kInvisibleShake = 0.1;  // pixels

  struct Lesson {
    int band;
    int bands;
    float rate;
    float blocked_rate;
  };

  struct Band {
    int first;
    int last;  // lies just outside

    template <class T>
    Plane<T> of(Plane<T> plane) const {
      const int top = first * kTileHeight;
      return plane.window(0, top, plane.width, std::min(last * kTileHeight, plane.height) - top);
    }

    Affine to_whole() const { return {1, 0, 0, 0, 1, 1.0 * first * kTileHeight}; }
  };

  Lesson plan(const Separation& separation, double seconds) {
    if (fresh_ || separation.camera_moving) return {0, 1, 1, 1};
    const int bands = separation.lighting_changed
                          ? 1
                          : static_cast<int>(std::clamp(kRoundTime / seconds, 1.0, kMostBands));
    const auto rate = static_cast<float>(std::min(bands * seconds / kMemory, 1.0));
    band_ = (band_ + 1) % bands;
    return {band_, bands, std::max(rate, separation.lighting_changed ? kRateInNewLight : 0), 0};
  }

  // Also draws the band.
  template <class Executor, class T>
  void learn(Executor& executor, int c, Plane<const T> frame, Band band, const Lesson& lesson,
             float tolerance, Plane<T> shown) {
    const int rows = band.of(frame).height;
    if (rows == 0) return;
    const Affine from_part = band.to_whole();
    const int size = size_class(format_, c);
    const auto blocked = band.of(masks_[size].get<std::uint8_t>(executor, format_, c));
    if (c == 0 || size != size_class(format_, c - 1) || model_has_detail(c - 1)) {
      enlarge(executor, Source<std::uint8_t>{blocked_}, to_model(c) * from_part, frame.width, rows,
              StoreSample<std::uint8_t>{blocked});
    }
    Plane<const T> seen = band.of(frame);
    if (shaken_) {
      const Plane<T> steadied = band.of(steadied_[size].get<T>(executor, format_, c));
      warp(executor, frame, steadied, to_plate(c).inverse() * from_part, warp_options(c));
      seen = steadied;
    }
    const LearnDetail<T> detail{seen,
                                blocked,
                                band.of(detail_[c].plane()),
                                kLevelUnit / scale().unit,
                                to_weight(lesson.rate),
                                to_weight(std::max(lesson.rate, kHurriedRate)),
                                to_weight(lesson.blocked_rate),
                                static_cast<Level>(tolerance)};
    enlarge(executor, coarse(c), to_coarse(c) * from_part, frame.width, rows,
            LearnAndShow<T>{detail, show(c, band, shown)});
  }

  template <class T>
  ShowPlate<T> show(int c, Band band, Plane<T> shown) const {
    return {band.of(detail_[c].plane()),
            {band.of(shown), scale()},
            static_cast<T>(dead_band(c) * scale().unit)};
  }

  float dead_band(int c) const {
    if (look_ == Look::Exact || fresh_) return 0;
    return c == 0 || is_rgb() ? kDeadBand : kChromaDeadBand;
  }

  // Most of L stays the same from frame to frame, and so do the tiles that were drawn from it.
  template <class Executor, class T>
  void refresh(Executor& executor, int c, Band band, Plane<T> shown) {
    const Affine map = to_coarse(c);
    const Band all{0, divide_up(shown.height, kTileHeight)};
    executor.for_tiles(
        divide_up(shown.width, kTileWidth), all.last,
        StaleTilesKernel{
            coarse_[c], drawn_from_[c], stale_, static_cast<float>(kTileWidth * map.xx),
            static_cast<float>(kTileHeight * map.yy), band.first, band.last,
            static_cast<Level>(std::max(dead_band(c) / 2, kInvisibleChange) * kLevelUnit)});
    enlarge(executor, coarse(c), map, shown.width, shown.height, show(c, all, shown),
            {kTileWidth, kTileHeight, stale_});
  }

  template <class Executor>
  void follow(Executor& executor, const Separation& separation) {
    frame_to_plate_ = at_rest_ * separation.to_frame.inverse();
    shaken_ = corner_distance(frame_to_plate_, {}, format_.width, format_.height) > kInvisibleShake;
    coarse_ = separation.background;
    if (!is_rgb()) return;
    const Vec<Plane<Level>, 3> rgb{{rgb_[0].plane(), rgb_[1].plane(), rgb_[2].plane()}};
    executor.for_each(blocked_.width() / 2, blocked_.height(), YuvToRgbKernel{coarse_, rgb});
    coarse_ = {{rgb[0], rgb[1], rgb[2]}};
  }

  template <class Executor>
  void find_blocked(Executor& executor, const Separation& separation) {
    executor.for_each(blocked_.width(), blocked_.height(),
                      BlockedKernel{separation.matte, separation.frame[0], separation.background[0],
                                    static_cast<Level>(tolerance(separation)), blocked_});
  }

  // In levels.
  static float tolerance(const Separation& separation) {
    return kLevelUnit * std::min(kTolerance + kNoiseTolerance * separation.noise, 255.0F);
  }

  int last_color() const { return format_.pixels->color_count() - 1; }
  bool is_rgb() const { return format_.pixels->model == ColorModel::Rgb; }

  bool model_has_detail(int c) const {
    return !is_rgb() && is_whole_shift(to_coarse(c), detail_[c].width(), detail_[c].height());
  }

  // These three start from a component's samples: the plate's, or for to_plate() the frame's.
  Affine to_model(int c) const { return at_rest_.inverse() * component_to_frame(format_, c); }
  Affine to_coarse(int c) const {
    return c == 0 || is_rgb() ? to_model(c) : Affine::resize(0.5, 0.5) * to_model(c);
  }
  Affine to_plate(int c) const {
    const Affine to_frame = component_to_frame(format_, c);
    return to_frame.inverse() * frame_to_plate_ * to_frame;
  }

  // L in the frame's own range.
  Source<Level> coarse(int c) const {
    if (is_rgb() || !format_.full_range) return Source<Level>{coarse_[c]};
    const float stretch = 255.0F / (c == 0 ? 219.0F : 224.0F);
    return Source<Level>{coarse_[c], stretch, c == 0 ? -16 * stretch : 128 * (1 - stretch)};
  }

  SampleScale scale() const { return sample_scale(*format_.pixels); }

  WarpOptions warp_options(int c) const {
    return {size_class(format_, c) == 0 ? Resampling::Cubic : Resampling::Linear, Edge::Clamp,
            scale().maximum};
  }

  VideoFormat format_;
  Affine at_rest_;
  Look look_;
  Image<std::uint8_t> blocked_;
  Image<std::uint8_t> stale_;
  std::array<Image<Level>, 3> detail_;
  std::array<Image<Level>, 3> drawn_from_;
  std::array<Image<Level>, 3> rgb_;
  std::array<SamplePlane, 3> shown_;
  std::array<SamplePlane, 2> masks_;  // these two are for each size of component
  std::array<SamplePlane, 2> steadied_;
  Yuv<const Level> coarse_{};  // L in the frame's colour model
  Affine frame_to_plate_;
  bool shaken_ = false;
  bool fresh_ = true;
  int band_ = 0;
};

}  // namespace rpca::render
