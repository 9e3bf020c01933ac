#include "elements/background/explainer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/owned.h"

namespace rpca::gst {
namespace {

constexpr double kKeenerBy = 0.25;  // in sensitivity
constexpr double kWarmUpSeconds = 1;

// The largest object that passes the test, or null.
template <class Test>
const MovingObject* find_object(const BackgroundResult& result, const Test& test) {
  const auto found = std::find_if(result.objects.begin(), result.objects.end(), test);
  return found == result.objects.end() ? nullptr : &*found;
}

std::string describe(const MovingObject* object) {
  if (object == nullptr) return {};
  const Box& box = object->box;
  return Owned<gchar>(g_strdup_printf("; it is %dx%d at %d,%d, with area %.2g", box.width,
                                      box.height, box.x, box.y, object->area))
      .get();
}

}  // namespace

void Explainer::configure(const BackgroundSettings& settings) {
  settings_ = settings;
  if (keener_) configure_keener();
}

// With the ignored areas for zones, `in_zone` says that an object touches one.
void Explainer::configure_keener() {
  BackgroundSettings keen = settings_;
  keen.output = BackgroundOutput::Video;
  keen.sensitivity = std::min(settings_.sensitivity + kKeenerBy, 1.0);
  keen.min_area = 0;
  keen.zones = std::exchange(keen.ignore, {});
  keener_->configure(keen);
}

void Explainer::restart(std::optional<std::string> model_path) {
  model_path_ = std::move(model_path);
  keener_.reset();
  started_at_.reset();
  warming_up_ = !model_path_;
}

void Explainer::watch(const FrameView& picture, double seconds) {
  if (!started_at_) started_at_ = seconds;
  if (std::abs(seconds - *started_at_) >= kWarmUpSeconds) warming_up_ = false;
  if (gst_debug_category_get_threshold(category_) < GST_LEVEL_DEBUG) {
    keener_.reset();
    return;
  }
  if (!keener_) {
    keener_ = BackgroundSubtractor::create(options_);
    configure_keener();
    // A file that has been removed since only costs a warm-up.
    if (model_path_) keener_->load(*model_path_);
  }
  keener_->push(picture, seconds);
  keener_->skip();
  keener_->take_events();
}

void Explainer::explain(const BackgroundResult& result, GstClockTime timestamp) {
  if (!keener_) return;
  const auto [reason, object] = judge(result);
  const bool changed = std::exchange(last_reason_, reason) != reason;
  GST_CAT_LEVEL_LOG(category_, changed ? GST_LEVEL_DEBUG : GST_LEVEL_LOG, element_,
                    "source %u, %" GST_TIME_FORMAT
                    ": %s%s (objects %zu, score %.4f, noise %.1f; sensitivity %g, min-area %g)",
                    source_, GST_TIME_ARGS(timestamp), reason, describe(object).c_str(),
                    result.objects.size(), result.score, result.noise, settings_.sensitivity,
                    settings_.min_area);
}

Explainer::Verdict Explainer::judge(const BackgroundResult& result) const {
  const auto counts = [](const MovingObject& object) { return object.in_zone && object.confirmed; };
  if (const MovingObject* object = find_object(result, counts)) {
    return {settings_.freeze ? "motion: an object differs from the background, which freeze keeps "
                               "from ever taking it in"
                             : "motion: an object differs from the background",
            object};
  }
  if (result.signal_lost) return {"no motion: the picture is blank, so the signal counts as lost"};
  if (result.camera_moving) {
    return {
        "no motion: no event starts while the camera is moving; if it is fixed, set jitter=off"};
  }
  const auto in_zone = [](const MovingObject& object) { return object.in_zone; };
  if (const MovingObject* object = find_object(result, in_zone)) {
    return {"no motion yet: an object has not lasted long enough", object};
  }
  if (!result.objects.empty()) {
    return {"no motion: an object is outside the zones", &result.objects.front()};
  }
  if (const std::optional<Verdict> passed_over = find_passed_over()) return *passed_over;
  if (!model_path_ && settings_.freeze) {
    return {
        "no motion: nothing differs from the background, which freeze keeps as it is; without "
        "a model file it may be no more than the first frame"};
  }
  if (warming_up_) {
    return {"no motion: warming up; what was in the first frame counts as background"};
  }
  return {"no motion: nothing stands out from the background and its noise"};
}

std::optional<Explainer::Verdict> Explainer::find_passed_over() const {
  const MovingObject* object =
      find_object(keener_->result(), [](const MovingObject& each) { return each.confirmed; });
  if (object == nullptr) return std::nullopt;
  if (object->in_zone && !settings_.ignore.empty()) {
    return Verdict{"no motion: an object is in an ignored area", object};
  }
  if (object->area < settings_.min_area) {
    return Verdict{"no motion: an object is smaller than min-area", object};
  }
  return Verdict{"no motion: an object is too faint; a higher sensitivity finds it", object};
}

}  // namespace rpca::gst
