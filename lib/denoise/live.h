// The recursive denoiser for one progressive picture or one field: no delay, constant memory.
#pragma once

#include <algorithm>
#include <vector>

#include "denoise/impulses.h"
#include "denoise/kalman.h"
#include "denoise/motion.h"
#include "denoise/noise_samples.h"
#include "denoise/wiener.h"
#include "denoise/workbench.h"

namespace rpca::denoise {

struct NoiseSettings {
  float sigma;  // 0 to estimate it
  float strength;
};

// What the live filter knows of one plane, until it starts on the next.
struct LivePlane {
  int index;
  bool follows;                // the previous picture was of the same scene
  Plane<const float> cleaned;  // the input without its impulses
  Plane<const float> output;
  Plane<const float> noise;        // the variance for each patch, with `strength` in it
  Plane<const float> uncertainty;  // the share of that variance which averaging has left
  Vec<float, kBands> spectrum;
  Clipping clipping;
  bool dense_impulses;
  Flow flow;  // of the luma
};

template <class Executor>
class LiveFilter {
 public:
  LiveFilter(Executor& executor, const Layout& layout)
      : executor_(executor),
        layout_(layout),
        motion_(executor, layout.planes[0]),
        taps_(make_taps(executor)),
        input_(executor, layout.planes[0].width, layout.planes[0].height),
        mean_(executor, layout),
        output_(executor, layout),
        device_samples_(executor, NoiseModel::kMostSamples) {
    const PlaneShape& luma = layout.planes[0];
    for (int p = 0; p < layout.plane_count; ++p) {
      if (p == spare_index(p))
        spares_[p] = PaddedPlane(executor, layout.planes[p].width, layout.planes[p].height);
    }
    suspects_ = Image<int>(executor, luma.cell_columns(), luma.cell_rows());
    cell_noise_ = Image<float>(executor, luma.cell_columns(), luma.cell_rows());
    for (Image<float>* image : {&patch_noise_, &moved_uncertainty_}) {
      *image = patch_image(luma);
    }
    for (Image<float>& energy : energies_) energy = patch_image(luma);
    for (int p = 0; p < layout.plane_count; ++p) {
      uncertainty_[p] = patch_image(layout.planes[p]);
      models_[p] = NoiseModel(layout.limited_range, p > 0);
    }
    samples_.reserve(NoiseModel::kMostSamples);
  }

  // The next picture is unrelated to the last.
  void restart() { age_ = 0; }

  // Has load(p, target) write each plane of the picture, and calls visit(LivePlane) as it is done.
  template <class Load, class Visitor>
  void process(const Load& load, const NoiseSettings& settings, const Visitor& visit) {
    for (int p = 0; p < layout_.plane_count; ++p) {
      const Plane<float> input = input_.plane(layout_.planes[p]);
      load(p, input);
      mirror_borders<kCell>(executor_, input);
      if (p == 0) motion_.set_current(executor_, input);
      if (p == 0 && age_ > 0) motion_.estimate(executor_, output_[0]);
      if (age_ > 0) predict(p);
      study_noise(p, input, settings);
      if (p == 0 && age_ > 0 && models_[0].is_cut(samples_)) {
        restart();
        ++cuts_;
        study_noise(p, input, settings);
      }
      visit(filter(p, input, settings));
    }
    ++age_;
  }

  // For use by `load`. The motion estimator is free only while the luma is being loaded.
  Workbench workbench() { return {&spares_[0], &motion_, taps_.data()}; }

  const Picture& output() const { return output_; }
  const Noise& noise(int p) const { return noise_[p]; }
  std::int64_t cuts() const { return cuts_; }

 private:
  static constexpr int kLumaSamples = 384;
  static constexpr int kChromaSamples = 192;
  static constexpr int kFirstSamples = NoiseModel::kMostSamples / kLumaSamples;  // times as many
  static constexpr int kMostRounds = 5;
  static constexpr int kEnergyReach = 2;

