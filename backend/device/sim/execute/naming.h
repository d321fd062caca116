// The source's names for the memory that an instruction touches, for the text of a fault.
#pragma once

#include <cstdint>
#include <string>

#include "backend/device/sim/code.h"
#include "backend/device/sim/execute/resources.h"

namespace gpuc::sim {

/// "`lights[_].colour`", or "a variable" if the module has no name for what the pointer leads to.
std::string name_of_pointer(const spirv::Module& module, uint32_t pointer);
/// The same, with ", in the buffer at set 0, binding 2" or ", in workgroup memory" if that is so.
std::string name_with_home(const spirv::Module& module, uint32_t pointer);

/// Adds a remark with the slice whose length a failed check was given, if there is one.
void name_checked_slice(const spirv::Module& module, Fault& panic);

/// What lies at this byte, as the access sees it: "`lights[2].colour`", or "texel (3, 1)".
std::string name_of_element(const Code& code, const Resource& memory, InstructionId access,
                            uint64_t offset);

}  // namespace gpuc::sim
