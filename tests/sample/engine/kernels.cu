#include "engine/kernels.h"

namespace imaging {

__global__ void SmoothKernel(float* pixels, int count, int radius) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i + radius < count) pixels[i] = (pixels[i] + pixels[i + radius]) / 2;
}

void SmoothOnDevice(Image& image, int radius) {
  const int count = image.width * image.height;
  LaunchConfig config;
  config.threads = 256;
  config.blocks = (count + config.threads - 1) / config.threads;
  SmoothKernel<<<config.blocks, config.threads>>>(image.pixels.data(), count, radius);
}

}  // namespace imaging
