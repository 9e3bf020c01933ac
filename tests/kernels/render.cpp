// The outputs of the background subtractor against plain references, from made-up separations.
#include <algorithm>
#include <functional>

#include "background/render/renderer.h"
#include "support/executors.h"
#include "support/landscape.h"
#include "support/test.h"

namespace rpca::test {
namespace {

using Output = BackgroundOutput;
using Bytes = std::vector<std::uint8_t>;
using Picture = std::function<double(int component, Point pixel)>;  // on the 8-bit scale

constexpr int kFormats = 18;

template <class T>
double bilinear(const std::vector<T>& values, int width, Point p) {
  const int height = static_cast<int>(values.size()) / width;
  const double x = std::clamp(p.x, 0.0, width - 1.0);
  const double y = std::clamp(p.y, 0.0, height - 1.0);
  const auto at = [&](double column, double row) {
    return values[static_cast<std::size_t>(row) * width + static_cast<std::size_t>(column)];
  };
  const auto along = [&](double row) {
    const double left = at(std::floor(x), row);
    return left + (x - std::floor(x)) * (at(std::ceil(x), row) - left);
  };
  return along(std::floor(y)) + (y - std::floor(y)) * (along(std::ceil(y)) - along(std::floor(y)));
}

// Calls function(component, the sample's place in the frame's pixels, its first byte).
template <class Function>
void for_each_sample(const FrameView& frame, const Function& function) {
  const VideoFormat& format = frame.format;
  for (int c = 0; c < format.pixels->component_count; ++c) {
    const ComponentLayout& layout = format.pixels->components[c];
    const Affine to_frame = render::component_to_frame(format, c);
    for (int y = 0; y < format.component_height(c); ++y) {
      for (int x = 0; x < format.component_width(c); ++x) {
        const int offset = (layout.offset + x * layout.step) * format.pixels->sample_bytes();
        function(c, to_frame({1.0 * x, 1.0 * y}),
                 frame.data[layout.plane] + y * frame.stride[layout.plane] + offset);
      }
    }
  }
}

// An input frame, and a model of it about `ratio` times smaller in which one square is foreground.
template <class Executor>
class Stage {
 public:
  static constexpr int kModelWidth = 50;
  static constexpr int kModelHeight = 24;
  static constexpr double kGray = 100;  // the model's luma

  Stage(Executor& executor, const PixelFormat& pixels, bool full_range, int ratio)
      : format{&pixels, ratio * kModelWidth + 1, ratio * kModelHeight - 1,
               full_range || pixels.model == ColorModel::Rgb},
        at_rest(
            Affine::resize(1.0 * format.width / kModelWidth, 1.0 * format.height / kModelHeight)),
        executor_(executor),
        renderer_(executor, format, at_rest),
        matte_image_(executor, kModelWidth, kModelHeight),
        luma_(executor, kModelWidth, kModelHeight),
        chroma_(executor, kModelWidth / 2, kModelHeight / 2),
        input_(packed_size(format)),
        output_(input_.size()) {
    light(kGray);
    fill(executor, chroma_.plane(), 128 * kLevelUnit);
    separation.matte = matte_image_;
    separation.frame = separation.background = {{luma_, chroma_, chroma_}};
    separation.to_frame = at_rest;
    place_object(18);
  }

  void light(double luma) { fill(executor_, luma_.plane(), static_cast<Level>(luma * kLevelUnit)); }

  void place_object(int left) {
    separation.blobs = {{left, 6, left + 10, 16, 100, 1}};
    matte_.clear();
    for (int y = 0; y < kModelHeight; ++y) {
      for (int x = 0; x < kModelWidth; ++x) {
        const double inside = 5.5 - std::max(std::abs(x - left - 4.5), std::abs(y - 10.5));
        matte_.push_back(static_cast<std::uint8_t>(std::clamp(64 * (inside + 1), 0.0, 255.0)));
      }
    }
    upload(executor_, matte_.data(), matte_image_.plane());
  }

  // From 0 to 1.
  double cover(Point pixel) const {
    return bilinear(matte_, kModelWidth, separation.to_frame.inverse()(pixel)) / 255;
  }

  double black(int c) const { return black_level(format, c); }
  double white(int c) const {
    if (format.pixels->model == ColorModel::Yuv && c > 0) return 128;
    return format.full_range ? scale().maximum / scale().unit : 235;
  }

  // What the model's luma, with no colour, is in this format.
  double gray(int c, double luma = kGray) const {
    if (c == 3 || (format.pixels->model == ColorModel::Yuv && c > 0)) return black(c);
    return format.full_range ? (luma - 16) * 255 / 219 : luma;
  }

