// rpcadenoise: takes noise, impulses and film damage out of video.
//
//   gst-launch-1.0 v4l2src ! videoconvert ! rpcadenoise ! videoconvert ! autovideosink
#include "rpca/denoise.h"

#include "elements/elements.h"
#include "meta/array_field.h"

namespace rpca::gst {
namespace {

class DenoiseStream final : public StreamWith<DenoiseSettings> {
 public:
  DenoiseStream(GstElement* /*element*/, const ComputeOptions& options, const Settings& settings)
      : denoiser_(Denoiser::create(options)) {
    configure(settings);
  }

  Processor& processor() override { return *denoiser_; }
  void configure(const Settings& settings) override { denoiser_->configure(settings); }

  void add_stats(GstStructure* fields) const override {
    struct Names {
      const char* sigma;
      const char* by_brightness;
    };
    static constexpr Names kNames[] = {{"sigma", "sigma-by-brightness"},
                                       {"sigma-u", "sigma-u-by-brightness"},
                                       {"sigma-v", "sigma-v-by-brightness"}};
    const DenoiseStats stats = denoiser_->stats();
    gst_structure_set(fields, "impulses", G_TYPE_DOUBLE, stats.planes[0].impulses, "cuts",
                      G_TYPE_INT64, static_cast<gint64>(stats.cuts), nullptr);
    for (int p = 0; p < stats.plane_count; ++p) {
      const PlaneNoise& noise = stats.planes[p];
      gst_structure_set(fields, kNames[p].sigma, G_TYPE_DOUBLE, noise.sigma, nullptr);
      set_array(fields, kNames[p].by_brightness, noise.by_brightness);
    }
  }

 private:
  std::unique_ptr<Denoiser> denoiser_;
};

Properties<DenoiseSettings> properties() {
  Properties<DenoiseSettings> table;
  table.choice<DenoisePreset>(
      {"preset", "Preset", "Whether speed and latency, or quality, come first"}, RPCA_FIELD(preset),
      "GstRpcaDenoisePreset",
      {{DenoisePreset::Live, "live", "Recursive and motion-compensated, with no delay"},
       {DenoisePreset::Best, "best",
        "Also groups of patches from neighbouring frames: slow, delayed, and good for stills"}});
  table.number({"sigma", "Sigma",
                "Standard deviation of the noise on the 8-bit scale, up to 128, taken as white and "
                "the same everywhere; 0 estimates it for each plane and brightness, all the time"},
               RPCA_FIELD(sigma), 0, DenoiseSettings::kMaxSigma);
  table.number({"strength", "Strength",
                "Factor on the given or estimated sigma, from 0 to 10: below 1 keeps more grain "
                "and detail, above 1 smooths more"},
               RPCA_FIELD(strength), 0, DenoiseSettings::kMaxStrength);
  table.boolean({"repair", "Repair",
                 "Also fill scratches, dust and blotches that last one frame, with 2 more frames "
                 "of delay; may erase a real spark or bird"},
                RPCA_FIELD(repair));
  table.choice<DenoiseOutput>(
      {"output", "Output", "What the output shows"}, RPCA_FIELD(output), "GstRpcaDenoiseOutput",
      {{DenoiseOutput::Video, "video", "The denoised video"},
       {DenoiseOutput::Noise, "noise", "What was removed, about mid-grey"},
       {DenoiseOutput::Split, "split", "The input on the left, the result on the right"}});
  return table;
}

}  // namespace

ElementDefinition define_denoise() {
  return define_element<DenoiseStream>(
      {"rpcadenoise", "GstRpcaDenoise", "Robust PCA denoiser", "Filter/Effect/Video",
       "Removes noise, impulses and film damage by low-rank plus sparse decomposition"},
      properties());
}

}  // namespace rpca::gst
