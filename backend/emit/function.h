// One MIR function as one SPIR-V function, block for block and merge for merge.
#pragma once

#include "backend/emit/emitter.h"

namespace gpuc::backend {

void emit_function(Emitter& emitter, FunctionId id);

}  // namespace gpuc::backend
