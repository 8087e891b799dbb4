#include "engine/filter.h"

#include "engine/kernels.h"

namespace imaging {

Blur::Blur(int radius) : radius_(radius) {}

void Blur::Widen(int extra) { radius_ += extra; }

void Blur::Apply(Image& image) {
  if (radius_ == 0) return;
#if WITH_CUDA
  SmoothOnDevice(image, radius_);
#else
  Smooth(image, radius_);
#endif
}

Sharpen::Sharpen(int radius) : radius_(radius) {}

// Adds back the detail that smoothing over radius_ would take away.
void Sharpen::Apply(Image& image) {
  Image soft = image;
  Smooth(soft, radius_);
  for (int i = 0; i < image.width * image.height; ++i) {
    image.pixels[i] += image.pixels[i] - soft.pixels[i];
  }
}

}  // namespace imaging
