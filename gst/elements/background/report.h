// What rpcabg found, as messages and metadata; see docs/messages.md.
#pragma once

#include <gst/gst.h>

#include <vector>

#include "base/stream.h"
#include "rpca/background.h"

namespace rpca::gst {

// The fields of an element message, but for its times. The caller owns them.
GstStructure* event_fields(const BackgroundEvent& event);

void add_score_meta(GstBuffer* buffer, const BackgroundResult& result,
                    const std::vector<MovingObject>& boxes);

void add_object_metas(const OutputFrame& frame, const std::vector<MovingObject>& objects);

}  // namespace rpca::gst
