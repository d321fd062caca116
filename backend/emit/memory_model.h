// A module with a cooperative matrix must be under Vulkan's memory model, where no decoration makes
// memory coherent. The same program then says this instead:
//
//     an access to memory that may be written    NonPrivatePointer, so that barriers order it
//     one to a `coherent` buffer                 MakePointerAvailable or MakePointerVisible too
//     a release, an acquire                      MakeAvailable, MakeVisible
#pragma once

#include "backend/emit/places.h"

namespace gpuc::backend {

/// Before any function. It reports a module that this build's validator could not read.
void choose_memory_model(Emitter& emitter);

enum class Access : uint8_t { Read, Write };
/// The operands that end a load or a store. An access by a device address has some in any model.
std::vector<uint32_t> memory_operands(Emitter& emitter, const Pointer& pointer, Access access);

/// The same for a storage image's read or write, whose mask of optional operands is at `mask`, or
/// would be.
void add_texel_operands(Emitter& emitter, GlobalId image, Access access, size_t mask,
                        std::vector<uint32_t>& operands);

/// These take what GLSL's model would have, and give what the module's has.
uint32_t scope_in_model(const Emitter& emitter, uint32_t scope);
uint32_t semantics_in_model(const Emitter& emitter, uint32_t semantics);

}  // namespace gpuc::backend
