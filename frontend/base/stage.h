// The stages of Vulkan's pipelines. The tables that say which stages have a built-in, a mode or an
// operation write each set as a string of the letters in stages.def, or as "*" for all.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuc {

enum class Stage : uint8_t {
#define GPUC_STAGE(name, ...) name,
#include "frontend/base/stages.def"
#undef GPUC_STAGE
};

std::string_view name_of(Stage stage);
bool is_among(Stage stage, std::string_view letters);

/// The stage as a message names it: "a compute shader", or "an any hit shader".
std::string a_shader(Stage stage);
/// The stages of a set as a message names them: "a compute, task or mesh shader".
std::string a_shader_among(std::string_view letters);

inline bool has_workgroup(Stage stage) { return is_among(stage, "ckm"); }
inline bool is_ray_tracing(Stage stage) { return stage >= Stage::RayGeneration; }

}  // namespace gpuc
