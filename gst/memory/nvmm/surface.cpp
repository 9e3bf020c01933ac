#include "memory/nvmm/surface.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

namespace rpca::gst {
namespace {

// The surface decides, not the caps: nvstreammux can batch sources of different sizes and ranges.
VideoFormat format_of(const NvBufSurfaceParams& params) {
  const auto format = [&](const char* name, bool full_range) {
    return VideoFormat{&pixel_format(name), static_cast<int>(params.width),
                       static_cast<int>(params.height), full_range};
  };
  switch (params.colorFormat) {
    case NVBUF_COLOR_FORMAT_NV12:
    case NVBUF_COLOR_FORMAT_NV12_709:
    case NVBUF_COLOR_FORMAT_NV12_2020:
      return format("NV12", false);
    case NVBUF_COLOR_FORMAT_NV12_ER:
    case NVBUF_COLOR_FORMAT_NV12_709_ER:
      return format("NV12", true);
    case NVBUF_COLOR_FORMAT_RGBA:
      return format("RGBA", true);
    default:
      refuse("an NVMM frame is neither 8-bit NV12 nor RGBA (its NvBufSurfaceColorFormat is " +
             std::to_string(params.colorFormat) +
             "); put nvvideoconvert ! 'video/x-raw(memory:NVMM),format=NV12' after its source");
  }
}

auto shape_of(const Picture& picture) {
  const NvBufSurfaceParams& params = picture.params();
  return std::tuple(params.width, params.height, params.colorFormat, picture.memory_type());
}

struct OwnSurface {
  OwnSurface(const std::shared_ptr<const Gpu>& gpu, NvBufSurface* created)
      : surface(created, gpu->NvBufSurfaceDestroy), picture(gpu, *created, 0) {}

