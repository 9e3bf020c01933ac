// Folds D - S into the plate and the residual into the noise levels, on a share of the rows.
#pragma once

#include "background/model/residual.h"

namespace rpca::background {

// The shares of itself by which a noise level may rise, and by which it falls, at full rate.
constexpr float kNoiseLeap = 0.5;
constexpr float kNoiseFall = 0.11;
// How much of a possible shadow is kept out of the noise.
constexpr float kShadeDiscount = 0.9;

// The ages up to which the noise learns from every frame, and the plate can be outlasted.
constexpr float kYouthTicks = 14;
constexpr float kUnprovenTicks = 80;
constexpr float kLongRestTicks = 192;

// One visit to a set of rows.
struct Lesson {
  Rows rows;
  AgeStep step;
  Share plate_rate;   // the least share by which the plate moves towards the frame
  Fixed plate_reach;  // how far from the plate a frame may count as being
  Share noise_rate;
  Share calming;  // the share of unrest that is forgotten
  Age patience;   // how long a pixel that never comes to rest stays out of the background
  Fixed stir;     // the least change that ends a pixel's rest
};

// How pixels take part.
template <class Value>
struct Admission {
  Value fresh;     // the plate starts again from this frame
  Value admitted;  // the frame shows background
  Value plate_rate;
  Value noise_rate;
  Value plate_reach;

  // An upper quantile, which passing objects hardly move, unlike a mean.
  RPCA_KERNEL Value track_noise(Value noise, Value residual) const {
    const Value excess = least(residual - noise, times(noise + 32, share(kNoiseLeap)));
    const Value fall = times(noise, share(-kNoiseFall));
    return least(noise + times(choose(excess > 0, excess, fall), noise_rate), kMaxNoise);
  }

  // Under foreground the plate follows the light alone.
  RPCA_KERNEL Value track_plate(Value plate, Value seen, Value lit, Value noise) const {
    const Value residual = seen - lit;
    const Value reach = noise + noise + plate_reach;
    const Value step =
        times(within(choose(admitted, seen, lit) - plate, 0 - reach, reach), plate_rate);
    return within(plate + choose(fresh, residual, step), 0, kMaxLevel);
  }
};

struct Learner {
  Residual residual;
  Yuv<Level> plate;
  Yuv<Level> noise;
  Plane<Level> recent;
  Plane<Age> support;
  Plane<Age> still;
  Plane<Age> held;
  Plane<Level> unrest;
  Plane<const std::uint8_t> cover;
  Lesson lesson;

  // A young plate is a mean of what it has seen, in which the first frames soon count for little.
  // The youngest noise learns from every frame, since water would otherwise be foreground from the
  // start, and never be admitted.
  template <class Value>
  RPCA_KERNEL Admission<Value> admission(Value age, Value covering, Value held_for) const {
    constexpr int kYoungNoise = 8;
    const Value newness = quotient(32767.0F * lesson.step.fine, age + lesson.step.fine + 1);
    const Value admitted = (covering < kCovered) | (held_for > lesson.patience);
    const Value learns_noise = choose(age<fixed(kYouthTicks, 1), age> 0, admitted);
    return {
        age < 1, admitted,
        most(admitted & (newness + times(newness, 32767 - newness)), lesson.plate_rate),
        learns_noise & most(least(newness, 32767 / kYoungNoise) * kYoungNoise, lesson.noise_rate),
        lesson.plate_reach};
  }
};

struct LearnColorKernel : Learner {
  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> cell) const {
    const Pixels<Width> at = lesson.rows.chroma(cell);
    const auto due = lesson.rows.attended(at.doubled(support), at.doubled(cover), at.doubled(held));
    if (!any_of(due)) return;
    const auto pixel = admission(at.doubled(support), at.doubled(cover), at.doubled(held));
    const auto reach = at(noise[kColorFeature]);
    at.update(noise[kColorFeature], due, pixel.track_noise(reach, residual.color(at)));
    RPCA_UNROLL
    for (int c = 1; c < 3; ++c) {
      at.update(plate[c], due,
                pixel.track_plate(at(plate[c]), at(residual.frame[c]), at(residual.lit[c]), reach));
    }
  }
};

struct LearnLumaKernel : Learner {
  template <class Width>
  RPCA_KERNEL void operator()(Pixels<Width> cell) const {
    const Pixels<Width> at = lesson.rows.luma(cell);
    const auto due = lesson.rows.attended(at(support), at(cover), at(held));
    if (!any_of(due)) return;
    const auto pixel = admission(at(support), at(cover), at(held));
    const auto luma = residual.luma(at);
    const auto reach = at(noise[kLevelFeature]);
    const auto shadow =
        times(times(most(luma.mean - reach - reach, 0), luma.shade), share(kShadeDiscount));
    at.update(noise[kLevelFeature], due, pixel.track_noise(reach, luma.mean - shadow));
    at.update(noise[kTextureFeature], due,
              pixel.track_noise(at(noise[kTextureFeature]), luma.texture));
    at.update(plate[0], due,
              pixel.track_plate(at(plate[0]), at(residual.frame[0]), at(residual.lit[0]), reach));
    keep_time(at, due, reach);
  }

  template <class Width>
  RPCA_KERNEL void keep_time(Pixels<Width> at, FixedLanes<Width> due,
                             FixedLanes<Width> reach) const {
    const auto seen = at(residual.frame[0]);
    const auto drift = seen - at(recent);
    const auto rests = size_of(drift) < reach * 3 + lesson.stir;
    at.update(recent, due, seen - (rests & times(drift, share(0.875F))));
    at.store(unrest, at(unrest) - times(at(unrest), lesson.calming));

    const auto age = at(support);
    const auto covered = (at(cover) > kCovered - 1) & (age > 0);
    // A key frame or a cloud stirs a pixel once. A long rest outlives that, as a negative age.
    const auto paused = (at(still) > fixed(kLongRestTicks, 1)) & (0 - at(still));
    const auto rest = covered & choose(rests, lesson.step(size_of(at(still))), paused);
    at.store(still, rest);
    at.store(held, covered & lesson.step(at(held)));

    // A plate that was only glimpsed gives way to anything that stays for longer.
    const auto outlasted = (age < fixed(kUnprovenTicks, 1)) & (rest > age + age + 8);
    at.update(support, due, ~outlasted & most(choose(covered, age, lesson.step(age)), 1));
  }
};

template <class Executor>
void learn(Executor& executor, const Memory& memory, const Residual& residual, const Lesson& lesson,
           bool has_color) {
  const Learner learner{residual,      memory.plate,   planes_of<Level>(memory.noise),
                        memory.recent, memory.support, memory.still,
                        memory.held,   memory.unrest,  memory.cover,
                        lesson};
  const Plane<Level> chroma = memory.plate[1];
  const int pairs = lesson.rows.count(chroma.height);
  if (has_color) for_pixels(executor, chroma.width, pairs, LearnColorKernel{learner});
  for_pixels(executor, 2 * chroma.width, 2 * pairs, LearnLumaKernel{learner});
}

}  // namespace rpca::background
