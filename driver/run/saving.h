// The bytes of the files that a run saves. A file's extension chooses its format.
#pragma once

#include <string>
#include <string_view>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"
#include "driver/run/values.h"

namespace gpuc::run {

/// A `.npy` array, or else raw bytes. `given` is what the buffer began with, or null.
std::string buffer_file(std::string_view path, const Resource& resource, const Words& words,
                        const Values* given);
/// A PNG, a `.npy` array, or else four words a texel.
std::string image_file(std::string_view path, const ImageType& type, const Image& image);
/// A fragment shader's first output as a `.npy` array, or else a PNG. A killed pixel is 0.
std::string picture_file(std::string_view path, const Interface& entry, const Job& job,
                         const Outputs& outputs);

}  // namespace gpuc::run
