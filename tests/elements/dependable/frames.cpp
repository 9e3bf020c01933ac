// Formats, sizes, memory layouts and metas.
#include <algorithm>
#include <functional>
#include <utility>

#include "base/caps.h"
#include "base/crop.h"
#include "elements/dependable/modes.h"
#include "memory/memory_kind.h"
#include "support/errors.h"

namespace rpca::test {
namespace {

constexpr int kFrames = 3;
constexpr int kPadding = 6;
constexpr gst::Window kWindow{4, 2, 33, 21};

using MakeFrame = std::function<Owned<GstBuffer>(int number)>;

std::vector<Owned<GstBuffer>> run(Harness& harness, const MakeFrame& make, int count = kFrames) {
  for (int number = 0; number < count; ++number) {
    ck_assert_msg(harness.push(make(number)) == GST_FLOW_OK, "%s", harness.errors().c_str());
  }
  harness.end();
  std::vector<Owned<GstBuffer>> outputs = harness.buffers();
  ck_assert_uint_eq(outputs.size(), count);
  return outputs;
}

// Downstream knows nothing of metas, so what it would read is the default layout.
std::vector<Bytes> pictures(const Mode& mode, const std::string& caps, const MakeFrame& make) {
  Harness harness(mode.launch, caps);
  std::vector<Bytes> result;
  for (const Owned<GstBuffer>& output : run(harness, make)) {
    ck_assert(gst::has_default_layout(output.get(), harness.input_info()));
    ck_assert_ptr_null(gst_buffer_get_video_crop_meta(output.get()));
    result.push_back(packed_bytes(output.get(), harness.input_info()));
  }
  return result;
}

void add_crop(GstBuffer* buffer, const gst::Window& window) {
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer);
  crop->x = window.left;
  crop->y = window.top;
  crop->width = window.width;
  crop->height = window.height;
}

// A larger, padded frame with the scene in `window` and white around it.
Owned<GstBuffer> framed(const PixelFormat& pixels, const gst::Window& window, int number) {
  const GstVideoInfo whole = video_info(video_caps(
      std::string(pixels.name), window.width + 2 * window.left, window.height + 2 * window.top));
  const VideoFormat inner{&pixels, window.width, window.height};
  const auto painter = [&, scene = busy_scene(number)](int c, int x, int y) {
    x -= window.left >> pixels.components[c].shift_x;
    y -= window.top >> pixels.components[c].shift_y;
    const bool inside =
        x >= 0 && y >= 0 && x < inner.component_width(c) && y < inner.component_height(c);
    // A row of YUY2 has room for an even number of luma samples.
    const bool spare = pixels.components[0].step == 2 && c == 0 && x == window.width;
    return inside ? scene(c, x, y) : spare ? 0 : 255;
  };
  Owned<GstBuffer> buffer = paint_frame(whole, number, painter, kPadding);
  add_crop(buffer.get(), window);
  return buffer;
}

void expect_same_in_every_layout(const Mode& mode, const PixelFormat& pixels, int width,
                                 int height) {
  const std::string caps = video_caps(std::string(pixels.name), width, height);
  const GstVideoInfo info = video_info(caps);
  const auto packed = [&](int number) { return paint_frame(info, number, busy_scene(number)); };
  const std::vector<Bytes> expected = pictures(mode, caps, packed);

  std::vector<Owned<GstBuffer>> shared;
  const auto padded_and_shared = [&](int number) {
    shared.push_back(paint_frame(info, number, busy_scene(number), kPadding));
    return Owned<GstBuffer>(gst_buffer_ref(shared.back().get()));
  };
  ck_assert_msg(pictures(mode, caps, padded_and_shared) == expected, "padded %s", caps.c_str());
  for (int number = 0; number < kFrames; ++number) {
    ck_assert(packed_bytes(shared[number].get(), info) == packed_bytes(packed(number).get(), info));
  }

  const auto cropped = [&](int number) {
    return framed(pixels, {kWindow.left, kWindow.top, width, height}, number);
  };
  ck_assert_msg(pictures(mode, caps, cropped) == expected, "cropped %s", caps.c_str());
}

std::string refusal(const Mode& mode, const std::string& caps) {
  Harness harness(mode.launch, video_caps("I420", 16, 16));
  gst_harness_push_event(
      harness.get(), gst_event_new_caps(Owned<GstCaps>(gst_caps_from_string(caps.c_str())).get()));
  ck_assert_int_eq(harness.push(Owned<GstBuffer>(gst_buffer_new())), GST_FLOW_NOT_NEGOTIATED);
  return harness.errors(GST_MESSAGE_WARNING);
}

}  // namespace

