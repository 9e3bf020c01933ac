// Robust Gauss-Newton from coarse to fine, all in one team so that a GPU is asked only once.
#pragma once

#include "align/alignment.h"
#include "align/patch.h"
#include "align/pose_step.h"
#include "align/pyramid.h"

namespace rpca {

constexpr int kMaxPatches = 512;

struct DescentLevel {
  Plane<const Level> frame;
  const Patch* patches = nullptr;
  int count = 0;
};

struct Fit {
  KernelAffine pose;
  float confidence = 0;
};

struct Descent {
  Fit coarse;  // at the level where it began
  Fit best;
};

// How a descent saves time at its coarsest level. By default it never gives up.
struct Patience {
  int trial = 0;            // it gives up after this many samplings
  float promise = 0;        // if the confidence is below this and hardly rising,
  Fit rival;                // or if it ends worse than this fit of that level, or in its place,
  float travel = INFINITY;  // or once its steps add up to more pixels than this
  bool hasty = false;       // while next to nothing matches, steps are rough and lengthened
};

struct DescentKernel {
  static constexpr int kTeamSize = 256;
  static constexpr int kMaxReweightings = 8;  // for each sampling of the frame
  static constexpr float kHopeless = 0.03F;   // confidence
  static constexpr float kHaste = 2;          // shifts fall short when the pose is far out
  static constexpr float kRising = 0.015F;
  static constexpr float kGivenUp = -1;  // below any rival
  // These are in pixels of the level at hand.
  static constexpr float kFirstSpread = 0.3F;
  static constexpr float kLeastSpread = 0.01F;
  static constexpr float kLongestStep = 2;
  static constexpr float kUnsettled = 0.5F;
  static constexpr float kSettledCoarse = 0.25F;
  static constexpr float kSettled = 0.04F;

  struct Scratch {
    float x[kMaxPatches], y[kMaxPatches];  // as PoseStep has them
    float xx[kMaxPatches], xy[kMaxPatches], yy[kMaxPatches];
    float pull_x[kMaxPatches], pull_y[kMaxPatches];
    float variance[kMaxPatches];
    float vote[kMaxPatches];
    float found[kMaxPatches];
    float sought[kMaxPatches];
    PoseStep step;
  };

  Vec<DescentLevel, Pyramid::kMaxLevels> levels;
  int coarsest = 0;
  int samplings = 0;  // the most at the coarsest level
  int skip = 1;       // use every so many patches
  Motion motion = Motion::Similarity;
  KernelAffine guess;
  const Vec<float, 2>* shift = nullptr;  // if any: where in the reference the guess should start
  Patience patience;
  Descent* result = nullptr;

  RPCA_KERNEL float centre_x() const {
    return 0.5F * static_cast<float>(levels[0].frame.width - 1);
  }
  RPCA_KERNEL float centre_y() const {
    return 0.5F * static_cast<float>(levels[0].frame.height - 1);
  }

