// rpcabg as an application sees it: pictures, metadata, messages, signals and model files.
#include <algorithm>
#include <filesystem>

#ifdef RPCA_HAS_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#include "elements/camera.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace rpca::test {
namespace {

constexpr int kFormats = 18;
const char* const kOutputs[] = {"mask",       "video",  "overlay",  "foreground",
                                "background", "sparse", "composite"};

const GstStructure* motion_meta(GstBuffer* buffer) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, "GstRpcaMotionMeta");
  ck_assert_ptr_nonnull(meta);
  return gst_custom_meta_get_structure(meta);
}

std::string at(const std::string& path) { return "model-location=\"" + path + "\""; }

}  // namespace

RPCA_LOOP_TEST(finds_a_visitor_in_every_format_and_output, kFormats) {
  Camera camera("analysis-size=" + std::to_string(index % 2 * 64),
                std::string(pixel_formats()[index].name), kWidth + index % 3, kHeight + index % 4);
  camera.film_visit();
  double left = 0.5;
  for (const char* output : kOutputs) {
    camera.set("output", output);
    camera.film(1, left += 0.02);
    camera.expect_visitor();
  }
  camera.end();
  camera.expect("rpca-motion", "start@25 end@41");
}

RPCA_LOOP_TEST(gives_a_gray_mask_when_asked, 3) {
  Camera camera("", std::array{"NV12", "P010_10LE", "BGRx"}[index], kWidth, kHeight,
                "video/x-raw,format=GRAY8");
  camera.film_visit();
  const Bytes mask = camera.pictures().back();
  ck_assert_uint_eq(mask.size(), std::size_t{kWidth} * kHeight);
  int wrong = 0;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const bool visitor = camera.yard.has_visitor((x + 0.5) / kWidth, (y + 0.5) / kHeight);
      wrong += visitor == (mask[y * kWidth + x] > 127) ? 0 : 1;
    }
  }
  ck_assert_int_lt(wrong, 200);
  ck_assert_int_eq(mask.front(), 0);
  ck_assert_int_eq(*std::max_element(mask.begin(), mask.end()), 255);
}

RPCA_LOOP_TEST(flat_black_tiny_and_one_frame_streams_are_quiet, std::size(kOutputs)) {
  const int cases[][4] = {{1, 1, 90, 8}, {33, 2, 0, 8}, {3, 41, 255, 8}, {40, 30, 128, 1}};
  for (const auto& [width, height, level, frames] : cases) {
    for (const char* format : {"I420", "RGBA"}) {
      Camera camera(std::string("output=") + kOutputs[index], format, width, height);
      for (int i = 0; i < frames; ++i)
        camera.push([level = level](int, int, int) { return level; });
      camera.end();
      const auto buffers = camera.buffers();
      ck_assert_uint_eq(buffers.size(), frames);
      for (const auto& buffer : buffers) ck_assert(regions(buffer.get()).empty());
      camera.expect("rpca-motion", "");
    }
  }
}

RPCA_TEST(metadata_describes_each_frame) {
  Camera camera("output=video");
  camera.film_visit();
  const auto buffers = camera.buffers();
  ck_assert_double_eq(number_field(motion_meta(buffers[24].get()), "score"), 0);
  for (int frame = 25; frame < 35; ++frame) {
    GstBuffer* buffer = buffers[frame].get();
    ck_assert_double_eq_tol(number_field(motion_meta(buffer), "score"), 0.07, 0.03);
    GstVideoRegionOfInterestMeta* region = regions(buffer).at(0);
    ck_assert_str_eq(g_quark_to_string(region->roi_type), "motion");
    ck_assert_int_eq(region->id, 1);
    const GstStructure* detection =
        gst_video_region_of_interest_meta_get_param(region, "detection");
    ck_assert_double_eq_tol(number_field(detection, "age"), 0.04 * (frame - 25), 1e-6);
  }
  ck_assert_double_eq(number_field(camera.stats().get(), "events"), 1);
}

