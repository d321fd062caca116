// Compiles GLSL as glslc would, by running glslang or glslc itself.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "driver/run/load.h"

namespace gpuc::run {

/// Whether a file with this extension, such as ".comp", is GLSL.
bool is_glsl_extension(std::string_view extension);

/// Throws a `Failure` with the compiler's complaint.
std::vector<uint32_t> compile_glsl_file(const std::string& path, const LoadOptions& options);

}  // namespace gpuc::run
