// Syntax tree to typed AST: resolves names, infers types and evaluates constants.
#pragma once

#include "frontend/check/typed.h"
#include "frontend/context.h"

namespace gpuc {

struct CheckOptions {
  /// Fill in `TypedProgram::names`, which only an editor needs.
  bool record_names = false;
};

/// `root` is what `parse_shader` gave. The parts of the standard library that the shader uses are
/// parsed into `program`, and their files added to `cx.sources`.
TypedProgram check(ast::Program& program, ast::ItemId root, Context& cx,
                   const CheckOptions& options = {});

}  // namespace gpuc
