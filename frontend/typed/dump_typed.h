#pragma once

#include "frontend/typed/typed.h"
#include "frontend/values/context.h"

namespace gpuc {

/// The syntax tree's outline with the type of each expression and pattern, for `--emit ast`.
std::string dump_typed(const ast::Program& program, ast::ItemId root, const CheckedProgram& typed,
                       const Context& cx);

}  // namespace gpuc
