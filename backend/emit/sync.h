// Barriers and atomics. spirv-std takes any scope and semantics, and Vulkan only some, so each
// pair is put into the form that Vulkan has for it, or reported if there is none.
#pragma once

#include "backend/emit/intrinsics.h"

namespace gpuc::backend {

Value emit_barrier(Body& body, const IntrinsicCall& call);
Value emit_atomic(Body& body, const IntrinsicCall& call);

}  // namespace gpuc::backend
