// NVMM frames and DeepStream's batches through the real elements, on the emulated GPU.
#include <algorithm>
#include <filesystem>
#include <map>
#include <random>

#include "base/caps.h"
#include "deepstream/stand_in.h"
#include "emulator/control.h"
#include "gpu/footage.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace rpca::test {
namespace {

constexpr guint kBatchSize = 4;
constexpr guint kSparseId = 70000;

struct Storage {
  const char* format = "NV12";
  NvBufSurfaceMemType memory = NVBUF_MEM_CUDA_DEVICE;
  NvBufSurfaceLayout layout = NVBUF_LAYOUT_PITCH;
};

constexpr Storage kJetsonPitch{"RGBA", NVBUF_MEM_SURFACE_ARRAY};
constexpr Storage kJetsonBlocks{"NV12", NVBUF_MEM_SURFACE_ARRAY, NVBUF_LAYOUT_BLOCK_LINEAR};

template <class Item>
std::vector<Item*> items_of(GList* list) {
  std::vector<Item*> items;
  for (; list != nullptr; list = list->next) items.push_back(static_cast<Item*>(list->data));
  return items;
}

NvBufSurface& surface_of(GstBuffer* buffer) {
  GstMapInfo map;
  ck_assert(gst_buffer_map(buffer, &map, GST_MAP_READ));
  auto* surface = reinterpret_cast<NvBufSurface*>(map.data);
  gst_buffer_unmap(buffer, &map);
  return *surface;
}

std::vector<NvDsFrameMeta*> frames_of(GstBuffer* buffer) {
  return items_of<NvDsFrameMeta>(gst_buffer_get_nvds_batch_meta(buffer)->frame_meta_list);
}

Bytes bytes_of(const NvBufSurfaceParams& picture) {
  const VideoFormat format{
      &pixel_format(picture.colorFormat == NVBUF_COLOR_FORMAT_RGBA ? "RGBA" : "NV12"),
      static_cast<int>(picture.width), static_cast<int>(picture.height)};
  Bytes bytes(packed_size(format));
  stand_in::read_picture(picture, packed_view(format, bytes.data()));
  return bytes;
}

// An element behind what nvstreammux does. Each source has its own footage and size.
class Muxed {
 public:
  explicit Muxed(const std::string& launch, const Storage& storage = {})
      : harness(launch, in_memory("memory:NVMM", caps_of(0, storage))), storage_(storage) {}

  static std::string caps_of(guint source, const Storage& storage) {
    return video_caps(storage.format, source == kSparseId ? 48 : 64, 48);
  }

  Footage footage_of(guint source) const {
    return {caps_of(source, storage_), static_cast<int>(source % 7), 0.5};
  }

  // The next frame of each of these sources. Without metadata, it is what JetPack's elements send.
  Owned<GstBuffer> batch(const std::vector<guint>& sources, bool with_meta = true) {
    auto* made = new Batch{{}, std::vector<NvBufSurfaceParams>(kBatchSize), {}};
    made->surface.surfaceList = made->list.data();
    made->surface.batchSize = with_meta ? kBatchSize : sources.size();
    made->surface.memType = storage_.memory;
    Owned<GstBuffer> buffer(gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, &made->surface,
                                                        sizeof(NvBufSurface), 0,
                                                        sizeof(NvBufSurface), made, free_batch));
    GST_BUFFER_PTS(buffer.get()) = batches_++ * kFramePeriod;
    NvDsBatchMeta* meta = with_meta ? stand_in::add_batch_meta(buffer.get()) : nullptr;
    for (const guint source : sources) {
      const int number = sent[source]++;
      const guint index = made->surface.numFilled++;
      made->list[index] = *made->parts.emplace_back(create_picture(source, number))->surfaceList;
      if (!with_meta) continue;
      NvDsFrameMeta* frame = stand_in::add_frame_meta(meta);
      frame->pad_index = source;
      frame->batch_id = index;
      frame->frame_num = number;
      frame->buf_pts = number * kFramePeriod;
      frame->num_surfaces_per_frame = 1;
    }
    if (with_meta) meta->frame_meta_list = g_list_reverse(meta->frame_meta_list);
    return buffer;
  }

