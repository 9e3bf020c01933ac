// Lays one of the model's 8-bit pictures over the input frame, wherever the camera points.
#pragma once

#include <algorithm>
#include <vector>

#include "background/regions.h"
#include "background/render/components.h"
#include "background/render/enlarge.h"

namespace rpca::render {

class Projection {
 public:
  // `at_rest` takes the model's pixels to the frame's while the camera is still.
  Projection(const VideoFormat& format, const Affine& at_rest)
      : format_(format),
        at_rest_(at_rest),
        columns_(divide_up(format.width, kTileWidth)),
        host_wanted_(static_cast<std::size_t>(columns_) * divide_up(format.height, kTileHeight)) {}

  // The picture is 0 but around its blobs, so only there does project() have work to do.
  template <class Executor>
  void aim(Executor& executor, Plane<const std::uint8_t> picture, const Affine& to_frame,
           const std::vector<Blob>& blobs) {
    aim(executor, picture, to_frame, mark_tiles(to_frame, blobs));
    everywhere_ = false;
    if (empty_) return;
    if (wanted_.empty()) wanted_ = Image<std::uint8_t>(executor, columns_, rows());
    upload(executor, host_wanted_.data(), wanted_.plane());
  }

  template <class Executor>
  void aim_everywhere(Executor& executor, Plane<const std::uint8_t> picture,
                      const Affine& to_frame) {
    aim(executor, picture, to_frame, Box{0, 0, format_.width, format_.height});
    everywhere_ = true;
  }

  // Gives the sink the level of gain * picture + offset at samples of a component of the frame.
  // Samples where the picture is 0 may be left out.
  template <class Executor, class Sink>
  void project(Executor& executor, const VideoFormat& format, int component, const Sink& sink,
               float gain, float offset = 0) const {
    if (empty_) return;
    enlarge(executor, Source<std::uint8_t>(picture_, gain, offset),
            from_frame_ * component_to_frame(format, component), format.component_width(component),
            format.component_height(component), sink, tiling(format, component));
  }

  bool empty() const { return empty_; }

  // The tiles that project() works on, unless it is empty.
  Tiling tiling(const VideoFormat& format, int component) const {
    if (everywhere_) return {};
    const ComponentLayout& layout = format.pixels->components[component];
    return {kTileWidth >> layout.shift_x, kTileHeight >> layout.shift_y, wanted_};
  }

  // Fills a component with `zero` where the picture is 0, up to `full` where it is 255.
  template <class Executor, class T>
  void draw(Executor& executor, const VideoFormat& format, int component, Plane<T> target, int zero,
            int full) const {
    if (!everywhere_ || zero == full) fill(executor, target, static_cast<T>(zero));
    if (zero == full) return;
    const SampleScale scale = sample_scale(*format.pixels);
    project(executor, format, component, StoreSample<T>{target, scale},
            static_cast<float>(full - zero) / (255 * scale.unit),
            static_cast<float>(zero) / scale.unit);
  }

 private:
  static constexpr int kTileWidth = 64;
  static constexpr int kTileHeight = 16;
  static constexpr int kFringe = 4;               // how far beyond a blob its graded edge may reach
  static constexpr double kInvisibleTurn = 0.05;  // in pixels, at the far corner

  int rows() const { return static_cast<int>(host_wanted_.size()) / columns_; }

  template <class Executor>
  void aim(Executor& executor, Plane<const std::uint8_t> picture, const Affine& to_frame,
           const Box& busy) {
    empty_ = busy.width == 0;
    picture_ = picture;
    from_frame_ = to_frame.inverse();
    const double turn = std::max(std::abs(to_frame.xy), std::abs(to_frame.yx));
    if (!empty_ && turn * std::max(picture.width, picture.height) > kInvisibleTurn)
      straighten(executor, busy);
  }

  // Returns the pixels around all marked tiles.
  Box mark_tiles(const Affine& to_frame, const std::vector<Blob>& blobs) {
    std::fill(host_wanted_.begin(), host_wanted_.end(), 0);
    const Plane<std::uint8_t> wanted{host_wanted_.data(), columns_, rows(), columns_};
    Box busy;
    for (const Blob& blob : blobs) {
      const Box box = frame_box(grown(blob, kFringe), to_frame, format_);
      if (box.width == 0 || box.height == 0) continue;
      const int left = box.x / kTileWidth;
      const int top = box.y / kTileHeight;
      const int right = divide_up(box.x + box.width, kTileWidth);
      const int bottom = divide_up(box.y + box.height, kTileHeight);
      for (int y = top; y < bottom; ++y) std::fill(wanted.row(y) + left, wanted.row(y) + right, 1);
      busy = united(busy, {left * kTileWidth, top * kTileHeight, (right - left) * kTileWidth,
                           (bottom - top) * kTileHeight});
    }
    return busy;
  }

  // Turning the small picture first leaves only an enlargement along the axes.
  template <class Executor>
  void straighten(Executor& executor, const Box& busy) {
    if (straight_.empty()) {
      straight_ = Image<std::uint8_t>(executor, picture_.width, picture_.height);
    }
    const Affine to_rest = at_rest_.inverse();
    const Point first = to_rest({busy.x - 1.0, busy.y - 1.0});
    const Point last = to_rest({1.0 * busy.x + busy.width, 1.0 * busy.y + busy.height});
    const int left = std::max(static_cast<int>(first.x), 0);
    const int top = std::max(static_cast<int>(first.y), 0);
    const Plane<std::uint8_t> part = straight_.plane().window(
        left, top, std::min(static_cast<int>(last.x) + 2, picture_.width) - left,
        std::min(static_cast<int>(last.y) + 2, picture_.height) - top);
    const Affine part_to_frame = at_rest_ * Affine{1, 0, 1.0 * left, 0, 1, 1.0 * top};
    warp(executor, picture_, part, from_frame_ * part_to_frame, {Resampling::Linear});
    picture_ = part;
    from_frame_ = part_to_frame.inverse();
  }

  static Blob grown(Blob blob, int margin) {
    blob.left -= margin;
    blob.top -= margin;
    blob.right += margin;
    blob.bottom += margin;
    return blob;
  }

  VideoFormat format_;
  Affine at_rest_;
  int columns_;
  std::vector<std::uint8_t> host_wanted_;
  Image<std::uint8_t> wanted_;
  Image<std::uint8_t> straight_;
  Plane<const std::uint8_t> picture_;
  Affine from_frame_;
  bool empty_ = true;
  bool everywhere_ = false;
};

}  // namespace rpca::render
