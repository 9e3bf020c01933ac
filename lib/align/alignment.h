// The result of aligning a frame with a reference picture.
#pragma once

#include "rpca/affine.h"

namespace rpca {

struct Alignment {
  Affine pose;           // from the reference's pixels to the frame's
  float confidence = 0;  // 0 to 1: about the share of the reference's detail found at that pose
};

// Below this a pose is no better than a guess: a cut, a covered lens, a featureless picture.
constexpr float kMinConfidence = 0.15F;

}  // namespace rpca
