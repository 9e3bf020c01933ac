// A user's program, built against an installation. It prints what each part of the library gives.
#include <rpca/background.h>
#include <rpca/batch.h>
#include <rpca/denoise.h>
#include <rpca/jitter.h>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace {

constexpr int kSide = 64;
constexpr int kFrames = 40;
constexpr int kArrival = 30;

// A bright square crosses a textured wall. Returns the number of frames that come out.
int film(rpca::Processor& processor) {
  const rpca::VideoFormat format{&rpca::pixel_format("GRAY8"), kSide, kSide, true};
  std::vector<std::uint8_t> input(rpca::packed_size(format));
  std::vector<std::uint8_t> output(input.size());
  int pulled = 0;
  for (int frame = 0; frame < kFrames; ++frame) {
    for (int i = 0; i < kSide * kSide; ++i) input[i] = 60 + i % kSide / 2 + i / kSide % 16 * 2;
    for (int y = 24; y < 40 && frame >= kArrival; ++y) {
      std::fill_n(&input[y * kSide + 8 + 3 * (frame - kArrival)], 16, 230);
    }
    processor.push(rpca::packed_view(format, input.data()), frame / 25.0);
    for (; processor.ready(); ++pulled) processor.pull(rpca::packed_view(format, output.data()));
  }
  return pulled;
}

}  // namespace

int main() {
  const auto subtractor = rpca::BackgroundSubtractor::create();
  film(*subtractor);
  std::printf("objects %zu, ", subtractor->result().objects.size());
  std::printf("steadied %d, ", film(*rpca::Stabilizer::create()));
  std::printf("denoised %d, ", film(*rpca::Denoiser::create()));

  Eigen::MatrixXd data = Eigen::MatrixXd::Ones(20, 20);
  data(3, 4) += 7;
  std::printf("outlier %.1f, ", rpca::pcp(data).sparse(3, 4));

  try {
    rpca::pixel_format("none");
  } catch (const rpca::Error&) {
    std::puts("error caught");
  }
}