  void draw(Output output, const Picture& input, double seconds = 0.04) {
    const FrameView view = packed_view(format, input_.data());
    for_each_sample(view, [&](int c, Point pixel, std::uint8_t* bytes) {
      const auto sample = static_cast<int>(std::lround(input(c, pixel) * scale().unit));
      for (int i = 0; i < format.pixels->sample_bytes(); ++i) {
        bytes[i] = static_cast<std::uint8_t>((sample & scale().maximum) >> (8 * i));
      }
    });
    frame_.read(executor_, executor_.stage_input(view, input_staging_));
    const FrameView target = packed_view(format, output_.data());
    const FrameView staged = executor_.stage_output(target, output_staging_);
    renderer_.choose(output);
    renderer_.draw({frame_, separation, objects, seconds}, staged);
    executor_.commit_output(staged, target);
  }

  // Enough frames for a plate to learn all of its detail, and to be shown.
  void settle(Output output, const Picture& input) {
    for (int i = 0; i < 5; ++i) draw(output, input);
  }

  // Samples that are expected to be NaN are not compared.
  void expect(const Picture& expected, double tolerance) {
    for_each_sample(packed_view(format, output_.data()), [&](int c, Point pixel,
                                                             const std::uint8_t* bytes) {
      const int sample = bytes[0] + (format.pixels->sample_bytes() == 2 ? 256 * bytes[1] : 0);
      const double value = sample / scale().unit;
      if ((sample & ~scale().maximum) != 0 || std::abs(value - expected(c, pixel)) > tolerance) {
        ck_abort_msg("%s, component %d at %g,%g: %g, not %g", format.pixels->name.data(), c,
                     pixel.x, pixel.y, value, expected(c, pixel));
      }
    });
  }

  const Bytes& output() const { return output_; }

  const VideoFormat format;
  const Affine at_rest;
  Separation separation;
  std::vector<MovingObject> objects;

 private:
  SampleScale scale() const { return sample_scale(*format.pixels); }

  Executor& executor_;
  render::Renderer<Executor> renderer_;
  Bytes matte_;
  Image<std::uint8_t> matte_image_;
  Image<Level> luma_;
  Image<Level> chroma_;
  Bytes input_;
  Bytes output_;
  PlanarFrame frame_;
  typename Executor::Staging input_staging_;
  typename Executor::Staging output_staging_;
};

// Formats take turns at limited and full range.
template <class Function>
void for_each_stage(int index, const Function& function, int ratio = 3) {
  ck_assert_uint_eq(pixel_formats().size(), kFormats);
  for_each_executor([&](auto& executor) {
    Stage stage(executor, pixel_formats()[index], index % 2 == 1, ratio);
    function(stage);
  });
}

double confetti(int c, Point p) { return static_cast<int>(37 * p.x + 91 * p.y + 53 * c) % 256; }

double ripples(Point p) { return 12 * std::sin(0.45 * p.x) * std::cos(0.4 * p.y); }

}  // namespace

// Each pair of sizes with no shift, and with one that reaches past an edge.
RPCA_LOOP_TEST(enlarges_like_plain_bilinear_sampling, 22) {
  const int sizes[][4] = {{40, 30, 1100, 95},  {1, 1, 7, 5},       {33, 50, 33, 50},
                          {64, 90, 32, 45},    {700, 40, 701, 41}, {2, 2, 1, 1},
                          {600, 30, 1200, 60}, {401, 9, 1203, 27}, {7, 20, 28, 80},
                          {190, 5, 1140, 30},  {1, 1, 3, 3}};
  const int* size = sizes[index / 2];
  const int width = size[2];
  const int height = size[3];
  const int source_width = size[0];
  const auto values = random_values<std::uint8_t>(index, source_width * size[1], 0, 255);
  const double shift = index % 2 * 1.37 * (index % 4 - 2) * index;
  const Affine map = Affine::resize(1.0 * source_width / width, 1.0 * size[1] / height) *
                     Affine{1, 0, shift, 0, 1, shift / 3};
  for_each_executor([&](auto& executor) {
    const auto source = to_image(executor, values, source_width);
    const Image<std::uint8_t> target(executor, width, height);
    render::enlarge(executor, render::Source<std::uint8_t>(source, -0.5F, 200), map, width, height,
                    render::StoreSample<std::uint8_t>{target});
    const Bytes result = to_vector(executor, target.plane());
    double worst = 0;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const double expected = 200 - 0.5 * bilinear(values, source_width, map({1.0 * x, 1.0 * y}));
        worst = std::max(worst, std::abs(result[y * width + x] - expected));
      }
    }
    ck_assert_double_le(worst, 0.6);
  });
}