  Image<float> patch_image(const PlaneShape& shape) const {
    return {executor_, patch_count(shape.width) + WienerKernel::kPatches,
            patch_count(shape.height) + 2, kEnergyReach};
  }

  Plane<float> patches(const Image<float>& image, int p) const {
    const PlaneShape& shape = layout_.planes[p];
    return image.plane().window(0, 0, patch_count(shape.width), patch_count(shape.height));
  }

  // Planes of one size share a spare buffer, and trade places with it.
  int spare_index(int p) const { return layout_.planes[p].shift_x; }
  PaddedPlane& spare(int p) { return spares_[spare_index(p)]; }

  CleanedCells cleaned(int p) { return {spare(p).plane(), suspects_}; }

  PlaneFlow flow_of(int p) const {
    return {motion_.flow(), layout_.planes[p].shift_x, layout_.planes[p].shift_y};
  }

  // Either way gives the same picture.
  void move(Picture& picture, int p, const Taps* taps) {
    const PlaneShape& shape = layout_.planes[p];
    const Plane<float> moved = spare(p).plane();
    for_cells(executor_, shape.width, shape.height,
              CompensateKernel{picture[p], moved, flow_of(p), taps, mostly_still_});
    if (mostly_still_) {
      for_cells(executor_, shape.width, shape.height,
                KeepMovedKernel{moved, picture[p], flow_of(p)});
    } else {
      picture.swap(p, spare(p));
    }
  }

  // Moves the mean and the last output onto this frame. The output only guides, for which whole
  // pixels are enough, unless dense impulses are to be filled from it.
  void predict(int p) {
    const PlaneShape& shape = layout_.planes[p];
    const PlaneFlow flow = flow_of(p);
    move(output_, p, ImpulseRule(noise_[p]).dense ? taps_.data() : nullptr);
    move(mean_, p, taps_.data());
    mirror_borders<kCell>(executor_, output_[p]);
    executor_.for_each(shape.cell_columns() + 1, shape.cell_rows() + 1,
                       CarryUncertaintyKernel{patches(uncertainty_[p], p), moved_uncertainty_, flow,
                                              shape.cell_columns(), shape.cell_rows(),
                                              interpolation_doubt(noise_[p])});
  }

  // Impulses are judged by the noise, and the noise is measured without them: after a change the
  // two take a few rounds to agree.
  void study_noise(int p, Plane<const float> input, const NoiseSettings& settings) {
    if (age_ == 0) {
      models_[p].reset();
      fill(executor_, suspects_.plane(), 1);
    }
    const PlaneShape& shape = layout_.planes[p];
    const CellBrightness brightness{motion_.cell_means(), shape.shift_x, shape.shift_y};
    for (int round = 0; round < kMostRounds; ++round) {
      const Noise& measured = models_[p].noise();
      noise_[p] = settings.sigma > 0 ? with_sigma(measured, settings.sigma) : measured;
      executor_.for_each(shape.cell_columns(), shape.cell_rows(),
                         CellNoiseKernel{brightness, noise_[p].curve, cell_noise_});
      const ImpulseRule rule(noise_[p]);
      if (age_ > 0) {
        for_cells(executor_, shape.width, shape.height,
                  SuspectKernel{input, output_[p], cell_noise_, suspects_, rule});
      }
      for_cells(executor_, shape.width, shape.height,
                ImpulseKernel{input, output_[p], cell_noise_, cleaned(p), rule, age_ > 0});
      sample(p, input, brightness);
      if (models_[p].update(samples_, age_ > 0)) break;
    }
  }

  void sample(int p, Plane<const float> input, const CellBrightness& brightness) {
    const int wanted = (p == 0 ? kLumaSamples : kChromaSamples) * (age_ == 0 ? kFirstSamples : 1);
    const int count = lesser(wanted, (input.width / kCell) * (input.height / kCell));
    samples_.resize(count);
    if (count == 0) return;
    executor_.for_items(
        count, SampleKernel{input, cleaned(p), mean_[p], moved_uncertainty_, brightness, flow_of(p),
                            device_samples_.data(), count, static_cast<unsigned>(age_)});
    download(executor_, device_samples_.plane().window(0, 0, count, 1), samples_.data());
    const auto moves = [](const NoiseSample& sample) { return sample.moves; };
    if (p == 0) mostly_still_ = 2 * std::count_if(samples_.begin(), samples_.end(), moves) < count;
  }

