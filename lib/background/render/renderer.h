// Draws each of the outputs of the background subtractor, in any format.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "background/render/blend.h"
#include "background/render/plate.h"
#include "background/render/projection.h"
#include "background/render/saliency.h"

namespace rpca::render {

// One frame, and what was made of it.
struct Scene {
  const PlanarFrame& frame;
  const Separation& separation;
  const std::vector<MovingObject>& objects;
  double seconds;  // since the previous frame that was drawn
};

// Keeps only the memory that the output in use needs.
template <class Executor>
class Renderer {
 public:
  // `at_rest` takes the model's pixels to the frame's while the camera is still.
  Renderer(Executor& executor, const VideoFormat& format, const Affine& at_rest)
      : executor_(executor), format_(format), at_rest_(at_rest), projection_(format, at_rest) {}

  void choose(BackgroundOutput output) {
    if (std::exchange(output_, output) == output) return;
    plate_.reset();
    saliency_.reset();
  }

  // `target` is staged. For Mask and Sparse it may have another pixel format than the frame.
  void draw(const Scene& scene, const FrameView& target) {
    target_.attach(executor_, target);
    with_sample_type(*target.format.pixels,
                     [&](auto sample) { draw_components<decltype(sample)>(scene); });
    target_.write(executor_);
  }

 private:
  using Mask = Plane<const std::uint8_t>;

  static constexpr Color kTint{1, 0.1, 0.1};
  static constexpr Color kOutline{1, 1, 0};
  static constexpr float kTintOpacity = 0.4F;
  static constexpr int kPixelsPerOutline = 480;  // of the longer side, for each 1 of thickness

  template <class T>
  void draw_components(const Scene& scene) {
    switch (output_) {
      case BackgroundOutput::Mask:
        aim_at_objects(scene);
        return draw_gray<T>();
      case BackgroundOutput::Video:
        return copy_components<T>(scene, 0);
      case BackgroundOutput::Overlay:
        return draw_overlay<T>(scene);
      case BackgroundOutput::Foreground:
        return draw_foreground<T>(scene);
      case BackgroundOutput::Background:
        return draw_background<T>(scene);
      case BackgroundOutput::Sparse:
        aim_at_saliency(scene);
        return draw_gray<T>();
      case BackgroundOutput::Composite:
        return draw_composite<T>(scene);
    }
  }

  void aim_at_objects(const Scene& scene) {
    const Separation& separation = scene.separation;
    projection_.aim(executor_, separation.matte, separation.to_frame, separation.blobs);
  }

  void aim_at_saliency(const Scene& scene) {
    const Mask matte = scene.separation.matte;
    if (!saliency_) saliency_.emplace(executor_, matte.width, matte.height);
    projection_.aim_everywhere(executor_,
                               saliency_->measure(executor_, scene.separation, scene.seconds),
                               scene.separation.to_frame);
  }

  template <class T>
  void draw_gray() {
    const VideoFormat& format = target_.format();
    for (int c = 0; c < format.pixels->component_count; ++c) {
      if (format.pixels->model == ColorModel::Rgb && c > 0 && c != kAlpha) {
        copy(executor_, target_.component<const T>(0), target_.component<T>(c));
      } else {
        projection_.draw(executor_, format, c, target_.component<T>(c),
                         color_sample(format, c, kBlackColor),
                         color_sample(format, c, kWhiteColor));
      }
    }
  }

  template <class T>
  void draw_overlay(const Scene& scene) {
    const bool gray = format_.pixels->model == ColorModel::Gray;
    copy_components<T>(scene, 0);
    aim_at_objects(scene);
    for (int c = 0; c < colors(); ++c)
      blend<T>(c, flat<T>(c, gray ? kWhiteColor : kTint), kTintOpacity);
    draw_outlines<T>(scene.objects);
  }

