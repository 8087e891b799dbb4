#include "engine/filter.h"
#include "engine/job.pb.h"

namespace imaging {

void Run(const Job& job, Image& image) {
  Blur blur(job.blur_radius());
  blur.Widen(1);
  blur.Apply(image);
  Sharpen sharpen(2);
  sharpen.Apply(image);
}

}  // namespace imaging
