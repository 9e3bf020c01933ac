// The outputs that show the input too: what was removed, and the two side by side.
#pragma once

#include "denoise/convert.h"

namespace rpca::denoise {

template <class T>
struct RemovedKernel {
  Plane<const T> input;
  Plane<T> output;
  int grey;
  int maximum;
  bool has_fourth;  // every fourth sample is alpha or padding

  RPCA_KERNEL void operator()(int x, int y) const {
    const T before = input(x, y);
    const auto removed = static_cast<T>(clamped(grey + before - output(x, y), 0, maximum));
    output(x, y) = (x & 3) == (has_fourth ? 3 : -1) ? before : removed;
  }
};

// Turns the denoised frame into what a `view` other than Video shows of it and of the input.
template <class Executor>
void compose(Executor& executor, const FrameView& input, DenoiseOutput view,
             const FrameView& output) {
  const PixelFormat& pixels = *input.format.pixels;
  const SampleScale scale = sample_scale(pixels);
  VideoFormat left_half = input.format;
  left_half.width = input.format.width / 4 * 2;
  with_sample_type(pixels, [&](auto sample) {
    using T = decltype(sample);
    for (int plane = 0; plane < input.format.plane_count(); ++plane) {
      const Plane<const T> before = samples_of<const T>(input, plane);
      const Plane<T> after = samples_of<T>(output, plane);
      if (view == DenoiseOutput::Noise) {
        executor.for_each(after.width, after.height,
                          RemovedKernel<T>{before, after, static_cast<int>(kMidGrey * scale.unit),
                                           scale.maximum, pixels.component_count == 4});
      } else if (left_half.width > 0) {
        const auto half = static_cast<int>(left_half.plane_row_bytes(plane) / sizeof(T));
        copy(executor, before.window(0, 0, half, before.height),
             after.window(0, 0, half, after.height));
      }
    }
  });
}

}  // namespace rpca::denoise
