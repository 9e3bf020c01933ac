// The GObject side of the base class: types, properties and GstBaseTransform's virtual functions.
#include "base/element.h"

#include <gst/base/gstbasetransform.h>

#include <utility>

#include "base/caps.h"
#include "base/filter.h"
#include "base/guard.h"

namespace rpca::gst {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int kMaxCudaDevice = 255;

struct Instance {
  GstBaseTransform parent;
  Filter* filter;
};

struct Class {
  GstBaseTransformClass parent;
  const ElementDefinition* definition;
  GstDebugCategory* category;
};

GstBaseTransformClass* parent_class() {
  return static_cast<GstBaseTransformClass*>(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

Filter& filter_of(gpointer object) { return *static_cast<Instance*>(object)->filter; }

const ElementDefinition& definition_of(GObject* object) {
  return *reinterpret_cast<Class*>(G_OBJECT_GET_CLASS(object))->definition;
}

// After a failure the processor and the held frames may be out of step, so both start again.
template <class Action>
bool attempt(GstBaseTransform* transform, const Action& action) {
  Filter& filter = filter_of(transform);
  GstElement* element = GST_ELEMENT_CAST(transform);
  if (guarded(element, [&] { action(filter); })) return true;
  guarded(
      element, [&] { filter.frames().discard(); }, GST_MESSAGE_WARNING);
  return false;
}

const std::vector<Property>& compute_properties() {
  static const Properties<ComputeOptions> properties = [] {
    Properties<ComputeOptions> table;
    table.choice<Backend>(
        {"backend", "Backend",
         "Where frames are processed; read at start. GST_DEBUG=rpca*:4 says why a GPU is not used"},
        RPCA_FIELD(backend), "GstRpcaBackend",
        {{Backend::Auto, "auto", "A CUDA GPU if there is one, or else the CPU"},
         {Backend::Cpu, "cpu", "The CPU"},
         {Backend::Cuda, "cuda", "A CUDA GPU; an error if there is none"}},
        Change::BeforeStart);
    table.number({"cuda-device-id", "CUDA device",
                  "Index of the GPU that the CUDA backend uses, from 0; read at start"},
                 RPCA_FIELD(cuda_device), 0, kMaxCudaDevice, Change::BeforeStart);
    table.number({"n-threads", "Threads",
                  "The most CPU threads to use, from one pool for the process (0 = all cores); "
                  "results do not depend on it; read at start"},
                 RPCA_FIELD(threads), 0, kMaxThreads, Change::BeforeStart);
    return table;
  }();
  return properties.list();
}

// Ids count from 1, in the order of the table.
void install(GObjectClass* object_class, const std::vector<Property>& properties) {
  guint id = 0;
  for (const Property& property : properties) {
    g_object_class_install_property(object_class, ++id, property.spec);
    if (G_IS_PARAM_SPEC_ENUM(property.spec)) {
      gst_type_mark_as_plugin_api(property.spec->value_type, GstPluginAPIFlags{});
    }
  }
}

void set_common_property(GObject* object, guint id, const GValue* value, GParamSpec* /*spec*/) {
  filter_of(object).compute_options().set(compute_properties()[id - 1], value);
}

void get_common_property(GObject* object, guint id, GValue* value, GParamSpec* /*spec*/) {
  if (id > compute_properties().size()) {
    g_value_take_boxed(value, filter_of(object).sources().stats().release());
  } else {
    filter_of(object).compute_options().get(compute_properties()[id - 1], value);
  }
}

void set_own_property(GObject* object, guint id, const GValue* value, GParamSpec* /*spec*/) {
  guarded(GST_ELEMENT_CAST(object), [&] {
    filter_of(object).settings().set(definition_of(object).properties[id - 1], value);
  });
}

void get_own_property(GObject* object, guint id, GValue* value, GParamSpec* /*spec*/) {
  guarded(GST_ELEMENT_CAST(object), [&] {
    filter_of(object).settings().get(definition_of(object).properties[id - 1], value);
  });
}

void finalize(GObject* object) {
  delete &filter_of(object);
  G_OBJECT_CLASS(parent_class())->finalize(object);
}

void set_context(GstElement* element, GstContext* context) {
  filter_of(element).set_context(context);
  GST_ELEMENT_CLASS(parent_class())->set_context(element, context);
}

gboolean start(GstBaseTransform* transform) {
  return attempt(transform, [](Filter& filter) { filter.start(); });
}

gboolean stop(GstBaseTransform* transform) {
  return attempt(transform, [](Filter& filter) { filter.stop(); });
}

GstCaps* transform_caps(GstBaseTransform* transform, GstPadDirection direction, GstCaps* caps,
                        GstCaps* wanted) {
  Owned<GstCaps> result(gst_caps_ref(caps));
  guarded(GST_ELEMENT_CAST(transform), [&] {
    if (filter_of(transform).offers_gray()) result = with_gray_output(caps, direction);
  });
  if (wanted == nullptr) return result.release();
  return gst_caps_intersect_full(wanted, result.get(), GST_CAPS_INTERSECT_FIRST);
}

// The format changes only if downstream leaves no choice.
GstCaps* fixate_caps(GstBaseTransform* /*transform*/, GstPadDirection /*direction*/, GstCaps* caps,
                     GstCaps* candidates) {
  Owned<GstCaps> all(candidates);
  Owned<GstCaps> same(gst_caps_intersect(caps, candidates));
  return gst_caps_fixate(gst_caps_is_empty(same.get()) ? all.release() : same.release());
}

// Only a warning, because upstream may be trying caps out.
gboolean accept_caps(GstBaseTransform* transform, GstPadDirection direction, GstCaps* caps) {
  if (parent_class()->accept_caps(transform, direction, caps)) return TRUE;
  if (direction != GST_PAD_SINK) return FALSE;
  guarded(GST_ELEMENT_CAST(transform), [&] {
    const Owned<gchar> given(gst_caps_to_string(caps));
    GST_ELEMENT_WARNING(transform, CORE, NEGOTIATION,
                        ("%s cannot take %s. %s", definition_of(G_OBJECT(transform)).text.name,
                         given.get(), describe_supported_caps().c_str()),
                        (nullptr));
  });
  return FALSE;
}

gboolean set_caps(GstBaseTransform* transform, GstCaps* input, GstCaps* output) {
  return attempt(transform, [&](Filter& filter) { filter.set_caps(input, output); });
}

gboolean get_unit_size(GstBaseTransform* /*transform*/, GstCaps* caps, gsize* size) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps)) return FALSE;
  *size = info.size;
  return TRUE;
}

