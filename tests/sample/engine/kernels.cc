#include "engine/kernels.h"

namespace imaging {

void Smooth(Image& image, int radius) {
  const int count = image.width * image.height;
  for (int i = 0; i + radius < count; ++i) {
    image.pixels[i] = (image.pixels[i] + image.pixels[i + radius]) / 2;
  }
}

}  // namespace imaging
