#include "memory/nvmm/batch_queue.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <exception>
#include <string>
#include <utility>

namespace rpca::gst {
namespace {

// How far, in multiples of its delay, one source may get ahead of another before that one counts
// as stalled. This bounds memory and latency, and lets the frame rates of sources differ as much.
constexpr int kMaxLead = 6;

std::vector<BatchEntry> entries_of(GstBuffer* buffer) {
  const NvBufSurface& surface = surface_of(buffer);
  std::optional<std::vector<BatchEntry>> entries = batch_entries(buffer);
  if (!entries && surface.batchSize == 1) return {BatchEntry{}};
  if (!entries && surface.numFilled > 0) {
    refuse(
        "a buffer holds a batch but no NvDsBatchMeta to tell its sources apart; put this "
        "element after nvstreammux, or before the element that makes the batch");
  }
  if (!entries) return {};
  std::vector<bool> listed(surface.numFilled);
  for (const BatchEntry& entry : *entries) {
    if (entry.index < listed.size()) listed[entry.index] = true;
  }
  if (entries->size() != listed.size() || std::count(listed.begin(), listed.end(), false) > 0) {
    refuse(
        "the frames of a batch are not those that its NvDsBatchMeta lists; put this element "
        "before the one that changes them, such as nvmultistreamtiler");
  }
  return *std::move(entries);
}

}  // namespace

GstFlowReturn BatchQueue::submit(Owned<GstBuffer> buffer, double seconds) {
  const std::vector<BatchEntry> entries = entries_of(buffer.get());
  const bool untouched =
      entries.empty() ||
      (held_.empty() && std::all_of(entries.begin(), entries.end(), [&](const BatchEntry& entry) {
         return lane_of(entry.source).passes_frames_on();
       }));
  Batch& batch = held_.emplace_back();
  batch.input = std::move(buffer);
  batch.follows_drop = std::exchange(dropped_frame_, false);
  batch.frames.resize(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) batch.frames[i].entry = entries[i];
  prepare_output(batch, untouched);
  list_frames(batch, untouched, seconds);
  push_frames(batch);
  batch.input.reset();
  stop_waiting_for_stalled();
  return send_ready();
}

Lane& BatchQueue::lane_of(std::optional<guint> source) {
  Source& joined = source ? sources_.join(*source) : sources_.main();
  return lanes_.try_emplace(source, joined, gpu_).first->second;
}

void BatchQueue::prepare_output(Batch& batch, bool untouched) {
  GstBuffer* input = batch.input.get();
  batch.capacity = surface_of(input).batchSize;
  if (!untouched) {
    batch.output.reset(gst_buffer_new());
    GST_BASE_TRANSFORM_GET_CLASS(transform_)->copy_metadata(transform_, input, batch.output.get());
  } else if (gst_buffer_is_writable(input)) {
    batch.output = std::move(batch.input);
  } else {
    // The copy only points to the pictures, which must not go back to their pool before it.
    batch.output.reset(gst_buffer_copy(input));
    gst_buffer_add_parent_buffer_meta(batch.output.get(), input);
  }
}

void BatchQueue::list_frames(Batch& batch, bool untouched, double seconds) {
  const std::optional<std::vector<BatchEntry>> entries = batch_entries(batch.output.get());
  const FrameTimes times = frame_times(transform_->segment, GST_BUFFER_PTS(batch.output.get()));
  for (std::size_t i = 0; i < batch.frames.size(); ++i) {
    BatchFrame& frame = batch.frames[i];
    frame.untouched = untouched;
    OutputFrame& output = frame.output;
    output.buffer = batch.output.get();
    output.times = times;
    output.seconds = seconds;
    if (!entries) continue;
    frame.entry = entries->at(i);
    frame.notes.reset(gst_buffer_new());
    output.buffer = frame.notes.get();
    GST_BUFFER_PTS(output.buffer) = output.times.timestamp = frame.entry.timestamp;
    Timeline& timeline = lane_of(frame.entry.source).timeline();
    timeline.set_rate(input_);
    output.seconds = timeline.advance(transform_->segment, output.buffer);
    output.move_objects = [&frame](const Affine& pose) {
      move_objects(frame.entry, frame.output, pose);
    };
  }
}

void BatchQueue::push_frames(Batch& batch) {
  struct Task {
    Lane* lane;
    std::vector<BatchFrame*> frames;
    std::exception_ptr failure;
  };
  std::vector<Task> tasks;
  for (BatchFrame& frame : batch.frames) {
    Lane* lane = &lane_of(frame.entry.source);
    if (tasks.empty() || tasks.back().lane != lane) tasks.push_back({lane, {}, {}});
    tasks.back().frames.push_back(&frame);
  }
  const NvBufSurface& surface = surface_of(batch.input ? batch.input.get() : batch.output.get());
  // Each source has its own CUDA stream, so the GPU overlaps whatever these threads give it.
  tbb::parallel_for(std::size_t{0}, tasks.size(), [&](std::size_t i) {
    Task& task = tasks[i];
    try {
      for (BatchFrame* frame : task.frames) {
        task.lane->push(*frame, surface, GST_VIDEO_INFO_IS_INTERLACED(&input_));
      }
    } catch (...) {
      task.failure = std::current_exception();
    }
  });
  for (const Task& task : tasks) {
    try {
      if (task.failure) std::rethrow_exception(task.failure);
    } catch (const Error& error) {
      const std::optional<guint> source = task.frames.front()->entry.source;
      if (!source) throw;
      throw Error(error.kind(), "source " + std::to_string(*source) + ": " + error.what());
    }
  }
}

// A batch is sent when all its frames are done, and with a delay that takes later frames.
void BatchQueue::stop_waiting_for_stalled() {
  if (held_.size() <= kMaxLead) return;
  std::map<std::optional<guint>, int> unsent;
  int most = 0;
  for (const Batch& batch : held_) {
    for (const BatchFrame& frame : batch.frames)
      most = std::max(most, ++unsent[frame.entry.source]);
  }
  for (const BatchFrame& frame : held_.front().frames) {
    if (frame.done) continue;
    Lane& lane = lanes_.at(frame.entry.source);
    if (most > kMaxLead * (lane.delay() + 1)) lane.drain();
  }
}

GstFlowReturn BatchQueue::drain() {
  for (auto& [source, lane] : lanes_) lane.drain();
  const GstFlowReturn flow = send_ready();
  if (!held_.empty()) discard();
  return flow;
}

void BatchQueue::discard() {
  // The frames go even if a processor throws, but not before all have let go of them.
  const std::deque<Batch> batches = std::exchange(held_, {});
  dropped_frame_ = false;
  for (auto& [source, lane] : lanes_) lane.forget_frames();
  std::exception_ptr failure;
  sources_.use([&](Stream& stream) {
    try {
      stream.processor().flush();
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

bool BatchQueue::handle_source_event(GstEvent* event) {
  if (const std::optional<guint> source = departing_source(event)) {
    if (const auto lane = lanes_.find(source); lane != lanes_.end()) {
      lane->second.drain();
      lanes_.erase(lane);
    }
    sources_.leave(*source);
    send_ready();
  }
  return is_source_event(event);
}

GstFlowReturn BatchQueue::send_ready() {
  const auto is_done = [](const BatchFrame& frame) { return frame.done; };
  GstFlowReturn flow = GST_FLOW_OK;
  while (flow == GST_FLOW_OK && !held_.empty() &&
         std::all_of(held_.front().frames.begin(), held_.front().frames.end(), is_done)) {
    Batch batch = std::move(held_.front());
    held_.pop_front();
    flow = send_batch(std::move(batch));
  }
  return flow;
}

GstFlowReturn BatchQueue::send_batch(Batch batch) {
  bool drop = false;
  std::vector<std::shared_ptr<const Picture>> pictures(batch.frames.size());
  for (BatchFrame& frame : batch.frames) {
    if (frame.entry.source) attach_results(frame.entry, frame.output);
    pictures[frame.entry.index] = std::move(frame.result);
    drop = drop || frame.output.drop;
  }
  if (drop && batch.capacity > 1) {
    refuse(
        "drop-idle cannot take frames out of a batch; put this element after nvstreamdemux, or "
        "keep inference to the boxes with process-mode=2");
  }
  if (!pictures.empty() && pictures.front() != nullptr) {
    attach_pictures(batch.output.get(), std::move(pictures), batch.capacity, gpu_->ordinal());
  }
  const GstFlowReturn flow = send(std::move(batch.output), drop, batch.follows_drop);
  for (Owned<GstEvent>& event : batch.events) {
    gst_pad_push_event(transform_->srcpad, event.release());
  }
  return flow;
}

}  // namespace rpca::gst
