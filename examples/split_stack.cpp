// Splits pictures of one scene into what they share (low rank) and what only some have (sparse):
// clean plates, shadow removal, change detection. Transparent pixels count as missing.
//
//   rpca-split-stack --align out photos/*.jpg
#include <gdk-pixbuf/gdk-pixbuf.h>
#include <rpca/batch.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

using Picture = std::unique_ptr<GdkPixbuf, decltype(&g_object_unref)>;

// One column for each picture: its red, green and blue planes in turn. NaN is missing.
struct Stack {
  int width = 0;
  int height = 0;
  Eigen::MatrixXd values;

  Eigen::Index pixels() const { return Eigen::Index{width} * height; }
  Eigen::Index row(int color, int x, int y) const {
    return (Eigen::Index{color} * height + y) * width + x;
  }
};

void check(GError* error) {
  if (error != nullptr) throw std::runtime_error(error->message);
}

guchar* pixel(const Picture& picture, int x, int y) {
  return gdk_pixbuf_get_pixels(picture.get()) +
         std::ptrdiff_t{y} * gdk_pixbuf_get_rowstride(picture.get()) +
         std::ptrdiff_t{x} * gdk_pixbuf_get_n_channels(picture.get());
}

Picture load(const std::string& path, int longest_side) {
  GError* error = nullptr;
  const int size = longest_side > 0 ? longest_side : -1;
  const Picture stored(gdk_pixbuf_new_from_file_at_size(path.c_str(), size, size, &error),
                       g_object_unref);
  check(error);
  return {gdk_pixbuf_apply_embedded_orientation(stored.get()), g_object_unref};
}

Stack read_stack(const std::vector<std::string>& paths, int longest_side) {
  constexpr double kCopies = 7;  // of the stack, here and in the solvers
  Stack stack;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Picture picture = load(paths[i], longest_side);
    const int width = gdk_pixbuf_get_width(picture.get());
    const int height = gdk_pixbuf_get_height(picture.get());
    if (i == 0) {
      stack = {width, height, {}};
      if (kCopies * 3 * sizeof(double) * stack.pixels() * paths.size() >
          1.0 * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) {
        throw std::runtime_error("these pictures do not fit in memory: reduce them with --size");
      }
      stack.values.resize(3 * stack.pixels(), static_cast<Eigen::Index>(paths.size()));
    }
    if (width != stack.width || height != stack.height) {
      throw std::runtime_error(paths[i] + " does not have the size of " + paths[0]);
    }
    const bool has_alpha = gdk_pixbuf_get_has_alpha(picture.get());
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const guchar* rgba = pixel(picture, x, y);
        for (int c = 0; c < 3; ++c) {
          stack.values(stack.row(c, x, y), i) = has_alpha && rgba[3] < 128 ? NAN : rgba[c];
        }
      }
    }
  }
  return stack;
}

void write_picture(const Stack& stack, const Eigen::VectorXd& column, const fs::path& path) {
  const Picture picture(gdk_pixbuf_new(GDK_COLORSPACE_RGB, FALSE, 8, stack.width, stack.height),
                        g_object_unref);
  for (int y = 0; y < stack.height; ++y) {
    for (int x = 0; x < stack.width; ++x) {
      for (int c = 0; c < 3; ++c) {
        pixel(picture, x, y)[c] = std::lround(std::clamp(column(stack.row(c, x, y)), 0.0, 255.0));
      }
    }
  }
  GError* error = nullptr;
  gdk_pixbuf_save(picture.get(), path.c_str(), "png", &error, nullptr);
  check(error);
}

rpca::BatchOptions options_for(const rpca::DataMatrix& data, const char* stage) {
  rpca::BatchOptions options;
  if (data.hasNaN()) options.observed = data.array().isFinite();
  options.progress = [stage](const rpca::BatchProgress& progress) {
    std::fprintf(stderr, "%s: iteration %d, rank %d, error %.2g\n", stage, progress.iterations,
                 progress.rank, progress.error);
    return true;
  };
  return options;
}

