// The invariants of MIR, checked after each pass in tests and debug builds.
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

enum class Exits : uint8_t {
  AsWritten,  ///< a jump may leave any number of constructs
  Lowered,    ///< only as SPIR-V allows: so every way out of a loop passes its `LoopMerge`
};

/// Throws an `InternalError` that names the function, the block and the invariant.
void verify(const Module& module, const Context& cx, Exits exits);

}  // namespace gpuc::mir
