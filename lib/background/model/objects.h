// The spatial prior: foreground comes in solid pieces with a strong core.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "background/model/residual.h"
#include "compute/components.h"

namespace rpca::background {

// A piece is where the blurred evidence is above the weak level. It needs this share above the
// strong level, or this much evidence in all.
constexpr float kWeakEvidence = 114;
constexpr float kStrongEvidence = 205;
constexpr float kLeastCore = 0.05;
constexpr float kLeastMass = 1500;
// A solid piece has this many pixels for each of its outline. One that appears all at once has
// this share of new pixels. A restless place has had this many recent entries.
constexpr float kSolidDepth = 3.8;
constexpr float kSudden = 0.9;
constexpr float kRestless = 2.5;
// A piece is taken for the same object as before if this share of it was under the last mask.
constexpr float kSteady = 0.6;
// A hole is left open in rows where it is this wide, and within this many levels of the background.
constexpr int kOpenHoleWidth = 8;
constexpr float kOpenHoleResidual = 6;

// Blurred evidence is shifted so that the weak threshold lies where Components expects it.
struct StorePooledKernel {
  Plane<std::uint8_t> pooled;

  RPCA_KERNEL void operator()(int x, int y, std::uint8_t value) const {
    const auto lift = static_cast<std::uint8_t>(128 - kWeakEvidence);
    pooled(x, y) = lesser<std::uint8_t>(value, 255 - lift) + lift;
  }
};

enum PieceSum { kCore, kMass, kOutline, kEntering, kUnrest, kKnown };

constexpr int kUnrestStep = 1024;  // for each entry
constexpr int kLikeEntries = 4;    // what bordering its like counts as

struct MeasurePiece {
  Plane<const std::uint8_t> pooled;  // with a margin
  Plane<const std::uint8_t> last_pooled;
  Plane<const std::uint8_t> last_cover;
  Plane<const Level> unrest;
  Plane<const Level> noise;
  Plane<const Fixed> difference;

  // Whether the background right beside a run strays as far as the run does: it is then only a
  // wider swing of the same thing.
  RPCA_KERNEL bool borders_its_like(int y, int begin, int end) const {
    constexpr int kReach = 4;
    constexpr float kLikeShare = 0.5;
    const int middle = (begin + end) / 2;
    const int beside =
        greater(greater(noise.nearest(begin - kReach, y), noise.nearest(end - 1 + kReach, y)),
                greater(noise.nearest(middle, y - kReach), noise.nearest(middle, y + kReach)));
    const int own = greater(abs(difference(middle, y)) << kDifferenceShift, 20 * kLevelUnit);
    return static_cast<float>(beside) > kLikeShare * static_cast<float>(own);
  }

  RPCA_KERNEL ComponentSums operator()(int y, int begin, int end) const {
    const auto strong = static_cast<std::uint8_t>(kStrongEvidence);
    std::int16_t core = 0;
    std::int16_t top = 0;
    std::int16_t entering = 0;
    std::int16_t known = 0;
    int mass = 0;
    int entries = borders_its_like(y, begin, end) ? kLikeEntries * kUnrestStep * (end - begin) : 0;
    for (int x = begin; x < end; ++x) {
      core += pooled(x, y) > strong ? 1 : 0;
      top += pooled(x, y - 1) > 127 ? 0 : 1;
      entering += last_pooled(x, y) > 127 ? 0 : 1;
      known += last_cover(x, y) > 127 ? 1 : 0;
      mass += pooled(x, y) - 128;
      entries += unrest(x, y);
    }
    return {{core, mass / 16, 2 * (top + 1), entering, entries / kUnrestStep, known}};
  }
};

struct BlobList {
  static constexpr int kCapacity = 511;

  int count;
  Blob blobs[kCapacity];
};

struct KeepObjects {
  int min_area;
  Plane<const std::uint8_t> last_pooled;
  Plane<const Fixed> difference;
  Plane<Level> unrest;
  Plane<std::uint8_t> kept;
  BlobList* list;

  // Two people and their shadows can enclose the ground between them.
  RPCA_KERNEL bool shows_background(const Span& span) const {
    const int width = span.filled_end - span.end;
    if (width <= kOpenHoleWidth) return false;
    int sum = 0;
    for (int x = span.end; x < span.filled_end; ++x) sum += abs(difference(x, span.y));
    return sum < width * (fixed(kOpenHoleResidual, kUnit) >> kDifferenceShift);
  }

