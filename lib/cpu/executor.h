// The CPU executor: vectorised loops, built for each instruction set, on the process's threads.
#pragma once

#include <memory>

#include "compute/executor.h"
#include "cpu/fixed_vectors.h"
#include "cpu/memory.h"
#include "cpu/packs.h"
#include "rpca/processor.h"

namespace rpca {

// Baseline is SSE2 on x86-64 and NEON on aarch64.
enum class InstructionSet { Baseline, Avx2 };

InstructionSet best_instruction_set();

class CpuFft;

class CpuExecutor {
 public:
  static constexpr Backend kBackend = Backend::Cpu;

  struct Staging {};

  explicit CpuExecutor(const ComputeOptions& options,
                       InstructionSet instructions = best_instruction_set());

  InstructionSet instructions() const { return instructions_; }

  std::shared_ptr<void> allocate(std::size_t bytes) { return memory_.allocate(bytes); }
  void copy(const Copy& copy);
  void gram(Plane<const float> columns, Plane<float> result);
  void fft(const Fft& fft);
  void sync() {}

  FrameView stage_input(const FrameView& frame, Staging& staging);
  FrameView stage_output(const FrameView& frame, Staging& staging) {
    return stage_input(frame, staging);
  }
  void commit_output(const FrameView& /*staged*/, const FrameView& /*frame*/) {}

  template <class Kernel>
  void for_each(int width, int height, const Kernel& kernel) {
    for_ranges(height, rows_per_task(width), [=](int begin, int end) {
      CpuTeam().for_each(width, end - begin, [&](int x, int y) { kernel(x, begin + y); });
    });
  }

  template <class Kernel>
  void for_items(int count, const Kernel& kernel) {
    for_ranges(count, kItemsPerTask, [=](int begin, int end) {
      for (int i = begin; i < end; ++i) kernel(i);
    });
  }

  template <class Kernel>
  void for_tiles(int columns, int rows, const Kernel& kernel) {
    static_assert(sizeof(typename Kernel::Scratch) <= kMaxScratchBytes);
    dispatch(columns * rows, kTilesPerTask, Tiles<Kernel, 4>{kernel, columns},
             Tiles<Kernel, 8>{kernel, columns});
  }

  // See for_pixels().
  template <class Kernel>
  void for_vectors(int width, int height, const Kernel& kernel) {
    dispatch(height, rows_per_task(width), VectorRows<BaselineFixed, Kernel>{kernel, width},
             VectorRows<WideFixed, Kernel>{kernel, width});
  }

  // Calls body(begin, end) on ranges that cover [0, count), with all that it calls inlined and
  // built for the instruction set in use. Kernels that only the CPU has start here.
  template <class Body>
  void for_ranges(int count, int grain, const Body& body) {
    dispatch(count, grain, body, body);
  }

 private:
  using RangeFunction = void (*)(const void* body, int begin, int end);
  struct Threads;

  template <class Width, class Kernel>
  struct VectorRows {
    Kernel kernel;
    int width;

    RPCA_KERNEL void operator()(int begin, int end) const {
      for (int y = begin; y < end; ++y) {
        for (int x = 0; x < width; x += Width::kCount) kernel(Pixels<Width>{x, y});
      }
    }
  };

  static constexpr int kItemsPerTask = 64;
  static constexpr int kTilesPerTask = 4;

  template <class Kernel, int VectorWidth>
  struct Tiles {
    Kernel kernel;
    int columns;

    void operator()(int begin, int end) const {
      CpuVectorTeam<VectorWidth> team;
      alignas(64) typename Kernel::Scratch scratch;
      for (int i = begin; i < end; ++i) kernel(team, scratch, i % columns, i / columns);
    }
  };

  static int rows_per_task(int width) { return divide_up(12 * 1024, greater(width, 1)); }

  // The local copy tells the compiler that no store changes the kernel's own fields.
  template <class Body>
  __attribute__((flatten)) static void run_baseline(const void* body, int begin, int end) {
    const Body local = *static_cast<const Body*>(body);
    local(begin, end);
  }

#ifdef __x86_64__
  template <class Body>
  __attribute__((flatten, target("avx2,fma,bmi,bmi2"))) static void run_avx2(const void* body,
                                                                             int begin, int end) {
    const Body local = *static_cast<const Body*>(body);
    local(begin, end);
  }
#endif

  template <class Baseline, class Wide>
  void dispatch(int count, int grain, const Baseline& baseline, [[maybe_unused]] const Wide& wide) {
#ifdef __x86_64__
    if (instructions_ == InstructionSet::Avx2) return spread(count, grain, &run_avx2<Wide>, &wide);
#endif
    spread(count, grain, &run_baseline<Baseline>, &baseline);
  }

  void spread(int count, int grain, RangeFunction function, const void* body);

  InstructionSet instructions_;
  PlaneMemory memory_;
  std::shared_ptr<Threads> threads_;  // null when the caller's thread does all the work
  std::shared_ptr<CpuFft> fft_;
};

}  // namespace rpca
