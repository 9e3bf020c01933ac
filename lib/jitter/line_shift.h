// Shifts every row or column of a plane by its own distance, as a phase ramp between two FFTs.
#pragma once

#include "align/sparse_filter.h"
#include "rpca/processor.h"

namespace rpca {

// Each line comes to show what lay `start + slope * line` further along. Lines wrap round.
struct LineShift {
  Plane<float> data;
  bool columns;
  float start;
  float slope;

  RPCA_KERNEL int length() const { return columns ? data.height : data.width; }
  RPCA_KERNEL int count() const { return columns ? data.width : data.height; }
};

template <bool ToComplex>
struct RealPartKernel {
  Plane<float> real;
  Plane<Complex> complex;

  RPCA_KERNEL void operator()(int x, int y) const {
    if constexpr (ToComplex) {
      complex(x, y) = {real(x, y), 0};
    } else {
      real(x, y) = complex(x, y).re;
    }
  }
};

struct PhaseRampKernel {
  LineShift shift;
  Plane<Complex> spectra;

  RPCA_KERNEL void operator()(int x, int y) const {
    constexpr float kTurn = 6.28318531F;
    const int length = shift.length();
    const int index = shift.columns ? y : x;
    const float share = 1 / static_cast<float>(length);
    const auto frequency = static_cast<float>(2 * index > length ? index - length : index);
    const float angle = kTurn * frequency * share *
                        (shift.start + shift.slope * static_cast<float>(shift.columns ? x : y));
    // The highest frequency has no sign, and must stay real.
    const Complex factor{cosf(angle) * share, 2 * index == length ? 0 : sinf(angle) * share};
    spectra(x, y) = times(spectra(x, y), factor);
  }
};

// Makes an image at least this large. What it held may be lost.
template <class Executor, class T>
Plane<T> with_room(Executor& executor, Image<T>& image, int width, int height) {
  if (width > image.width() || height > image.height()) {
    image = Image<T>(executor, greater(width, image.width()), greater(height, image.height()));
  }
  return image.plane().window(0, 0, width, height);
}

template <class Executor>
void shift_lines_by_fft(Executor& executor, const LineShift& shift, Image<Complex>& work) {
  const int width = shift.data.width;
  const int height = shift.data.height;
  const Plane<Complex> spectra = with_room(executor, work, width, height);
  executor.for_each(width, height, RealPartKernel<true>{shift.data, spectra});
  executor.fft({spectra, shift.columns, false});
  executor.for_each(width, height, PhaseRampKernel{shift, spectra});
  executor.fft({spectra, shift.columns, true});
  executor.for_each(width, height, RealPartKernel<false>{shift.data, spectra});
}

class CpuExecutor;

// The same to within rounding, in one pass.
void shift_lines_on_cpu(CpuExecutor& executor, const LineShift& shift);

// `work` is kept from call to call.
template <class Executor>
void shift_lines(Executor& executor, const LineShift& shift,
                 [[maybe_unused]] Image<Complex>& work) {
  if (shift.start == 0 && shift.slope == 0) return;
  if constexpr (Executor::kBackend == Backend::Cpu) {
    shift_lines_on_cpu(executor, shift);
  } else {
    shift_lines_by_fft(executor, shift, work);
  }
}

}  // namespace rpca