gboolean decide_allocation(GstBaseTransform* transform, GstQuery* query) {
  return attempt(transform, [&](Filter& filter) { filter.decide_allocation(query); }) &&
         parent_class()->decide_allocation(transform, query);
}

gboolean propose_allocation(GstBaseTransform* transform, GstQuery* /*decided*/, GstQuery* query) {
  bool answered = false;
  attempt(transform, [&](Filter& filter) { answered = filter.propose_allocation(query); });
  return answered;
}

// Metas that describe the input's memory never get here. One that keeps it alive must not pass.
gboolean transform_meta(GstBaseTransform* /*transform*/, GstBuffer* /*output*/, GstMeta* meta,
                        GstBuffer* /*input*/) {
  return meta->info->api != GST_PARENT_BUFFER_META_API_TYPE;
}

gboolean sink_event(GstBaseTransform* transform, GstEvent* given) {
  Owned<GstEvent> event(given);
  if (GST_EVENT_IS_SERIALIZED(given)) {
    attempt(transform, [&](Filter& filter) { filter.prepare_for(event); });
  }
  return !event || parent_class()->sink_event(transform, event.release());
}

gboolean answer_query(GstBaseTransform* transform, GstPadDirection direction, GstQuery* query) {
  const GstQueryType type = GST_QUERY_TYPE(query);
  if (type == GST_QUERY_CONTEXT && filter_of(transform).answer_context_query(query)) return TRUE;
  if (type == GST_QUERY_DRAIN && direction == GST_PAD_SINK) {
    attempt(transform, [](Filter& filter) { filter.frames().drain(); });
  }
  if (!parent_class()->query(transform, direction, query)) return FALSE;
  if (type == GST_QUERY_LATENCY) filter_of(transform).add_latency(query);
  return TRUE;
}

GstFlowReturn submit_input_buffer(GstBaseTransform* transform, gboolean discont, GstBuffer* given) {
  Owned<GstBuffer> buffer(given);
  GstFlowReturn flow = GST_FLOW_OK;
  const bool done = attempt(transform, [&](Filter& filter) {
    filter.update_settings(GST_BUFFER_PTS(given));
    // The parent renegotiates if it must, and drops late frames if QoS is on.
    flow = parent_class()->submit_input_buffer(transform, discont, buffer.release());
    if (flow == GST_BASE_TRANSFORM_FLOW_DROPPED) filter.frames().note_dropped_frame();
    if (flow != GST_FLOW_OK) return;
    flow = filter.submit(Owned<GstBuffer>(std::exchange(transform->queued_buf, nullptr)));
  });
  return done ? flow : GST_FLOW_ERROR;
}

