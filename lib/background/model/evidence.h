// Scores each pixel's residual against its own thresholds: 0 is background, 255 is surely not.
#pragma once

#include "background/model/weights.h"

namespace rpca::background {

// What is taken off a residual because this frame is known to fit badly.
struct Slack {
  Fixed constant;  // while the light fits badly
  Share of_level;  // while it is changing
  Share of_edge;   // while the camera is shaking
};

constexpr int kScoreUnit = kRatioUnit * kRatioUnit;

// The slope, as a share of the residual nearby, that the soft edge of a shadow may have.
constexpr float kPenumbra = 0.55;
// Darkness alone may be a shadow. It scores this much, and this multiple of what texture and
// colour score.
constexpr float kShadeCap = 0.45;
constexpr float kShadeWitness = 2.5;
// Blur spreads a strong object beyond its outline, which lies at this share of the residual nearby.
constexpr float kHalo = 0.2;
constexpr float kColorHalo = 0.65;

// A pixel whose own residual is below this share of its threshold is scored by that alone, which
// spares most of a picture the rest of the work. In colour, which is noisier, it counts for less.
constexpr float kQuiet = 0.45;
constexpr float kQuietColorShare = 0.4;
// From this score on, colour has the luma of a pixel looked at in full.
constexpr float kLoudColor = 0.6;

template <class Width>
RPCA_KERNEL FixedLanes<Width> score_of(FixedLanes<Width> feature, FixedLanes<Width> weight) {
  constexpr int kLargestRatio = 5 * kRatioUnit / 2;
  const auto ratio = within(times(feature, weight), 0, kLargestRatio);
  return ratio * ratio;
}

struct ColorEvidenceKernel {
  Residual residual;
  Plane<const Level> noise;
  Plane<const Share> weights;
  Slack slack;
  Plane<Fixed> scores;  // as wide as luma

  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> at) const {
    const auto ratio = times(residual.own_color(at), at(weights));
    const auto loud = ratio > fixed(kQuiet, kRatioUnit);
    const auto guess = times(ratio * ratio, share(kQuietColorShare));
    if (!any_of(loud)) return at.store_twice(scores, guess);
    const auto own = residual.own_color(at) + at(noise);
    const auto excess = least(residual.color(at), own) - slack.constant / 2 -
                        times(saturation(residual.lit, at), slack.of_level);
    const auto halo = own < times(residual.color_peak(at), share(kColorHalo));
    at.store_twice(scores, choose(loud, ~halo & score_of(excess, at(weights)), guess));
  }
};

struct EvidenceKernel {
  Residual residual;
  Plane<const Level> noise;
  Plane<const Share> level_weights;
  Plane<const Share> texture_weights;
  Plane<const Fixed> color_scores;
  Slack slack;
  Plane<std::uint8_t> evidence;

  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> at) const {
    const auto weight = at(level_weights);
    const auto color = at.on_row(at.y / 2)(color_scores);
    const auto ratio = times(residual.own(at), weight);
    const auto loud = (ratio > fixed(kQuiet, kRatioUnit)) | (color > fixed(kLoudColor, kScoreUnit));
    const auto guess = (ratio * ratio + color) >> 3;
    if (!any_of(loud)) return at.store(evidence, guess);
    const auto luma = residual.luma(at);
    const auto blur = times(luma.edge, slack.of_edge);
    const auto doubt = slack.constant + times(at(residual.lit[0]), slack.of_level);

    // The pixel's own residual stops the 3x3 features from spreading past an outline.
    const auto own = residual.own(at) + at(noise);
    const auto level = score_of(least(luma.mean, own) - doubt - blur - blur, weight);
    const auto peak = residual.peak(at);
    const auto penumbra = times(times(peak, luma.shade), share(kPenumbra / 4));
    const auto texture =
        least(score_of(luma.texture - penumbra - (doubt >> 2) - blur, at(texture_weights)),
              score_of(own, weight) << 2);
    const auto other = texture + color;

    const auto cap = fixed(kShadeCap, kScoreUnit) +
                     (times(least(other, 2 * kScoreUnit), share(kShadeWitness / 8)) << 3);
    const auto sum = level - times(most(level - cap, 0), luma.shade) + other;

    const auto score = choose(own < times(peak, share(kHalo)), sum >> 3, sum);

    // Even at a score of 1, and certain at 5.
    at.store(evidence, choose(loud, least(least(score >> 3, 96 + (score >> 5)), 255), guess));
  }
};

}  // namespace rpca::background