RPCA_LOOP_TEST(the_mask_follows_the_camera, kFormats) {
  for_each_stage(index, [](auto& stage) {
    const Picture mask = [&](int c, Point p) {
      return c == 3 ? 255 : stage.black(c) + stage.cover(p) * (stage.white(c) - stage.black(c));
    };
    for (const double shift : {0.0, 2.4, -19.3}) {
      stage.separation.to_frame = stage.at_rest * pose_of(50, 24, shift, shift / 4);
      stage.draw(Output::Mask, confetti);
      stage.expect(mask, 0.6);
    }
    // A turn resamples twice, which rounds the corners of the ramp.
    stage.separation.to_frame = stage.at_rest * pose_of(50, 24, 1.5, -1, 6);
    stage.draw(Output::Mask, confetti);
    stage.expect(mask, 32);
    stage.place_object(-100);
    stage.draw(Output::Mask, confetti);
    stage.expect(mask, 0);
  });
}

RPCA_LOOP_TEST(video_and_foreground_keep_the_input, kFormats) {
  for_each_stage(index, [](auto& stage) {
    stage.draw(Output::Video, confetti);
    stage.expect(confetti, 0);
    stage.draw(Output::Foreground, confetti);
    const bool has_alpha = stage.format.pixels->has_alpha;
    const Picture foreground = [&](int c, Point p) {
      const double cover = stage.cover(p);
      if (c == 3) return confetti(c, p) * (has_alpha ? cover : 1);
      if (has_alpha && cover > 0) return cover > 0.01 ? confetti(c, p) : NAN;
      return stage.black(c) + cover * (confetti(c, p) - stage.black(c));
    };
    stage.expect(foreground, 1.6);
    stage.expect(
        [&](int c, Point p) { return std::fmod(stage.cover(p), 1) == 0 ? foreground(c, p) : NAN; },
        0);
  });
}

RPCA_LOOP_TEST(the_overlay_tints_objects_and_draws_their_boxes, kFormats) {
  for_each_stage(index, [](auto& stage) {
    const VideoFormat& format = stage.format;
    stage.objects = {{1, {100, 10, 30, 40}}, {2, {150, 70, 1, 1}}};
    stage.draw(Output::Overlay, confetti);
    const auto color = [&](int c, const render::Color& rgb) {
      return render::color_sample(format, c, rgb) / sample_scale(*format.pixels).unit;
    };
    const render::Color tint =
        format.pixels->color_count() == 1 ? render::kWhiteColor : render::Color{1, 0.1, 0.1};
    stage.expect(
        [&](int c, Point p) -> double {
          if (c == 3) return confetti(c, p);
          const double inside = std::min(14.5 - std::abs(p.x - 114.5), 19.5 - std::abs(p.y - 29.5));
          if ((inside >= 0 && inside < 1) || (p.x >= 150 && p.y >= 70)) return color(c, {1, 1, 0});
          if (inside == 1 && render::size_class(format, c) == 1) return NAN;
          return confetti(c, p) + stage.cover(p) * 0.4 * (color(c, tint) - confetti(c, p));
        },
        1.6);
  });
}

RPCA_LOOP_TEST(the_plate_is_sharp_and_follows_light_and_shake, kFormats) {
  for_each_stage(index, [](auto& stage) {
    double luma = stage.kGray;
    const Picture scene = [&](int c, Point p) {
      const Point at_rest = stage.at_rest(stage.separation.to_frame.inverse()(p));
      return stage.gray(c, luma) + (c == 3 ? 0 : ripples(at_rest));
    };
    const Picture visited = [&](int c, Point p) {
      return stage.cover(p) > 0.1 ? 250 : scene(c, p);
    };
    stage.settle(Output::Background, visited);
    stage.expect([&](int c, Point p) { return stage.cover(p) > 0.1 ? stage.gray(c) : NAN; }, 0.6);
    stage.place_object(2);
    stage.draw(Output::Background, visited, 2);
    // The very last trace of an object's edge counts as doubtful, and loses its detail.
    const Picture plate = [&](int c, Point p) {
      return stage.cover(p) > 0 && stage.cover(p) < 0.002 ? NAN : scene(c, p);
    };
    stage.expect(plate, 1.1);

    stage.light(luma = 140);
    stage.draw(Output::Background, visited);
    stage.expect(plate, 1.1);

    stage.separation.to_frame = stage.at_rest * pose_of(50, 24, 0.7, -0.4, 1);
    stage.draw(Output::Background, visited);
    stage.expect(
        [&](int c, Point p) {
          return p.x > 48 && p.x < 143 && std::abs(p.y - 35) < 28 ? scene(c, p) : NAN;
        },
        3);
  });
}