  void push(const std::vector<guint>& sources, int times = 1) {
    for (int i = 0; i < times; ++i) {
      ck_assert_msg(harness.push(batch(sources)) == GST_FLOW_OK, "%s", harness.errors().c_str());
    }
  }

  // The messages since the last call by the source that they name.
  std::map<guint, std::vector<Owned<GstStructure>>> messages() {
    std::map<guint, std::vector<Owned<GstStructure>>> by_source;
    for (const Owned<GstMessage>& message : harness.messages(GST_MESSAGE_ELEMENT)) {
      GstStructure* fields = gst_structure_copy(gst_message_get_structure(message.get()));
      by_source[static_cast<guint>(number_field(fields, "source-id"))].emplace_back(fields);
    }
    return by_source;
  }

  Harness harness;
  std::map<guint, int> sent;

 private:
  struct Batch {
    NvBufSurface surface;
    std::vector<NvBufSurfaceParams> list;
    std::vector<NvBufSurface*> parts;
  };

  static void free_batch(gpointer data) {
    const std::unique_ptr<Batch> batch(static_cast<Batch*>(data));
    for (NvBufSurface* part : batch->parts) NvBufSurfaceDestroy(part);
  }

  NvBufSurface* create_picture(guint source, int number) const {
    const Footage footage = footage_of(source);
    const VideoFormat format = gst::video_format(footage.info());
    NvBufSurfaceCreateParams wanted{};
    wanted.width = format.width;
    wanted.height = format.height;
    wanted.colorFormat =
        format.plane_count() == 1 ? NVBUF_COLOR_FORMAT_RGBA : NVBUF_COLOR_FORMAT_NV12;
    wanted.layout = storage_.layout;
    wanted.memType = storage_.memory;
    NvBufSurface* surface = nullptr;
    ck_assert_int_eq(NvBufSurfaceCreate(&surface, 1, &wanted), 0);
    stand_in::write_picture(*surface->surfaceList,
                            packed_view(format, footage.packed(number).data()));
    return surface;
  }

  Storage storage_;
  int batches_ = 0;
};

struct Case {
  const char* launch;
  Storage storage;
  int batches;
};

constexpr Case kCases[] = {
    {"rpcabg output=overlay", {}, 26},
    {"rpcabg output=video", kJetsonBlocks, 26},
    {"rpcajitter post-messages=true", kJetsonPitch, 8},
    {"rpcajitter mode=follow lookahead=2", kJetsonBlocks, 10},
    {"rpcadenoise repair=true", {"RGBA"}, 6},
};

