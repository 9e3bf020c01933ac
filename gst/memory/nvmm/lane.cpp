#include "memory/nvmm/lane.h"

namespace rpca::gst {

int Lane::delay() {
  int frames = 0;
  source_.use([&](Stream& stream) { frames = stream.processor().delay(); });
  return frames;
}

bool Lane::passes_frames_on() {
  bool untouched = false;
  source_.use([&](Stream& stream) { untouched = stream.leaves_video_untouched(); });
  return untouched && delay() == 0;
}

void Lane::push(BatchFrame& frame, const NvBufSurface& surface, bool interlaced) {
  FrameView view;
  source_.work([&](Stream& stream) {
    frame.input = std::make_shared<Picture>(gpu_, surface, frame.entry.index);
    frame.layout = frame.input->params().layout;
    // Decoders and nvstreammux have few buffers, so a frame that has to wait is copied.
    if (!frame.input->has_view() || stream.processor().delay() > 0) {
      const std::shared_ptr<const Picture> copy = pool_.take(*frame.input, NVBUF_LAYOUT_PITCH);
      copy->copy_from(*frame.input);
      frame.input = copy;
    }
    view = frame.input->view();
  });
  view.format.interlaced = interlaced;
  frame.output.format = view.format;

  // A source can change its size with no new caps, and a shorter delay can make frames ready.
  if (!waiting_.empty() && waiting_.back()->output.format != view.format) drain();
  finish_ready();

  waiting_.push_back(&frame);
  source_.work([&](Stream& stream) { stream.push(view, frame.output); });
  finish_ready();
}

void Lane::drain() {
  if (waiting_.empty()) return;
  source_.work([](Stream& stream) { stream.processor().drain(); });
  finish_ready();
}

void Lane::finish_ready() {
  while (!waiting_.empty()) {
    BatchFrame& frame = *waiting_.front();
    source_.work([&](Stream& stream) {
      if (!stream.processor().ready()) return;
      if (frame.untouched) {
        stream.pull_untouched();
      } else {
        render(stream, frame);
      }
      frame.done = true;
    });
    if (!frame.done) return;
    waiting_.pop_front();
    frame.input.reset();
    source_.finish_frame(frame.output);
  }
}

void Lane::render(Stream& stream, BatchFrame& frame) {
  // The frame owns the target from the start, as a pull that throws may leave work running on it.
  frame.result = pool_.take(*frame.input, NVBUF_LAYOUT_PITCH);
  FrameView target = frame.result->view();
  target.format = frame.output.format;
  stream.processor().pull(target);
  if (frame.layout == NVBUF_LAYOUT_PITCH) return;
  const std::shared_ptr<const Picture> tiled = pool_.take(*frame.input, frame.layout);
  tiled->copy_from(*frame.result);
  frame.result = tiled;
}

}  // namespace rpca::gst
