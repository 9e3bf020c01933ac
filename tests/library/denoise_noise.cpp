// What the denoiser does to each kind of noise and damage.
#include <numeric>

#include "support/noisy_video.h"
#include "support/test.h"

namespace rpca::test {
namespace {

double last_psnr(const Video& a, const Video& b) { return psnr({a.back()}, {b.back()}); }

RPCA_LOOP_TEST(white_noise_is_measured_and_removed, 3) {
  const float sigma = std::array{5.0F, 12.0F, 25.0F}[index];
  const Video clean = pan(index, 10, 1.3);
  const Video noisy = with_noise(clean, sigma);
  const auto denoiser = denoiser_with();
  ck_assert_double_gt(psnr(run(*denoiser, noisy), clean), psnr(noisy, clean) + 6);
  ck_assert_double_eq_tol(denoiser->stats().planes[0].sigma, sigma, 0.1 * sigma);
  ck_assert_int_eq(denoiser->stats().cuts, 0);
}

RPCA_LOOP_TEST(best_beats_live_on_video_and_on_a_single_picture, 2) {
  const Video clean = pan(1, index == 0 ? 7 : 1, 1.3);
  const Video noisy = with_noise(clean, 20);
  const double live = psnr(denoised(noisy), clean);
  ck_assert_double_gt(live, psnr(noisy, clean) + 5);
  ck_assert_double_gt(psnr(denoised(noisy, preset_of(1)), clean), live + 0.3);
}

RPCA_TEST(a_still_scene_keeps_getting_cleaner_at_sigma_70) {
  const Video clean = pan(2, 80);
  const Video result = denoised(with_noise(clean, 70));
  const auto at = [&](int n) { return psnr({result[n]}, {clean[n]}); };
  ck_assert_double_gt(at(19), at(4) + 2);
  ck_assert_double_gt(at(79), at(19) + 2);
  ck_assert_double_gt(at(79), 30);
}

RPCA_LOOP_TEST(moving_pixels_get_better_and_leave_no_trail, 2) {
  constexpr int kSide = 20;
  constexpr int kSpeed = 9;
  const auto covered = [](int n, int i) {
    const int x = i % kVideoWidth - kSpeed * n;
    return x >= 0 && x < kSide && std::abs(i / kVideoWidth - 40) < kSide / 2;
  };
  Video clean = pan(3, 9);
  const Samples object = pan(4, 1)[0];
  for (int n = 0; n < 9; ++n) {
    for (int i = 0; i < kVideoWidth * kVideoHeight; ++i) {
      if (covered(n, i)) clean[n][i] = 0.5F * object[i - kSpeed * n];
    }
  }
  const Video noisy = with_noise(clean, 15);
  const Video result = denoised(noisy, preset_of(index));
  const auto uncovered = [&](int n, int i) { return n > 0 && covered(n - 1, i) && !covered(n, i); };
  ck_assert_double_gt(psnr(result, clean, covered), psnr(noisy, clean, covered) + 4);
  ck_assert_double_gt(psnr(result, clean, uncovered), psnr(noisy, clean, uncovered) + 3);
}

RPCA_TEST(noise_that_grows_with_brightness_is_followed) {
  const auto sigma_at = [](float level) { return std::sqrt(4 + 1.5F * level); };
  const Video clean = changed(pan(5, 12), [](float value) { return 1.6F * value - 70; });
  const Video noisy =
      with_noise(clean, [&](float level) { return sigma_at(std::max(level, 0.0F)); });
  const auto denoiser = denoiser_with();
  ck_assert_double_gt(last_psnr(run(*denoiser, noisy), clean), last_psnr(noisy, clean) + 8);
  const auto steps = denoiser->stats().planes[0].by_brightness;
  for (const int step : {2, 3, 4}) {
    const double expected = sigma_at(32.0F * step + 16);
    ck_assert_double_eq_tol(steps[step], expected, 0.13 * expected);
  }
  ck_assert_double_gt(steps[4], 1.15 * steps[2]);
}

RPCA_LOOP_TEST(clipped_noise_does_not_shift_the_levels, 2) {
  const Video clean = changed(pan(6, 20), [&](float value) {
    const float dark = 0.15F * value;
    return index == 0 ? dark : 255 - dark;
  });
  const Video noisy = with_noise(clean, 35);
  const auto bias = [&](const Video& video) {
    return std::abs(std::accumulate(video.back().begin(), video.back().end(), 0.0) -
                    std::accumulate(clean.back().begin(), clean.back().end(), 0.0)) /
           (kVideoWidth * kVideoHeight);
  };
  ck_assert_double_gt(bias(noisy), 6);
  ck_assert_double_lt(bias(denoised(noisy)), 2);
}

RPCA_TEST(noise_without_its_finest_part_is_removed) {
  const Video clean = pan(7, 12);
  const Video white = with_noise(changed(clean, [](float) { return 128; }), 20);
  Video noisy = clean;
  for (std::size_t n = 0; n < noisy.size(); ++n) {
    for (int i = 0; i < kVideoWidth * (kVideoHeight - 1) - 1; ++i) {
      const float* at = &white[n][i];
      noisy[n][i] += (at[0] + at[1] + at[kVideoWidth] + at[kVideoWidth + 1]) / 4 - 128;
    }
  }
  ck_assert_double_gt(last_psnr(denoised(noisy), clean), last_psnr(noisy, clean) + 6);
}

// As a codec does, most blocks are skipped: they repeat the last frame, noise and all.
RPCA_TEST(noise_that_a_codec_holds_in_blocks_is_removed) {
  const Video clean = changed(pan(8, 25), [](float value) { return 0.3F * value + 70; });
  Video noisy = with_noise(clean, 9);
  std::mt19937 random(1);
  for (std::size_t n = 1; n < noisy.size(); ++n) {
    std::array<bool, kVideoWidth / 8 * kVideoHeight / 8> skipped{};
    for (bool& block : skipped) block = random() % 3 != 0;
    for (int i = 0; i < kVideoWidth * kVideoHeight; ++i) {
      const int block = i / kVideoWidth / 8 * (kVideoWidth / 8) + i % kVideoWidth / 8;
      if (skipped[block]) noisy[n][i] = noisy[n - 1][i];
    }
  }
  ck_assert_double_gt(last_psnr(denoised(noisy), clean), last_psnr(noisy, clean) + 3);
}

RPCA_TEST(a_change_of_noise_is_followed) {
  const auto denoiser = denoiser_with();
  const Video clean = pan(9, 30);
  const auto sigma_after = [&](float sigma, int first, int frames) {
    run(*denoiser, frames_of(with_noise(clean, sigma), first, frames));
    return denoiser->stats().planes[0].sigma;
  };
  ck_assert_double_eq_tol(sigma_after(4, 0, 6), 4, 0.6);
  ck_assert_double_eq_tol(sigma_after(20, 6, 2), 20, 3);
  ck_assert_double_eq_tol(sigma_after(4, 8, 14), 4, 1);
}

RPCA_LOOP_TEST(clean_video_stays_clean, 2) {
  const Video clean = pan(10, 5, 0.7);
  ck_assert_double_gt(psnr(denoised(clean, preset_of(index)), clean), 48);
}

RPCA_LOOP_TEST(impulses_are_removed, 2) {
  const Video clean = pan(11, 8, 0.6);
  const Video noisy = with_noise(clean, 8);
  std::mt19937 random(2);
  const unsigned one_in = index == 0 ? 10 : 1000;
  const Video hit = changed(noisy, [&](float value) {
    return random() % one_in == 0 ? static_cast<float>(random() % 256) : value;
  });
  const auto denoiser = denoiser_with();
  const double loss = psnr(denoised(noisy), clean) - psnr(run(*denoiser, hit), clean);
  ck_assert_double_lt(loss, index == 0 ? 3.5 : 0.7);
  if (index == 0) ck_assert_double_eq_tol(denoiser->stats().planes[0].impulses, 0.1, 0.04);
}

RPCA_LOOP_TEST(repair_fills_damage_in_every_frame, 2) {
  const Video clean = pan(12, 6, 1.5);
  const Video noisy = with_noise(clean, 4);
  Video damaged = noisy;
  for (int n = 0; n < 6; ++n) {
    for (int i = 0; i < kVideoWidth * kVideoHeight; ++i) {
      const int x = i % kVideoWidth;
      if (x == 10 + 17 * n) damaged[n][i] = n % 2 == 0 ? 250 : 5;
      // On no steady course, or it would be a ball.
      const int blotch_x = 95 - 15 * (n * n % 7);
      if (std::hypot(x - blotch_x, i / kVideoWidth - 15 - 9 * n) < 4) damaged[n][i] = 5;
    }
  }
  DenoiseSettings settings = preset_of(index);
  const double sound = psnr(denoised(noisy, settings), clean);
  ck_assert_double_lt(psnr(denoised(damaged, settings), clean), sound - 8);
  settings.repair = true;
  ck_assert_double_gt(psnr(denoised(damaged, settings), clean), sound - 1);
}

RPCA_TEST(repair_keeps_a_fast_ball) {
  Video clean = pan(12, 6, 0);
  for (int n = 0; n < 6; ++n) {
    for (int i = 0; i < kVideoWidth * kVideoHeight; ++i) {
      if (std::hypot(i % kVideoWidth - 15 - 15 * n, i / kVideoWidth - 20 - 7 * n) < 4)
        clean[n][i] = 250;
    }
  }
  const Video noisy = with_noise(clean, 4);
  DenoiseSettings settings;
  const double plain = psnr(denoised(noisy, settings), clean);
  settings.repair = true;
  ck_assert_double_gt(psnr(denoised(noisy, settings), clean), plain - 0.2);
}

}  // namespace
}  // namespace rpca::test