RPCA_LOOP_TEST(each_source_of_shuffled_partial_batches_gets_what_it_gets_alone, std::size(kCases)) {
  const Case& given = kCases[index];
  {
    Muxed muxed(given.launch, given.storage);
    std::mt19937 random(index);
    for (int batch = 0; batch < given.batches; ++batch) {
      // Source 3 may have two frames in a batch.
      std::vector<guint> sources{0, 3, 3, kSparseId};
      std::shuffle(sources.begin(), sources.end(), random);
      sources.resize(batch == 4 ? 0 : 2 + random() % 3);
      muxed.push(sources);
    }
    muxed.harness.end();

    std::map<guint, std::map<int, Bytes>> pictures;
    const std::vector<Owned<GstBuffer>> buffers = muxed.harness.buffers();
    ck_assert_uint_eq(buffers.size(), given.batches);
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      ck_assert_uint_eq(GST_BUFFER_PTS(buffers[i].get()), i * kFramePeriod);
      const NvBufSurface& surface = surface_of(buffers[i].get());
      ck_assert(surface.batchSize == kBatchSize && surface.memType == given.storage.memory);
      ck_assert_uint_eq(surface.numFilled, frames_of(buffers[i].get()).size());
      for (const NvDsFrameMeta* frame : frames_of(buffers[i].get())) {
        const NvBufSurfaceParams& picture = surface.surfaceList[frame->batch_id];
        ck_assert(picture.layout == given.storage.layout && picture.mappedAddr.eglImage == nullptr);
        pictures[frame->pad_index][frame->frame_num] = bytes_of(picture);
      }
    }
    auto messages = muxed.messages();
    for (const auto& [source, frames] : muxed.sent) {
      const Outcome alone = run_element(given.launch, Muxed::caps_of(source, given.storage),
                                        muxed.footage_of(source), frames);
      for (int i = 0; i < frames; ++i) ck_assert(pictures[source][i] == alone.pictures[i]);
      ck_assert_uint_eq(messages[source].size(), alone.messages.size());
      for (std::size_t i = 0; i < alone.messages.size(); ++i) {
        GstStructure* expected = alone.messages[i].get();
        gst_structure_remove_fields(expected, "running-time", "stream-time", nullptr);
        ck_assert(gst_structure_is_subset(messages[source][i].get(), expected));
      }
    }
  }
  ck_assert_int_eq(stand_in::live_pictures() + stand_in::live_egl_images(), 0);
  ck_assert_uint_eq(emulator::counters().bytes_in_use, 0);
}

RPCA_TEST(single_frames_stay_on_the_gpu_and_carry_their_own_metas) {
  constexpr int kFrames = 16;
  Muxed muxed("rpcabg", kJetsonBlocks);
  const emulator::Counters in_nvmm = emulator::cost_of([&] {
    for (int i = 0; i < kFrames; ++i)
      ck_assert(muxed.harness.push(muxed.batch({0}, false)) == GST_FLOW_OK);
  });
  Outcome alone;
  const emulator::Counters from_host = emulator::cost_of(
      [&] { alone = run_element("rpcabg", Muxed::caps_of(0, {}), muxed.footage_of(0), kFrames); });
  // The test's own upload of each frame is in the first count; the result's download is not.
  ck_assert_uint_eq(in_nvmm.bytes_transferred + kFrames * alone.pictures[0].size(),
                    from_host.bytes_transferred);
  const Owned<GstBuffer> last = std::move(muxed.harness.buffers().back());
  ck_assert(bytes_of(*surface_of(last.get()).surfaceList) == alone.pictures.back());
  ck_assert(!regions(last.get()).empty());
}

RPCA_TEST(boxes_become_objects_and_zones_belong_to_their_source) {
  Muxed muxed(
      "rpcabg output=video boxes=frame unique-id=7 class-id=9 zones=\"[1] 0.95,0 1,0 1,1\"");
  muxed.push({0, 1}, 19);
  Owned<GstBuffer> shared = muxed.batch({0, 1});
  ck_assert_int_eq(muxed.harness.push(Owned<GstBuffer>(gst_buffer_ref(shared.get()))), GST_FLOW_OK);
  const Owned<GstBuffer> last = std::move(muxed.harness.buffers().back());
  ck_assert_ptr_eq(&surface_of(last.get()), &surface_of(shared.get()));
  for (const NvDsFrameMeta* frame : frames_of(shared.get())) ck_assert(!frame->bInferDone);
  for (const NvDsFrameMeta* frame : frames_of(last.get())) {
    ck_assert(frame->bInferDone);
    auto* metas = items_of<NvDsUserMeta>(frame->frame_user_meta_list).at(0)->user_meta_data;
    ck_assert(gst_buffer_get_custom_meta(static_cast<GstBuffer*>(metas), "GstRpcaMotionMeta"));
    const auto objects = items_of<NvDsObjectMeta>(frame->obj_meta_list);
    ck_assert_uint_eq(objects.size(), frame->pad_index == 0 ? 1 : 0);
    for (const NvDsObjectMeta* object : objects) {
      ck_assert(object->unique_component_id == 7 && object->class_id == 9);
      ck_assert(object->object_id == UNTRACKED_OBJECT_ID && object->confidence > 0);
      ck_assert(object->rect_params.width == 64 && object->rect_params.height == 48);
      ck_assert(object->rect_params.border_width > 0);
      ck_assert_float_eq(object->detector_bbox_info.org_bbox_coords.width, 64);
      ck_assert_str_eq(object->text_params.display_text, "motion");
    }
  }
}

