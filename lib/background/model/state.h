// The planes that the stages of the background model share.
#pragma once

#include <array>

#include "background/separation.h"
#include "compute/fixed.h"
#include "imaging/stencil.h"

namespace rpca::background {

constexpr float kUnit = kLevelUnit;
constexpr Level kBlack = 16 * kLevelUnit;
constexpr Level kNeutral = 128 * kLevelUnit;
constexpr Level kClipped = 232 * kLevelUnit;  // above this the sensor may have saturated
constexpr Level kMaxNoise = 96 * kLevelUnit;

// Rounds a value from 0 to kMaxLevel.
// NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and lround does not vectorise.
RPCA_KERNEL Level to_level(float value) { return static_cast<Level>(value + 0.5F); }

RPCA_KERNEL Level to_clamped_level(float value) {
  return to_level(clamped(value, 0.0F, float{kMaxLevel}));
}

template <class Width>
RPCA_KERNEL FixedLanes<Width> saturation(const Yuv<const Level>& picture, Pixels<Width> at) {
  return size_of(at(picture[1]) - kNeutral) + size_of(at(picture[2]) - kNeutral);
}

// Every `stride`th row of chroma from `first`, with its two rows of luma.
struct Rows {
  int first = 0;
  int stride = 1;
  bool brief = false;  // only pixels where something is going on are attended to

  // Those are the pixels where the plate is young,
  template <class Value>
  RPCA_KERNEL Value unsettled(Value support) const {
    constexpr float kMatureTicks = 128;
    return support < (brief ? fixed(kMatureTicks, 1) : 32767);
  }

  // and those that are or were just now covered.
  template <class Value>
  RPCA_KERNEL Value attended(Value support, Value cover, Value held) const {
    return unsettled(support) | ((cover | held) > 0);
  }

  int count(int chroma_height) const { return divide_up(chroma_height - first, stride); }

  // From the rows of a kernel's grid to those of the picture.
  template <class Width>
  RPCA_KERNEL Pixels<Width> chroma(Pixels<Width> at) const {
    return at.on_row(first + at.y * stride);
  }
  template <class Width>
  RPCA_KERNEL Pixels<Width> luma(Pixels<Width> at) const {
    return at.on_row(2 * (first + at.y / 2 * stride) + at.y % 2);
  }
};

class YuvImage {
 public:
  YuvImage() = default;

  template <class Executor>
  YuvImage(Executor& executor, int width, int height, int margin = 1)
      : images_{Image<Level>(executor, width, height, margin),
                Image<Level>(executor, width / 2, height / 2, margin),
                Image<Level>(executor, width / 2, height / 2, margin)} {}

  Plane<Level> operator[](int component) const { return images_[component].plane(); }

  template <class T>
  operator Yuv<T>() const {
    return {{images_[0], images_[1], images_[2]}};
  }

 private:
  std::array<Image<Level>, 3> images_;
};

// A duration in 16 bits: the first kFineTicks count short ticks, the rest whole seconds.
using Age = std::int16_t;

constexpr int kTicksPerSecond = 64;
constexpr int kFineTicks = 16 * kTicksPerSecond;
constexpr int kMaxAge = kMaxLevel;

inline Age age_of(double seconds) {
  const double fine_seconds = double{kFineTicks} / kTicksPerSecond;
  const double ticks =
      seconds < fine_seconds ? seconds * kTicksPerSecond : kFineTicks + seconds - fine_seconds;
  return static_cast<Age>(lesser(ticks, double{kMaxAge}));
}

// What to add to an Age for the time from `before` to `now`.
struct AgeStep {
  Age fine = 0;
  Age coarse = 0;

  AgeStep(double before, double now)
      : fine(whole(before * kTicksPerSecond, now * kTicksPerSecond)), coarse(whole(before, now)) {}

  template <class Width>
  RPCA_KERNEL FixedLanes<Width> operator()(FixedLanes<Width> age) const {
    return least(age + choose(age < kFineTicks, fine, coarse), kMaxAge);
  }

 private:
  static Age whole(double before, double now) {
    return static_cast<Age>(lesser(std::floor(now) - std::floor(before), 512.0));
  }
};

// The ways in which a pixel can differ from the background. Colour has chroma's resolution.
enum Feature { kLevelFeature, kTextureFeature, kColorFeature };

template <class Executor>
std::array<Image<Fixed>, 3> feature_images(Executor& executor, int width, int height) {
  return {Image<Fixed>(executor, width, height), Image<Fixed>(executor, width, height),
          Image<Fixed>(executor, width / 2, height / 2)};
}

template <class T>
Yuv<T> planes_of(const std::array<Image<Fixed>, 3>& images) {
  return {{images[0], images[1], images[2]}};
}

// What the model remembers of each pixel, besides the further basis images.
struct Memory {
  template <class Executor>
  Memory(Executor& executor, int width, int height)
      : plate(executor, width, height),
        noise(feature_images(executor, width, height)),
        recent(executor, width, height),
        support(executor, width, height),
        still(executor, width, height),
        held(executor, width, height),
        unrest(executor, width, height),
        cover(executor, width, height) {}

  YuvImage plate;                     // the first basis image: the mean background
  std::array<Image<Level>, 3> noise;  // the usual reach of the residual, for each Feature
  Image<Level> recent;                // a second background of short memory, luma only
  Image<Age> support;                 // for how long the plate has been seen; 0 asks for a new one
  Image<Age> still;     // for how long a covered pixel has matched `recent`; negative if paused
  Image<Age> held;      // for how long it has been covered
  Image<Level> unrest;  // how often something that goes nowhere has lately come over it
  Image<std::uint8_t> cover;  // the blurred mask of the latest frame
};

// Where the blurred mask keeps a pixel out of the background.
constexpr int kCovered = 16;

}  // namespace rpca::background
