// The background at full size: the model's L, which follows the light, plus the fine detail that
// the model is too small to hold, which is learned here.
#pragma once

#include <algorithm>
#include <array>

#include "background/render/blend.h"
#include "background/render/coarse_plate.h"
#include "background/render/plate_kernels.h"
#include "background/render/projection.h"
#include "imaging/fill_outside.h"
#include "imaging/shift_runs.h"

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
        coarse_(executor, format, at_rest, model_width, model_height),
        blocked_(executor, model_width, model_height),
        stale_(executor, divide_up(format.width, kTileWidth),
               divide_up(format.height, kTileHeight)) {
    for (int c = 0; c < format.pixels->color_count(); ++c) {
      const int shift = coarse_.is_halved(c) ? 1 : 0;
      detail_[c] = Image<Level>(executor, format.component_width(c), format.component_height(c));
      drawn_from_[c] = Image<Level>(executor, model_width >> shift, model_height >> shift);
    }
  }

  // Learns from the frame, and fills the target's colour components with the background, in the
  // frame's coordinates. `seconds` have passed since the previous call. No detail lasts while the
  // camera pans or zooms: until it has been learned again, this draws nothing and returns false.
  template <class T, class Executor>
  bool draw(Executor& executor, const Separation& separation, const PlanarFrame& frame,
            double seconds, const PlanarFrame& target) {
    if (separation.camera_moving && needs_detail()) unlearned_bands_ = kHurriedBands;
    const bool ready = unlearned_bands_ == 0;
    if (!ready && (separation.camera_moving || separation.signal_lost)) return false;
    frame_to_plate_ = at_rest_ * separation.to_frame.inverse();
    shaken_ = corner_distance(frame_to_plate_, {}, format_.width, format_.height) > kInvisibleShake;
    coarse_.take(executor, separation.background);
    const Lesson lesson = plan(separation, seconds);
    const bool learns = needs_detail() && !separation.signal_lost;
    if (learns) find_blocked(executor, separation);
    for (int c = 0; c <= last_color(); ++c) {
      // Bands are whole rows of tiles.
      const int tile_rows = divide_up(detail_[c].height(), kTileHeight);
      const Band band{tile_rows * lesson.band / lesson.bands,
                      tile_rows * (lesson.band + 1) / lesson.bands};
      const Plane<T> shown = shown_[c].get<T>(executor, format_, c);
      const Plane<const T> seen = frame.component<const T>(c);
      if (learns && !coarse_.has_detail(c)) {
        learn(executor, c, seen, band, lesson, tolerance(separation), shown);
      } else {
        enlarge(executor, coarse_.source(c), coarse_.to_source(c) * band.to_whole(), shown.width,
                band.of(shown).height, show(c, band, shown));
      }
      refresh(executor, c, band, ready ? shown : Band{0, band.last}.of(shown));
      if (!ready) continue;
      if (shaken_) {
        shake(executor, c, shown, seen, target.component<T>(c));
      } else {
        copy(executor, shown, target.component<T>(c));
      }
    }
    if (!ready) --unlearned_bands_;
    return ready;
  }

  // Lays L over the objects in a copy of the frame.
  template <class T, class Executor>
  void paint_out(Executor& executor, const Separation& separation, const Projection& objects,
                 const PlanarFrame& target) {
    if (objects.empty()) return;
    coarse_.take_in_view(executor, separation);
    for (int c = 0; c <= last_color(); ++c) {
      const Plane<T> paint = spare_[size_class(format_, c)].get<T>(executor, format_, c);
      enlarge(executor, coarse_.source(c), coarse_.to_source(c), paint.width, paint.height,
              StoreSample<T>{paint, scale()}, objects.tiling(format_, c));
      objects.project(executor, format_, c, CutOut<T>{paint, target.component<T>(c)}, 1);
    }
  }

 private:
  static constexpr int kTileWidth = 256;
  static constexpr int kTileHeight = 32;
  // Detail changes slowly, so each frame teaches only one band of rows.
  static constexpr double kRoundTime = 0.65;  // seconds, like the next
  static constexpr double kMemory = 2;
  static constexpr int kMostBands = 32;
  static constexpr int kHurriedBands = 4;
  static constexpr float kRateInNewLight = 0.75F;
  static constexpr float kHurriedRate = 0.85F;
  static constexpr float kDeadBand = 4;  // these four are on the 8-bit scale
  static constexpr float kChromaDeadBand = 2;
  static constexpr float kInvisibleChange = 1;
  static constexpr float kTolerance = 8;
  static constexpr float kNoiseTolerance = 3;
  static constexpr double kInvisibleShake = 0.1;  // pixels
  static constexpr double kWholePixelRatio = 4;   // of the frame's side to the model's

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
    if (unlearned_bands_ > 0) return {kHurriedBands - unlearned_bands_, kHurriedBands, 1, 1};
    const double most_bands = separation.lighting_changed ? kHurriedBands : kMostBands;
    const int bands = static_cast<int>(std::clamp(kRoundTime / seconds, 1.0, most_bands));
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
    if (c == 0 || size != size_class(format_, c - 1) || coarse_.has_detail(c - 1)) {
      enlarge(executor, Source<std::uint8_t>{blocked_}, coarse_.to_model(c) * from_part,
              frame.width, rows, StoreSample<std::uint8_t>{blocked});
    }
    Plane<const T> seen = band.of(frame);
    // Asked for even if not needed, so that only the first frame allocates.
    const Plane<T> steadied = band.of(spare_[size].get<T>(executor, format_, c));
    if (shaken_) {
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
    enlarge(executor, coarse_.source(c), coarse_.to_source(c) * from_part, frame.width, rows,
            LearnAndShow<T>{detail, show(c, band, shown)});
  }

  template <class T>
  ShowPlate<T> show(int c, Band band, Plane<T> shown) const {
    return {band.of(detail_[c].plane()),
            {band.of(shown), scale()},
            static_cast<T>(dead_band(c) * scale().unit)};
  }

  float dead_band(int c) const {
    if (look_ == Look::Exact || unlearned_bands_ > 0) return 0;
    return coarse_.is_halved(c) ? kChromaDeadBand : kDeadBand;
  }

  // Most of L stays the same from frame to frame, and so do the tiles that were drawn from it.
  template <class Executor, class T>
  void refresh(Executor& executor, int c, Band band, Plane<T> shown) {
    if (shown.height == 0) return;
    const Affine map = coarse_.to_source(c);
    const Band all{0, divide_up(shown.height, kTileHeight)};
    executor.for_tiles(
        divide_up(shown.width, kTileWidth), all.last,
        StaleTilesKernel{coarse_.source(c).plane, drawn_from_[c], stale_,
                         static_cast<float>(kTileWidth * map.xx),
                         static_cast<float>(kTileHeight * map.yy), band.first, band.last,
                         std::max(dead_band(c) / 2, kInvisibleChange) * kLevelUnit});
    enlarge(executor, coarse_.source(c), map, shown.width, shown.height, show(c, all, shown),
            {kTileWidth, kTileHeight, stale_});
  }

  // In a frame far larger than the model, a true warp would cost more than all the other work.
  template <class Executor, class T>
  void shake(Executor& executor, int c, Plane<T> shown, Plane<const T> frame,
             Plane<T> target) const {
    const Affine map = to_plate(c);
    if (at_rest_.xx >= kWholePixelRatio && suits_runs(map)) {
      shift_runs(executor, shown, target, map);
    } else {
      warp(executor, shown, target, map, warp_options(c));
    }
    fill_outside(executor, target, map, frame);
  }

  template <class Executor>
  void find_blocked(Executor& executor, const Separation& separation) {
    executor.for_each(blocked_.width(), blocked_.height(),
                      BlockedKernel{separation.matte, separation.frame[0], separation.background[0],
                                    static_cast<Level>(tolerance(separation)), blocked_});
    if (!shaken_) return;
    fill_outside(executor, blocked_.plane(), at_rest_.inverse() * separation.to_frame,
                 Flat<std::uint8_t>{BlockedKernel::kCovered});
  }

  // In levels.
  static float tolerance(const Separation& separation) {
    return kLevelUnit * std::min(kTolerance + kNoiseTolerance * separation.noise, 255.0F);
  }

  int last_color() const { return format_.pixels->color_count() - 1; }

  bool needs_detail() const { return !coarse_.has_detail(0) || !coarse_.has_detail(last_color()); }

  // From a component's samples in the frame.
  Affine to_plate(int c) const {
    const Affine to_frame = component_to_frame(format_, c);
    return to_frame.inverse() * frame_to_plate_ * to_frame;
  }

  SampleScale scale() const { return sample_scale(*format_.pixels); }

  WarpOptions warp_options(int c) const {
    return {size_class(format_, c) == 0 ? Resampling::Cubic : Resampling::Linear, Edge::Clamp,
            scale().maximum};
  }

  VideoFormat format_;
  Affine at_rest_;
  Look look_;
  CoarsePlate coarse_;
  Image<std::uint8_t> blocked_;
  Image<std::uint8_t> stale_;
  std::array<Image<Level>, 3> detail_;
  std::array<Image<Level>, 3> drawn_from_;
  std::array<SamplePlane, 3> shown_;
  std::array<SamplePlane, 2> masks_;  // these two are for each size of component
  std::array<SamplePlane, 2> spare_;
  Affine frame_to_plate_;
  bool shaken_ = false;
  int unlearned_bands_ = needs_detail() ? kHurriedBands : 0;
  int band_ = 0;
};

}  // namespace rpca::render
