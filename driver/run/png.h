// PNG files as images of floats from 0 to 1, with no conversion between sRGB and linear light.
#pragma once

#include <span>
#include <string>

#include "driver/run/job.h"

namespace gpuc::run {

/// The most texels that an image may have in one level.
inline constexpr uint64_t kMaxTexels = 1 << 24;

/// One level and one layer. Throws a `Failure` that names the file.
Image read_png(const std::string& path);

/// Clamps each component, and keeps 8 bits of it.
void write_png(const std::string& path, uint32_t width, uint32_t height,
               std::span<const Texel> texels);

}  // namespace gpuc::run
