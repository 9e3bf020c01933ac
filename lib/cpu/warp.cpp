// The warp as two one-dimensional passes in 16-bit fixed point. Near the identity, the taps of
// neighbouring pixels lie in a few overlapping vectors, so selects take the place of gathers.
#include "imaging/warp.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "cpu/executor.h"

namespace rpca {
namespace {

using Word = std::int16_t;

constexpr int kMaxLanes = 16;
constexpr int kTileWidth = 256;
constexpr int kTileHeight = 64;
constexpr int kRowsAhead = 6;

// How far the map may be from the identity.
constexpr double kMaxStretch = 0.52;
constexpr double kMaxShear = 0.26;
constexpr double kMaxShift = 1e6;

constexpr int kMaxSpread = 8;
constexpr int kLineSlack = 2 * kMaxSpread + 8;  // around a line, for the taps and the spread
constexpr int kLineLength = 2 * kTileWidth;
constexpr int kBandRows =
    static_cast<int>(kTileHeight * (1 + kMaxStretch) + kTileWidth * kMaxShear) + 2 * kMaxSpread;

// Positions along a line have 32 fractional bits; those within a vector have 12.
constexpr int kPositionBits = 32;
constexpr int kLaneBits = 12;
constexpr int kLaneUnit = 1 << kLaneBits;
constexpr int kLaneBias = -8;  // centres the lanes' whole parts in a Word

std::int64_t to_position(double value) {
  return static_cast<std::int64_t>(value * static_cast<double>(1LL << kPositionBits));
}

int padded(int count) { return divide_up(count, kMaxLanes) * kMaxLanes; }

int whole(std::int64_t position) { return static_cast<int>(position >> kPositionBits); }

RPCA_KERNEL Word word(int value) { return static_cast<Word>(value); }

// One pass. Output i of a line lies `start + i * slope` steps from input i. Wide samples fill the
// Word, so their differences are taken at half scale.
template <class Width, Resampling Kind, bool Wide>
class Pass {
 public:
  Pass(double slope, float sharpness)
      : sharpness_(Vector{} + word(rounded(sharpness * 32767))),
        advance_(to_position(slope * kLanes)),
        lowest_(to_position(std::min(slope * (kLanes - 1), 0.0))),
        spread_(static_cast<int>(std::ceil(std::abs(slope) * (kLanes - 1)))) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const std::int64_t above = to_position(slope * lane) - lowest_;
      offsets_[lane] = word(whole(above * kLaneUnit) + kLaneBias * kLaneUnit);
    }
  }

  template <int Step>
  RPCA_KERNEL void line(const Word* input, std::int64_t start, int count, Word* output) const {
    if (spread_ <= 1) return run<Step, 1>(input, start, count, output);
    if (spread_ <= 2) return run<Step, 2>(input, start, count, output);
    if constexpr (Step == 1 && kLanes == kMaxLanes) {
      if (spread_ > 4) return run<Step, kMaxSpread>(input, start, count, output);
    }
    run<Step, 4>(input, start, count, output);
  }

 private:
  using Vector = typename Width::Raw;
  static constexpr int kLanes = Width::kCount;

  RPCA_KERNEL static Vector scaled(const Vector& a, const Vector& b) {
    Vector product = a;
    Width::scale(product, b);
    return product;
  }

  // What to add to `b` to reach `t` (of 32768) of the way to `c`.
  RPCA_KERNEL Vector change(const Vector& a, const Vector& b, const Vector& c, const Vector& d,
                            const Vector& t) const {
    if (Kind == Resampling::Linear) return scaled(c - b, t);
    const Vector rest = t ^ 0x7FFF;
    const Vector arch = scaled(t, rest);
    const Vector step = t + scaled(arch, t - rest);
    const Vector bend = scaled(arch, sharpness_);
    const Vector late = scaled(bend, t);
    return scaled(c - b, step) + scaled(c - a, bend - late) + scaled(b - d, late);
  }

  template <int Step, int Spread>
  RPCA_KERNEL void run(const Word* input, std::int64_t start, int count, Word* output) const {
    const Vector offsets = offsets_;
    const std::int64_t advance = advance_;
    std::int64_t position = start + lowest_;
    for (int x = 0; x < count; x += kLanes, position += advance) {
      const Word* first = input + (x + std::ptrdiff_t{whole(position) - 1} * Step);
      const auto fraction = static_cast<std::uint32_t>(position) >> (kPositionBits - kLaneBits);
      const Vector at = offsets + static_cast<Word>(fraction);
      Vector loaded[4 + Spread];
      RPCA_UNROLL
      for (int i = 0; i < 4 + Spread; ++i) {
        Vector value;
        std::memcpy(&value, first + std::ptrdiff_t{i} * Step, sizeof value);
        loaded[i] = value;
      }
      Vector taps[4];
      RPCA_UNROLL
      for (int i = 0; i < 4; ++i) {
        taps[i] = loaded[i];
        RPCA_UNROLL
        for (int shift = 1; shift <= Spread; ++shift) {
          const Word limit = word((shift + kLaneBias) * kLaneUnit - 1);
          Width::take_above(taps[i], loaded[i + shift], at, limit);
        }
      }
      const Vector t = (at & (kLaneUnit - 1)) << (15 - kLaneBits);
      Vector result = taps[1];
      if (Wide) {
        const Vector half = change(taps[0] >> 1, taps[1] >> 1, taps[2] >> 1, taps[3] >> 1, t);
        Width::add_saturated(result, half);
        Width::add_saturated(result, half);
      } else {
        result += change(taps[0], taps[1], taps[2], taps[3], t);
      }
      std::memcpy(output + x, &result, sizeof result);
    }
  }

