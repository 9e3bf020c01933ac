#include "elements/background/report.h"

#include <algorithm>
#include <string>

#ifdef RPCA_HAS_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#include "meta/array_field.h"
#include "meta/custom_meta.h"
#include "meta/regions.h"

namespace rpca::gst {
namespace {

constexpr const char* kObjectType = "motion";

GstStructure* with_state(const char* name, const char* state) {
  return gst_structure_new(name, "state", G_TYPE_STRING, state, nullptr);
}

GstStructure* with_motion(GstStructure* fields, const BackgroundEvent& event) {
  std::string zones;
  for (const std::string& zone : event.zones) zones += (zones.empty() ? "" : ",") + zone;
  const Owned<gchar> valid_zones(g_utf8_make_valid(zones.c_str(), -1));
  const Box& box = event.box;
  gst_structure_set(fields, "event", G_TYPE_UINT64, guint64{event.number}, "score", G_TYPE_DOUBLE,
                    event.score, "x", G_TYPE_INT, box.x, "y", G_TYPE_INT, box.y, "width",
                    G_TYPE_INT, box.width, "height", G_TYPE_INT, box.height, "zones", G_TYPE_STRING,
                    valid_zones.get(), nullptr);
  return fields;
}

#ifdef RPCA_HAS_ANALYTICS
void add_analytics(const OutputFrame& frame, const MovingObject& object) {
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(frame.buffer);
  if (meta == nullptr) meta = gst_buffer_add_analytics_relation_meta(frame.buffer);
  const Box& box = object.box;
  GstAnalyticsODMtd detection;
  if (!gst_analytics_relation_meta_add_od_mtd(
          meta, g_quark_from_static_string(kObjectType), frame.left + box.x, frame.top + box.y,
          box.width, box.height, static_cast<float>(object.confidence), &detection) ||
      object.id == 0) {
    return;
  }
  const GstClockTime now = frame.times.running_time;
  const auto age = static_cast<GstClockTime>(object.age * GST_SECOND);
  const GstClockTime first_seen = GST_CLOCK_TIME_IS_VALID(now) ? now - std::min(age, now) : now;
  GstAnalyticsTrackingMtd track;
  if (!gst_analytics_relation_meta_add_tracking_mtd(meta, object.id, first_seen, &track)) return;
  gst_analytics_tracking_mtd_update_last_seen(&track, now);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id,
                                           track.id);
}
#endif

}  // namespace

GstStructure* event_fields(const BackgroundEvent& event) {
  using Kind = BackgroundEvent::Kind;
  switch (event.kind) {
    case Kind::MotionStart:
      return with_motion(with_state("rpca-motion", "start"), event);
    case Kind::KeyFrame:
      return with_motion(gst_structure_new_empty("rpca-key-frame"), event);
    case Kind::MotionEnd:
      return with_motion(with_state("rpca-motion", "end"), event);
    case Kind::Lighting:
      return with_state("rpca-scene", "lighting");
    case Kind::CameraMoved:
      return with_state("rpca-scene", "camera-moved");
    case Kind::SignalLost:
      return with_state("rpca-scene", "signal-lost");
    case Kind::Recovered:
      break;
  }
  return with_state("rpca-scene", "recovered");
}

void add_score_meta(GstBuffer* buffer, const BackgroundResult& result,
                    const std::vector<MovingObject>& boxes) {
  GstStructure* fields = add_custom_meta(buffer, "GstRpcaMotionMeta");
  // Python can get a region of interest only by its id.
  set_array(fields, "ids", boxes, [](const MovingObject& box) { return box.id; });
  gst_structure_set(fields, "score", G_TYPE_DOUBLE, result.score, "objects", G_TYPE_INT,
                    static_cast<int>(result.objects.size()), "in-event", G_TYPE_BOOLEAN,
                    gboolean{result.in_event}, "key-frame", G_TYPE_BOOLEAN,
                    gboolean{result.key_frame}, nullptr);
}

void add_object_metas(const OutputFrame& frame, const std::vector<MovingObject>& objects) {
  for (const MovingObject& object : objects) {
    const Box& box = object.box;
    GstVideoRegionOfInterestMeta* region =
        add_region(frame, kObjectType, box.x, box.y, box.width, box.height);
    region->id = object.id;
    gst_video_region_of_interest_meta_add_param(
        region,
        gst_structure_new("detection", "confidence", G_TYPE_DOUBLE, object.confidence, "area",
                          G_TYPE_DOUBLE, object.area, "age", G_TYPE_DOUBLE, object.age, "in-zone",
                          G_TYPE_BOOLEAN, gboolean{object.in_zone}, nullptr));
#ifdef RPCA_HAS_ANALYTICS
    add_analytics(frame, object);
#endif
  }
}

}  // namespace rpca::gst
