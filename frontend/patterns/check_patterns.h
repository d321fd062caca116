// Whether the patterns of a body cover their values.
#pragma once

#include "frontend/typed/typed.h"
#include "frontend/values/context.h"

namespace gpuc {

/// Reports each `match` that misses a value and each pattern that must match but may not, in a body
/// that has no error. It is false if it reported an error. `steps` counts those of all of a
/// shader's patterns.
bool check_patterns(const Body& body, std::span<const ast::Param> parameters,
                    const ast::Program& program, size_t& steps, Context& cx);

}  // namespace gpuc