  alignas(32) Vector offsets_{};
  alignas(32) Vector sharpness_;
  std::int64_t advance_;  // from one vector to the next
  std::int64_t lowest_;   // of a vector's lanes, from its first
  int spread_;            // the most by which the lanes' whole parts differ
};

// Between samples and the words that the passes work on.
template <class T>
struct Coding {
  explicit Coding(int significant_bits)
      : mask(static_cast<std::uint16_t>(significant_bits)),
        gain(static_cast<std::uint16_t>(1 << (__builtin_clz(mask) - 16))),
        inverse_gain(static_cast<std::uint16_t>(0x10000 / std::max<int>(gain, 2))),
        half_step(word((mask & -mask) * gain / 2)) {}

  RPCA_KERNEL Word encode(T sample) const {
    if (sizeof(T) == 1) return word(sample * kLevelUnit);
    return word(std::is_signed_v<T> ? sample : (sample * gain) ^ 0x8000);
  }

  RPCA_KERNEL T decode(Word value) const {
    if (std::is_signed_v<T>) return static_cast<T>(value);
    if (sizeof(T) == 1) {
      return static_cast<T>(clamped<Word>(word(word(value + kLevelUnit / 2) >> 6), 0, 255));
    }
    const auto full =
        static_cast<std::uint16_t>((lesser(value, word(0x7FFF - half_step)) + half_step) ^ 0x8000);
    const auto reduced = static_cast<std::uint16_t>((std::uint32_t{full} * inverse_gain) >> 16);
    return static_cast<T>((gain == 1 ? full : reduced) & mask);
  }

  std::uint16_t mask;
  std::uint16_t gain;
  std::uint16_t inverse_gain;
  Word half_step;
};

// First along the source's rows, to the target's columns; then down those columns.
template <class T>
struct TwoPassWarp {
  struct Scratch {
    alignas(64) Word lines[2][kLineLength];
    alignas(64) Word band[kBandRows][kTileWidth];
  };

  Plane<const T> source;
  Plane<T> target;
  Affine map;
  Affine rows;  // xx, xy and x0 give the source column from the target column and the source row
  WarpOptions options;
  Coding<T> coding{options.significant_bits};

  // A tile's rows are too short for the processor to see the next one's coming.
  RPCA_KERNEL static void prefetch(const T* row, int from, int width) {
    constexpr int kLine = 64 / sizeof(T);
    for (int x = greater(from, 0); x < lesser(from + kTileWidth, width); x += kLine) {
      __builtin_prefetch(row + x, 0, 2);
    }
  }

  RPCA_KERNEL void load_line(int y, int left, int count, Word* line) const {
    const T* row = source.row(fold_index(y, source.height, options.edge));
    if (left + count < source.width) {
      prefetch(row, left + count, source.width);
    } else {
      prefetch(source.row(clamped(y + kTileHeight, 0, source.height - 1)), 0, source.width);
    }
    for (int done = 0; done < count;) {
      const int x = left + done;
      const int at = fold_index(x, source.width, options.edge);
      const T* from = row + at;
      Word* to = line + done;
      int run = count - done;
      if (options.edge == Edge::Clamp && at != x) {
        if (x < 0) run = lesser(run, -x);
        std::fill_n(to, run, coding.encode(*from));
      } else if (at == x || (x - at) % (2 * source.width) == 0) {
        run = lesser(run, source.width - at);
        CpuTeam().for_each(run, 1, [&](int i, int) { to[i] = coding.encode(from[i]); });
      } else {
        run = lesser(run, at + 1);
        CpuTeam().for_each(run, 1, [&](int i, int) { to[i] = coding.encode(from[-i]); });
      }
      done += run;
    }
  }

  template <class Pass>
  RPCA_KERNEL void resample_rows(const Pass& across, Scratch& scratch, int left, int width, int top,
                                 int count) const {
    const int length = padded(static_cast<int>(rows.xx * padded(width)) + kLineSlack);
    const std::int64_t origin = to_position(rows.xx * left + rows.xy * top + rows.x0);
    const std::int64_t slant = to_position(rows.xy);
    const auto first_column = [&](int r) { return whole(origin + r * slant) - kMaxSpread - 1; };
    // Loading a row ahead lets its stores finish before the unaligned loads that follow.
    for (int r = -1; r < count; ++r) {
      if (r + 1 < count) {
        load_line(top + r + 1, first_column(r + 1), length, scratch.lines[(r + 1) % 2]);
      }
      if (r < 0) continue;
      const std::int64_t start = origin + r * slant - first_column(r) * (1LL << kPositionBits);
      across.template line<1>(scratch.lines[r % 2], start, width, scratch.band[r]);
    }
  }

