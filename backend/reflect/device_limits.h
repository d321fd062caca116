// The limits of a device that a module's interface presses on. A pipeline that is past one is
// invalid, and no validator of SPIR-V can say so.
#pragma once

#include "backend/emit/emit.h"

namespace gpuc::backend {

/// What the code needs, with the limits that the entry points' parameters need too.
Needs with_interface_limits(Needs needs, const mir::Module& module, const Types& types);

/// The most bytes that a type takes in workgroup memory or in a payload.
uint64_t size_without_layout(const Types& types, TypeId type);

}  // namespace gpuc::backend
