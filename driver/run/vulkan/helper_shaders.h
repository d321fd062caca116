// The SPIR-V that lets a driver do what it has no call for: hand back a vertex shader's outputs,
// feed a fragment shader chosen values, and fill a multisampled image.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backend/read/module.h"
#include "driver/run/interface.h"
#include "driver/run/job.h"

namespace gpuc::vulkan {

/// A vertex shader that writes its outputs to transform feedback buffer 0.
struct Capture {
  run::Words module;
  /// Words for each vertex.
  uint32_t stride = 0;
  /// Where each of the interface's `outputs` and `built_in_outputs` begins among them, if it is
  /// used.
  std::vector<uint32_t> outputs;
  std::vector<uint32_t> built_ins;
};

Capture capture_outputs(const spirv::Module& module, const run::Interface& vertex);

/// A vertex shader, `main`, whose three vertices cover the job's pixels and carry its planes.
run::Words plane_shader(const run::Interface& fragment, const run::Job& job);

/// A compute shader, `main`, with a workgroup for each pixel and layer. It copies texels from the
/// buffer at binding 0, in the order of `Image::index`, to the image at binding 1, or back.
run::Words sample_copy_shader(run::Number texel, const run::Image& image, bool to_image);

}  // namespace gpuc::vulkan
