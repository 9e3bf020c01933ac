// What the live filter lends to repair while it has no use for it, to save memory.
#pragma once

#include "denoise/compensate.h"
#include "denoise/motion.h"

namespace rpca::denoise {

struct Workbench {
  const PaddedPlane* plane;  // of the luma's size
  MotionEstimator* motion;
  const Taps* taps;
};

}  // namespace rpca::denoise
