// Puts a list of values into a GstStructure.
#pragma once

#include <gst/gst.h>

#include "base/owned.h"

namespace rpca::gst {

inline void init_value(GValue* value, int number) {
  g_value_set_int(g_value_init(value, G_TYPE_INT), number);
}

inline void init_value(GValue* value, double number) {
  g_value_set_double(g_value_init(value, G_TYPE_DOUBLE), number);
}

inline void init_value(GValue* value, Owned<GstStructure> structure) {
  g_value_take_boxed(g_value_init(value, GST_TYPE_STRUCTURE), structure.release());
}

// Sets the field to a GstValueArray of `value_of(item)` for each item.
template <class Items, class ValueOf>
void set_array(GstStructure* fields, const char* name, const Items& items, ValueOf value_of) {
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, items.size());
  for (const auto& item : items) {
    GValue value = G_VALUE_INIT;
    init_value(&value, value_of(item));
    gst_value_array_append_and_take_value(&array, &value);
  }
  gst_structure_take_value(fields, name, &array);
}

template <class Numbers>
void set_array(GstStructure* fields, const char* name, const Numbers& numbers) {
  set_array(fields, name, numbers, [](auto number) { return number; });
}

}  // namespace rpca::gst
