#include "cpu/executor.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <cstring>

namespace rpca {

// An arena only limits how many of the process's workers join in.
struct CpuExecutor::Threads : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

namespace {

// One thread's call on the pool, for as long as it lasts.
class Caller {
 public:
  Caller() : count_(++callers_) {}
  ~Caller() { --callers_; }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  // With a stream on every core, sharing out their work only adds to it.
  bool finds_cores_busy() const {
    static const int cores = tbb::info::default_concurrency();
    return count_ >= cores;
  }

 private:
  static inline std::atomic<int> callers_{0};
  int count_;
};

}  // namespace

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    return InstructionSet::Avx2;
  }
#endif
  return InstructionSet::Baseline;
}

CpuExecutor::CpuExecutor(const ComputeOptions& options, InstructionSet instructions)
    : instructions_(instructions) {
  if (options.threads < 0) {
    throw Error(Error::Kind::InvalidArgument, "the number of threads must not be negative");
  }
  const int cores = tbb::info::default_concurrency();
  const int threads = options.threads == 0 ? cores : lesser(options.threads, cores);
  if (threads > 1) threads_ = std::make_shared<Threads>(threads);
}

void CpuExecutor::copy(const Copy& copy) {
  if (copy.row_bytes == 0) return;
  for_ranges(copy.rows, 4 * rows_per_task(static_cast<int>(copy.row_bytes)),
             [=](int begin, int end) {
               for (int y = begin; y < end; ++y) {
                 std::memcpy(static_cast<char*>(copy.target) + y * copy.target_pitch,
                             static_cast<const char*>(copy.source) + y * copy.source_pitch,
                             copy.row_bytes);
               }
             });
}

FrameView CpuExecutor::stage_input(const FrameView& frame, Staging& /*staging*/) {
  if (frame.memory != Memory::Host) {
    throw Error(Error::Kind::InvalidArgument, "frames in GPU memory need the CUDA backend");
  }
  return frame;
}

void CpuExecutor::spread(int count, int grain, RangeFunction function, const void* body) {
  if (threads_ == nullptr || count < 2 * grain) return function(body, 0, count);
  const Caller caller;
  if (caller.finds_cores_busy()) return function(body, 0, count);
  threads_->execute([&] {
    tbb::parallel_for(tbb::blocked_range<int>(0, count, grain),
                      [&](const auto& range) { function(body, range.begin(), range.end()); });
  });
}

}  // namespace rpca