  // Compares each patch with the frame, and judges the pose.
  template <class Team>
  RPCA_KERNEL float sample(Team& team, Scratch& s, int level, const KernelAffine& pose) const {
    const DescentLevel& at = levels[level];
    const auto size = static_cast<float>(1 << level);
    const float origin = 0.5F * (size - 1);
    const float reach = 1 / sqrtf(squared(centre_x()) + squared(centre_y()));
    const float area = pose.xx * pose.yy - pose.xy * pose.yx;
    const KernelAffine strain{pose.yy / area - 1, -pose.xy / area,    0,
                              -pose.yx / area,    pose.xx / area - 1, 0};
    team.for_each_serial(at.count / skip, [&](int i) {
      const Patch& patch = at.patches[i * skip];
      const float x = patch.x * size + origin;
      const float y = patch.y * size + origin;
      PatchMatch match;
      if (patch.quality > 0) {
        match = match_patch(patch, at.frame, (pose.x(x, y) - origin) / size,
                            (pose.y(x, y) - origin) / size, strain);
      }
      s.x[i] = (x - centre_x()) * reach;
      s.y[i] = (y - centre_y()) * reach;
      s.xx[i] = patch.stiffness[0];
      s.xy[i] = patch.stiffness[1];
      s.yy[i] = patch.stiffness[2];
      s.pull_x[i] = match.pull_x;
      s.pull_y[i] = match.pull_y;
      s.variance[i] = match.variance;
      s.vote[i] = patch.quality * match.likeness;
      s.found[i] = patch.quality * match.found;
      // What has left the view counts a little, or a sliver of overlap could look certain.
      s.sought[i] = patch.quality * (match.visible ? 1 : 0.2F);
    });
    const auto total = team.sum(at.count / skip, 1, [&](int i, int) {
      return Vec<float, 2>{{s.found[i], s.sought[i]}};
    });
    // Some patches match anything by chance, and a few prove nothing.
    constexpr float kChance = 0.1F;
    constexpr float kDoubt = 1;
    return ramp(total[0] / (total[1] + kDoubt), kChance, 1);
  }

  // Fits a step to the patches' pulls. `spread`, the squared distance by which they typically
  // disagree with it, narrows from round to round and so shuts out whatever moves by itself.
  template <class Team>
  RPCA_KERNEL PoseStep fit(Team& team, Scratch& s, int count, Motion model, float precise,
                           float& spread) const {
    constexpr float kOutlier = 4;         // squared deviations at which a weight is a quarter
    constexpr float kTypicalMiss = 0.5F;  // the mean of miss / (miss + 1) that `spread` aims at
    PoseStep step{};
    for (int round = 0; round < kMaxReweightings; ++round) {
      const auto sums = team.sum(count, 1, [&](int i, int) {
        const float x = s.x[i];
        const float y = s.y[i];
        const float dx = step[0] * x + step[1] * y + step[2];
        const float dy = step[3] * x + step[4] * y + step[5];
        const float precision = 1 / (s.variance[i] + spread);
        const float miss = precision * (squared(s.pull_x[i] - s.xx[i] * dx - s.xy[i] * dy) +
                                        squared(s.pull_y[i] - s.xy[i] * dx - s.yy[i] * dy));
        const float weight = s.vote[i] * precision / squared(1 + miss / kOutlier);
        const float xx = weight * s.xx[i];
        const float xy = weight * s.xy[i];
        const float yy = weight * s.yy[i];
        const float px = weight * s.pull_x[i];
        const float py = weight * s.pull_y[i];
        return Vec<float, kNormalTerms + 2>{{xx * x * x,
                                             xx * x * y,
                                             xx * x,
                                             xx * y * y,
                                             xx * y,
                                             xx,  //
                                             xy * x * x,
                                             xy * x * y,
                                             xy * x,
                                             xy * y * y,
                                             xy * y,
                                             xy,  //
                                             yy * x * x,
                                             yy * x * y,
                                             yy * x,
                                             yy * y * y,
                                             yy * y,
                                             yy,  //
                                             px * x,
                                             px * y,
                                             px,
                                             py * x,
                                             py * y,
                                             py,  //
                                             s.vote[i] * miss / (miss + 1),
                                             s.vote[i]}};
      });
      team.once([&] { s.step = solve_step(sums.values, freedoms(model)); });
      PoseStep change;
      for (int i = 0; i < PoseStep::kSize; ++i) change[i] = s.step[i] - step[i];
      step = s.step;
      const float excess = sums[kNormalTerms] / (kTypicalMiss * sums[kNormalTerms + 1] + 1e-6F);
      spread = clamped(spread * clamped(excess * excess * excess, 0.2F, 2.0F),
                       squared(kLeastSpread), 1.0F);
      // A long step is followed by another sampling anyway.
      if (round > 0 && step_length(change) < precise + 0.05F * step_length(step)) break;
    }
    return step;
  }

