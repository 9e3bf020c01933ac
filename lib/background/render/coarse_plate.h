// The model's L, as a source for the components of a frame.
#pragma once

#include <array>

#include "background/render/components.h"
#include "background/render/enlarge.h"
#include "background/separation.h"

namespace rpca::render {

// BT.601, for the two pixels of a row that share chroma.
struct YuvToRgbKernel {
  Yuv<const Level> yuv;
  Vec<Plane<Level>, 3> rgb;

  RPCA_KERNEL void operator()(int pair, int y) const {
    const auto centred = [&](int c) {
      return static_cast<float>(yuv[c](pair, y / 2) - 128 * kLevelUnit) * (255.0F / 224);
    };
    const float blue = 1.772F * centred(1);
    const float red = 1.402F * centred(2);
    const float green = -(0.299F * red + 0.114F * blue) / 0.587F;
    RPCA_UNROLL
    for (int i = 0; i < 2; ++i) {
      const int x = 2 * pair + i;
      const float luma = static_cast<float>(yuv[0](x, y) - 16 * kLevelUnit) * (255.0F / 219);
      const auto level = [&](float color) {
        return static_cast<Level>(static_cast<int>(clamped(luma + color, 0.0F, float{kMaxLevel})));
      };
      rgb[0](x, y) = level(red);
      rgb[1](x, y) = level(green);
      rgb[2](x, y) = level(blue);
    }
  }
};

class CoarsePlate {
 public:
  template <class Executor>
  CoarsePlate(Executor& executor, const VideoFormat& format, const Affine& at_rest, int width,
              int height)
      : format_(format), at_rest_(at_rest) {
    if (!is_rgb()) return;
    for (Image<Level>& image : rgb_) image = Image<Level>(executor, width, height);
  }

  template <class Executor>
  void take(Executor& executor, const Yuv<const Level>& background) {
    planes_ = background;
    if (!is_rgb()) return;
    const Vec<Plane<Level>, 3> rgb{{rgb_[0].plane(), rgb_[1].plane(), rgb_[2].plane()}};
    executor.for_each(rgb[0].width / 2, rgb[0].height, YuvToRgbKernel{background, rgb});
    planes_ = {{rgb[0], rgb[1], rgb[2]}};
  }

  // As take(), but moved to where the camera points.
  template <class Executor>
  void take_in_view(Executor& executor, const Separation& separation) {
    const Affine to_model = separation.to_frame.inverse() * at_rest_;
    for (int c = 0; c < 3; ++c) {
      const Plane<const Level> plane = separation.background[c];
      if (in_view_[c].empty()) in_view_[c] = Image<Level>(executor, plane.width, plane.height);
      warp(executor, plane, in_view_[c].plane(), for_component(to_model, c), {Resampling::Linear});
    }
    take(executor, {{in_view_[0], in_view_[1], in_view_[2]}});
  }

  // In the frame's own colour model and range.
  Source<Level> source(int c) const {
    if (is_rgb() || !format_.full_range) return Source<Level>{planes_[c]};
    const float stretch = 255.0F / (c == 0 ? 219.0F : 224.0F);
    return Source<Level>{planes_[c], stretch, c == 0 ? -16 * stretch : 128 * (1 - stretch)};
  }

  bool is_halved(int c) const { return c > 0 && !is_rgb(); }

  // These two start from a component's samples, while the camera is at rest.
  Affine to_model(int c) const { return at_rest_.inverse() * component_to_frame(format_, c); }
  Affine to_source(int c) const {
    return is_halved(c) ? Affine::resize(0.5, 0.5) * to_model(c) : to_model(c);
  }

  // Whether the source is as sharp as the component.
  bool has_detail(int c) const {
    return !is_rgb() &&
           is_whole_shift(to_source(c), format_.component_width(c), format_.component_height(c));
  }

 private:
  bool is_rgb() const { return format_.pixels->model == ColorModel::Rgb; }

  VideoFormat format_;
  Affine at_rest_;
  std::array<Image<Level>, 3> rgb_;
  std::array<Image<Level>, 3> in_view_;
  Yuv<const Level> planes_{};
};

}  // namespace rpca::render