  RPCA_KERNEL void operator()(const Span& span, const Component& component) const {
    const auto mean = [&](PieceSum sum) {
      return static_cast<float>(component.sums[sum]) / static_cast<float>(component.area);
    };
    // Traffic is solid and travels. What is thin or ragged, or appears all at once, and does so in
    // one place again and again, is a branch, a wave or a blinking light.
    const float core = mean(kCore);
    const bool thin = mean(kOutline) * kSolidDepth > 1;
    if ((thin && mean(kKnown) < kSteady) || mean(kEntering) > kSudden) {
      for (int x = span.begin; x < span.end; ++x) {
        const int step = last_pooled(x, span.y) > 127 ? 0 : kUnrestStep;
        unrest(x, span.y) = static_cast<Level>(lesser(unrest(x, span.y) + step, kMaxLevel));
      }
      if (mean(kUnrest) > kRestless) return;
    }
    const bool convincing =
        core >= kLeastCore || static_cast<float>(component.sums[kMass]) >= kLeastMass;
    if (component.area < min_area || !convincing) return;
    std::uint8_t* row = kept.row(span.y);
    const int end = shows_background(span) ? span.end : span.filled_end;
    for (int x = span.begin; x < end; ++x) row[x] = 255;

    if (!span.first) return;
    const int slot = atomic_add(&list->count, 1);
    if (slot >= BlobList::kCapacity) return;
    list->blobs[slot] = {component.left,   component.top,  component.right,
                         component.bottom, component.area, core};
  }
};

// Blurring the mask once more rounds its outline and gives the matte its graded edge.
struct StoreMatteKernel {
  Plane<std::uint8_t> cover;
  Plane<const std::uint8_t> ignored;
  Plane<std::uint8_t> matte;

  RPCA_KERNEL void operator()(int x, int y, std::uint8_t value) const {
    cover(x, y) = value;
    const auto graded = static_cast<std::uint8_t>(clamped<Level>(3 * (value - 128) + 128, 0, 255));
    matte(x, y) = ignored(x, y) == 0 ? graded : 0;
  }
};

class ObjectFinder {
 public:
  template <class Executor>
  ObjectFinder(Executor& executor, int width, int height)
      : work_(executor, width, height, kBlurRadius),
        matte_(executor, width, height),
        pooled_(executor, width, height, 1),
        last_pooled_(executor, width, height, 1),
        list_(executor, 1),
        host_list_(1) {}

  // To be filled before find(), which uses it up.
  Plane<std::uint8_t> evidence() const { return work_; }
  Plane<std::uint8_t> matte() const { return matte_; }

  template <class Executor>
  void find(Executor& executor, Components& components, const Memory& memory,
            Plane<const Fixed> difference, Plane<const std::uint8_t> ignored, int min_area) {
    std::swap(pooled_, last_pooled_);
    blur(executor, evidence(), StorePooledKernel{pooled_},
         static_cast<std::uint8_t>(kWeakEvidence - 1));
    components.label(executor, pooled_,
                     MeasurePiece{pooled_, last_pooled_, memory.cover, memory.unrest,
                                  memory.noise[kLevelFeature], difference});
    fill(executor, work_.plane(), 0);
    fill(executor, Plane<int>{&list_.data()->count, 1, 1, 1}, 0);
    components.visit(executor, KeepObjects{min_area, last_pooled_, difference, memory.unrest, work_,
                                           list_.data()});
    blur(executor, work_.plane(), StoreMatteKernel{memory.cover, ignored, matte_});
  }

  // More pieces than the list holds are reported as one that spans the picture.
  template <class Executor>
  void fetch(Executor& executor, std::vector<Blob>& blobs) {
    BlobList& list = host_list_.front();
    download(executor, list_.plane(), &list);
    if (list.count > BlobList::kCapacity) {
      blobs.assign(1, {0, 0, matte_.width(), matte_.height(), matte_.width() * matte_.height(), 1});
      return;
    }
    blobs.assign(list.blobs, list.blobs + list.count);
    std::sort(blobs.begin(), blobs.end(), [](const Blob& a, const Blob& b) {
      return std::tie(a.top, a.left, a.right, a.bottom, a.area) <
             std::tie(b.top, b.left, b.right, b.bottom, b.area);
    });
  }

 private:
  Image<std::uint8_t> work_;
  Image<std::uint8_t> matte_;
  Image<std::uint8_t> pooled_;
  Image<std::uint8_t> last_pooled_;
  Image<BlobList> list_;
  std::vector<BlobList> host_list_;
};

}  // namespace rpca::background