RPCA_TEST(the_stabiliser_moves_objects_with_the_picture) {
  Muxed muxed("rpcajitter border=crop max-zoom=2 mode=lock");
  Owned<GstBuffer> batch = muxed.batch({0});
  NvDsFrameMeta* frame = frames_of(batch.get()).at(0);
  nvds_acquire_meta_lock(frame->base_meta.batch_meta);
  for (const float left : {0.0F, 32.0F}) {
    NvDsObjectMeta* object = nvds_acquire_obj_meta_from_pool(frame->base_meta.batch_meta);
    object->rect_params.left = left;
    object->rect_params.top = 24;
    object->rect_params.width = object->rect_params.height = 5;
    nvds_add_obj_meta_to_frame(frame, object, nullptr);
  }
  nvds_release_meta_lock(frame->base_meta.batch_meta);
  ck_assert_int_eq(muxed.harness.push(std::move(batch)), GST_FLOW_OK);
  const Owned<GstBuffer> result = std::move(muxed.harness.buffers().at(0));
  frame = frames_of(result.get()).at(0);
  const auto objects = items_of<NvDsObjectMeta>(frame->obj_meta_list);
  ck_assert(!frame->bInferDone && objects.size() == 1);
  ck_assert(objects[0]->rect_params.left == 32 && objects[0]->rect_params.width == 10);
}

RPCA_LOOP_TEST(a_source_that_goes_ends_its_event_saves_its_model_and_frees_its_memory, 3) {
  constexpr GstNvEventType kEvents[] = {GST_NVEVENT_PAD_DELETED, GST_NVEVENT_STREAM_EOS,
                                        GST_NVEVENT_STREAM_RESET};
  const ScratchFolder folder;
  const std::string model = folder / "model";
  Muxed muxed("rpcabg model-location=\"" + model + "\"");
  muxed.push({0});
  muxed.harness.buffers();
  const std::size_t bytes_for_one = emulator::counters().bytes_in_use;
  muxed.push({5}, 20);
  ck_assert_uint_eq(
      gst_value_array_get_size(gst_structure_get_value(muxed.harness.stats().get(), "sources")), 2);
  muxed.harness.buffers();
  muxed.harness.send(stand_in::source_event(kEvents[index], 5));
  ck_assert_uint_eq(emulator::counters().bytes_in_use, bytes_for_one);
  ck_assert(string_field(muxed.messages().at(5).back().get(), "state") == "end");
  ck_assert(std::filesystem::exists(model + ".5") && !std::filesystem::exists(model + ".0"));

  muxed.push({5, 0});
  ck_assert_double_eq(number_field(muxed.harness.stats().get(), "frames"), 23);
  ck_assert(frames_of(muxed.harness.buffers().at(0).get()).back()->obj_meta_list != nullptr);
  muxed.harness.stop();
  ck_assert(std::filesystem::exists(model + ".0") && !std::filesystem::exists(model));
}

RPCA_TEST(a_delay_holds_no_input_and_keeps_events_behind_their_frames) {
  Muxed muxed("rpcajitter mode=follow lookahead=2");
  const Owned<GstBuffer> first = muxed.batch({0, 1});
  ck_assert_int_eq(muxed.harness.push(Owned<GstBuffer>(gst_buffer_ref(first.get()))), GST_FLOW_OK);
  ck_assert_int_eq(GST_MINI_OBJECT_REFCOUNT_VALUE(first.get()), 1);
  const auto ended = static_cast<GstEventType>(GST_NVEVENT_STREAM_EOS);
  muxed.harness.send(stand_in::source_event(GST_NVEVENT_STREAM_EOS, 1));
  muxed.push({0});
  ck_assert(muxed.harness.buffers().empty() && muxed.harness.events(ended).empty());
  muxed.push({0});
  ck_assert(muxed.harness.buffers().size() == 1 && muxed.harness.events(ended).size() == 1);
  muxed.harness.flush();
  muxed.push({0}, 3);
  ck_assert_int_eq(frames_of(muxed.harness.buffers().at(0).get()).at(0)->frame_num, 3);
}