RPCA_TEST(format_table_agrees_with_gstreamer) {
  for (const PixelFormat& pixels : pixel_formats()) {
    const GstVideoInfo info = video_info(video_caps(std::string(pixels.name), 7, 5));
    const GstVideoFormatInfo& theirs = *info.finfo;
    const VideoFormat format = gst::video_format(info);
    ck_assert_ptr_eq(format.pixels, &pixels);
    ck_assert((pixels.model == ColorModel::Gray) == GST_VIDEO_INFO_IS_GRAY(&info));
    ck_assert((pixels.model == ColorModel::Rgb) == GST_VIDEO_INFO_IS_RGB(&info));
    ck_assert(pixels.has_alpha == GST_VIDEO_INFO_HAS_ALPHA(&info));
    ck_assert(pixels.depth == 8 || GST_VIDEO_FORMAT_INFO_IS_LE(&theirs));
    ck_assert_int_eq(format.plane_count(), theirs.n_planes);
    // GStreamer does not count padding as a component.
    ck_assert_int_eq(pixels.color_count() + pixels.has_alpha, theirs.n_components);
    for (int c = 0; c < static_cast<int>(theirs.n_components); ++c) {
      const ComponentLayout& layout = pixels.components[c];
      ck_assert_int_eq(pixels.depth, theirs.depth[c]);
      ck_assert_int_eq(pixels.bit_shift, theirs.shift[c]);
      ck_assert_int_eq(layout.plane, theirs.plane[c]);
      ck_assert_int_eq(layout.step * pixels.sample_bytes(), theirs.pixel_stride[c]);
      ck_assert_int_eq(format.component_width(c), GST_VIDEO_INFO_COMP_WIDTH(&info, c));
      ck_assert_int_eq(format.component_height(c), GST_VIDEO_INFO_COMP_HEIGHT(&info, c));
      ck_assert_int_le(format.plane_row_bytes(layout.plane), info.stride[layout.plane]);
    }
  }
}

// Offsets are checked by their effect, because GStreamer's table has P010's in samples, not bytes.
RPCA_TEST(gstreamer_reads_each_component_where_the_library_writes_it) {
  const auto level = [](int component, int /*x*/, int /*y*/) { return 40 + 50 * component; };
  for (const PixelFormat& pixels : pixel_formats()) {
    const GstVideoInfo info = video_info(video_caps(std::string(pixels.name), 2, 2));
    const Owned<GstBuffer> buffer = paint_frame(info, 0, level);
    const gst::Mapping mapping(buffer.get(), info, GST_MAP_READ, Memory::Host);
    std::array<gpointer, GST_VIDEO_MAX_PLANES> planes{};
    std::copy(mapping.view().data.begin(), mapping.view().data.end(), planes.begin());
    // Alpha, then the colours, in 8 or 16 bits.
    std::array<std::uint8_t, 16> unpacked{};
    info.finfo->unpack_func(info.finfo, GST_VIDEO_PACK_FLAG_NONE, unpacked.data(), planes.data(),
                            info.stride, 0, 0, 2);
    for (int c = 0; c < pixels.color_count() + pixels.has_alpha; ++c) {
      const int high_byte = ((c + 1) % 4 + 1) * pixels.sample_bytes() - 1;
      ck_assert_int_eq(unpacked.at(high_byte), level(c, 0, 0));
    }
  }
}

RPCA_TEST(range_and_interlacing_come_from_the_caps) {
  const auto format = [](const char* name, const char* more) {
    return gst::video_format(video_info(video_caps(name, 16, 16, more)));
  };
  ck_assert(!format("I420", "").full_range && !format("I420", "").interlaced);
  ck_assert(format("I420", ",colorimetry=1:4:0:0").full_range);
  ck_assert(format("RGB", "").full_range && format("GRAY8", "").full_range);
  ck_assert(format("UYVY", ",interlace-mode=interleaved").interlaced);
  ck_assert(format("NV12", ",interlace-mode=mixed").interlaced);
}

