// The images of a run, shaped to suit the shader's declaration: from files or lists, blank, or made
// up.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"
#include "driver/run/layers.h"
#include "driver/run/png.h"

namespace gpuc::run {

/// The text is "640x480". Throws a `UsageError` if it is no size, or one past the limit.
Extent parse_image_size(std::string_view text, size_t least, size_t most);

/// The layers repeat if a cube needs more. Each mip level is made from the one above.
Image texture_of(const ImageType& type, const std::vector<Layer>& layers);

/// An image that suits the declaration, as near to `extent` as that allows, with every mip level
/// if it can be sampled. Its texels are 0.
Image blank_image(const ImageType& type, Extent extent, uint32_t layers, uint32_t samples = 4);

/// For an image that was not given: a white one to read, or a blank one to store to, with a texel
/// for each invocation of the job.
Image stand_in_image(const ImageType& type, const Interface& entry, const Job& job);

}  // namespace gpuc::run