  template <class T>
  void draw_outlines(const std::vector<MovingObject>& objects) {
    if (objects.empty()) return;
    const int count = static_cast<int>(objects.size());
    host_boxes_.clear();
    for (const MovingObject& object : objects) host_boxes_.push_back(object.box);
    if (boxes_.width() < count) boxes_ = Image<Box>(executor_, 2 * count);
    upload(executor_, host_boxes_.data(), boxes_.plane().window(0, 0, count, 1));
    const int thickness = divide_up(greater(format_.width, format_.height), kPixelsPerOutline);
    for (int c = 0; c < colors(); ++c) {
      const ComponentLayout& layout = format_.pixels->components[c];
      executor_.for_tiles(OutlineKernel<T>::kSides, count,
                          OutlineKernel<T>{boxes_.data(), thickness, layout.shift_x, layout.shift_y,
                                           flat<T>(c, kOutline).value, target_.component<T>(c)});
    }
  }

  template <class T>
  void draw_foreground(const Scene& scene) {
    aim_at_objects(scene);
    const bool has_alpha = format_.pixels->has_alpha;
    for (int c = 0; c < colors(); ++c) {
      const Plane<const T> input = scene.frame.component<const T>(c);
      const Plane<T> target = target_.component<T>(c);
      fill(executor_, target, flat<T>(c, kBlackColor).value);
      if (has_alpha) {
        projection_.project(executor_, format_, c, CutOut<T>{input, target}, 1);
      } else {
        blend<T>(c, input);
      }
    }
    if (!has_alpha) return copy_components<T>(scene, colors());
    fill(executor_, target_.component<T>(kAlpha), 0);
    blend<T>(kAlpha, scene.frame.component<const T>(kAlpha));
  }

  template <class T>
  void draw_background(const Scene& scene) {
    if (!draw_plate<T>(scene, Plate::Look::Exact)) {
      copy_components<T>(scene, 0);
      aim_at_objects(scene);
      plate_->template paint_out<T>(executor_, scene.separation, projection_, target_);
    }
    if (format_.pixels->component_count > kAlpha) {
      fill(executor_, target_.component<T>(kAlpha), flat<T>(kAlpha, kBlackColor).value);
    }
  }

  template <class T>
  void draw_composite(const Scene& scene) {
    if (!draw_plate<T>(scene, Plate::Look::Still)) return copy_components<T>(scene, 0);
    aim_at_objects(scene);
    for (int c = 0; c < colors(); ++c) blend<T>(c, scene.frame.component<const T>(c));
    copy_components<T>(scene, colors());
  }

  // If this returns false, the frame itself must serve.
  template <class T>
  bool draw_plate(const Scene& scene, Plate::Look look) {
    const Mask matte = scene.separation.matte;
    if (!plate_) plate_.emplace(executor_, format_, at_rest_, matte.width, matte.height, look);
    return plate_->template draw<T>(executor_, scene.separation, scene.frame, scene.seconds,
                                    target_);
  }

  // Lays `front` over the objects.
  template <class T, class Front>
  void blend(int c, const Front& front, float opacity = 1) {
    using Sink = Blend<T, Front>;
    const auto bits = static_cast<T>(sample_scale(*format_.pixels).maximum);
    projection_.project(executor_, format_, c, Sink{front, target_.component<T>(c), bits},
                        opacity * Sink::kOpaque / 255);
  }

  template <class T>
  void copy_components(const Scene& scene, int first) {
    for (int c = first; c < format_.pixels->component_count; ++c) {
      copy(executor_, scene.frame.component<const T>(c), target_.component<T>(c));
    }
  }

  template <class T>
  Flat<T> flat(int c, const Color& color) const {
    return {static_cast<T>(color_sample(format_, c, color))};
  }

  int colors() const { return format_.pixels->color_count(); }

  Executor& executor_;
  VideoFormat format_;
  Affine at_rest_;
  BackgroundOutput output_ = BackgroundOutput::Mask;
  PlanarFrame target_;
  Projection projection_;
  std::optional<Plate> plate_;
  std::optional<Saliency> saliency_;
  std::vector<Box> host_boxes_;
  Image<Box> boxes_;
};

}  // namespace rpca::render