RPCA_MODE_TEST(layout_does_not_change_the_result) {
  for (const PixelFormat& pixels : pixel_formats()) {
    for (const auto& [width, height] : {std::pair(1, 1), {2, 3}, {19, 13}}) {
      expect_same_in_every_layout(mode, pixels, width, height);
    }
  }
  expect_same_in_every_layout(mode, pixel_format("NV12"), 67, 45);
}

RPCA_MODE_TEST(crop_within_the_caps_is_honoured_and_passed_on) {
  const PixelFormat& pixels = pixel_format("I420");
  const std::string inner_caps = video_caps("I420", kWindow.width, kWindow.height);
  const GstVideoInfo inner = video_info(inner_caps);
  const std::vector<Bytes> expected = pictures(
      mode, inner_caps, [&](int number) { return paint_frame(inner, number, busy_scene(number)); });

  Harness harness(mode.launch, video_caps("I420", kWindow.width + 2 * kWindow.left,
                                          kWindow.height + 2 * kWindow.top));
  const auto outputs = run(harness, [&](int number) { return framed(pixels, kWindow, number); });
  for (int number = 0; number < kFrames; ++number) {
    ck_assert_ptr_nonnull(gst_buffer_get_video_crop_meta(outputs[number].get()));
    const gst::Mapping whole(outputs[number].get(), harness.input_info(), GST_MAP_READ,
                             Memory::Host);
    Bytes picture(expected[number].size());
    gst::copy_frame(gst::cropped(whole.view(), kWindow),
                    packed_view(gst::video_format(inner), picture.data()));
    ck_assert(picture == expected[number]);
    ck_assert_int_eq(whole.view().data[0][0], 255);
  }
}

RPCA_MODE_TEST(longest_sides_and_flat_pictures_work) {
  for (const auto& [width, height] : {std::pair(kMaxFrameSide, 1), {1, kMaxFrameSide}, {40, 30}}) {
    for (const char* more : {"", ",interlace-mode=interleaved"}) {
      Harness harness(mode.launch, video_caps("GRAY8", width, height, more));
      const auto black = [&](int number) {
        return paint_frame(harness.input_info(), number, [](int, int, int) { return 0; });
      };
      for (const Owned<GstBuffer>& output : run(harness, black, 2)) {
        const Bytes picture = packed_bytes(output.get(), harness.input_info());
        ck_assert_int_eq(*std::max_element(picture.begin(), picture.end()), 0);
      }
    }
  }
}

RPCA_MODE_TEST(padding_of_output_rows_is_blank) {
  Harness harness(mode.launch, video_caps("GRAY8", 17, 16));
  const auto outputs = run(harness, [&](int number) {
    return paint_frame(harness.input_info(), number, busy_scene(number), kPadding);
  });
  const std::array<std::uint8_t, 3> blank{};
  for (int row = 0; row < 16; ++row) {
    ck_assert_int_eq(gst_buffer_memcmp(outputs.back().get(), row * 20 + 17, blank.data(), 3), 0);
  }
}

RPCA_MODE_TEST(metas_stay_with_their_frames) {
  Harness harness(mode.launch, video_caps("NV12", 48, 32));
  const Owned<GstCaps> reference(gst_caps_new_empty_simple("timestamp/x-test"));
  const auto make = [&](int number) {
    Owned<GstBuffer> buffer = paint_frame(harness.input_info(), number, busy_scene(0));
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "face", 16, 10, 16, 12)->id = number;
    gst_buffer_add_reference_timestamp_meta(buffer.get(), reference.get(), number, 0);
    return buffer;
  };
  int number = 0;
  for (const Owned<GstBuffer>& output : run(harness, make, kPastDelay)) {
    const GstVideoRegionOfInterestMeta* face = regions(output.get()).at(0);
    ck_assert_str_eq(g_quark_to_string(face->roi_type), "face");
    ck_assert_int_eq(face->id, number);
    ck_assert_int_eq(face->x + face->w / 2, 24);
    ck_assert_uint_eq(gst_buffer_get_reference_timestamp_meta(output.get(), nullptr)->timestamp,
                      number);
    ++number;
  }
}