#ifdef RPCA_HAS_ANALYTICS
RPCA_TEST(objects_are_analytics_metadata_too) {
  Camera camera("");
  camera.film_visit();
  const Owned<GstBuffer> buffer = camera.last_buffer();
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(buffer.get());
  ck_assert_ptr_nonnull(meta);
  GstAnalyticsODMtd detection;
  ck_assert(gst_analytics_relation_meta_get_od_mtd(meta, 0, &detection));
  gint x, y, width, height;
  gfloat confidence;
  gst_analytics_od_mtd_get_location(&detection, &x, &y, &width, &height, &confidence);
  ck_assert_int_eq(x, regions(buffer.get()).at(0)->x);
  ck_assert_int_eq(height, regions(buffer.get()).at(0)->h);
  GstAnalyticsTrackingMtd track;
  ck_assert(gst_analytics_relation_meta_get_direct_related(
      meta, detection.id, GST_ANALYTICS_REL_TYPE_RELATE_TO,
      gst_analytics_tracking_mtd_get_mtd_type(), nullptr, &track));
  guint64 id;
  GstClockTime first_seen, last_seen;
  gboolean lost;
  gst_analytics_tracking_mtd_get_info(&track, &id, &first_seen, &last_seen, &lost);
  ck_assert_uint_eq(id, 1);
  ck_assert_double_eq_tol(first_seen, 25 * kFramePeriod, GST_USECOND);
  ck_assert_uint_eq(last_seen, 34 * kFramePeriod);
}
#endif

RPCA_LOOP_TEST(an_event_ends_however_the_stream_does, 5) {
  Camera camera("gap=0.4");
  camera.film_visit();
  camera.expect("rpca-motion", "start@25");
  if (index == 0) camera.film(10);
  if (index == 1) camera.end();
  if (index == 2) camera.flush();
  if (index == 3) g_signal_emit_by_name(camera.element(), "reset");
  if (index == 4) camera.stop();
  camera.expect("rpca-motion", "end@34");
  const auto key_frames = camera.messages("rpca-key-frame");
  ck_assert_uint_eq(key_frames.size(), 1);
  ck_assert_double_eq_tol(number_field(key_frames[0].get(), "running-time") / kFramePeriod, 29.5,
                          5);
  camera.stop();
  camera.expect("rpca-motion", "");
}

RPCA_TEST(reset_forgets_the_background) {
  Camera camera("");
  camera.film_visit();
  g_signal_emit_by_name(camera.element(), "reset");
  camera.film(1, 0.6);
  ck_assert(regions(camera.last_buffer().get()).empty());
}

RPCA_TEST(a_lost_signal_is_told_and_is_not_motion) {
  Camera camera("");
  camera.film(kSettlingFrames);
  for (int i = 0; i < 10; ++i) camera.push([](int, int, int) { return 128; });
  camera.film(10);
  camera.expect("rpca-scene", "signal-lost@25 recovered@35");
  camera.expect("rpca-motion", "");
}

RPCA_TEST(times_follow_the_timestamps_when_the_frame_rate_drops) {
  Camera camera("gap=2");
  camera.film(kSettlingFrames);
  const auto film_at = [&](int frame, std::optional<double> visitor_left) {
    camera.yard.visitor_left = visitor_left;
    camera.push(paint_frame(camera.input_info(), frame, camera.yard));
  };
  for (int i = 0; i < 4; ++i) film_at(30 + 10 * i, 0.1 + 0.1 * i);
  for (int frame = 70; frame <= 100; frame += 10) film_at(frame, std::nullopt);
  camera.expect("rpca-motion", "start@30");
  film_at(110, std::nullopt);
  camera.expect("rpca-motion", "end@60");
}

RPCA_TEST(the_model_the_zones_and_the_event_carry_over_a_change_of_resolution) {
  Camera camera("zones=\"left: 0,0 .3,0 .3,1 0,1; roof: 0,0 1,0 1,.1; right: .8,0 1,0 1,1 .8,1\"");
  camera.film_visit();
  camera.buffers();
  camera.resize("NV12", 160, 120);
  camera.film(1, 0.5);
  camera.expect_visitor();
  camera.film(10, 0.5, 0.03);
  ck_assert_int_eq(regions(camera.last_buffer().get()).at(0)->id, 1);
  camera.end();
  const auto motion = camera.messages("rpca-motion");
  ck_assert_uint_eq(motion.size(), 2);
  ck_assert(string_field(motion[0].get(), "zones") == "left");
  ck_assert(string_field(motion[1].get(), "zones") == "left,right");
}

