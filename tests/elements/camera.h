// rpcabg in a harness, watching the yard.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "support/harness.h"
#include "support/yard.h"

namespace rpca::test {

constexpr int kWidth = 96;
constexpr int kHeight = 64;
constexpr int kSettlingFrames = 25;

class Camera : public Harness {
 public:
  explicit Camera(const std::string& properties, const std::string& format = "I420",
                  int width = kWidth, int height = kHeight, const std::string& output_caps = "")
      : Harness("rpcabg " + properties, video_caps(format, width, height), output_caps),
        yard{{&pixel_format(format), width, height}} {}

  void film(int frames, std::optional<double> visitor_left = std::nullopt, double stride = 0) {
    yard.visitor_left = visitor_left;
    for (int i = 0; i < frames; ++i) {
      if (visitor_left) yard.visitor_left = *visitor_left + i * stride;
      push(yard);
    }
  }

  // The visitor is in frames 25 to 34.
  void film_visit() {
    film(kSettlingFrames);
    film(10, 0.2, 0.03);
  }

  Owned<GstBuffer> last_buffer() const { return std::move(buffers().back()); }

  void resize(const std::string& format, int width, int height) {
    set_caps(video_caps(format, width, height));
    yard.format = {&pixel_format(format), width, height};
  }

  // The last frame's only region must be the visitor.
  void expect_visitor() const {
    const Owned<GstBuffer> buffer = last_buffer();
    const auto found = regions(buffer.get());
    ck_assert_uint_eq(found.size(), 1);
    const double width = yard.format.width;
    const double height = yard.format.height;
    ck_assert_double_eq_tol(found[0]->x / width, *yard.visitor_left, 0.06);
    ck_assert_double_eq_tol(found[0]->y / height, Yard::kVisitorTop, 0.08);
    ck_assert_double_eq_tol(found[0]->w / width, Yard::kVisitorWidth, 0.1);
    ck_assert_double_eq_tol(found[0]->h / height, Yard::kVisitorHeight, 0.14);
  }

  // The messages of that name since the last call, as "start@25 end@34".
  void expect(const char* name, const char* expected) {
    std::string story;
    for (const auto& message : messages(name)) {
      const auto frame = std::lround(number_field(message.get(), "timestamp") / kFramePeriod);
      story += (story.empty() ? "" : " ") + string_field(message.get(), "state") + "@" +
               std::to_string(frame);
    }
    ck_assert_str_eq(story.c_str(), expected);
  }

  bool save_model() const {
    gboolean saved = FALSE;
    g_signal_emit_by_name(element(), "save-model", &saved);
    return saved;
  }

  Yard yard;
};

}  // namespace rpca::test