RPCA_MODE_TEST(regions_move_with_a_crop_that_is_carried_out) {
  Harness harness(mode.launch, video_caps("I420", kWindow.width, kWindow.height));
  const auto make = [](int number) {
    Owned<GstBuffer> buffer = framed(pixel_format("I420"), kWindow, number);
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "outside", 0, 0, kWindow.left, 9);
    gst_buffer_add_video_region_of_interest_meta(buffer.get(), "whole", kWindow.left, kWindow.top,
                                                 kWindow.width, kWindow.height);
    return buffer;
  };
  const auto outputs = run(harness, make, 1);
  const auto found = regions(outputs[0].get());
  ck_assert_uint_eq(found.size(), 1);
  ck_assert(found[0]->x == 0 && found[0]->y == 0);
  ck_assert(found[0]->w == kWindow.width && found[0]->h == kWindow.height);
}

RPCA_TEST(untouched_video_is_copied_only_if_downstream_cannot_read_it) {
  const auto is_copied = [](int padding, bool downstream_reads_strides) {
    Harness harness("rpcabg output=video", video_caps("NV12", 32, 16));
    if (downstream_reads_strides) {
      gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_META_API_TYPE, nullptr);
      gst_harness_push_upstream_event(harness.get(), gst_event_new_reconfigure());
    }
    const Owned<GstBuffer> input = paint_frame(harness.input_info(), 0, busy_scene(0), padding);
    const auto outputs = run(
        harness, [&](int) { return Owned<GstBuffer>(gst_buffer_ref(input.get())); }, 1);
    ck_assert(packed_bytes(outputs[0].get(), harness.input_info()) ==
              packed_bytes(input.get(), harness.input_info()));
    return gst_buffer_peek_memory(outputs[0].get(), 0) != gst_buffer_peek_memory(input.get(), 0);
  };
  ck_assert(!is_copied(0, false));
  ck_assert(!is_copied(kPadding, true));
  ck_assert(is_copied(kPadding, false));
}

RPCA_TEST(a_mask_is_grey_only_while_downstream_insists) {
  Harness harness("rpcabg", video_caps("NV12", 33, 17), "video/x-raw,format={GRAY8,NV12}");
  const auto next_format = [&] {
    push_frames(harness, 1);
    ck_assert_uint_eq(harness.buffers().size(), 1);
    return GST_VIDEO_FORMAT_INFO_FORMAT(harness.output_info().finfo);
  };
  ck_assert_int_eq(next_format(), GST_VIDEO_FORMAT_NV12);
  gst_harness_set_sink_caps_str(harness.get(), "video/x-raw,format=GRAY8");
  ck_assert_int_eq(next_format(), GST_VIDEO_FORMAT_GRAY8);

  harness.set("output", "overlay");
  ck_assert_int_eq(harness.push(paint_frame(harness.input_info(), 2, busy_scene(2))),
                   GST_FLOW_NOT_NEGOTIATED);
  gst_harness_set_sink_caps_str(harness.get(), "video/x-raw");
  ck_assert_int_eq(next_format(), GST_VIDEO_FORMAT_NV12);
}

RPCA_MODE_TEST(unsupported_caps_are_refused_with_what_is_accepted) {
  for (const std::string& caps :
       {video_caps("v210", 48, 32), video_caps("I420", kMaxFrameSide + 1, 2),
        video_caps("I420", 2, kMaxFrameSide + 1), std::string("video/x-h264")}) {
    const std::string message = refusal(mode, caps);
    assert_contains(message, "NV12, NV21");
    assert_contains(message, "8192x8192");
  }
}

RPCA_MODE_TEST(buffers_that_contradict_the_caps_are_errors) {
  const auto error_for = [&](const std::function<void(GstBuffer*)>& damage, int padding) {
    Harness harness(mode.launch, video_caps("I420", 32, 16));
    Owned<GstBuffer> buffer = paint_frame(harness.input_info(), 0, busy_scene(0), padding);
    damage(buffer.get());
    ck_assert_int_eq(harness.push(std::move(buffer)), GST_FLOW_ERROR);
    return harness.errors();
  };
  const auto shorten = [](GstBuffer* buffer) { gst_buffer_set_size(buffer, 700); };
  const auto narrow = [](GstBuffer* buffer) { gst_buffer_get_video_meta(buffer)->stride[0] = 8; };
  const auto crop_outside = [](GstBuffer* buffer) { add_crop(buffer, {8, 0, 32, 16}); };
  assert_contains(error_for(shorten, 0), "700 bytes");
  assert_contains(error_for(shorten, kPadding), "700 bytes");
  assert_contains(error_for(narrow, kPadding), "stride");
  assert_contains(error_for(crop_outside, 0), "crop meta");
}

}  // namespace rpca::test
