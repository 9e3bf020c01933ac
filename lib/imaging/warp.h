// Affine resampling of a plane.
#pragma once

#include "compute/executor.h"
#include "imaging/level.h"
#include "rpca/affine.h"
#include "rpca/processor.h"

namespace rpca {

enum class Resampling { Linear, Cubic };

// What lies beyond the source's edges.
enum class Edge { Clamp, Mirror };

// The cubic that keeps straight slopes straight, and amplifies nothing however often it is used.
constexpr float kCatmullRom = 0.5F;

struct WarpOptions {
  Resampling resampling = Resampling::Cubic;
  Edge edge = Edge::Clamp;
  int significant_bits = 0xFFFF;  // the mask of them in uint16_t samples: SampleScale::maximum
  float sharpness = kCatmullRom;  // of the cubic: minus Keys' a, below 1
};

// An Affine that kernels can use.
struct KernelAffine {
  float xx = 1, xy = 0, x0 = 0;
  float yx = 0, yy = 1, y0 = 0;

  static KernelAffine from(const Affine& a) {
    const auto f = [](double value) { return static_cast<float>(value); };
    return {f(a.xx), f(a.xy), f(a.x0), f(a.yx), f(a.yy), f(a.y0)};
  }
  Affine exact() const { return {xx, xy, x0, yx, yy, y0}; }

  RPCA_KERNEL float x(float from_x, float from_y) const { return xx * from_x + xy * from_y + x0; }
  RPCA_KERNEL float y(float from_x, float from_y) const { return yx * from_x + yy * from_y + y0; }

  // Whether a pixel is taken to at least `margin` inside the outermost pixels of a plane.
  template <class T>
  RPCA_KERNEL bool lands_in(Plane<T> plane, int from_x, int from_y, float margin) const {
    const float u = x(static_cast<float>(from_x), static_cast<float>(from_y));
    const float v = y(static_cast<float>(from_x), static_cast<float>(from_y));
    return lesser(lesser(u, static_cast<float>(plane.width - 1) - u),
                  lesser(v, static_cast<float>(plane.height - 1) - v)) >= margin;
  }
};

// The weights of samples -1, 0, 1 and 2 at `t` from 0 to 1.
RPCA_KERNEL Vec<float, 4> cubic_weights(float t, float sharpness = kCatmullRom) {
  const float bend = sharpness * t * (1 - t);
  const float step = t * t * (3 - 2 * t);
  return {{-bend * (1 - t), 1 - step + bend * t, step + bend * (1 - t), -bend * t}};
}

RPCA_KERNEL int fold_index(int index, int size, Edge edge) {
  if (edge == Edge::Clamp || (index >= 0 && index < size)) return clamped(index, 0, size - 1);
  const int phase = (index < 0 ? -1 - index : index) % (2 * size);
  return phase < size ? phase : 2 * size - 1 - phase;
}

constexpr float kFarCoordinate = 1e6F;  // keeps any coordinate within an int

// The value between pixels. This gathers: keep it off hot CPU loops.
template <Resampling Kind, class T>
RPCA_KERNEL float interpolate(Plane<T> source, float x, float y, Edge edge = Edge::Clamp,
                              float sharpness = kCatmullRom) {
  constexpr int kFirst = Kind == Resampling::Cubic ? 0 : 1;
  x = clamped(x, -kFarCoordinate, kFarCoordinate);
  y = clamped(y, -kFarCoordinate, kFarCoordinate);
  const float left = floorf(x);
  const float top = floorf(y);
  const auto weights = [=](float t) {
    return Kind == Resampling::Cubic ? cubic_weights(t, sharpness)
                                     : Vec<float, 4>{{0, 1 - t, t, 0}};
  };
  const Vec<float, 4> across = weights(x - left);
  const Vec<float, 4> down = weights(y - top);
  float sum = 0;
  RPCA_UNROLL
  for (int j = kFirst; j < 4 - kFirst; ++j) {
    const T* row = source.row(fold_index(static_cast<int>(top) + j - 1, source.height, edge));
    float line = 0;
    RPCA_UNROLL
    for (int i = kFirst; i < 4 - kFirst; ++i) {
      line += across[i] * row[fold_index(static_cast<int>(left) + i - 1, source.width, edge)];
    }
    sum += down[j] * line;
  }
  return sum;
}

// The nearest value that a sample can hold. A Level may be any int16_t.
template <class T>
RPCA_KERNEL T to_sample(float value, int significant_bits) {
  if constexpr (std::is_signed_v<T>) {
    return static_cast<T>(rounded(clamped(value, -32768.0F, 32767.0F)));
  } else {
    const int mask = sizeof(T) == 1 ? 0xFF : significant_bits;
    const float half_step = 0.5F * static_cast<float>(mask & -mask);
    const float limited = clamped(value, 0.0F, static_cast<float>(mask));
    return static_cast<T>(static_cast<int>(limited + half_step) & mask);
  }
}

template <class T>
struct WarpKernel {
  Plane<const T> source;
  Plane<T> target;
  KernelAffine map;
  WarpOptions options;

  RPCA_KERNEL void operator()(int x, int y) const {
    const float u = map.x(static_cast<float>(x), static_cast<float>(y));
    const float v = map.y(static_cast<float>(x), static_cast<float>(y));
    const float value =
        options.resampling == Resampling::Cubic
            ? interpolate<Resampling::Cubic>(source, u, v, options.edge, options.sharpness)
            : interpolate<Resampling::Linear>(source, u, v, options.edge);
    target(x, y) = to_sample<T>(value, options.significant_bits);
  }
};

class CpuExecutor;

// WarpKernel's result to within rounding, without gathers where the map is near the identity.
template <class T>
void warp_on_cpu(CpuExecutor& executor, Plane<const T> source, Plane<T> target, const Affine& map,
                 const WarpOptions& options);

// target(p) = source(map(p)), for uint8_t, uint16_t or Level. The planes must not overlap. Nothing
// is filtered out first: to reduce by much more than half, use shrink().
template <class Executor, class T>
void warp(Executor& executor, Plane<const typename Plane<T>::Value> source, Plane<T> target,
          const Affine& map, const WarpOptions& options = {}) {
  if constexpr (Executor::kBackend == Backend::Cpu) {
    warp_on_cpu(executor, source, target, map, options);
  } else {
    executor.for_each(target.width, target.height,
                      WarpKernel<T>{source, target, KernelAffine::from(map), options});
  }
}

}  // namespace rpca
