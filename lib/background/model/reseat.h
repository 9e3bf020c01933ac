// Starts the model's memory from a picture, and moves it after the camera has turned.
#pragma once

#include "background/model/camera.h"

namespace rpca::background {

// For each Feature, until it has been measured.
constexpr Level kFirstNoise[] = {3 * kLevelUnit, 2 * kLevelUnit, kLevelUnit};

template <class Executor>
void reset_ages(Executor& executor, const Memory& memory, Age support) {
  fill(executor, memory.support.plane(), support);
  for (const Image<Age>* age : {&memory.still, &memory.held, &memory.unrest}) {
    fill(executor, age->plane(), 0);
  }
  fill(executor, memory.cover.plane(), 0);
}

template <class Executor>
void start_memory(Executor& executor, const Memory& memory, Yuv<const Level> picture) {
  for (int c = 0; c < 3; ++c) {
    copy(executor, picture[c], memory.plate[c]);
    fill(executor, memory.noise[c].plane(), kFirstNoise[c]);
  }
  reset_ages(executor, memory, 1);
}

// A paused rest is negative, and cannot be interpolated.
struct ResumeRestKernel {
  Plane<Age> still;

  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> at) const {
    at.store(still, size_of(at(still)));
  }
};

// Takes the memory into the coordinates of `picture`, which fills the newly seen strip.
template <class Executor>
void move_memory(Executor& executor, const Memory& memory, const Affine& pose,
                 Yuv<const Level> picture, const YuvImage& spare, Plane<std::uint8_t> spare_bytes) {
  const Affine back = pose.inverse();
  const auto move = [&](auto plane, auto work, int component, Resampling resampling) {
    copy(executor, plane, work);
    warp(executor, work, plane, for_component(back, component), {resampling});
  };
  for (int c = 0; c < 3; ++c) {
    move(memory.plate[c], spare[c], c, Resampling::Cubic);
    fill_outside(executor, memory.plate[c], for_component(back, c), picture[c]);
    const int component = c == kColorFeature ? 1 : 0;
    move(memory.noise[c].plane(), spare[component], component, Resampling::Linear);
  }
  for_pixels(executor, memory.still.width(), memory.still.height(), ResumeRestKernel{memory.still});
  for (const Image<Level>* image : {&memory.recent, &memory.support, &memory.still}) {
    move(image->plane(), spare[0], 0, Resampling::Linear);
  }
  move(memory.cover.plane(), spare_bytes, 0, Resampling::Linear);
  fill_outside(executor, memory.support.plane(), back, Flat<Age>{1});
  fill_outside(executor, memory.cover.plane(), back, Flat<std::uint8_t>{0});
  fill(executor, memory.held.plane(), 0);
  fill(executor, memory.unrest.plane(), 0);
}

}  // namespace rpca::background
