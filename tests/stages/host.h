// A host program for the stages that `gpuc run` does not run. Its device has only the features and
// extensions that the shader's reflection lists, so the validation layer judges that list too.
//
// A shader has one entry point of each stage that it uses, and may take these:
//
//     set 0, binding 0    the storage buffer that is given and returned
//     set 0, binding 1    the scene of gpu.h, when rays are traced
//     push constants      the address of that scene
#pragma once

#include <array>
#include <string>
#include <vector>

#include "tests/support/device/device.h"

namespace gpuc::test {

using Colour = std::array<float, 4>;

struct Picture {
  static constexpr uint32_t kSide = 4;
  /// The colour of a pixel that nothing was drawn on.
  static constexpr Colour kBlank = {-1, -1, -1, -1};

  std::vector<Colour> pixels;
  Words buffer;

  Colour at(uint32_t x, uint32_t y) const { return pixels.at(y * kSide + x); }
};

/// Does the work with a plain build and with `-O`. It is skipped on a device that lacks the stage.
void in_both_builds(const std::function<void(const CompileOptions&)>& work);

/// Draws three vertices as a triangle or a patch, or one workgroup of a task or mesh shader.
Picture draw(const std::string& source, const CompileOptions& options,
             const Words& buffer = Words(1));

/// Launches `rays` ray generation shaders, or one workgroup of a compute shader. Hit record 0 is
/// for triangles and 1 for boxes. The first word of each shader record is 100 for ray generation,
/// 101 for the miss shader, 102 and 103 for the hits, and 104 for the callable shader.
Words trace(const std::string& source, const CompileOptions& options, uint32_t rays,
            const Words& buffer);

}  // namespace gpuc::test
