#pragma once

#include "engine/filter.h"

namespace imaging {

struct LaunchConfig {
  int blocks;
  int threads;
};

// Replaces each pixel by its mean with the one that lies `radius` further on.
void Smooth(Image& image, int radius);
void SmoothOnDevice(Image& image, int radius);

}  // namespace imaging
