// What an element adds to the base class: one object for each video source.
#pragma once

#include <gst/gst.h>

#include <any>
#include <functional>
#include <vector>

#include "base/owned.h"
#include "rpca/affine.h"
#include "rpca/processor.h"

namespace rpca::gst {

// Where a frame lies in time. Any of these may be GST_CLOCK_TIME_NONE.
struct FrameTimes {
  GstClockTime timestamp = GST_CLOCK_TIME_NONE;
  GstClockTime running_time = GST_CLOCK_TIME_NONE;
  GstClockTime stream_time = GST_CLOCK_TIME_NONE;
};

// A frame that has just been pulled from the processor.
struct OutputFrame {
  GstBuffer* buffer = nullptr;  // takes metas; already has the input's timestamps, flags and metas
  VideoFormat format;           // of the picture that the processor saw
  int left = 0;                 // where that picture starts in `buffer`: 0 but for crop meta
  int top = 0;
  FrameTimes times;
  double seconds = 0;  // the time that was given to Processor::push
  bool drop = false;   // set it to send a GAP event in place of the frame

  // For DeepStream. A detector sets the two ids, and its regions then become objects of the batch.
  int component_id = 0;
  int class_id = 0;
  std::function<void(const Affine&)> move_objects;  // if set, move_regions() calls it
};

enum class Interruption { EndOfStream, Flush, Stop };

// The base class never overlaps calls on a stream, and turns exceptions into element errors.
// Derive from StreamWith. A stream lasts from the element's start to its stop.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  virtual Processor& processor() = 0;
  virtual void apply(const std::any& settings) = 0;

  // Gives a frame to the processor. `frame` has its format and times, but perhaps no buffer yet.
  virtual void push(const FrameView& picture, const OutputFrame& frame) {
    processor().push(picture, frame.seconds);
  }

  // While this holds, the input buffer goes downstream and pull_untouched() replaces
  // Processor::pull(). A buffer whose layout downstream cannot read still goes through pull().
  virtual bool leaves_video_untouched() const { return false; }
  virtual void pull_untouched() {}

  // Called after each pull: add metas and post messages here.
  virtual void finish_frame(OutputFrame& /*frame*/) {}

  // No frame is held by now. After a flush, and before a stop, Processor::flush() has been called.
  virtual void interrupt(Interruption /*reason*/) {}

  // Adds the element's own estimates to `stats`. Called after each frame, so keep it cheap.
  virtual void add_stats(GstStructure* /*stats*/) const {}

  std::vector<Owned<GstStructure>> take_messages() { return std::move(messages_); }

 protected:
  // Takes `fields`, adds the times, and posts an element message once the current call is over.
  void post(const FrameTimes& times, GstStructure* fields) {
    gst_structure_set(fields, "timestamp", G_TYPE_UINT64, times.timestamp, "running-time",
                      G_TYPE_UINT64, times.running_time, "stream-time", G_TYPE_UINT64,
                      times.stream_time, nullptr);
    messages_.emplace_back(fields);
  }

 private:
  std::vector<Owned<GstStructure>> messages_;
};

// A derived class is constructed from (GstElement*, const ComputeOptions&, const Settings&), and
// may also take a std::optional<guint>: the number of its source in a batch.
template <class ElementSettings>
class StreamWith : public Stream {
 public:
  using Settings = ElementSettings;

  // Called between frames, after any property has been set.
  virtual void configure(const Settings& settings) = 0;

  void apply(const std::any& settings) final {
    configure(std::any_cast<const Settings&>(settings));
  }
};

}  // namespace rpca::gst
