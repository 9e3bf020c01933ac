// Rotation and shift as three shears, each a phase ramp between FFTs (Unser, Thevenaz and
// Yaroslavsky; section 2.2 of Rodriguez and Wohlberg).
#pragma once

#include <algorithm>
#include <cmath>

#include "imaging/warp.h"
#include "jitter/line_shift.h"

namespace rpca {

// The least length from `length` up that has no factors but 2, 3 and 5.
inline int fast_fft_length(int length) {
  for (;; ++length) {
    int rest = length;
    for (const int factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return length;
  }
}

// Copies a picture into a larger plane, mirrored and then faded, since the transform wraps round.
// Each tile is a row.
template <class T>
struct PadKernel {
  using Scratch = NoScratch;
  static constexpr int kFade = 8;

  Plane<const T> source;
  Plane<float> padded;
  int left;  // of `padded`, in the source
  int top;
  float neutral;

  template <class Team>
  RPCA_KERNEL void operator()(Team& team, Scratch& /*scratch*/, int /*column*/, int y) const {
    const T* from = source.row(fold_index(top + y, source.height, Edge::Mirror));
    float* to = padded.row(y);
    const float fade = taper(y, padded.height, kFade);
    // In runs that lead forwards or backwards through the source.
    for (int x = 0; x < padded.width;) {
      const int at = fold_index(left + x, source.width, Edge::Mirror);
      const bool forwards = (left + x - at) % (2 * source.width) == 0;
      const int run = lesser(padded.width - x, forwards ? source.width - at : at + 1);
      if (forwards) {
        team.for_each(run, 1, [&](int i, int) { to[x + i] = (from[at + i] - neutral) * fade; });
      } else {
        team.for_each(run, 1, [&](int i, int) { to[x + i] = (from[at - i] - neutral) * fade; });
      }
      x += run;
    }
    for (const int first : {0, padded.width - kFade}) {
      team.for_each(kFade, 1,
                    [&](int i, int) { to[first + i] *= taper(first + i, padded.width, kFade); });
    }
  }
};

template <class T>
struct UnpadKernel {
  Plane<const float> padded;
  Plane<T> target;
  float neutral;
  int significant_bits;

  RPCA_KERNEL void operator()(int x, int y) const {
    target(x, y) = to_sample<T>(padded(x, y) + neutral, significant_bits);
  }
};

class Shears {
 public:
  // Like warp() with mirrored edges, between planes of one size. Shears cannot zoom: whatever they
  // leave of the map is done by cubic interpolation.
  template <class Executor, class T>
  void warp(Executor& executor, Plane<const typename Plane<T>::Value> source, Plane<T> target,
            const Affine& map, int significant_bits = 0xFFFF) {
    constexpr double kNegligible = 0.002;  // pixels
    constexpr double kSteepest = 0.5;
    const WarpOptions cubic{Resampling::Cubic, Edge::Mirror, significant_bits};
    const Point centre{(source.width - 1) / 2.0, (source.height - 1) / 2.0};
    const Point moved = map(centre);
    // The plane may have oblong pixels, so the two slopes need not be opposite.
    const double scale = std::sqrt(std::abs(map.xx * map.yy - map.xy * map.yx));
    const double down = map.yx / scale;
    const double across =
        map.xy / scale / (1 + std::sqrt(std::max(1 + map.xy / scale * down, 0.0)));
    if (!(std::max(std::abs(down), 2 * std::abs(across)) < kSteepest)) {
      return rpca::warp(executor, source, target, map, cubic);
    }
    const Affine sheared = Affine{1, 0, moved.x, 0, 1, moved.y} * Affine{1, across} *
                           Affine{1, 0, 0, down} * Affine{1, across} *
                           Affine{1, 0, -centre.x, 0, 1, -centre.y};
    const Affine rest = sheared.inverse() * map;
    const Point shift{moved.x - centre.x, moved.y - centre.y};
    if (corner_distance(rest, {}, target.width, target.height) < kNegligible) {
      return shear(executor, source, target, shift, across, down, significant_bits);
    }
    with_room(executor, between_, target.width, target.height);
    const Plane<T> between{reinterpret_cast<T*>(between_.data()), target.width, target.height,
                           between_.plane().stride};
    shear(executor, source, between, shift, across, down, significant_bits);
    rpca::warp(executor, between, target, rest, cubic);
  }

 private:
  static constexpr int kLeastMargin = 14;

  template <class Executor, class T>
  void shear(Executor& executor, Plane<const T> source, Plane<T> target, Point shift, double across,
             double down, int significant_bits) {
    // In steps, so that a GPU needs few plans.
    const auto margin = [](double reach) {
      return kLeastMargin + 8 * static_cast<int>(std::ceil(reach / 8));
    };
    const int left = margin(std::abs(across) * source.height);
    const int top = margin(std::abs(down) * (source.width / 2.0 + left));
    const int width = fast_fft_length(source.width + 2 * left);
    const int height = fast_fft_length(source.height + 2 * top);
    const Plane<float> padded = with_room(executor, padded_, width, height);
    const int whole_x = static_cast<int>(std::lround(shift.x));
    const int whole_y = static_cast<int>(std::lround(shift.y));
    const float neutral =
        std::is_signed_v<T> ? 0 : static_cast<float>(to_sample<T>(1e6F, significant_bits)) / 2;
    executor.for_tiles(1, height,
                       PadKernel<T>{source, padded, whole_x - left, whole_y - top, neutral});
    const Point centre{left + (source.width - 1) / 2.0, top + (source.height - 1) / 2.0};
    const Point part{shift.x - whole_x, shift.y - whole_y};
    const auto slide = [&](Plane<float> data, bool columns, double by, double slope, double pivot) {
      shift_lines(
          executor,
          {data, columns, static_cast<float>(by - slope * pivot), static_cast<float>(slope)},
          spectra_);
    };
    slide(padded, false, part.x - across * part.y, across, centre.y);
    slide(padded, true, part.y, down, centre.x);
    slide(padded.window(0, top, width, target.height), false, 0, across, centre.y - top);
    executor.for_each(target.width, target.height,
                      UnpadKernel<T>{padded.window(left, top, target.width, target.height), target,
                                     neutral, significant_bits});
  }

  Image<float> padded_;
  Image<Complex> spectra_;
  Image<std::uint16_t> between_;  // holds any type of sample
};

}  // namespace rpca
