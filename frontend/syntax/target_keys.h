// What `cfg` knows of the target: the keys and values of rust-gpu's `spirv-unknown-vulkan*`. A
// misspelled condition would be false and drop code in silence, so the values that other targets
// have are known too, and anything else is refused.
#pragma once

#include "frontend/syntax/ast.h"
#include "frontend/syntax/configuration.h"
#include "frontend/syntax/syntax_errors.h"

namespace gpuc::syntax {

/// Whether a condition of the form `name` or `name = "value"` holds. One that can hold on no target
/// is reported.
bool condition_holds(const ast::Attr& condition, const Configuration& configuration,
                     const ast::Program& program, FileErrors& errors);

}  // namespace gpuc::syntax
