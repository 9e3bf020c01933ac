// Connected components of a mask, with their holes, found on runs by lock-free union-find.
// A set's root is always its first run, so the result does not depend on the order of the work.
#pragma once

#include "compute/executor.h"

namespace rpca {

constexpr int kComponentSums = 6;

using ComponentSums = Vec<int, kComponentSums>;

struct Component {
  int left, top, right, bottom;  // right and bottom lie just outside
  int area;                      // without holes
  ComponentSums sums;            // of what the measure gave for each run
};

// Pixels [begin, end) of row y. The hole that follows them, if any, reaches `filled_end`.
struct Span {
  int y, begin, end, filled_end;
  bool first;  // of its component
};

// Run i of row y is node y * stride + i of two forests: one of runs, one of the gaps after them.
struct RunTable {
  struct Run {
    std::int16_t begin, end;
  };

  static constexpr int kOutside = -1;  // the root of gaps that reach the edge of the mask

  Plane<Run> runs;
  int* counts;
  int* run_parents;
  int* gap_parents;
  Component* components;  // valid at roots

  RPCA_KERNEL int node(int i, int y) const { return y * runs.width + i; }

  RPCA_KERNEL int gap_before(int i, int y) const {
    return i == 0 || i == counts[y] ? kOutside : node(i - 1, y);
  }

  RPCA_KERNEL static int root(const int* parents, int node) {
    while (node != kOutside) {
      const int parent = atomic_load(&parents[node]);
      if (parent == node) break;
      node = parent;
    }
    return node;
  }

  // Also shortens the path, which would otherwise be as long as the component is high.
  RPCA_KERNEL static int settle(int* parents, int node) {
    const int found = root(parents, node);
    if (found != node) atomic_min(&parents[node], found);
    return found;
  }

  RPCA_KERNEL static void unite(int* parents, int a, int b) {
    a = settle(parents, a);
    b = settle(parents, b);
    while (a != b) {
      const int high = greater(a, b);
      b = lesser(a, b);
      a = atomic_min(&parents[high], b);
      if (a == high) return;
      a = root(parents, a);
      b = root(parents, b);
    }
  }
};

struct FindRunsKernel {
  Plane<const std::uint8_t> mask;
  RunTable table;

  // The first x from `x` on at which the mask is not `inside`.
  RPCA_KERNEL int skip(const std::uint8_t* row, int x, bool inside) const {
    constexpr EightBytes kTopBits = 0x8080808080808080;
    if (x == mask.width) return x;
    const EightBytes* words = reinterpret_cast<const EightBytes*>(row);
    const EightBytes same = inside ? kTopBits : 0;
    const int last = (mask.width - 1) / 8;
    int i = x / 8;
    EightBytes others = (words[i] ^ same) & kTopBits << 8 * (x % 8);
    while (others == 0 && i < last) others = (words[++i] ^ same) & kTopBits;
    return others == 0 ? mask.width : lesser(8 * i + first_nonzero_byte(others), mask.width);
  }

  RPCA_KERNEL void operator()(int y) const {
    const std::uint8_t* row = mask.row(y);
    const bool at_edge = y == 0 || y == mask.height - 1;
    int count = 0;
    for (int x = skip(row, 0, false); x < mask.width; x = skip(row, x, false)) {
      if (count < table.runs.width) {
        const int node = table.node(count, y);
        table.run_parents[node] = node;
        table.gap_parents[node] = at_edge ? RunTable::kOutside : node;
        table.components[node] = {mask.width, y, 0, 0, 0, {}};
        table.runs(count++, y).begin = static_cast<std::int16_t>(x);
      }
      x = skip(row, x, true);
      table.runs(count - 1, y).end = static_cast<std::int16_t>(x);
    }
    table.counts[y] = count;
  }
};

// Joins row y + 1 to row y: runs that touch, also at a corner, and gaps that share a side.
struct LinkRunsKernel {
  RunTable table;
  int width;

