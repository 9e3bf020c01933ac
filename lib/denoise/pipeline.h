// The Denoiser on any executor: holds the caller's frames, and works on them as they are pulled.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "denoise/chain.h"
#include "denoise/views.h"

namespace rpca {

template <class Executor>
class DenoisePipeline final : public Denoiser {
 public:
  explicit DenoisePipeline(const ComputeOptions& options) : executor_(options) {}
  explicit DenoisePipeline(Executor executor) : executor_(std::move(executor)) {}

  void configure(const DenoiseSettings& settings) override {
    if (!(settings.sigma >= 0 && settings.sigma <= DenoiseSettings::kMaxSigma)) {
      throw Error(Error::Kind::InvalidArgument, "sigma must be from 0 to 128");
    }
    if (!(settings.strength >= 0 && settings.strength <= DenoiseSettings::kMaxStrength)) {
      throw Error(Error::Kind::InvalidArgument, "strength must be from 0 to 10");
    }
    if (settings.preset != settings_.preset || settings.repair != settings_.repair) drain();
    settings_ = settings;
  }

  void push(const FrameView& input, double /*time*/) override {
    validate(input);
    if (Executor::kBackend == Backend::Cpu && input.memory != Memory::Host) {
      throw Error(Error::Kind::InvalidArgument, "frames in GPU memory need the CUDA backend");
    }
    if (!held_.empty() && input.format != held_.back().frame.format) {
      throw Error(Error::Kind::InvalidArgument, "the format changed while frames were held");
    }
    held_.push_back({input, settings_, false});
  }

  bool ready() const override {
    return static_cast<int>(held_.size()) > delay() ||
           std::any_of(held_.begin(), held_.end(), [](const Held& held) { return held.ends_run; });
  }

  void pull(const FrameView& output) override {
    if (!ready()) throw Error(Error::Kind::InvalidArgument, "no frame is ready");
    validate(output);
    const Held oldest = held_.front();
    if (output.format != oldest.frame.format) {
      throw Error(Error::Kind::InvalidArgument, "the output must have the format of the input");
    }
    const FrameView staged = executor_.stage_output(output, output_staging_);
    if (output.format != format_) start(output.format);
    for (Input& input : inputs_) input.index = -1;
    Results results;
    while (!take_oldest(results)) feed();
    write(results, oldest.settings.output, staged);
    executor_.commit_output(staged, output);
    held_.erase(held_.begin());
    --fed_;
  }

  void drain() override {
    if (!held_.empty()) held_.back().ends_run = true;
  }

  void flush() override {
    held_.clear();
    fed_ = 0;
    for (auto& field : fields_) {
      if (field) field->flush();
    }
    executor_.sync();
  }

  int delay() const override { return denoise::delay_of(settings_); }
  Backend backend() const override { return Executor::kBackend; }
  DenoiseStats stats() const override { return fields_[0] ? fields_[0]->stats() : DenoiseStats{}; }

 private:
  struct Held {
    FrameView frame;
    DenoiseSettings settings;
    bool ends_run;
  };

  // The `load` that a Chain asks for.
  struct Loader {
    DenoisePipeline& pipeline;
    int parity;

    void operator()(int age, int p, Plane<float> target) const {
      pipeline.read(pipeline.fed_ - 1 - age)
          .import_plane(pipeline.executor_, pipeline.rows(parity), p, target);
    }
  };

  struct Input {
    typename Executor::Staging staging;
    denoise::InputFrame frame;
    int index = -1;  // among the held frames
  };

  using Results = std::array<std::optional<denoise::Result>, 2>;

  denoise::FieldRows rows(int parity) const { return {format_.interlaced, parity}; }

  void start(const VideoFormat& format) {
    format_ = {};
    for (auto& field : fields_) field.reset();
    const int count = format.interlaced && format.height > 1 ? 2 : 1;
    for (int parity = 0; parity < count; ++parity) {
      fields_[parity].emplace(executor_, denoise::layout_of(format, {format.interlaced, parity}));
    }
    format_ = format;
  }

  const denoise::InputFrame& read(int index) {
    Input& input = inputs_[index % 2];
    if (input.index != index) {
      input.frame.read(executor_, executor_.stage_input(held_[index].frame, input.staging));
      input.index = index;
    }
    return input.frame;
  }

  void feed() {
    const DenoiseSettings& settings = held_[fed_++].settings;
    for (int parity = 0; parity < 2 && fields_[parity]; ++parity) {
      fields_[parity]->add(settings);
    }
  }

  // The fields are in step: both have a result, or neither has.
  bool take_oldest(Results& results) {
    for (int parity = 0; parity < 2 && fields_[parity] && fed_ > 0; ++parity) {
      results[parity] = fields_[parity]->next(held_[fed_ - 1].ends_run, Loader{*this, parity});
    }
    return results[0].has_value();
  }

  void write(const Results& results, DenoiseOutput view, const FrameView& staged) {
    const bool rgb = denoise::is_rgb(staged);
    if (!rgb) output_.attach(executor_, staged);
    for (int parity = 0; parity < 2 && results[parity]; ++parity) {
      rgb ? denoise::export_rgb(executor_, *results[parity], rows(parity), read(0).view(), staged)
          : denoise::export_planes(executor_, *results[parity], rows(parity), output_);
    }
    if (!rgb) output_.write(executor_);
    if (view != DenoiseOutput::Video) denoise::compose(executor_, read(0).view(), view, staged);
  }

  Executor executor_;
  DenoiseSettings settings_;
  VideoFormat format_;
  std::vector<Held> held_;
  int fed_ = 0;  // how many of the held frames the chains have
  std::array<std::optional<denoise::Chain<Executor>>, 2> fields_;
  std::array<Input, 2> inputs_;  // repair goes back and forth between two frames
  typename Executor::Staging output_staging_;
  PlanarFrame output_;
};

}  // namespace rpca
