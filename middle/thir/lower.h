// Typed AST to THIR: writes out what the source leaves implicit, and gives all loops one form.
#pragma once

#include <functional>

#include "frontend/check/typed.h"
#include "frontend/context.h"
#include "middle/thir/thir.h"

namespace gpuc::thir {

/// The user's functions come first, in their order in `typed`, and then the library's that they
/// reach. A function in which an error was reported, before or here, gets no body.
/// `done_with` is told of each function of `typed` whose body will not be read again.
Module lower(const ast::Program& program, const TypedProgram& typed, Context& cx,
             const std::function<void(FunctionId)>& done_with = {});

}  // namespace gpuc::thir
