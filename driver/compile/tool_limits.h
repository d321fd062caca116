// SPIRV-Tools' time grows faster than a module does, so it has limits that our own stages lack.
#pragma once

#include "driver/compile/compile.h"
#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc {

/// Warns of what is slow to validate, and refuses what would take minutes to validate or optimise.
/// True if it warned.
bool check_tool_limits(const mir::Module& module, const CompileOptions& options, Context& cx);

}  // namespace gpuc
