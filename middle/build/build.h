// THIR to MIR. Library functions are inlined, references are values, and every exit is still the
// user's: a jump may leave any number of constructs.
#pragma once

#include <functional>

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Reports recursion, panics that are certain, and code that
/// never runs. If `checks`, what may panic gets a check. `done_with` is told of each function whose
/// expressions will not be read again. If `shows_variables`, each of the user's variables that
/// holds plain data has a local, and no other local has a name.
Module build_mir(const thir::Module& source, bool checks, Context& cx,
                 const std::function<void(FunctionId)>& done_with = {},
                 bool shows_variables = false);

}  // namespace gpuc::mir
