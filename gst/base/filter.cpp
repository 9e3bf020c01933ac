#include "base/filter.h"

#include <utility>

#include "base/guard.h"

#define GST_CAT_DEFAULT category_

namespace rpca::gst {

Filter::Filter(GstBaseTransform* transform, const ElementDefinition& definition,
               GstDebugCategory* category)
    : transform_(transform),
      definition_(definition),
      category_(category),
      compute_options_(ComputeOptions{}),
      settings_(definition.defaults),
      sources_(element()),
      frames_(transform, sources_.main(), agreement_) {
  for (const MemoryKindEntry& kind : memory_kinds()) memories_.push_back(kind.create(element()));
}

bool Filter::offers_gray() const {
  return definition_.offers_gray && definition_.offers_gray(settings_.snapshot());
}

void Filter::add_latency(GstQuery* query) const {
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &live, &least, &most);
  const GstClockTime own = latency_;
  gst_query_set_latency(query, live, least + own,
                        GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
}

void Filter::set_context(GstContext* context) {
  for (const auto& memory : memories_) memory->set_context(context);
}

bool Filter::answer_context_query(GstQuery* query) {
  for (const auto& memory : memories_) {
    if (memory->answer_context_query(query)) return true;
  }
  return false;
}

// The stream is created before there are caps, so that bad settings fail the change of state.
void Filter::start() {
  timeline_ = {};
  agreement_ = {};
  open_source(*memories_.front());
}

void Filter::stop() {
  guarded(element(), [&] { frames().discard(); });
  batches_.reset();
  guarded(element(), [&] { sources_.close(); });
  for (const auto& memory : memories_) memory->close();
}

void Filter::open_source(MemoryKind& memory) {
  const ComputeOptions options =
      memory.open(std::any_cast<ComputeOptions>(compute_options_.snapshot()));
  sources_.open([this, options](std::optional<guint> id) {
    return definition_.create_stream(element(), options, settings_.snapshot(), id);
  });
  batches_ = memory.create_queue(sources_, agreement_.input);
  agreement_.memory = &memory;
  gray_offered_ = offers_gray();
  sources_.use([&](Stream& stream) {
    delay_ = stream.processor().delay();
    untouched_ = stream.leaves_video_untouched();
    if (stream.processor().backend() == Backend::Cpu) {
      GST_INFO_OBJECT(
          element(), "not using a GPU: %s",
          options.backend == Backend::Cpu ? "backend=cpu is set" : why_no_cuda(options).c_str());
    }
  });
  GST_INFO_OBJECT(element(), "started: %" GST_PTR_FORMAT, sources_.stats().get());
}

void Filter::set_caps(GstCaps* input, GstCaps* output) {
  GST_INFO_OBJECT(element(), "from %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, input, output);
  if (!gst_video_info_from_caps(&agreement_.input, input) ||
      !gst_video_info_from_caps(&agreement_.output, output)) {
    const Owned<gchar> text(gst_caps_to_string(input));
    throw Error(Error::Kind::InvalidArgument,
                std::string("these caps do not describe a video frame: ") + text.get());
  }
  for (std::size_t i = 0; i < memories_.size(); ++i) {
    if (memories_[i].get() != agreement_.memory &&
        gst_caps_features_contains(gst_caps_get_features(input, 0),
                                   memory_kinds()[i].caps_feature)) {
      agreement_.memory = nullptr;
      batches_.reset();
      sources_.close();
      open_source(*memories_[i]);
    }
  }
  timeline_.set_rate(agreement_.input);
  apply_changed_settings();
  update_latency();
}

void Filter::decide_allocation(GstQuery* query) {
  if (batches_) {
    while (gst_query_get_n_allocation_pools(query) > 0)
      gst_query_remove_nth_allocation_pool(query, 0);
    return;
  }
  agreement_.downstream = choose_output_pool(query, *agreement_.memory);
}

bool Filter::propose_allocation(GstQuery* query) {
  if (batches_) return true;
  const guint passed_on = untouched_ ? agreement_.downstream.held_buffers : 0;
  return offer_input_pool(query, *agreement_.memory, delay_ + 1 + passed_on);
}

void Filter::update_settings(GstClockTime timestamp) {
  const GstClockTime stream_time = frame_times(transform_->segment, timestamp).stream_time;
  if (GST_CLOCK_TIME_IS_VALID(stream_time)) {
    gst_object_sync_values(GST_OBJECT_CAST(transform_), stream_time);
  }
  apply_changed_settings();
}

void Filter::apply_changed_settings() {
  const std::optional<std::any> settings = settings_.take_change();
  const auto before = std::pair(delay_, untouched_);
  try {
    sources_.use([&](Stream& stream) {
      if (settings) stream.apply(*settings);
      delay_ = stream.processor().delay();
      untouched_ = stream.leaves_video_untouched();
    });
  } catch (...) {
    settings_.mark_changed();
    throw;
  }
  // Upstream's pool may need more buffers.
  if (std::pair(delay_, untouched_) != before) gst_base_transform_reconfigure_sink(transform_);
  if (settings && definition_.offers_gray) {
    const bool offered = definition_.offers_gray(*settings);
    if (std::exchange(gray_offered_, offered) != offered) {
      gst_base_transform_reconfigure_src(transform_);
    }
  }
}

void Filter::update_latency() {
  const GstClockTime latency = delay_ * timeline_.period();
  if (latency_.exchange(latency) == latency) return;
  GST_INFO_OBJECT(element(), "%d frames of delay: %" GST_TIME_FORMAT, delay_,
                  GST_TIME_ARGS(latency));
  gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT_CAST(transform_)));
}

GstFlowReturn Filter::submit(Owned<GstBuffer> buffer) {
  GST_LOG_OBJECT(element(), "%" GST_PTR_FORMAT, buffer.get());
  const double seconds = timeline_.advance(transform_->segment, buffer.get());
  update_latency();
  return frames().submit(std::move(buffer), seconds);
}

bool Filter::changes_caps(GstEvent* event) const {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  const Owned<GstCaps> current(gst_pad_get_current_caps(transform_->sinkpad));
  return !current || !gst_caps_is_equal(caps, current.get());
}

void Filter::prepare_for(Owned<GstEvent>& event) {
  const auto interrupt = [&](Interruption reason) {
    sources_.use([&](Stream& stream) { stream.interrupt(reason); });
  };
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_FLUSH_STOP:
      frames().discard();
      interrupt(Interruption::Flush);
      break;
    case GST_EVENT_EOS:
      // No later buffer can tell upstream of the refusal, and the stream would seem to end well.
      if (const GstFlowReturn flow = frames().drain(); flow == GST_FLOW_NOT_NEGOTIATED) {
        GST_ELEMENT_FLOW_ERROR(element(), flow);
      }
      interrupt(Interruption::EndOfStream);
      break;
    case GST_EVENT_CAPS:
      if (changes_caps(event.get())) frames().drain();
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_STREAM_GROUP_DONE:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_GAP:
      frames().drain();
      break;
    default: {
      const bool of_source = frames().handle_source_event(event.get());
      // A request for a key frame, for one, must keep its place. Sticky events, such as tags, do
      // not wait, because a flush would lose them.
      if ((of_source || !GST_EVENT_IS_STICKY(event.get())) && !frames().empty()) {
        frames().send_after_frames(std::move(event));
      }
    }
  }
}

}  // namespace rpca::gst
