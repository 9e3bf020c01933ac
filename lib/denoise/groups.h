// The window of pictures that patch groups are drawn from, and vote on.
#pragma once

#include "denoise/convert.h"
#include "denoise/group_split.h"
#include "denoise/live.h"

namespace rpca::denoise {

// A picture is final once every reference that can reach it has been filtered.
constexpr int kGroupDelay = 2 * kGroupRadius;

constexpr float kLiveVote = 3.0F;  // about half of one patch's
constexpr float kSettledVote = 3.0F;
constexpr int kLumaSpacing = 5;  // between reference patches
constexpr int kChromaSpacing = 8;

// The live result is the first vote. It counts for more where it has averaged more pictures than
// the window holds.
struct FirstVoteKernel {
  LivePlane live;
  Votes votes;

  RPCA_KERNEL void operator()(int x, int y) const {
    constexpr float kMostWeight = 20000;
    const float uncertainty = live.uncertainty((x + 2) / kPatchStep, (y + 2) / kPatchStep);
    const int weight =
        static_cast<int>(lesser(kLiveVote + kSettledVote / squared(uncertainty), kMostWeight));
    votes.weight(x, y) = weight;
    votes.sum(x, y) = rounded((live.output(x, y) - live.cleaned(x, y)) * Votes::kUnit *
                              static_cast<float>(weight));
  }
};

struct CountVotesKernel {
  Plane<const float> picture;
  Votes votes;
  Plane<float> target;

  RPCA_KERNEL void operator()(int x, int y) const {
    target(x, y) = picture(x, y) + static_cast<float>(votes.sum(x, y)) /
                                       (Votes::kUnit * static_cast<float>(votes.weight(x, y)));
  }
};

template <class Executor>
class GroupFilter {
 public:
  GroupFilter(Executor& executor, const Layout& layout)
      : executor_(executor), layout_(layout), radius_(radius_for(layout)) {
    const PlaneShape& luma = layout.planes[0];
    for (int i = 0; i < 2 * radius_ + 1; ++i) {
      pilots_[i] = PaddedPlane(executor, luma.width, luma.height);
      slots_[i].flow = FlowImage(executor, luma);
      for (int p = 0; p < layout.plane_count; ++p) {
        const int width = layout.planes[p].width;
        const int height = layout.planes[p].height;
        slots_[i].planes[p] = {{executor, width, height},
                               {executor, width, height},
                               {executor, width, height},
                               {executor, 1, divide_up(height, Votes::kStripeRows)},
                               {executor, patch_count(width), patch_count(height)},
                               {},
                               {},
                               false};
      }
    }
  }

  // Takes the planes of a picture in order.
  void add(const LivePlane& live) {
    if (live.index == 0) {
      Slot& next = slot(added_++);
      next.follows = live.follows;
      next.flow.assign(executor_, live.flow);
    }
    HeldPlane& held = slot(added_ - 1).planes[live.index];
    copy(executor_, live.cleaned, held.picture.plane());
    copy(executor_, live.noise, held.noise.plane());
    held.spectrum = live.spectrum;
    held.dense_impulses = live.dense_impulses;
    held.clipping = live.clipping;
    executor_.for_each(live.cleaned.width, live.cleaned.height,
                       FirstVoteKernel{live, held.votes()});
  }

  // Does the work that is possible. Returns whether the oldest picture can be taken.
  bool advance(bool run_ended) {
    for (;; ++filtered_) {
      if (filtered_ > taken_ + radius_) return true;
      if (filtered_ == added_) return taken_ < added_ && run_ended;
      if (filtered_ + radius_ >= added_ && !run_ended) return false;
      filter(filtered_);
    }
  }

  Result take() {
    const Slot& oldest = slot(taken_++);
    Result result{};
    for (int p = 0; p < layout_.plane_count; ++p) {
      result.planes[p] = count_votes(oldest.planes[p], pilots_[p].plane(layout_.planes[p]));
      result.clipping[p] = oldest.planes[p].clipping;
    }
    return result;
  }

  void clear() { added_ = filtered_ = taken_ = scene_start_ = 0; }

