// Device addresses. In a buffer one is a pointer, as GLSL's `buffer_reference` is, so that tools
// know what it leads to. As a value it is two words, and becomes a pointer again at each access.
#pragma once

#include "backend/emit/body.h"

namespace gpuc::backend {

/// Reports what is wrong with the types that the addresses in a buffer's type lead to.
bool check_pointees(Emitter& emitter, const Global& buffer, TypeId type);
/// The same for a global of `Storage::Address`. It gives the block that is there, if that is right.
std::optional<Shape> check_memory(Emitter& emitter, const Global& memory);
/// GLSL's memory model takes this on each member, as there is no variable to decorate.
void make_coherent(Emitter& emitter, Shape block);

/// The library's struct of this type, from a pointer.
SpvId from_pointer(Body& body, SpvId pointer, TypeId address);
SpvId to_pointer(Body& body, Value address, SpvId pointer_type);
SpvId to_pointer(Body& body, Value low, Value high, Shape pointee);

}  // namespace gpuc::backend