void init_base_class(gpointer type_class, gpointer /*data*/) {
  auto* object_class = G_OBJECT_CLASS(type_class);
  object_class->set_property = set_common_property;
  object_class->get_property = get_common_property;
  object_class->finalize = finalize;
  install(object_class, compute_properties());
  g_object_class_install_property(
      object_class, compute_properties().size() + 1,
      g_param_spec_boxed("stats", "Statistics",
                         "The backend in use, frames processed, mean time per frame in seconds, "
                         "and the element's own estimates",
                         GST_TYPE_STRUCTURE,
                         static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)));

  auto* element_class = GST_ELEMENT_CLASS(type_class);
  element_class->set_context = set_context;
  const Owned<GstCaps> caps = supported_caps();
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps.get()));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps.get()));

  auto* transform_class = GST_BASE_TRANSFORM_CLASS(type_class);
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->accept_caps = accept_caps;
  transform_class->set_caps = set_caps;
  transform_class->get_unit_size = get_unit_size;
  transform_class->decide_allocation = decide_allocation;
  transform_class->propose_allocation = propose_allocation;
  transform_class->transform_meta = transform_meta;
  transform_class->sink_event = sink_event;
  transform_class->query = answer_query;
  transform_class->submit_input_buffer = submit_input_buffer;
  // Never called, as no buffer is left queued. Without one the parent would set up no output pool.
  transform_class->transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) {
    return GST_FLOW_NOT_SUPPORTED;
  };
}

void init_element_class(gpointer type_class, gpointer data) {
  const auto& definition = *static_cast<const ElementDefinition*>(data);
  const ElementText& text = definition.text;
  auto* own = static_cast<Class*>(type_class);
  own->definition = &definition;
  GST_DEBUG_CATEGORY_INIT(own->category, text.name, 0, text.long_name);
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type_class), text.long_name,
                                        text.classification, text.description, "The rpca project");

  auto* object_class = G_OBJECT_CLASS(type_class);
  object_class->set_property = set_own_property;
  object_class->get_property = get_own_property;
  install(object_class, definition.properties);
  if (definition.add_signals) definition.add_signals(G_TYPE_FROM_CLASS(type_class));
}

void init_element(GTypeInstance* instance, gpointer type_class) noexcept {
  const auto* own = static_cast<Class*>(type_class);
  auto* self = reinterpret_cast<Instance*>(instance);
  self->filter = std::make_unique<Filter>(&self->parent, *own->definition, own->category).release();
  // Keeps the GAP flag of buffers.
  gst_base_transform_set_gap_aware(&self->parent, TRUE);
}

GType register_type(GType parent, const char* name, GClassInitFunc init_class, gconstpointer data,
                    GInstanceInitFunc init_instance, GTypeFlags flags) {
  GTypeInfo info{};
  info.class_size = sizeof(Class);
  info.class_init = init_class;
  info.class_data = data;
  info.instance_size = sizeof(Instance);
  info.instance_init = init_instance;
  return g_type_register_static(parent, name, &info, flags);
}

}  // namespace

bool register_element(GstPlugin* plugin, ElementDefinition definition) {
  static const GType base = register_type(GST_TYPE_BASE_TRANSFORM, "GstRpcaBase", init_base_class,
                                          nullptr, nullptr, G_TYPE_FLAG_ABSTRACT);
  gst_type_mark_as_plugin_api(base, GstPluginAPIFlags{});
  // The type system keeps the definition for good.
  const auto* kept = new ElementDefinition(std::move(definition));
  const GType type = register_type(base, kept->text.type_name, init_element_class, kept,
                                   init_element, GTypeFlags{});
  return gst_element_register(plugin, kept->text.name, GST_RANK_NONE, type);
}

GstDebugCategory* debug_category(GstElement* element) {
  return reinterpret_cast<Class*>(G_OBJECT_GET_CLASS(element))->category;
}

bool for_each_stream(GstElement* element, const std::function<void(Stream&)>& action) {
  bool done = false;
  guarded(
      element, [&] { done = filter_of(element).sources().use(action); }, GST_MESSAGE_WARNING);
  return done;
}

}  // namespace rpca::gst
