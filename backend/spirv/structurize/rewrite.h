// The last step: write the arranged blocks as SPIR-V, and mend the values.
//
// Each invocation runs the same instructions in the same order as before, but the new graph has
// paths that none takes. So a phi may have predecessors that it knows nothing of, and a definition
// may no longer dominate a use. Such values go through variables, which is linear where new phis
// at every merge are not. Pointers and images cannot, and are computed again where they are used.
#pragma once

#include "backend/spirv/structurize/arrange.h"
#include "backend/spirv/structurize/editor.h"

namespace gpuc::spirv::structurizer {

void rewrite_function(const Plan& plan, const Arrangement& arrangement, ModuleEditor& editor);

}  // namespace gpuc::spirv::structurizer
