#pragma once

#include <vector>

namespace imaging {

// A grey picture, stored row by row.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<float> pixels;
};

// One step of a pipeline.
class Filter {
 public:
  virtual ~Filter() = default;
  // Changes the image in place.
  virtual void Apply(Image& image) = 0;
};

class Blur : public Filter {
 public:
  explicit Blur(int radius);
  void Apply(Image& image) override;
  void Widen(int extra);

 private:
  int radius_;  // in pixels
};

class Sharpen : public Filter {
 public:
  explicit Sharpen(int radius);
  void Apply(Image& image) override;

 private:
  int radius_;
};

}  // namespace imaging