  void average(int p, Plane<const float> frame) {
    const PlaneShape& shape = layout_.planes[p];
    Vec<Plane<float>, 2> energies;
    for (int i = 0; i < 2; ++i) {
      energies[i] = energies_[i].plane().window(0, 0, divide_up(shape.width, kPatchStep),
                                                divide_up(shape.height, kPatchStep));
    }
    for_blocks(executor_, shape.width, shape.height, ChangeKernel{frame, mean_[p], energies});
    mirror_borders<kEnergyReach>(executor_, energies[0], energies[1]);
    executor_.for_each(patch_count(shape.width), patch_count(shape.height),
                       GainKernel{energies, inverse_colour(noise_[p].spectrum), patch_noise_,
                                  moved_uncertainty_, uncertainty_[p]});
    for_blocks(executor_, shape.width, shape.height, BlendKernel{frame, mean_[p], uncertainty_[p]});
    mirror_borders<kBorder>(executor_, mean_[p]);
  }

  // With no last output, a first, unguided run makes the guide.
  void start_scene(int p, Plane<const float> frame) {
    copy(executor_, frame, mean_[p]);
    mirror_borders<kBorder>(executor_, mean_[p]);
    fill(executor_, patches(uncertainty_[p], p), 1);
    shrink(p, false);
  }

  void shrink(int p, bool guided) {
    const Plane<float> target = spare(p).plane();
    executor_.for_tiles(
        divide_up(target.width, WienerKernel::kTileWidth),
        divide_up(target.height, WienerKernel::kTileHeight),
        WienerKernel{mean_[p], guided ? output_[p] : mean_[p], patch_noise_, uncertainty_[p],
                     target, SignalWeights(noise_[p].spectrum), guided});
    mirror_borders<kBorder>(executor_, target);
    output_.swap(p, spare(p));
  }

  LivePlane filter(int p, Plane<float> frame, const NoiseSettings& settings) {
    const PlaneShape& shape = layout_.planes[p];
    for_cells(executor_, shape.width, shape.height, KeepCleanedKernel{cleaned(p), frame});
    const Plane<const float> cells =
        cell_noise_.plane().window(0, 0, shape.cell_columns(), shape.cell_rows());
    executor_.for_each(cells.width + 1, cells.height + 1,
                       PatchNoiseKernel{cells, patch_noise_, squared(settings.strength)});
    const bool follows = age_ > 0;
    if (follows) {
      average(p, frame);
    } else {
      start_scene(p, frame);
    }
    shrink(p, true);
    return {p,
            follows,
            frame,
            output_[p],
            patches(patch_noise_, p),
            patches(uncertainty_[p], p),
            noise_[p].spectrum,
            noise_[p].clipping,
            ImpulseRule(noise_[p]).dense,
            motion_.flow()};
  }

  Executor& executor_;
  Layout layout_;
  MotionEstimator motion_;
  Image<Taps> taps_;
  std::int64_t age_ = 0;  // pictures since the scene began
  std::int64_t cuts_ = 0;
  bool mostly_still_ = true;

  PaddedPlane input_;  // each plane in turn
  Picture mean_;
  Picture output_;
  std::array<Image<float>, kMaxPlanes> uncertainty_;
  std::array<NoiseModel, kMaxPlanes> models_;
  std::array<Noise, kMaxPlanes> noise_;

  // For the plane that is being worked on.
  std::array<PaddedPlane, 2> spares_;
  Image<float> moved_uncertainty_;
  Image<float> cell_noise_;
  Image<int> suspects_;
  Image<float> patch_noise_;
  std::array<Image<float>, 2> energies_;
  Image<NoiseSample> device_samples_;
  std::vector<NoiseSample> samples_;
};

}  // namespace rpca::denoise
