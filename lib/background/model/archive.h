// Copies the model to and from a snapshot, which may be of another size.
#pragma once

#include <algorithm>
#include <optional>

#include "background/model/modes.h"
#include "background/model/reseat.h"
#include "background/snapshot.h"
#include "imaging/shrink.h"

namespace rpca::background {

template <class From, class To>
struct CastKernel {
  Plane<const From> source;
  Plane<To> target;
  float low = -kMaxLevel;
  float high = kMaxLevel;

  RPCA_KERNEL void operator()(int x, int y) const {
    target(x, y) = static_cast<To>(clamped<float>(source(x, y), low, high));
  }
};

template <class Executor>
std::vector<Level> save_plane(Executor& executor, Plane<Level> plane) {
  std::vector<Level> values(static_cast<std::size_t>(plane.width) * plane.height);
  download(executor, plane, values.data());
  return values;
}

template <class Executor>
ModelSnapshot save_model(Executor& executor, const Memory& memory,
                         const std::optional<Modes>& modes) {
  ModelSnapshot snapshot;
  snapshot.width = memory.plate[0].width;
  snapshot.height = memory.plate[0].height;
  snapshot.modes.resize(modes ? modes->active() : 0);
  for (int c = 0; c < 3; ++c) {
    snapshot.plate[c] = save_plane(executor, memory.plate[c]);
    const Image<Level> levels(executor, memory.plate[c].width, memory.plate[c].height);
    shrink(executor, Plane<const Level>(memory.noise[c]), levels.plane());
    snapshot.noise[c] = save_plane(executor, levels.plane());
    for (int k = 0; k < static_cast<int>(snapshot.modes.size()); ++k) {
      executor.for_each(levels.width(), levels.height(),
                        CastKernel<float, Level>{modes->mode(k)[c], levels});
      snapshot.modes[k][c] = save_plane(executor, levels.plane());
    }
  }
  return snapshot;
}

// Resampling overshoots, and a file may hold anything, so the values are limited.
template <class Executor, class T>
void load_plane(Executor& executor, const std::vector<Level>& values, int width, Plane<T> target,
                float low, float high) {
  const Image<Level> stored(executor, width, static_cast<int>(values.size()) / width);
  const Image<Level> resized(executor, target.width, target.height);
  upload(executor, values.data(), stored.plane());
  warp(executor, stored.plane(), resized.plane(),
       Affine::resize(1.0 * stored.width() / target.width, 1.0 * stored.height() / target.height));
  executor.for_each(target.width, target.height, CastKernel<Level, T>{resized, target, low, high});
  executor.sync();
}

inline bool has_color(const ModelSnapshot& snapshot) {
  const auto colored = [](const std::vector<Level>& chroma) {
    return std::any_of(chroma.begin(), chroma.end(), [](Level each) { return each != kNeutral; });
  };
  return colored(snapshot.plate[1]) || colored(snapshot.plate[2]);
}

template <class Executor>
void load_model(Executor& executor, const ModelSnapshot& snapshot, const Memory& memory,
                std::optional<Modes>& modes) {
  const int count = modes ? std::min<int>(modes->capacity(), snapshot.modes.size()) : 0;
  if (modes) modes->activate(count);

  for (int c = 0; c < 3; ++c) {
    const int width = c == 0 ? snapshot.width : snapshot.width / 2;
    load_plane(executor, snapshot.plate[c], width, memory.plate[c], 0, kMaxLevel);
    load_plane(executor, snapshot.noise[c], width, memory.noise[c].plane(), 0, kMaxNoise);
    for (int k = 0; k < count; ++k) {
      load_plane(executor, snapshot.modes[k][c], width, modes->mode(k)[c], -kMaxLevel, kMaxLevel);
    }
  }
  reset_ages(executor, memory, kMaxAge);
}

}  // namespace rpca::background