 private:
  struct HeldPlane {
    Image<float> picture;
    Image<int> sum;
    Image<int> weight;
    Image<int> locks;
    Image<float> noise;
    Vec<float, kBands> spectrum;
    Clipping clipping;
    bool dense_impulses;

    Votes votes() const { return {sum, weight, locks}; }
  };

  struct Slot {
    std::array<HeldPlane, kMaxPlanes> planes;
    FlowImage flow;
    bool follows = false;
  };

  // Three full planes take twice the memory of 4:2:0, so their window is shorter.
  static int radius_for(const Layout& layout) {
    const bool full_chroma = layout.plane_count > 1 && layout.planes[1].shift_x == 0;
    return full_chroma ? kGroupRadius - 1 : kGroupRadius;
  }

  Slot& slot(std::int64_t index) { return slots_[index % (2 * radius_ + 1)]; }

  Plane<float> count_votes(const HeldPlane& held, Plane<float> target) {
    executor_.for_each(target.width, target.height,
                       CountVotesKernel{held.picture, held.votes(), target});
    return target;
  }

  // The window stops at a cut.
  void filter(std::int64_t reference) {
    std::int64_t first = reference;
    std::int64_t last = reference;
    while (first > greater(reference - radius_, taken_) && slot(first).follows) --first;
    while (last < lesser(reference + radius_, added_ - 1) && slot(last + 1).follows) ++last;
    if (!slot(reference).follows) scene_start_ = reference;
    const auto count = static_cast<int>(last - first + 1);
    // A short window has few references, so each runs again on what the last run left.
    const int runs = divide_up(kGroupRadius, count);
    for (int p = 0; p < layout_.plane_count; ++p) {
      const PlaneShape& shape = layout_.planes[p];
      if (lesser(shape.width, shape.height) < kLeastGroupSide) continue;
      for (int run = 0; run < runs; ++run) {
        filter_plane(p, first, count, static_cast<int>(reference - first), run);
      }
    }
  }

  // The pilots are the votes so far, so they improve as the window slides.
  void filter_plane(int p, std::int64_t first, int count, int centre, int run) {
    const PlaneShape& shape = layout_.planes[p];
    GroupKernel kernel{};
    kernel.search.count = count;
    kernel.search.centre = centre;
    for (int i = 0; i < count; ++i) {
      const HeldPlane& held = slot(first + i).planes[p];
      kernel.search.pilots[i] = count_votes(held, pilots_[i].plane(shape));
      kernel.search.flows[i] = {slot(first + i).flow.flow(), shape.shift_x, shape.shift_y};
      kernel.pictures[i] = held.picture;
      kernel.votes[i] = held.votes();
    }
    const HeldPlane& own = slot(first + centre).planes[p];
    kernel.noise = own.noise;
    kernel.sparse_sigmas = own.dense_impulses ? kDenseSparseSigmas : kSparseSigmas;
    for (int i = 0; i < GroupKernel::kPixels; ++i) {
      kernel.whiten[i] = 1 / std::sqrt(own.spectrum[band_of(i % kCell, i / kCell)]);
    }
    // Each run has its references in other places.
    const auto turn = static_cast<int>((first + centre - scene_start_) % 1024) + run;
    kernel.spacing = p == 0 ? kLumaSpacing : kChromaSpacing;
    kernel.offset_x = turn * 3 % kernel.spacing;
    kernel.offset_y = (turn * 2 + turn / kernel.spacing) % kernel.spacing;
    executor_.for_tiles(divide_up(shape.width - kCell + kernel.offset_x, kernel.spacing) + 1,
                        divide_up(shape.height - kCell + kernel.offset_y, kernel.spacing) + 1,
                        kernel);
  }

  Executor& executor_;
  Layout layout_;
  int radius_;
  std::array<Slot, kMostPictures> slots_;
  std::array<PaddedPlane, kMostPictures> pilots_;
  std::int64_t added_ = 0;
  std::int64_t filtered_ = 0;
  std::int64_t taken_ = 0;
  std::int64_t scene_start_ = 0;
};

}  // namespace rpca::denoise
