// Other people's programs and libraries, which gpuc looks for only when a command needs one.
#pragma once

#include <cstdint>
#include <string>

namespace gpuc {

enum class Tool : uint8_t { Glslang, Dot, Optimizer, VulkanLoader };

/// The name to give to `run_process` or `load_function`, which is `chosen` if the user chose one.
/// A tool that is missing gets its usual name, so that those functions can report it.
std::string find_tool(Tool tool, const std::string& chosen = {});

/// Opens a shared library and never closes it. It throws a `Failure` with the system's complaint
/// if the library or the function is missing.
void* load_function(const std::string& library, const char* name);

}  // namespace gpuc
