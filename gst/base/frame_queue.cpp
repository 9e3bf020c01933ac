#include "base/frame_queue.h"

#include <new>
#include <utility>

#include "base/timeline.h"
#include "meta/regions.h"

namespace rpca::gst {
namespace {

// For a crop meta that is passed on: what lies outside its window is the input's, or else black.
void fill_surroundings(GstBuffer* output, GstBuffer* input, const Agreement& agreement) {
  if (agreement.input.finfo != agreement.output.finfo) {
    gst_buffer_memset(output, 0, 0, gst_buffer_get_size(output));
    return;
  }
  const Mapping from(input, agreement.input, GST_MAP_READ, Memory::Host);
  const Mapping to(output, agreement.output, GST_MAP_WRITE, Memory::Host);
  copy_frame(from.view(),
             cropped(to.view(), {0, 0, agreement.input.width, agreement.input.height}));
}

// For a crop that has been carried out: the output is the window alone.
void remove_crop(const OutputFrame& output, const Window& window) {
  GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(output.buffer);
  if (crop == nullptr) return;
  gst_buffer_remove_meta(output.buffer, &crop->meta);
  Affine shift;
  shift.x0 = -window.left;
  shift.y0 = -window.top;
  move_regions(output, shift);
}

}  // namespace

GstFlowReturn FrameQueue::submit(Owned<GstBuffer> buffer, double seconds) {
  Frame frame;
  frame.buffer = std::move(buffer);
  FrameView picture;
  source_.work([&](Stream& stream) {
    if (stream.processor().delay() > 0) agreement_.memory->prepare_to_hold(frame.buffer);
    frame.mapping = agreement_.memory->map(frame.buffer.get(), agreement_.input, GST_MAP_READ);
    frame.window =
        picture_window(frame.buffer.get(), agreement_.input, frame.mapping->view().format);
    picture = cropped(frame.mapping->view(), frame.window);
  });
  frame.output.format = picture.format;
  frame.output.times = frame_times(transform_->segment, GST_BUFFER_PTS(frame.buffer.get()));
  frame.output.seconds = seconds;
  frame.follows_drop = std::exchange(dropped_frame_, false);

  // A crop meta can change the size with no new caps, and a shorter delay can make frames ready.
  const bool resized = !held_.empty() && held_.back().output.format != picture.format;
  const GstFlowReturn flow = resized ? drain() : send_ready();
  if (flow != GST_FLOW_OK) return flow;

  held_.push_back(std::move(frame));
  source_.work([&](Stream& stream) { stream.push(picture, held_.back().output); });
  return send_ready();
}

GstFlowReturn FrameQueue::drain() {
  if (held_.empty()) return GST_FLOW_OK;
  source_.work([](Stream& stream) { stream.processor().drain(); });
  const GstFlowReturn flow = send_ready();
  if (!held_.empty()) discard();
  return flow;
}

void FrameQueue::discard() {
  // The frames go even if the processor throws, but not before it has let go of them.
  const std::deque<Frame> frames = std::exchange(held_, {});
  dropped_frame_ = false;
  source_.use([](Stream& stream) { stream.processor().flush(); });
}

GstFlowReturn FrameQueue::send_ready() {
  GstFlowReturn flow = GST_FLOW_OK;
  while (flow == GST_FLOW_OK && !held_.empty()) {
    bool ready = false;
    source_.use([&](Stream& stream) { ready = stream.processor().ready(); });
    if (!ready) break;
    flow = send_oldest();
  }
  return flow;
}

GstFlowReturn FrameQueue::send_oldest() {
  bool untouched = false;
  source_.use([&](Stream& stream) { untouched = stream.leaves_video_untouched(); });
  Owned<GstBuffer> result;
  if (untouched && can_forward(held_.front())) {
    result = forward(held_.front());
  } else if (const GstFlowReturn flow = render(held_.front(), result); flow != GST_FLOW_OK) {
    return flow;
  }
  Frame frame = std::move(held_.front());
  held_.pop_front();
  // Upstream may need its buffer back while the push below blocks.
  frame.mapping.reset();
  frame.buffer.reset();

  source_.finish_frame(frame.output);
  const GstFlowReturn flow = send(std::move(result), frame.output.drop, frame.follows_drop);
  for (Owned<GstEvent>& event : frame.events) {
    gst_pad_push_event(transform_->srcpad, event.release());
  }
  return flow;
}

bool FrameQueue::can_forward(const Frame& frame) const {
  const DownstreamNeeds& downstream = agreement_.downstream;
  const bool needs_crop = frame.window.has_size_of(agreement_.input) &&
                          (frame.window.left != 0 || frame.window.top != 0);
  return agreement_.input.finfo == agreement_.output.finfo &&
         (downstream.reads_crop_meta || !needs_crop) &&
         (downstream.reads_video_meta || has_default_layout(frame.buffer.get(), agreement_.input));
}

Owned<GstBuffer> FrameQueue::forward(Frame& frame) {
  source_.work([&](Stream& stream) {
    stream.pull_untouched();
    frame.mapping.reset();
  });
  // Metas need a writable buffer; the pixels stay shared.
  Owned<GstBuffer> result(gst_buffer_make_writable(frame.buffer.release()));
  frame.output.buffer = result.get();
  frame.output.left = frame.window.left;
  frame.output.top = frame.window.top;
  return result;
}

GstFlowReturn FrameQueue::render(Frame& frame, Owned<GstBuffer>& result) {
  GstBuffer* allocated = nullptr;
  const GstFlowReturn flow =
      GST_BASE_TRANSFORM_GET_CLASS(transform_)
          ->prepare_output_buffer(transform_, frame.buffer.get(), &allocated);
  if (flow == GST_FLOW_ERROR) throw std::bad_alloc();
  if (flow != GST_FLOW_OK) return flow;
  result.reset(allocated);
  frame.output.buffer = allocated;

  if (frame.window.has_size_of(agreement_.input)) {
    remove_crop(frame.output, frame.window);
  } else {
    fill_surroundings(allocated, frame.buffer.get(), agreement_);
    frame.output.left = frame.window.left;
    frame.output.top = frame.window.top;
  }
  source_.work([&](Stream& stream) {
    const auto mapping = agreement_.memory->map(allocated, agreement_.output, GST_MAP_WRITE);
    stream.processor().pull(cropped(mapping->view(), {frame.output.left, frame.output.top,
                                                      frame.window.width, frame.window.height}));
  });
  return GST_FLOW_OK;
}

}  // namespace rpca::gst
