// Makes a GStreamer element, on the shared base class, out of a Stream and a table of properties.
#pragma once

#include <gst/gst.h>

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/properties.h"
#include "base/stream.h"

namespace rpca::gst {

struct ElementText {
  const char* name;       // "rpcabg"; also names the element's debug category
  const char* type_name;  // "GstRpcaBg"
  const char* long_name;
  const char* classification;
  const char* description;
};

struct ElementDefinition {
  ElementText text{};
  std::any defaults;
  std::vector<Property> properties;
  std::function<std::unique_ptr<Stream>(GstElement*, const ComputeOptions&, const std::any&,
                                        std::optional<guint> source)>
      create_stream;

  // Optional: whether, with these settings, the output may be GRAY8 whatever the input is.
  // Processor::pull() is then given a GRAY8 view if downstream asks for one.
  std::function<bool(const std::any& settings)> offers_gray;

  // Optional: adds signals to the new class.
  std::function<void(GType type)> add_signals;
};

template <class ElementStream>
ElementDefinition define_element(ElementText text,
                                 const Properties<typename ElementStream::Settings>& properties) {
  using Settings = typename ElementStream::Settings;
  ElementDefinition definition;
  definition.text = text;
  definition.defaults = Settings{};
  definition.properties = properties.list();
  definition.create_stream = [](GstElement* element, const ComputeOptions& options,
                                const std::any& settings,
                                [[maybe_unused]] std::optional<guint> source) {
    const auto& own = std::any_cast<const Settings&>(settings);
    if constexpr (std::is_constructible_v<ElementStream, GstElement*, ComputeOptions, Settings,
                                          std::optional<guint>>) {
      return std::make_unique<ElementStream>(element, options, own, source);
    } else {
      return std::make_unique<ElementStream>(element, options, own);
    }
  };
  return definition;
}

bool register_element(GstPlugin* plugin, ElementDefinition definition);

GstDebugCategory* debug_category(GstElement* element);

// For action signals, from any thread: runs `action` between frames on each stream of the element.
// Returns false if the element is stopped, or if `action` throws, which posts a warning.
bool for_each_stream(GstElement* element, const std::function<void(Stream&)>& action);

}  // namespace rpca::gst