RPCA_TEST(a_stalled_source_does_not_hold_up_the_others) {
  Muxed muxed("rpcajitter mode=follow lookahead=1");
  muxed.push({0, 1});
  muxed.push({0}, 14);
  ck_assert_uint_eq(muxed.harness.buffers().size(), 14);
}

RPCA_TEST(a_failure_names_its_source_and_leaves_nothing_behind) {
  for (int call = 0; call < 100; call += 11) {
    {
      Muxed muxed("rpcabg", kJetsonBlocks);
      muxed.push({2, 4});
      Owned<GstBuffer> batch = muxed.batch({2, 4});
      emulator::inject_failure(call, emulator::Failure::Fault);
      const GstFlowReturn flow = muxed.harness.push(std::move(batch));
      ck_assert_int_eq(flow, emulator::recover() ? GST_FLOW_ERROR : GST_FLOW_OK);
      if (flow != GST_FLOW_OK) assert_contains(muxed.harness.errors(), "source ");
    }
    ck_assert_int_eq(stand_in::live_pictures() + stand_in::live_egl_images(), 0);
  }
}

RPCA_TEST(what_cannot_be_handled_says_what_to_change) {
  const auto refusal = [](const char* launch, const std::function<void(GstBuffer*)>& spoil,
                          bool with_meta = true) {
    Muxed muxed(launch);
    Owned<GstBuffer> batch = muxed.batch({0, 1}, with_meta);
    spoil(batch.get());
    GstFlowReturn flow = muxed.harness.push(std::move(batch));
    if (flow == GST_FLOW_OK) flow = muxed.harness.push(muxed.batch({0, 1}));
    ck_assert_int_ne(flow, GST_FLOW_OK);
    return muxed.harness.errors();
  };
  const auto as_it_is = [](GstBuffer*) {};
  assert_contains(refusal("rpcabg backend=cpu", as_it_is), "nvvideoconvert");
  assert_contains(refusal("rpcabg drop-idle=true", as_it_is), "nvstreamdemux");
  assert_contains(refusal("rpcabg", as_it_is, false), "after nvstreammux");
  const std::pair<void (*)(GstBuffer*), const char*> spoilt[] = {
      {[](GstBuffer* batch) { surface_of(batch).gpuId = 1; }, "cuda-device-id=1"},
      {[](GstBuffer* batch) { surface_of(batch).memType = NVBUF_MEM_SYSTEM; }, "nvbuf-memory-type"},
      {[](GstBuffer* batch) { surface_of(batch).numFilled = 1; }, "nvmultistreamtiler"},
      {[](GstBuffer* batch) {
         surface_of(batch).surfaceList[1].layout = NVBUF_LAYOUT_BLOCK_LINEAR;
       },
       "bl-output"},
      {[](GstBuffer* batch) {
         surface_of(batch).surfaceList[1].colorFormat = NVBUF_COLOR_FORMAT_NV12_10LE;
       },
       "format=NV12"},
      {[](GstBuffer* batch) { frames_of(batch)[0]->num_surfaces_per_frame = 3; }, "nvdewarper"},
      {[](GstBuffer* batch) { gst_buffer_resize(batch, 0, 4); }, "no NvBufSurface"},
  };
  for (const auto& [spoil, advice] : spoilt) assert_contains(refusal("rpcabg", spoil), advice);
}

}  // namespace
}  // namespace rpca::test