  template <class Pass>
  RPCA_KERNEL void tile(const Pass& across, const Pass& down, Scratch& scratch, int left,
                        int top) const {
    const int width = lesser(kTileWidth, target.width - left);
    const int height = lesser(kTileHeight, target.height - top);
    const double corner = map.yx * left + map.yy * top + map.y0;
    const double tilt = map.yx * (padded(width) - 1);
    constexpr double kRounding = 1e-3;
    const int first = static_cast<int>(std::floor(corner + lesser(tilt, 0.0) - kRounding)) - 1;
    const double bottom = corner + greater(tilt, 0.0) + map.yy * (height - 1) + kRounding;
    resample_rows(across, scratch, left, width, first,
                  static_cast<int>(std::floor(bottom)) + 3 - first);
    for (int y = 0; y < height; ++y) {
      Word* line = scratch.lines[0];
      down.template line<kTileWidth>(&scratch.band[0][0], to_position(corner - first + map.yy * y),
                                     width, line);
      T* row = &target(left, top + y);
      prefetch(target.row(lesser(top + y + kRowsAhead, target.height - 1)), left, target.width);
      CpuTeam().for_each(width, 1, [&](int x, int) { row[x] = coding.decode(line[x]); });
    }
  }

  template <class Width, Resampling Kind>
  RPCA_KERNEL void tiles(Scratch& scratch, int begin, int end) const {
    const Pass<Width, Kind, sizeof(T) == 2> across(rows.xx - 1, options.sharpness);
    const Pass<Width, Kind, sizeof(T) == 2> down(map.yx, options.sharpness);
    const int columns = divide_up(target.width, kTileWidth);
    for (int i = begin; i < end; ++i) {
      tile(across, down, scratch, i % columns * kTileWidth, i / columns * kTileHeight);
    }
  }

  template <class Width>
  RPCA_KERNEL void run(int begin, int end) const {
    Scratch scratch;
    if (options.resampling == Resampling::Cubic)
      return tiles<Width, Resampling::Cubic>(scratch, begin, end);
    tiles<Width, Resampling::Linear>(scratch, begin, end);
  }
};

// By value: the compiler then knows that no store changes the fields.
template <class T>
__attribute__((noinline, flatten)) void run_baseline(TwoPassWarp<T> warp, int begin, int end) {
  warp.template run<BaselineFixed>(begin, end);
}

#ifdef __x86_64__
template <class T>
__attribute__((noinline, flatten, target("avx2,fma,bmi,bmi2"))) void run_avx2(TwoPassWarp<T> warp,
                                                                              int begin, int end) {
  warp.template run<WideFixed>(begin, end);
}
#endif

}  // namespace

template <class T>
void warp_on_cpu(CpuExecutor& executor, Plane<const T> source, Plane<T> target, const Affine& map,
                 const WarpOptions& options) {
  const double slant = map.xy / map.yy;
  const Affine rows{map.xx - slant * map.yx, slant, map.x0 - slant * map.y0};
  const bool near_identity = std::abs(rows.xx - 1) <= kMaxStretch &&
                             std::abs(map.yy - 1) <= kMaxStretch && std::abs(slant) <= kMaxShear &&
                             std::abs(map.yx) <= kMaxShear &&
                             std::abs(map.x0) + std::abs(map.y0) <= kMaxShift;
  if (!near_identity) {
    const WarpKernel<T> kernel{source, target, KernelAffine::from(map), options};
    executor.for_items(target.width * target.height,
                       [=](int i) { kernel(i % target.width, i / target.width); });
    return;
  }
  constexpr int kTilesPerTask = 4;
  const int tiles = divide_up(target.width, kTileWidth) * divide_up(target.height, kTileHeight);
  const TwoPassWarp<T> passes{source, target, map, rows, options};
  auto run = &run_baseline<T>;
#ifdef __x86_64__
  if (executor.instructions() == InstructionSet::Avx2) run = &run_avx2<T>;
#endif
  executor.for_ranges(tiles, kTilesPerTask, [&](int begin, int end) { run(passes, begin, end); });
}

template void warp_on_cpu(CpuExecutor&, Plane<const std::uint8_t>, Plane<std::uint8_t>,
                          const Affine&, const WarpOptions&);
template void warp_on_cpu(CpuExecutor&, Plane<const std::uint16_t>, Plane<std::uint16_t>,
                          const Affine&, const WarpOptions&);
template void warp_on_cpu(CpuExecutor&, Plane<const Level>, Plane<Level>, const Affine&,
                          const WarpOptions&);

}  // namespace rpca
