// The `unused_variable` warning.
#pragma once

#include "frontend/typed/typed.h"
#include "frontend/values/context.h"

namespace gpuc {

/// Warns of each variable that a body without errors never names again. The parameters of an entry
/// point are its interface, and count as used.
void warn_of_unused_variables(const Body& body, bool is_entry_point, const ast::Program& program,
                              Diagnostics& diagnostics);

}  // namespace gpuc
