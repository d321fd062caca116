// Sampling, by the formulas of Vulkan's chapter on image operations, in full float precision.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend/device/job/job.h"
#include "backend/device/sim/code.h"

namespace gpuc::sim {

using Vector = std::array<float, 3>;
using Offset = std::array<int32_t, 3>;

struct Lookup {
  /// From 0 to 1 across the image, or a direction from the centre of a cube.
  Vector position = {};
  float layer = 0;
  /// In texels.
  Offset offset = {};
  /// If set, each texel is 1 or 0, by its comparison with this.
  std::optional<float> reference;
};

class Texture {
 public:
  Texture(const run::Image& image, ImageShape shape, run::Sampler sampler);

  /// Before it is clamped to the levels that exist.
  float level_of_detail(const Vector& position, Vector along_x, Vector along_y) const;
  /// The level that is read, which is fractional if two are blended.
  float level_used(float level_of_detail) const;
  run::Texel sample(const Lookup& lookup, float level_of_detail) const;
  /// The four texels that linear filtering of level 0 would read, in a gather's order.
  std::array<run::Texel, 4> footprint(const Lookup& lookup) const;

 private:
  /// A lookup in one level of one layer or face, with its position in texels.
  struct Site {
    uint32_t level;
    run::Extent size;
    uint32_t layer;
    Vector position;
    Offset offset;
    std::optional<float> reference;
  };

  Site site(const Lookup& lookup, uint32_t level) const;
  /// The texel in which a site lies, after moving it back by `shift` on each axis.
  Offset texel_at(const Site& site, float shift) const;
  run::Texel filter(const Site& site) const;
  run::Texel blend(const Site& site, Offset corner, uint32_t axes) const;
  run::Texel read(const Site& site, Offset at) const;
  run::Texel read_cube(const Site& site, int32_t x, int32_t y) const;
  run::Texel fetch(const Site& site, run::Extent at, uint32_t layer) const;

  const run::Image& image_;
  ImageShape shape_;
  run::Sampler sampler_;
};

}  // namespace gpuc::sim
