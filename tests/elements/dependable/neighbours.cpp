// Whole pipelines, with real elements on both sides.
#include <gst/app/gstappsrc.h>

#include "elements/dependable/pipeline.h"
#include "memory/memory_kind.h"
#include "support/scratch_folder.h"

namespace rpca::test {

RPCA_MODE_TEST(after_decoders) {
  for (const char* encoder :
       {"x264enc threads=1 bframes=2", "jpegenc",
        "x265enc speed-preset=ultrafast log-level=none option-string=pools=none:ctu=16"}) {
    Pipeline(camera() + " ! " + encoder + " ! decodebin", mode.launch, "fakesink").finish(kFrames);
  }
}

RPCA_MODE_TEST(before_encoders_tees_and_compositors) {
  const std::string tee = camera() + " ! tee name=split ! queue";
  const std::string mix = "compositor name=mix sink_1::xpos=66 ! fakesink split. ! queue ! mix.";
  Pipeline(camera(), mode.launch, "x264enc threads=1 ! fakesink").finish(kFrames);
  Pipeline(camera(), mode.launch, "tee name=both ! queue ! fakesink both. ! queue ! fakesink")
      .finish(kFrames);
  Pipeline(tee, mode.launch, mix).finish(kFrames);
  Pipeline(camera() + " ! videocrop left=4 top=2", mode.launch, "videoconvert ! pngenc ! fakesink")
      .finish(kFrames);
}

RPCA_MODE_TEST(between_appsrc_and_appsink) {
  const Pipeline pipeline(std::string("appsrc name=source format=time caps=") + kCaps, mode.launch,
                          "appsink name=sink sync=false");
  pipeline.play();
  const Owned<GstElement> source = pipeline.child("source");
  for (int number = 0; number < kFrames; ++number) {
    gst_app_src_push_buffer(GST_APP_SRC(source.get()),
                            paint_frame(video_info(kCaps), number, busy_scene(number)).release());
  }
  gst_app_src_end_of_stream(GST_APP_SRC(source.get()));
  pull_frames(pipeline, kFrames);
  pipeline.finish(kFrames);
}

RPCA_MODE_TEST(a_pool_of_fixed_size_never_runs_dry) {
  Harness plain(mode.launch, kCaps);
  Harness pooled(mode.launch, kCaps);
  const GstVideoInfo& info = pooled.input_info();
  const Owned<GstBufferPool> pool(gst_video_buffer_pool_new());
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, Owned<GstCaps>(gst_caps_from_string(kCaps)).get(),
                                    info.size, 2, 2);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  ck_assert(gst_buffer_pool_set_config(pool.get(), config) &&
            gst_buffer_pool_set_active(pool.get(), TRUE));

  GstBufferPoolAcquireParams at_once{};
  at_once.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT;
  for (int number = 0; number < kFrames; ++number) {
    Owned<GstBuffer> frame = paint_frame(info, number, busy_scene(number));
    GstBuffer* acquired = nullptr;
    ck_assert_int_eq(gst_buffer_pool_acquire_buffer(pool.get(), &acquired, &at_once), GST_FLOW_OK);
    gst_buffer_copy_into(acquired, frame.get(), GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    gst::copy_frame(gst::Mapping(frame.get(), info, GST_MAP_READ, Memory::Host).view(),
                    gst::Mapping(acquired, info, GST_MAP_WRITE, Memory::Host).view());
    ck_assert_int_eq(pooled.push(Owned<GstBuffer>(acquired)), GST_FLOW_OK);
    ck_assert_int_eq(plain.push(std::move(frame)), GST_FLOW_OK);
    ck_assert(pooled.pictures() == plain.pictures());
  }
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

RPCA_MODE_TEST(seeks_reverse_play_and_loops) {
  const ScratchFolder folder;
  const std::string location = "location=\"" + folder / "clip.mp4" + "\"";
  Pipeline(camera(), "identity", "x264enc threads=1 key-int-max=4 ! mp4mux ! filesink " + location)
      .finish(kFrames);
  const Pipeline pipeline("filesrc " + location + " ! decodebin", mode.launch, "fakesink");
  pipeline.pause();
  const auto frames_after_seek = [&](double rate, int flags, int first, int end) {
    const int before = pipeline.traffic().frames_out();
    pipeline.seek(rate, flags, first, end);
    pipeline.play();
    pipeline.wait_for((flags & GST_SEEK_FLAG_SEGMENT) != 0 ? GST_MESSAGE_SEGMENT_DONE
                                                           : GST_MESSAGE_EOS);
    return pipeline.traffic().frames_out() - before;
  };
  ck_assert_int_eq(frames_after_seek(1, GST_SEEK_FLAG_FLUSH, 5, kFrames), kFrames - 5);
  ck_assert_int_eq(frames_after_seek(-1, GST_SEEK_FLAG_FLUSH, 0, kFrames), kFrames);

  const int before_loops = pipeline.traffic().frames_out();
  frames_after_seek(1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, 0, kFrames);
  frames_after_seek(1, GST_SEEK_FLAG_SEGMENT, 0, kFrames);
  frames_after_seek(1, GST_SEEK_FLAG_NONE, 0, kFrames);
  pipeline.traffic().expect_same(mode.launch, before_loops + 3 * kFrames);
}

}  // namespace rpca::test
