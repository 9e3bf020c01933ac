// Running out of memory, and dying while saving. Each test has a process of its own.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "elements/dependable/modes.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace rpca::test {
namespace {

void set_limit(int resource, rlim_t value) {
  rlimit limit{};
  ck_assert_int_eq(getrlimit(resource, &limit), 0);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  ck_assert_int_eq(setrlimit(resource, &limit), 0);
}

}  // namespace

// The sanitizers reserve terabytes of address space, and abort when an allocation fails.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
RPCA_MODE_TEST(failed_allocation_is_an_element_error) {
  constexpr rlim_t kMegabyte = 1 << 20;
  const std::string small_caps = video_caps("GRAY8", 16, 16);
  Harness harness(mode.launch + std::string(" backend=cpu n-threads=1"), small_caps);
  // The larger allowance lets rpcabg build its model, so that the output buffer is what fails.
  for (const rlim_t allowance : {kMegabyte, 48 * kMegabyte}) {
    harness.set_caps(video_caps("GRAY8", kMaxFrameSide, kMaxFrameSide));
    Owned<GstBuffer> frame(
        gst_buffer_new_allocate(nullptr, harness.input_info().size + 1, nullptr));
    gst_buffer_memset(frame.get(), 0, 0, harness.input_info().size);
    // An offset that downstream cannot read, so that every mode needs an output buffer.
    gst_buffer_add_video_meta(frame.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8,
                              kMaxFrameSide, kMaxFrameSide)
        ->offset[0] = 1;

    set_limit(RLIMIT_AS, std::stoul(read_file("/proc/self/statm")) * getpagesize() + allowance);
    harness.push(Owned<GstBuffer>(gst_buffer_ref(frame.get())));
    harness.end();
    set_limit(RLIMIT_AS, RLIM_INFINITY);
    assert_contains(harness.errors(), "out of memory");
    ck_assert(harness.buffers().empty());

    harness.flush();
    harness.set_caps(small_caps);
    push_frames(harness, 2);
    harness.end();
    ck_assert_uint_eq(harness.buffers().size(), 2);
    harness.flush();
  }
}
#endif

RPCA_TEST(dying_while_saving_leaves_the_previous_model) {
  const ScratchFolder folder;
  const std::string model = folder / "model";
  // Each run is a process: one that has threads cannot fork safely.
  const auto learn_and_save = [&](int frames, rlim_t most_bytes) {
    const pid_t child = fork();
    if (child == 0) {
      Harness harness("rpcabg model-location=\"" + model + "\"", video_caps("I420", 96, 64));
      push_frames(harness, frames);
      set_limit(RLIMIT_CORE, 0);
      set_limit(RLIMIT_FSIZE, most_bytes);
      harness.stop();
      _exit(0);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
  };

  ck_assert_int_eq(learn_and_save(2, RLIM_INFINITY), 0);
  const std::string previous = read_file(model);
  // The kernel kills a process that writes past its limit, here half-way through the file.
  const int status = learn_and_save(5, previous.size() / 2);
  ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
  ck_assert(read_file(model) == previous);
  ck_assert_int_eq(learn_and_save(5, RLIM_INFINITY), 0);
  ck_assert(read_file(model) != previous);
}

}  // namespace rpca::test