  template <class Team>
  RPCA_KERNEL Fit refine(Team& team, Scratch& s, int level, KernelAffine pose) const {
    constexpr int kFinerSamplings = 6;
    constexpr float kStepError = 0.3F;
    // Coarse levels hold too few patches to tell a shear from a mover.
    const Motion model = motion == Motion::Affine && level > 2 ? Motion::Similarity : motion;
    float spread = squared(kFirstSpread);
    const float settled = level == 0 || level == coarsest ? kSettled : kSettledCoarse;
    const int samplings_here = level == coarsest ? samplings : kFinerSamplings;
    float confidence = 0;
    float travel = 0;
    for (int done = 1; done <= samplings_here; ++done) {
      const float before = confidence;
      confidence = sample(team, s, level, pose);
      // The coarser levels have brought a right pose near enough to be seen.
      if (confidence < kHopeless && (level < coarsest || level == 0)) break;
      if (level == coarsest && done >= patience.trial && confidence < patience.promise &&
          confidence < before + kRising) {
        return {pose, kGivenUp};
      }
      const bool hasty = patience.hasty && level == coarsest && confidence < kMinConfidence;
      PoseStep step = fit(team, s, levels[level].count / skip, model,
                          hasty ? kLongestStep : settled / 16, spread);
      if (hasty) {
        step[2] *= kHaste;
        step[5] *= kHaste;
      }
      const float length = step_length(step);
      const float unit =
          static_cast<float>(1 << level) * kLongestStep / greater(length, kLongestStep);
      pose = stepped(pose, step, unit, centre_x(), centre_y(), model);
      if (length < settled) break;
      travel += length;
      if (level == coarsest && travel > patience.travel) return {pose, kGivenUp};
      // A pose that is still on the move must not pass for a good one.
      if (done == samplings_here && length > kUnsettled) confidence /= 2;
      // A step errs by a share of its length, which must not make outliers of the next pulls.
      spread = greater(spread, squared(lesser(kStepError * length, kFirstSpread)));
    }
    return {pose, confidence};
  }

  RPCA_KERNEL bool is_outdone(const Fit& coarse) const {
    const Fit& rival = patience.rival;
    const auto gap = [&](float x, float y) {
      return squared(coarse.pose.x(x, y) - rival.pose.x(x, y)) +
             squared(coarse.pose.y(x, y) - rival.pose.y(x, y));
    };
    const float apart = greater(gap(0, 0), gap(2 * centre_x(), 2 * centre_y()));
    return coarse.confidence < rival.confidence ||
           (rival.confidence > 0 &&
            apart < squared(kSettledCoarse * static_cast<float>(1 << coarsest)));
  }

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& s, int /*column*/, int /*row*/) const {
    Fit best{guess};
    Fit coarse;
    if (shift != nullptr) {
      best.pose.x0 = guess.x((*shift)[0], (*shift)[1]);
      best.pose.y0 = guess.y((*shift)[0], (*shift)[1]);
    }
    for (int level = coarsest; level >= 0; --level) {
      const Fit finer = refine(team, s, level, best.pose);
      if (level == coarsest) {
        coarse = finer;
        if (is_outdone(coarse)) break;
      }
      // In a noisy or blurred picture the finest levels hold nothing to go by. A level that fails
      // above those means that the coarser ones were wrong.
      constexpr int kFineLevels = 2;
      constexpr float kTrusted = 0.3F;
      if (level < kFineLevels && best.confidence > kTrusted &&
          finer.confidence < 0.4F * best.confidence) {
        break;
      }
      const bool hopeless = level < coarsest && finer.confidence < kHopeless &&
                            (level >= kFineLevels || best.confidence < patience.promise);
      best = finer;
      if (hopeless) break;
    }
    team.once([&] { *result = {coarse, best}; });
  }
};

}  // namespace rpca