  RPCA_KERNEL void operator()(int y) const {
    const RunTable::Run* upper = table.runs.row(y);
    const RunTable::Run* lower = table.runs.row(y + 1);
    const int upper_count = table.counts[y];
    const int lower_count = table.counts[y + 1];
    for (int i = 0, j = 0; i < upper_count && j < lower_count;) {
      if (upper[i].begin <= lower[j].end && lower[j].begin <= upper[i].end) {
        RunTable::unite(table.run_parents, table.node(i, y), table.node(j, y + 1));
      }
      ++(upper[i].end < lower[j].end ? i : j);
    }
    for (int i = 0, j = 0; i <= upper_count && j <= lower_count;) {
      const int upper_end = i < upper_count ? upper[i].begin : width;
      const int lower_end = j < lower_count ? lower[j].begin : width;
      const int begin = greater(i > 0 ? upper[i - 1].end : 0, j > 0 ? lower[j - 1].end : 0);
      if (begin < lesser(upper_end, lower_end)) {
        RunTable::unite(table.gap_parents, table.gap_before(i, y), table.gap_before(j, y + 1));
      }
      ++(upper_end < lower_end || j == lower_count ? i : j);
    }
  }
};

template <class Measure>
struct MeasureRunsKernel {
  RunTable table;
  Measure measure;

  RPCA_KERNEL void operator()(int y) const {
    for (int i = 0; i < table.counts[y]; ++i) {
      const RunTable::Run run = table.runs(i, y);
      Component& total = table.components[RunTable::settle(table.run_parents, table.node(i, y))];
      atomic_min(&total.left, run.begin);
      atomic_max(&total.right, run.end);
      atomic_max(&total.bottom, y + 1);
      atomic_add(&total.area, run.end - run.begin);
      const ComponentSums sums = measure(y, run.begin, run.end);
      for (int k = 0; k < kComponentSums; ++k) {
        if (sums[k] != 0) atomic_add(&total.sums[k], sums[k]);
      }
    }
  }
};

template <class Visitor>
struct VisitRunsKernel {
  RunTable table;
  Visitor visitor;

  RPCA_KERNEL void operator()(int y) const {
    for (int i = 0; i < table.counts[y]; ++i) {
      const RunTable::Run run = table.runs(i, y);
      const int root = RunTable::root(table.run_parents, table.node(i, y));
      const bool hole =
          RunTable::root(table.gap_parents, table.gap_before(i + 1, y)) != RunTable::kOutside;
      const int filled_end = hole ? table.runs(i + 1, y).begin : run.end;
      visitor(Span{y, run.begin, run.end, filled_end, root == table.node(i, y)},
              table.components[root]);
    }
  }
};

// For smooth masks: where a row has more than one run for every 12 pixels, its last ones merge.
class Components {
 public:
  template <class Executor>
  Components(Executor& executor, int width, int height)
      : runs_(executor, width / 12 + 2, height),
        counts_(executor, height),
        parents_(executor, runs_.width() * height, 2),
        components_(executor, runs_.width() * height) {}

  // Labels the pixels above 127 of an Image's plane. measure(y, begin, end) gives ComponentSums.
  template <class Executor, class Measure>
  void label(Executor& executor, Plane<const std::uint8_t> mask, const Measure& measure) {
    executor.for_items(mask.height, FindRunsKernel{mask, table()});
    executor.for_items(mask.height - 1, LinkRunsKernel{table(), mask.width});
    executor.for_items(mask.height, MeasureRunsKernel<Measure>{table(), measure});
  }

  // Calls visitor(span, component) for every run; those of one row in order.
  template <class Executor, class Visitor>
  void visit(Executor& executor, const Visitor& visitor) {
    executor.for_items(runs_.height(), VisitRunsKernel<Visitor>{table(), visitor});
  }

 private:
  RunTable table() const {
    return {runs_.plane(), counts_.data(), parents_.plane().row(0), parents_.plane().row(1),
            components_.data()};
  }

  Image<RunTable::Run> runs_;
  Image<int> counts_;
  Image<int> parents_;
  Image<Component> components_;
};

}  // namespace rpca
