// The shaders that let a driver do what it has no call for: feed a fragment shader chosen values,
// compile one stage alone, and fill a multisampled image.
#pragma once

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"

namespace gpuc::vulkan {

/// A compute shader, `main`, that does nothing.
run::Words empty_shader();

/// A vertex shader, `main`, whose three vertices cover the job's pixels and carry its planes.
run::Words plane_shader(const run::Interface& fragment, const run::Job& job);

/// These two, both `main`, complete a pipeline in which one stage is measured. The driver can
/// foresee no value that the first gives, and the second uses all that it gets, so linking removes
/// nothing.
run::Words feeding_shader(const run::Interface& fragment);
run::Words consuming_shader(const run::Interface& vertex);

/// A compute shader, `main`, with a workgroup for each pixel and layer. It copies texels from the
/// buffer at binding 0, in the order of `Image::index`, to the image at binding 1, or back.
run::Words sample_copy_shader(run::Number texel, const run::Image& image, bool to_image);

}  // namespace gpuc::vulkan