double bilinear(const Stack& stack, const Eigen::VectorXd& column, int color, rpca::Point p) {
  if (p.x < -0.5 || p.y < -0.5 || p.x > stack.width - 0.5 || p.y > stack.height - 0.5) return NAN;
  p = {std::clamp(p.x, 0.0, stack.width - 1.0), std::clamp(p.y, 0.0, stack.height - 1.0)};
  const auto along = [&](double y) {
    const double left = column(stack.row(color, std::floor(p.x), y));
    return left + (p.x - std::floor(p.x)) * (column(stack.row(color, std::ceil(p.x), y)) - left);
  };
  const double upper = along(std::floor(p.y));
  return upper + (p.y - std::floor(p.y)) * (along(std::ceil(p.y)) - upper);
}

// Finds the poses on the green plane, and moves every picture into the first one's view.
void align(Stack& stack) {
  const auto green = stack.values.middleRows(stack.pixels(), stack.pixels());
  const std::vector<rpca::Affine> poses =
      rpca::rasl(green, stack.width, rpca::Motion::Similarity, options_for(green, "aligning"))
          .poses;
  for (Eigen::Index i = 1; i < stack.values.cols(); ++i) {
    const Eigen::VectorXd original = stack.values.col(i);
    for (int y = 0; y < stack.height; ++y) {
      for (int x = 0; x < stack.width; ++x) {
        for (int c = 0; c < 3; ++c) {
          stack.values(stack.row(c, x, y), i) =
              bilinear(stack, original, c, poses[i]({1.0 * x, 1.0 * y}));
        }
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  gboolean aligns = FALSE;
  int rank = 1;
  int size = 0;
  const GOptionEntry entries[] = {
      {"align", 0, 0, G_OPTION_ARG_NONE, &aligns, "Align the pictures to the first", nullptr},
      {"rank", 0, 0, G_OPTION_ARG_INT, &rank,
       "Shared pictures: 1 (the default) for a clean plate, more under changing light, 0 to find "
       "out",
       "N"},
      {"size", 0, 0, G_OPTION_ARG_INT, &size, "Scale the longer side to this many pixels", "N"},
      {}};
  const std::unique_ptr<GOptionContext, decltype(&g_option_context_free)> context(
      g_option_context_new("FOLDER PICTURE PICTURE PICTURE..."), g_option_context_free);
  g_option_context_add_main_entries(context.get(), entries, nullptr);
  GError* error = nullptr;
  g_option_context_parse(context.get(), &argc, &argv, &error);
  check(error);
  if (argc < 5 || size < 0)
    throw std::runtime_error(g_option_context_get_help(context.get(), TRUE, nullptr));
  const fs::path folder = argv[1];
  const std::vector<std::string> paths(argv + 2, argv + argc);
  if (fs::is_regular_file(folder)) {
    throw std::runtime_error(folder.string() + " is a file: name the folder for the results first");
  }
  if (rank >= static_cast<int>(paths.size())) {
    throw std::runtime_error("--rank must be below the number of pictures, or nothing is sparse");
  }
  fs::create_directories(folder);

  Stack stack = read_stack(paths, size);
  if (aligns) align(stack);
  const rpca::BatchOptions options = options_for(stack.values, "splitting");
  const rpca::Decomposition parts =
      rank == 0 ? rpca::pcp(stack.values, options) : rpca::fast_pcp(stack.values, rank, options);
  if (!parts.converged) std::fprintf(stderr, "the split has not converged\n");
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string name = std::to_string(i + 1) + "-" + fs::path(paths[i]).stem().string();
    write_picture(stack, parts.low_rank.col(i), folder / (name + "-low-rank.png"));
    write_picture(stack, parts.sparse.col(i).cwiseAbs(), folder / (name + "-sparse.png"));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
