#include "cuda/blas.h"
#include "cuda/executor.h"
#include "cuda/fft.h"
#include "cuda/module.h"

namespace rpca {
namespace {

template <class Word>
struct CopyKernel {
  Plane<const Word> source;
  Plane<Word> target;

  RPCA_KERNEL void operator()(int x, int y) const { target(x, y) = source(x, y); }
};

// A kernel, because the driver's copy within a GPU may refuse pitches that it did not choose.
// Returns false if the rows are not made of aligned words.
template <class Word>
bool copy_words(CudaExecutor& executor, const Copy& copy) {
  constexpr auto kBytes = static_cast<std::ptrdiff_t>(sizeof(Word));
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(copy.source) |
                              reinterpret_cast<std::uintptr_t>(copy.target) | copy.source_pitch |
                              copy.target_pitch | copy.row_bytes;
  if (bits % kBytes != 0) return false;
  const int width = static_cast<int>(copy.row_bytes / kBytes);
  const CopyKernel<Word> kernel{
      {static_cast<const Word*>(copy.source), width, copy.rows, copy.source_pitch / kBytes},
      {static_cast<Word*>(copy.target), width, copy.rows, copy.target_pitch / kBytes}};
  executor.for_each(width, copy.rows, kernel);
  return true;
}

void copy_frame(CudaExecutor& executor, Copy::Direction direction, const FrameView& source,
                const FrameView& target) {
  const VideoFormat& format = source.format;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    executor.copy({direction, source.data[plane], source.stride[plane], target.data[plane],
                   target.stride[plane], format.plane_row_bytes(plane), format.plane_rows(plane)});
  }
}

}  // namespace

void CudaExecutor::copy(const Copy& copy) {
  if (copy.row_bytes == 0 || copy.rows < 1) return;
  if (copy.direction == Copy::Direction::FromHost) {
    stream_->upload(copy);
  } else if (copy.direction == Copy::Direction::ToHost) {
    stream_->download(copy);
  } else if (!copy_words<uint4>(*this, copy) && !copy_words<std::uint32_t>(*this, copy)) {
    copy_words<std::uint8_t>(*this, copy);
  }
}

void CudaExecutor::gram(Plane<const float> columns, Plane<float> result) {
  if (blas_ == nullptr) blas_ = std::make_shared<CudaBlas>(stream_);
  blas_->gram(columns, result);
}

void CudaExecutor::fft(const Fft& fft) {
  if (fft_ == nullptr) fft_ = std::make_shared<CudaFft>(stream_);
  fft_->transform(fft);
}

FrameView CudaExecutor::stage_input(const FrameView& frame, Staging& staging) {
  const FrameView staged = stage_output(frame, staging);
  if (frame.memory == Memory::Host) copy_frame(*this, Copy::Direction::FromHost, frame, staged);
  return staged;
}

FrameView CudaExecutor::stage_output(const FrameView& frame, Staging& staging) {
  if (frame.memory == Memory::Device) return frame;
  const VideoFormat& format = frame.format;
  if (staging.format != format) {
    staging = {};
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      staging.planes[plane] = Image<std::uint8_t>(
          *this, static_cast<int>(format.plane_row_bytes(plane)), format.plane_rows(plane));
    }
    staging.format = format;
  }
  FrameView staged{format, {}, {}, Memory::Device};
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    staged.data[plane] = staging.planes[plane].data();
    staged.stride[plane] = staging.planes[plane].plane().stride;
  }
  return staged;
}

void CudaExecutor::commit_output(const FrameView& staged, const FrameView& frame) {
  if (frame.memory == Memory::Host) {
    copy_frame(*this, Copy::Direction::ToHost, staged, frame);
  } else {
    sync();
  }
}

// Wide, for coalesced rows, and a few rows high, so that stencils share their reads.
dim3 CudaExecutor::block_for(int width, int height) {
  constexpr int kWidestOfSeveralRows = 64;
  const int widest = greater(kWidestOfSeveralRows, kEachBlockSize / height);
  int columns = 1;
  while (columns < width && 2 * columns <= widest) columns *= 2;
  return dim3(columns, lesser(kEachBlockSize / columns, height));
}

// Only a launch shows that the driver is new enough and that this build has code for the GPU.
void probe_cuda(const ComputeOptions& options) {
  CudaExecutor executor(options);
  const Image<std::uint8_t> pair(executor, 1, 2);
  copy(executor, pair.plane().field(0), pair.plane().field(1));
  executor.sync();
}

}  // namespace rpca
