// The checks on MIR as it was built, while every exit is still the user's. Each looks at every
// function, called or not.
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// A variable declared without a value is assigned before each use, and only once unless `mut`.
void check_initialization(const Module& module, Context& cx);

/// No subgroup operation stands on an early-exit path of a loop that has not opted in.
void check_early_exits(const Module& module, Context& cx);

/// No entry point reaches an operation that its stage lacks.
void check_stages(const Module& module, Context& cx);

/// The outputs, payloads and ray queries are used as Vulkan allows. Only this check needs the
/// references resolved.
void check_stage_operands(const Module& module, Context& cx);

/// Warns of a loop with no way out.
void check_endless_loops(const Module& module, Context& cx);

}  // namespace gpuc::mir