RPCA_TEST(settings_change_while_playing_and_the_model_stays) {
  Camera camera("ignore=\"0,0 .7,0 .7,1 0,1; [1] 0,0 1,0 1,1 0,1\"");
  camera.film(kSettlingFrames);
  camera.film(5, 0.05, 0.03);
  camera.expect("rpca-motion", "");
  camera.set("ignore", "");
  double left = 0.4;
  for (const auto& [name, value] :
       {std::pair("rank", "1"), {"analysis-size", "64"}, {"rank", "8"}}) {
    camera.set(name, value);
    camera.film(1, left += 0.02);
    camera.expect_visitor();
  }
  camera.set("min-area", "0.3");
  camera.film(1, 0.6);
  ck_assert(regions(camera.last_buffer().get()).empty());
}

RPCA_TEST(a_bad_polygon_is_an_error_that_names_it) {
  assert_contains(start_error("rpcabg zones=\"0,0 640,0 640,480\""), "zones: '640,0' is outside");
  Camera camera("");
  camera.film(1);
  camera.set("ignore", "0,0 1,1");
  ck_assert_int_eq(camera.push(paint_frame(camera.input_info(), 1, camera.yard)), GST_FLOW_ERROR);
  assert_contains(camera.errors(), "ignore: '0,0 1,1' needs");
}

RPCA_TEST(idle_frames_become_gaps) {
  Camera camera("output=video drop-idle=true idle-refresh=0.8 gap=0.2");
  camera.film_visit();
  camera.film(15);
  std::string kept(50, '.');
  for (const auto& buffer : camera.buffers())
    kept[GST_BUFFER_PTS(buffer.get()) / kFramePeriod] = 'x';
  ck_assert_str_eq(kept.c_str(), "x...................x....xxxxxxxxxxxxxx...........");
  ck_assert_uint_eq(camera.events(GST_EVENT_GAP).size(), 34);
}

RPCA_LOOP_TEST(boxes_are_merged_and_held, 3) {
  Camera camera(std::string("box-hold=0.19 boxes=") +
                std::array{"objects", "union", "frame"}[index]);
  camera.film_visit();
  camera.film(1, 0.8);
  const Owned<GstBuffer> buffer = camera.last_buffer();
  const auto boxes = regions(buffer.get());
  ck_assert_uint_eq(boxes.size(), index == 0 ? 2 : 1);
  ck_assert_double_eq_tol(1.0 * boxes[0]->w / kWidth, (std::array{0.15, 0.48, 1.0}[index]), 0.08);
  camera.film(3);
  ck_assert_uint_eq(regions(camera.last_buffer().get()).size(), 1);
  camera.film(1);
  ck_assert(regions(camera.last_buffer().get()).empty());
}

RPCA_LOOP_TEST(after_a_restart_the_first_frame_detects, 3) {
  const ScratchFolder folder;
  {
    Camera before(at(folder / "yard model"));
    before.film(kSettlingFrames);
    ck_assert_int_eq(folder.entries(), 0);
    before.stop();
  }
  Camera after(at(folder / "yard model"), "YUY2", std::array{kWidth, 200, 64}[index],
               std::array{kHeight, 150, 48}[index]);
  after.film(1, 0.4);
  after.expect_visitor();
}

RPCA_TEST(a_version_1_model_still_loads) {
  const ScratchFolder folder;
  std::filesystem::copy(RPCA_FIXTURES "/version-1.model", folder / "old.model");
  Camera camera(at(folder / "old.model"));
  camera.film(1, 0.4);
  camera.expect_visitor();
}

RPCA_TEST(save_model_saves_what_there_is) {
  const ScratchFolder folder;
  Camera camera(at(folder / "yard.model"));
  ck_assert(!camera.save_model());
  ck_assert_int_eq(folder.entries(), 0);
  camera.film(3);
  ck_assert(camera.save_model());
  const std::string saved = read_file(folder / "yard.model");
  Camera(at(folder / "yard.model")).stop();
  ck_assert(!saved.empty() && read_file(folder / "yard.model") == saved);

  Camera nowhere("");
  nowhere.film(1);
  ck_assert(!nowhere.save_model());
  assert_contains(nowhere.errors(GST_MESSAGE_WARNING), "model-location");
}

RPCA_TEST(a_bad_model_location_is_an_error_at_start) {
  const ScratchFolder folder;
  write_file(folder / "notes.txt", "not a model");
  assert_contains(start_error("rpcabg " + at(folder / "notes.txt")),
                  "not an rpca background model");
  ck_assert(read_file(folder / "notes.txt") == "not a model");
  assert_contains(start_error("rpcabg " + at(folder / "absent/yard.model")), "cannot write");
}

}  // namespace rpca::test