  std::unique_ptr<NvBufSurface, decltype(&NvBufSurfaceDestroy)> surface;
  Picture picture;
};

struct ListedPictures {
  std::vector<std::shared_ptr<const Picture>> pictures;
  std::vector<NvBufSurfaceParams> list;
  NvBufSurface surface{};
};

}  // namespace

const NvBufSurface& surface_of(GstBuffer* buffer) {
  GstMapInfo map;
  if (gst_buffer_n_memory(buffer) != 1 || gst_buffer_get_size(buffer) < sizeof(NvBufSurface) ||
      !gst_buffer_map(buffer, &map, GST_MAP_READ)) {
    refuse(
        "a buffer in memory:NVMM holds no NvBufSurface; if it comes from an NVIDIA element, "
        "rebuild rpca against the headers of the installed DeepStream or JetPack");
  }
  const auto* surface = reinterpret_cast<const NvBufSurface*>(map.data);
  gst_buffer_unmap(buffer, &map);
  if (surface->batchSize == 0 || surface->numFilled > surface->batchSize ||
      surface->surfaceList == nullptr) {
    refuse(
        "a buffer in memory:NVMM holds no valid NvBufSurface; put nvvideoconvert before this "
        "element to bring frames into NVMM");
  }
  return *surface;
}

Picture::Picture(std::shared_ptr<const Gpu> gpu, const NvBufSurface& surface, guint index)
    : gpu_(std::move(gpu)), params_(surface.surfaceList[index]), surface_(surface) {
  surface_.batchSize = surface_.numFilled = 1;
  surface_.surfaceList = &params_;
  if (surface.memType == NVBUF_MEM_DEFAULT) {
    surface_.memType = gpu_->is_integrated() ? NVBUF_MEM_SURFACE_ARRAY : NVBUF_MEM_CUDA_DEVICE;
  }
  if (static_cast<int>(surface.gpuId) != gpu_->ordinal()) {
    const std::string id = std::to_string(surface.gpuId);
    refuse("the NVMM frames are on GPU " + id + "; set cuda-device-id=" + id);
  }
  view_.format = format_of(params_);
  view_.memory = Memory::Device;
  const int planes = view_.format.plane_count();
  std::copy_n(params_.planeParams.pitch, planes, view_.stride.begin());
  switch (surface_.memType) {
    case NVBUF_MEM_CUDA_DEVICE:
    case NVBUF_MEM_CUDA_PINNED:
    case NVBUF_MEM_CUDA_UNIFIED:
      if (params_.layout != NVBUF_LAYOUT_PITCH) {
        refuse(
            "block-linear NVMM frames must be surface arrays; put nvvideoconvert "
            "bl-output=false before this element");
      }
      for (int plane = 0; plane < planes; ++plane) {
        view_.data[plane] =
            static_cast<std::uint8_t*>(params_.dataPtr) + params_.planeParams.offset[plane];
      }
      return;
    case NVBUF_MEM_SURFACE_ARRAY:
      map_egl_image();
      return;
    default:
      refuse("CUDA cannot reach NVMM frames of memory type " + std::to_string(surface_.memType) +
             "; put nvvideoconvert nvbuf-memory-type=0 before this element");
  }
}

void Picture::map_egl_image() {
  // Only Jetson's driver is sure to have these.
  RPCA_IMPORT(gpu_->driver(), cuGraphicsEGLRegisterImage);
  RPCA_IMPORT(gpu_->driver(), cuGraphicsResourceGetMappedEglFrame);
  if (params_.mappedAddr.eglImage == nullptr) {
    if (gpu_->NvBufSurfaceMapEglImage(&surface_, 0) != 0) {
      throw Error(Error::Kind::Backend,
                  "an NVMM frame cannot be mapped as an EGL image; with no screen, unset DISPLAY");
    }
    owns_egl_image_ = true;
  }
  CUeglFrame frame{};
  const CUresult result = gpu_->in_context([&] {
    const CUresult registered = cuGraphicsEGLRegisterImage(&resource_, params_.mappedAddr.eglImage,
                                                           CU_GRAPHICS_MAP_RESOURCE_FLAGS_NONE);
    if (registered != CUDA_SUCCESS) return registered;
    return cuGraphicsResourceGetMappedEglFrame(&frame, resource_, 0, 0);
  });
  if (result != CUDA_SUCCESS) release();
  gpu_->check(result, "map an NVMM frame");
  for (int plane = 0; plane < view_.format.plane_count(); ++plane) {
    if (frame.frameType == CU_EGL_FRAME_TYPE_ARRAY) {
      arrays_[plane] = frame.frame.pArray[plane];
    } else {
      view_.data[plane] = static_cast<std::uint8_t*>(frame.frame.pPitch[plane]);
    }
  }
}

void Picture::release() noexcept {
  if (resource_ != nullptr) {
    gpu_->in_context([&] { return gpu_->cuGraphicsUnregisterResource(resource_); });
  }
  if (owns_egl_image_) gpu_->NvBufSurfaceUnMapEglImage(&surface_, 0);
}

void Picture::copy_from(const Picture& source) const {
  const auto copy_planes = [&] {
    CUresult copied = CUDA_SUCCESS;
    for (int plane = 0; plane < view_.format.plane_count() && copied == CUDA_SUCCESS; ++plane) {
      CUDA_MEMCPY2D copy{};
      copy.srcMemoryType = source.has_view() ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_ARRAY;
      copy.srcArray = source.arrays_[plane];
      copy.srcDevice = reinterpret_cast<CUdeviceptr>(source.view_.data[plane]);
      copy.srcPitch = source.view_.stride[plane];
      copy.dstMemoryType = has_view() ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_ARRAY;
      copy.dstArray = arrays_[plane];
      copy.dstDevice = reinterpret_cast<CUdeviceptr>(view_.data[plane]);
      copy.dstPitch = view_.stride[plane];
      copy.WidthInBytes = view_.format.plane_row_bytes(plane);
      copy.Height = view_.format.plane_rows(plane);
      copied = gpu_->cuMemcpy2DAsync(&copy, CU_STREAM_PER_THREAD);
    }
    // After a failure too, as the planes before it are still on their way.
    const CUresult finished = gpu_->cuStreamSynchronize(CU_STREAM_PER_THREAD);
    return copied != CUDA_SUCCESS ? copied : finished;
  };
  gpu_->check(gpu_->in_context(copy_planes), "copy an NVMM frame");
}

std::shared_ptr<const Picture> SurfacePool::take(const Picture& model, NvBufSurfaceLayout layout) {
  if (!pictures_.empty() && shape_of(*pictures_.front()) != shape_of(model)) pictures_.clear();
  for (const std::shared_ptr<const Picture>& picture : pictures_) {
    if (picture.use_count() == 1 && picture->params().layout == layout) return picture;
  }
  NvBufSurfaceCreateParams wanted{};
  wanted.gpuId = gpu_->ordinal();
  std::tie(wanted.width, wanted.height, wanted.colorFormat, wanted.memType) = shape_of(model);
  wanted.layout = layout;
  NvBufSurface* created = nullptr;
  if (gpu_->NvBufSurfaceCreate(&created, 1, &wanted) != 0) {
    throw Error(Error::Kind::Backend, "an NVMM surface of " + std::to_string(wanted.width) + "x" +
                                          std::to_string(wanted.height) +
                                          " cannot be created: the GPU may be out of memory");
  }
  created->numFilled = 1;
  const auto own = std::make_shared<OwnSurface>(gpu_, created);
  return pictures_.emplace_back(own, &own->picture);
}

void attach_pictures(GstBuffer* buffer, std::vector<std::shared_ptr<const Picture>> pictures,
                     guint batch_size, guint gpu_id) {
  auto listed = std::make_unique<ListedPictures>();
  for (const std::shared_ptr<const Picture>& picture : pictures) {
    // Some elements unmap whatever EGL image they find, so each must map its own.
    listed->list.emplace_back(picture->params()).mappedAddr = {};
  }
  listed->list.resize(batch_size);
  NvBufSurface& surface = listed->surface;
  surface.gpuId = gpu_id;
  surface.batchSize = batch_size;
  surface.numFilled = pictures.size();
  surface.memType = pictures.front()->memory_type();
  surface.surfaceList = listed->list.data();
  listed->pictures = std::move(pictures);
  gst_buffer_append_memory(
      buffer, gst_memory_new_wrapped(
                  GstMemoryFlags{}, &surface, sizeof(surface), 0, sizeof(surface), listed.release(),
                  [](gpointer data) { delete static_cast<ListedPictures*>(data); }));
}

}  // namespace rpca::gst
