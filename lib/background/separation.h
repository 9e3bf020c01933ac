// What the background model makes of one frame.
#pragma once

#include <vector>

#include "compute/plane.h"
#include "imaging/level.h"
#include "rpca/affine.h"

namespace rpca {

// Limited-range Y, U and V. Chroma is half as wide and high, and neutral for gray video.
template <class T>
using Yuv = Vec<Plane<T>, 3>;

// The same map for the chroma planes.
inline Affine for_component(const Affine& map, int component) {
  return component == 0 ? map : Affine::resize(0.5, 0.5) * map * Affine::resize(2, 2);
}

// A connected piece of the foreground, in the model's pixels.
struct Blob {
  int left, top, right, bottom;  // right and bottom lie just outside
  int area;
  float strength;  // 0 to 1
};

// The planes are in the executor's memory and the model's coordinates, and last until the next
// frame. Their sides are even.
struct Separation {
  Plane<const std::uint8_t> matte;  // foreground above 127; graded at edges, 0 elsewhere
  Yuv<const Level> frame;           // D
  Yuv<const Level> background;      // L, lit as the frame is
  Affine to_frame;                  // from the model's pixels to those of the input frame
  std::vector<Blob> blobs;          // in raster order

  bool lighting_changed = false;
  bool camera_moving = false;  // panning or zooming, not shaking
  bool signal_lost = false;

  int rank = 1;     // basis images in use
  float noise = 0;  // typical luma noise, on the 8-bit scale
};

}  // namespace rpca
