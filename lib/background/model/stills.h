// Decides what becomes of foreground that has stopped. It is held, and then absorbed whole; but at
// once if it is a ghost, which is an object that has left and shows its outline only in the
// background, or a patch of light, which has no sharp outline at all.
#pragma once

#include "background/model/state.h"
#include "compute/components.h"

namespace rpca::background {

// How long foreground must rest before it is judged.
constexpr float kSettledTicks = 20;
// By how many 8-bit levels one picture's outline must be the sharper to win a vote.
constexpr float kOutlineMargin = 4;
// Noise adds about this many sigmas to the sharpest step in the frame, and hides a ghost's outline.
constexpr float kNoiseStep = 3;
// A verdict needs this many votes, and at most this share of as many against other foreground.
constexpr float kLeastVotes = 8;
constexpr float kMostInner = 0.25;
constexpr float kMostGhostInner = 2;
// A ghost has this many votes for the background for each one for the frame. Light has less than
// this share for the frame.
constexpr float kGhostOdds = 1.6;
constexpr float kLeastSharp = 0.1;

struct MarkStillKernel {
  Plane<const std::uint8_t> matte;
  Plane<const Age> still;
  Plane<std::uint8_t> marks;

  RPCA_KERNEL void operator()(int x, int y) const {
    const std::uint8_t value = matte(x, y);
    marks(x, y) = still(x, y) >= static_cast<Age>(kSettledTicks) ? value : 0;
  }
};

enum StillSum { kInFrame, kInFrameOrNoise, kInBackground, kSoftOutline, kInnerOutline, kOverdue };

struct MeasureStill {
  static constexpr int kReach = 3;
  static constexpr int kSampleStep = 2;

  Plane<const std::uint8_t> marks;
  Plane<const std::uint8_t> matte;
  Plane<const Age> still;
  Yuv<const Level> frame;
  Yuv<const Level> lit;
  Age hold;
  float noise_step;

  // The sharpest step in a picture on a line across the outline.
  RPCA_KERNEL static int step(const Yuv<const Level>& picture, int x, int y, int dx, int dy) {
    int sharpest = 0;
    for (int i = -kReach; i < kReach; ++i) {
      const auto change = [&](int c, int shift) {
        return abs(picture[c].nearest((x + i * dx) >> shift, (y + i * dy) >> shift) -
                   picture[c].nearest((x + (i + 2) * dx) >> shift, (y + (i + 2) * dy) >> shift));
      };
      sharpest = greater(sharpest, change(0, 0) + change(1, 1) + change(2, 1));
    }
    return sharpest;
  }

  RPCA_KERNEL void vote(int x, int y, int dx, int dy, ComponentSums& sums) const {
    if (marks.nearest(x + dx, y + dy) > 127) return;
    if (matte.nearest(x + kReach * dx, y + kReach * dy) > 127) {
      ++sums[kInnerOutline];
      return;
    }
    const auto in_frame = static_cast<float>(step(frame, x, y, dx, dy));
    const auto in_background = static_cast<float>(step(lit, x, y, dx, dy));
    const float margin = kOutlineMargin * kUnit + 0.3F * lesser(in_frame, in_background);
    const float beyond_noise = greater(in_frame - noise_step, 0.0F);
    ++sums[beyond_noise > in_background + margin   ? kInFrame
           : in_frame > in_background + margin     ? kInFrameOrNoise
           : in_background > beyond_noise + margin ? kInBackground
                                                   : kSoftOutline];
  }

  RPCA_KERNEL ComponentSums operator()(int y, int begin, int end) const {
    ComponentSums sums{};
    if (y % kSampleStep == 0) {
      vote(begin, y, -1, 0, sums);
      vote(end - 1, y, 1, 0, sums);
    }
    for (int x = divide_up(begin, kSampleStep) * kSampleStep; x < end; x += kSampleStep) {
      vote(x, y, 0, -1, sums);
      vote(x, y, 0, 1, sums);
    }
    for (int x = begin; x < end; ++x) sums[kOverdue] += still(x, y) >= hold ? 1 : 0;
    return sums;
  }
};

struct AbsorbStill {
  Plane<Age> support;

  RPCA_KERNEL static bool absorbs(const Component& component) {
    const auto sum = [&](StillSum which) { return static_cast<float>(component.sums[which]); };
    const float sharp = sum(kInFrame) + sum(kInFrameOrNoise);
    const float outer = sharp + sum(kInBackground) + sum(kSoftOutline);
    const bool ghost = sum(kInBackground) > kGhostOdds * sum(kInFrame) + 2 &&
                       sum(kInnerOutline) <= kMostGhostInner * sum(kInBackground);
    const bool light = sharp < kLeastSharp * outer && sum(kInnerOutline) <= kMostInner * outer;
    return (outer >= kLeastVotes && (ghost || light)) ||
           2 * component.sums[kOverdue] > component.area;
  }

  RPCA_KERNEL void operator()(const Span& span, const Component& component) const {
    if (!absorbs(component)) return;
    Age* row = support.row(span.y);
    for (int x = span.begin; x < span.filled_end; ++x) row[x] = 0;
  }
};

// `marks` is scratch space.
template <class Executor>
void absorb_stills(Executor& executor, Components& components, const Memory& memory,
                   const Separation& separation, Plane<std::uint8_t> marks, double hold_time) {
  executor.for_each(marks.width, marks.height,
                    MarkStillKernel{separation.matte, memory.still, marks});
  components.label(
      executor, marks,
      MeasureStill{marks, separation.matte, memory.still, separation.frame, separation.background,
                   age_of(hold_time), static_cast<float>(kNoiseStep * kUnit * separation.noise)});
  components.visit(executor, AbsorbStill{memory.support});
}

}  // namespace rpca::background
