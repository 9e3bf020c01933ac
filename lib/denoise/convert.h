// Between frames of any format and the denoiser's pictures of luma and chroma.
#pragma once

#include "denoise/rgb.h"
#include "denoise/walks.h"
#include "imaging/planar.h"

namespace rpca::denoise {

// The rows of a frame that make up one picture: all of them, or one field.
struct FieldRows {
  bool interlaced;
  int parity;

  int count(int rows) const { return interlaced ? (rows + 1 - parity) / 2 : rows; }

  template <class T>
  Plane<T> of(Plane<T> plane) const {
    return interlaced ? plane.field(parity) : plane;
  }
};

// The second field of a very short frame may have no chroma, or nothing at all.
inline Layout layout_of(const VideoFormat& format, FieldRows rows) {
  Layout layout;
  layout.from_rgb = format.pixels->model == ColorModel::Rgb;
  layout.limited_range = !format.full_range && !layout.from_rgb;
  for (int p = 0; p < format.pixels->color_count(); ++p) {
    const ComponentLayout& component = format.pixels->components[p];
    const int height = rows.count(format.component_height(p));
    if (height == 0) break;
    layout.planes[p] = {format.component_width(p), height, component.shift_x, component.shift_y};
    layout.plane_count = p + 1;
  }
  return layout;
}

template <class T>
struct ImportKernel {
  Plane<const T> source;
  Plane<float> target;
  float gain;

  RPCA_KERNEL void operator()(int x, int y) const { target(x, y) = gain * source(x, y); }
};

template <class T, class Correction>
struct ExportKernel {
  Plane<const float> source;
  Plane<T> target;
  Correction unclip;
  Quantiser<T> quantise;

  RPCA_KERNEL void operator()(int x, int y) const { target(x, y) = quantise(unclip(source(x, y))); }
};

// A finished picture.
struct Result {
  Planes planes;
  std::array<Clipping, kMaxPlanes> clipping;
};

// All the samples of one plane in memory, whichever components they belong to.
template <class T>
Plane<T> samples_of(const FrameView& frame, int plane) {
  return {reinterpret_cast<T*>(frame.data[plane]),
          static_cast<int>(frame.format.plane_row_bytes(plane) / sizeof(T)),
          frame.format.plane_rows(plane),
          frame.stride[plane] / static_cast<std::ptrdiff_t>(sizeof(T))};
}

inline bool is_rgb(const FrameView& frame) { return frame.format.pixels->model == ColorModel::Rgb; }

// Calls function(step, red_sign), with the step as a std::integral_constant.
template <class Function>
void with_rgb_order(const PixelFormat& pixels, const Function& function) {
  const ComponentLayout& red = pixels.components[0];
  const int red_sign = red.offset == 0 ? 1 : -1;
  red.step == 3 ? function(std::integral_constant<int, 3>(), red_sign)
                : function(std::integral_constant<int, 4>(), red_sign);
}

// A staged frame that planes are imported from.
class InputFrame {
 public:
  template <class Executor>
  void read(Executor& executor, const FrameView& staged) {
    frame_ = staged;
    if (!is_rgb(frame_)) planar_.read(executor, staged);
  }

  const FrameView& view() const { return frame_; }

  template <class Executor>
  void import_plane(Executor& executor, FieldRows rows, int p, Plane<float> target) const {
    const PixelFormat& pixels = *frame_.format.pixels;
    if (is_rgb(frame_)) {
      return with_rgb_order(pixels, [&](auto step, int red_sign) {
        const auto source = rows.of(samples_of<const std::uint8_t>(frame_, 0));
        executor.for_each(
            target.width, target.height,
            ImportRgbKernel<decltype(step)::value>::for_plane(p, red_sign, source, target));
      });
    }
    with_sample_type(pixels, [&](auto sample) {
      using T = decltype(sample);
      executor.for_each(target.width, target.height,
                        ImportKernel<T>{rows.of(planar_.component<const T>(p)), target,
                                        1 / sample_scale(pixels).unit});
    });
  }

 private:
  FrameView frame_;
  PlanarFrame planar_;
};

// `input` is read only for its alpha, if it has any.
template <class Executor>
void export_rgb(Executor& executor, const Result& result, FieldRows rows, const FrameView& input,
                const FrameView& output) {
  const PixelFormat& pixels = *output.format.pixels;
  with_rgb_order(pixels, [&](auto step, int red_sign) {
    with_unclip(result.clipping[0], kRgbNoiseGain, [&](auto unclip) {
      executor.for_each(result.planes[0].width, result.planes[0].height,
                        ExportRgbKernel<decltype(step)::value, decltype(unclip)>{
                            result.planes, rows.of(samples_of<const std::uint8_t>(input, 0)),
                            rows.of(samples_of<std::uint8_t>(output, 0)),
                            static_cast<float>(red_sign), unclip, Quantiser<std::uint8_t>(pixels)});
    });
  });
}

template <class Executor>
void export_planes(Executor& executor, const Result& result, FieldRows rows,
                   const PlanarFrame& frame) {
  const PixelFormat& pixels = *frame.format().pixels;
  with_sample_type(pixels, [&](auto sample) {
    using T = decltype(sample);
    for (int p = 0; p < layout_of(frame.format(), rows).plane_count; ++p) {
      const Plane<float> source = result.planes[p];
      with_unclip(result.clipping[p], 1, [&](auto unclip) {
        for_each_reading_ahead(
            executor, source.width, source.height,
            ExportKernel<T, decltype(unclip)>{source, rows.of(frame.component<T>(p)), unclip,
                                              Quantiser<T>(pixels)});
      });
    }
  });
}

}  // namespace rpca::denoise
