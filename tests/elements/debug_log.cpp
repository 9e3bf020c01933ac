// What the debug log tells a user: why there is no motion, and why no GPU is used.
#include <string>
#include <utility>

#include "elements/camera.h"
#include "support/errors.h"

namespace rpca::test {
namespace {

class Log {
 public:
  Log() {
    init_gstreamer();
    gst_debug_remove_log_function(gst_debug_log_default);
    gst_debug_add_log_function(append, &text_, nullptr);
    gst_debug_set_threshold_for_name("rpca*", GST_LEVEL_DEBUG);
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() {
    gst_debug_unset_threshold_for_name("rpca*");
    gst_debug_remove_log_function(append);
  }

  // The lines since the last call.
  std::string take() { return std::exchange(text_, {}); }

 private:
  static void append(GstDebugCategory* /*category*/, GstDebugLevel /*level*/, const gchar* /*file*/,
                     const gchar* /*function*/, gint /*line*/, GObject* /*object*/,
                     GstDebugMessage* message, gpointer text) {
    static_cast<std::string*>(text)->append(gst_debug_message_get(message)).append("\n");
  }

  std::string text_;
};

struct Case {
  const char* properties;
  const char* reason;
};

constexpr Case kCases[] = {
    {"", ": motion: an object differs"},
    {"freeze=true", "freeze keeps from ever taking it in"},
    {"min-area=0.3", "smaller than min-area; it is "},
    {"zones=\"0,0 1,0 1,.1\"", "outside the zones"},
    {"ignore=\"0,0 .8,0 .8,1 0,1\"", "in an ignored area"},
    {"min-area=0.3 ignore=\"0,0 1,0 1,.1\"", "smaller than min-area"},
};

}  // namespace

RPCA_LOOP_TEST(says_what_became_of_a_visitor, std::size(kCases)) {
  Log log;
  Camera camera(kCases[index].properties);
  camera.film_visit();
  assert_contains(log.take(), kCases[index].reason);
}

RPCA_TEST(says_that_a_visitor_is_too_faint) {
  Log log;
  Camera camera("sensitivity=0");
  camera.film(2 * kSettlingFrames);
  // The contrast grows until the visitor counts.
  Yard visited = camera.yard;
  for (int frame = 0; frame < 200; ++frame) {
    visited.visitor_left = 0.1 + 0.003 * frame;
    camera.push([&](int component, int x, int y) {
      const int wall = camera.yard(component, x, y);
      return wall + (visited(component, x, y) - wall) * frame / 500;
    });
  }
  const std::string said = log.take();
  ck_assert_msg(said.find("too faint") < said.find(": motion:"), "%s", said.c_str());
}

RPCA_TEST(says_each_reason_once_as_the_model_settles) {
  Log log;
  Camera camera("");
  camera.film(1);
  assert_contains(log.take(), "warming up");
  camera.film(kSettlingFrames - 2);
  ck_assert(log.take().empty());
  camera.film(5);
  assert_contains(log.take(), "nothing stands out");
  camera.push([](int, int, int) { return 128; });
  assert_contains(log.take(), "the picture is blank");
  g_signal_emit_by_name(camera.element(), "reset");
  camera.film(1);
  assert_contains(log.take(), "warming up");
  camera.set("freeze", "true");
  camera.film(1);
  assert_contains(log.take(), "freeze keeps as it is");
}

RPCA_TEST(the_log_changes_no_result) {
  const auto masks = [] {
    Camera camera("ignore=\"0,0 .4,0 .4,1\"");
    camera.film_visit();
    return camera.pictures();
  };
  const std::vector<Bytes> unlogged = masks();
  const Log log;
  ck_assert(masks() == unlogged);
}

RPCA_LOOP_TEST(says_why_no_gpu_is_used, 3) {
  ck_assert(g_setenv("RPCA_CUDA_MODULE", "/absent/librpca-cuda.so", TRUE));
  const std::string element = std::array{"rpcabg", "rpcajitter", "rpcadenoise"}[index];
  Log log;
  ck_assert(start_error(element).empty());
  assert_contains(log.take(), "not using a GPU: rpca's CUDA module is not built or not installed");
  ck_assert(start_error(element + " backend=cpu").empty());
  assert_contains(log.take(), "not using a GPU: backend=cpu");
}

}  // namespace rpca::test
