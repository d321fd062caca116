#pragma once

#include "frontend/check/typed.h"
#include "frontend/context.h"

namespace gpuc {

/// The syntax tree's outline with the type of each expression and pattern, for `--emit ast`.
std::string dump_typed(const ast::Program& program, ast::ItemId root, const TypedProgram& typed,
                       const Context& cx);

}  // namespace gpuc