// At the larger ratio, the plate moves by whole pixels.
RPCA_LOOP_TEST(the_frame_fills_in_where_the_plate_does_not_reach, kFormats) {
  const auto check = [](auto& stage) {
    const auto in_model = [&](Point p) { return stage.separation.to_frame.inverse()(p); };
    const auto depth = [&](Point p) { return std::min(in_model(p).x + 0.5, 23.5 - in_model(p).y); };
    const Picture scene = [&](int c, Point p) {
      if (c == 3) return stage.gray(c);
      return depth(p) < -0.5 ? confetti(c, p) : stage.gray(c) + ripples(stage.at_rest(in_model(p)));
    };
    stage.place_object(-100);
    stage.settle(Output::Background, scene);
    stage.separation.to_frame = stage.at_rest * pose_of(50, 24, 4, -2);
    stage.draw(Output::Background, scene);
    stage.expect(scene, 2.5);
  };
  for_each_stage(index, check, index % 3 == 0 ? 3 : 5);
}

RPCA_LOOP_TEST(while_the_camera_moves_objects_are_painted_out_of_the_frame, kFormats) {
  for_each_stage(index, [](auto& stage) {
    stage.settle(Output::Background, confetti);
    stage.separation.camera_moving = true;
    stage.separation.to_frame = stage.at_rest * pose_of(50, 24, 2.4, -1);
    const Picture scene = [&](int c, Point p) { return stage.gray(c) + (c == 3 ? 0 : ripples(p)); };
    const Picture visited = [&](int c, Point p) {
      return stage.cover(p) > 0.1 ? 250 : scene(c, p);
    };
    const Picture emptied = [&](int c, Point p) -> double {
      if (stage.cover(p) > 0.01) return stage.gray(c);
      return stage.cover(p) > 0 ? NAN : scene(c, p);
    };
    stage.draw(Output::Background, visited);
    stage.expect(emptied, 1.1);

    // No detail of the old view comes back once the camera rests.
    stage.separation.camera_moving = false;
    stage.separation.to_frame = stage.at_rest;
    for (int frame = 0; frame < 6; ++frame) {
      stage.draw(Output::Background, visited);
      stage.expect(emptied, 1.1);
    }

    stage.separation.camera_moving = true;
    stage.draw(Output::Composite, confetti);
    stage.expect(confetti, 0);
  });
}

RPCA_LOOP_TEST(the_composite_holds_the_background_still, kFormats) {
  for_each_stage(index, [](auto& stage) {
    const Picture scene = [&](int c, Point p) { return stage.gray(c) + (c == 3 ? 0 : ripples(p)); };
    stage.place_object(-100);
    stage.settle(Output::Composite, scene);
    const Bytes first = stage.output();
    stage.light(stage.kGray + 1);
    stage.draw(Output::Composite, [&](int c, Point p) { return scene(c, p) - (c == 3 ? 0 : 3); });
    ck_assert(stage.output() == first);

    stage.place_object(18);
    stage.draw(Output::Composite,
               [&](int c, Point p) { return stage.cover(p) > 0 ? 250 : scene(c, p); });
    stage.expect(
        [&](int c, Point p) {
          return c == 3 ? NAN : scene(c, p) + stage.cover(p) * (250 - scene(c, p));
        },
        2);
  });
}

RPCA_LOOP_TEST(saliency_has_the_same_peak_for_any_contrast, 3) {
  constexpr int kSide = 40;
  const int contrast = std::array{14, -50, 120}[index];
  std::vector<Level> seen = random_values<Level>(0, kSide * kSide, 99 * 64, 101 * 64);
  for (int y = 10; y < 30; ++y) std::fill_n(&seen[y * kSide + 10], 20, (100 + contrast) * 64);
  for_each_executor([&](auto& executor) {
    const auto frame = to_image(executor, seen, kSide);
    const auto background = to_image(executor, std::vector<Level>(seen.size(), 100 * 64), kSide);
    const Image<Level> chroma(executor, kSide / 2, kSide / 2);
    Separation separation;
    separation.frame = {{frame, chroma, chroma}};
    separation.background = {{background, chroma, chroma}};
    separation.noise = 2;
    render::Saliency saliency(executor, kSide, kSide);
    const Bytes picture = to_vector(executor, saliency.measure(executor, separation, 0.04));
    const double peak = picture[20 * kSide + 20];
    ck_assert_double_eq_tol(peak, 235, 10);
    const auto above_noise = [](double size) { return std::max(std::abs(size) - 1.3 * 2, 0.0); };
    for (int y = 1; y < kSide - 1; ++y) {
      for (int x = 1; x < kSide - 1; ++x) {
        double smooth = -100;
        for (const Point p : {Point{-0.5, -0.5}, {0.5, -0.5}, {-0.5, 0.5}, {0.5, 0.5}}) {
          smooth += bilinear(seen, kSide, {x + p.x, y + p.y}) / (4 * 64);
        }
        const double expected = peak * above_noise(smooth) / above_noise(contrast);
        if (std::abs(picture[y * kSide + x] - expected) > 5) ck_abort_msg("wrong at %d,%d", x, y);
      }
    }
  });
}

}  // namespace rpca::test
