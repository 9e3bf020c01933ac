// The CUDA executor: each kernel is a launch on one stream, and all state stays on the GPU.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <memory>

#include "compute/executor.h"
#include "cuda/stream.h"
#include "cuda/team.h"
#include "rpca/processor.h"

namespace rpca {

constexpr int kEachBlockSize = 256;

// Small, so that a few thousand items still spread over many multiprocessors.
constexpr int kItemBlockSize = 64;

// A team's sums, then its scratch.
extern __shared__ __align__(64) unsigned char team_memory[];

template <class Kernel>
__global__ void __launch_bounds__(kEachBlockSize)
    run_each(const __grid_constant__ Kernel kernel, int width, int top, int bottom) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = top + static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < width && y < bottom) kernel(x, y);
}

template <class Kernel>
__global__ void __launch_bounds__(kItemBlockSize)
    run_items(const __grid_constant__ Kernel kernel, int count) {
  const int i = static_cast<int>(blockIdx.x * kItemBlockSize + threadIdx.x);
  if (i < count) kernel(i);
}

template <class Kernel, int TeamSize>
__global__ void __launch_bounds__(TeamSize)
    run_tiles(const __grid_constant__ Kernel kernel, int columns) {
  CudaTeam<TeamSize> team(team_memory);
  const int tile = static_cast<int>(blockIdx.x);
  kernel(team, *reinterpret_cast<typename Kernel::Scratch*>(team_memory + kTeamSumBytes),
         tile % columns, tile / columns);
}

class CudaBlas;
class CudaFft;

class CudaExecutor {
 public:
  static constexpr Backend kBackend = Backend::Cuda;

  struct Staging {
    VideoFormat format;
    std::array<Image<std::uint8_t>, kMaxComponents> planes;
  };

  explicit CudaExecutor(const ComputeOptions& options)
      : stream_(std::make_shared<CudaStream>(options)) {}

  std::shared_ptr<void> allocate(std::size_t bytes) { return stream_->allocate(bytes); }
  void copy(const Copy& copy);
  void gram(Plane<const float> columns, Plane<float> result);
  void fft(const Fft& fft);
  void sync() { stream_->sync(); }

  FrameView stage_input(const FrameView& frame, Staging& staging);
  FrameView stage_output(const FrameView& frame, Staging& staging);
  void commit_output(const FrameView& staged, const FrameView& frame);

  template <class Kernel>
  void for_each(int width, int height, const Kernel& kernel) {
    if (width < 1 || height < 1) return;
    const dim3 block = block_for(width, height);
    const int block_height = static_cast<int>(block.y);
    const int band = kMaxGridHeight * block_height;
    for (int top = 0; top < height; top += band) {
      const int rows = lesser(band, height - top);
      const dim3 grid(divide_up(width, static_cast<int>(block.x)), divide_up(rows, block_height));
      launch(run_each<Kernel>, grid, block, 0, kernel, width, top, top + rows);
    }
  }

  template <class Kernel>
  void for_items(int count, const Kernel& kernel) {
    if (count < 1) return;
    launch(run_items<Kernel>, divide_up(count, kItemBlockSize), kItemBlockSize, 0, kernel, count);
  }

  template <class Kernel>
  void for_tiles(int columns, int rows, const Kernel& kernel) {
    static_assert(sizeof(typename Kernel::Scratch) <= kMaxScratchBytes);
    if (columns < 1 || rows < 1) return;
    constexpr int kSize = kTeamSizeOf<Kernel>;
    launch(run_tiles<Kernel, kSize>, columns * rows, kSize,
           kTeamSumBytes + sizeof(typename Kernel::Scratch), kernel, columns);
  }

 private:
  static constexpr int kMaxGridHeight = 65535;

  static dim3 block_for(int width, int height);

  template <class... Parameters>
  void launch(void (*entry)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes,
              const Parameters&... arguments) {
    static_assert((std::is_trivially_copyable_v<Parameters> && ...));
    cudaLaunchConfig_t config{};
    config.gridDim = grid;
    config.blockDim = block;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream_->handle();
    const CurrentContext current(stream_->context());
    const cudaError_t result = cudaLaunchKernelEx(&config, entry, arguments...);
    if (result != cudaSuccess) throw_cuda_error("launch a kernel", cudaGetErrorString(result));
  }

  std::shared_ptr<CudaStream> stream_;
  std::shared_ptr<CudaBlas> blas_;  // these two are made on first use
  std::shared_ptr<CudaFft> fft_;
};

}  // namespace rpca
