// The pictures in NvBufSurfaces, as CUDA reaches them, and surfaces of the element's own.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "base/owned.h"
#include "memory/nvmm/gpu.h"
#include "rpca/frame.h"

namespace rpca::gst {

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(Error::Kind::InvalidArgument, message);
}

// What a buffer in NVMM holds. It is valid for as long as the buffer. Throws Error if it is not
// one.
const NvBufSurface& surface_of(GstBuffer* buffer);

// One picture of a surface, which must outlive it.
class Picture {
 public:
  // Throws Error, saying what to change, if CUDA cannot reach the picture.
  Picture(std::shared_ptr<const Gpu> gpu, const NvBufSurface& surface, guint index);
  Picture(const Picture&) = delete;
  Picture& operator=(const Picture&) = delete;
  ~Picture() { release(); }

  NvBufSurfaceMemType memory_type() const { return surface_.memType; }
  const NvBufSurfaceParams& params() const { return params_; }

  // Only a pitch-linear picture has a view. A block-linear one is a CUDA array, to be copied.
  bool has_view() const { return arrays_[0] == nullptr; }
  const FrameView& view() const { return view_; }

  // Between pictures of one format and size, in any layout. It is complete on return.
  void copy_from(const Picture& source) const;

 private:
  void map_egl_image();
  void release() noexcept;

  std::shared_ptr<const Gpu> gpu_;
  // A batch of one, since mapping writes to it and other elements may be reading the original.
  NvBufSurfaceParams params_;
  NvBufSurface surface_;
  bool owns_egl_image_ = false;
  CUgraphicsResource resource_ = nullptr;
  FrameView view_;
  std::array<CUarray, kMaxComponents> arrays_{};
};

// Recycles the surfaces of one source. Those in use outlive it.
class SurfacePool {
 public:
  explicit SurfacePool(std::shared_ptr<const Gpu> gpu) : gpu_(std::move(gpu)) {}

  // A picture of its own surface, like `model` but for its layout. It returns when let go of.
  std::shared_ptr<const Picture> take(const Picture& model, NvBufSurfaceLayout layout);

 private:
  std::shared_ptr<const Gpu> gpu_;
  std::vector<std::shared_ptr<const Picture>> pictures_;
};

// Gives `buffer` a surface that lists the pictures and keeps them, as nvstreammux makes its
// batches.
void attach_pictures(GstBuffer* buffer, std::vector<std::shared_ptr<const Picture>> pictures,
                     guint batch_size, guint gpu_id);

}  // namespace rpca::gst
