// Tells rpcabg's debug log why frames do or do not count as motion.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <optional>
#include <string>

#include "rpca/background.h"

namespace rpca::gst {

// What a subtractor passes over leaves no trace in its result. So while the log is on, a second,
// keener one watches the same frames with no least area and nothing ignored.
class Explainer {
 public:
  Explainer(GstElement* element, GstDebugCategory* category, unsigned source,
            const ComputeOptions& options)
      : element_(element), category_(category), source_(source), options_(options) {}

  void configure(const BackgroundSettings& settings);

  // The model was loaded from this file, or with none, starts from the next frame.
  void restart(std::optional<std::string> model_path = std::nullopt);

  void watch(const FrameView& picture, double seconds);

  // DEBUG shows each change of verdict, and LOG every frame.
  void explain(const BackgroundResult& result, GstClockTime timestamp);

 private:
  struct Verdict {
    const char* reason;
    const MovingObject* object = nullptr;  // the one that it is about
  };

  void configure_keener();
  Verdict judge(const BackgroundResult& result) const;
  std::optional<Verdict> find_passed_over() const;

  GstElement* element_;
  GstDebugCategory* category_;
  unsigned source_;
  ComputeOptions options_;
  BackgroundSettings settings_;
  std::optional<std::string> model_path_;
  std::unique_ptr<BackgroundSubtractor> keener_;  // null while the log is off
  std::optional<double> started_at_;
  bool warming_up_ = true;
  const char* last_reason_ = nullptr;
};

}  // namespace rpca::gst
