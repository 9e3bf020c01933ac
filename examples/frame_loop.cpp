// librpca without GStreamer: raw frames in, masks out, and events as text.
//
//   ffmpeg -i in.mp4 -s 640x360 -r 25 -pix_fmt yuv420p -f rawvideo - |
//     rpca-frame-loop I420 640 360 25 > masks.gray
#include <rpca/background.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void print_events(rpca::BackgroundSubtractor& subtractor) {
  using Kind = rpca::BackgroundEvent::Kind;
  for (const rpca::BackgroundEvent& event : subtractor.take_events()) {
    if (event.kind == Kind::MotionStart) std::fprintf(stderr, "motion from %.2f s\n", event.time);
    if (event.kind == Kind::MotionEnd) std::fprintf(stderr, "motion until %.2f s\n", event.time);
  }
}

int parse_side(const std::string& text) {
  char* end = nullptr;
  const long side = std::strtol(text.c_str(), &end, 10);
  if (*end == '\0' && side >= 1 && side <= rpca::kMaxFrameSide) return static_cast<int>(side);
  throw std::runtime_error("'" + text + "' is not a whole number from 1 to " +
                           std::to_string(rpca::kMaxFrameSide));
}

double parse_rate(const std::string& text) {
  char* end = nullptr;
  double rate = std::strtod(text.c_str(), &end);
  if (*end == '/') rate /= std::strtod(end + 1, &end);
  if (*end == '\0' && rate > 0 && std::isfinite(rate)) return rate;
  throw std::runtime_error("'" + text + "' is not a frame rate, such as 25, 29.97 or 30000/1001");
}

void run(const rpca::VideoFormat& format, double frames_per_second) {
  const rpca::VideoFormat gray{&rpca::pixel_format("GRAY8"), format.width, format.height, true};
  std::vector<std::uint8_t> frame(rpca::packed_size(format));
  std::vector<std::uint8_t> mask(rpca::packed_size(gray));
  const auto subtractor = rpca::BackgroundSubtractor::create();

  std::size_t bytes = 0;
  for (double n = 0; (bytes = std::fread(frame.data(), 1, frame.size(), stdin)) == frame.size();
       ++n) {
    subtractor->push(rpca::packed_view(format, frame.data()), n / frames_per_second);
    subtractor->pull(rpca::packed_view(gray, mask.data()));
    if (std::fwrite(mask.data(), mask.size(), 1, stdout) != 1 || std::fflush(stdout) != 0) {
      throw std::runtime_error("cannot write the masks");
    }
    print_events(*subtractor);
  }
  subtractor->drain();
  print_events(*subtractor);
  if (bytes != 0) throw std::runtime_error("the input ends inside a frame: check format and size");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: rpca-frame-loop FORMAT WIDTH HEIGHT FPS");
  run({&rpca::pixel_format(argv[1]), parse_side(argv[2]), parse_side(argv[3])},
      parse_rate(argv[4]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
