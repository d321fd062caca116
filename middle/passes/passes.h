// From checked MIR to MIR that SPIR-V can express, in the order in which they run.
#pragma once

#include "frontend/base/target.h"
#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Extends `#[spirv(precise)]` to all that feeds what it marks, and to the functions that it calls.
void spread_precision(Module& module);

/// Turns the exits that leave more than SPIR-V allows into flags, tested at each merge on the way.
/// A portable loop is left only from its continuing block. In that mode, each loop with a subgroup
/// operation is one. In `Auto` mode, those are that may carry an exit in a value.
void lower_exits(Module& module, Reconvergence mode);

/// Turns the locals whose address is not needed into values and phis. Only a debugger wants names.
void promote_locals(Function& function, bool keeps_names, Context& cx);

/// Starts each entry point with the stores that give its outputs, and if asked its workgroup
/// memory, their first values. Takes SSA form and keeps it.
void set_first_values(Module& module, bool zeroes_workgroup_memory, Context& cx);

/// Drops the instructions that have no effect and whose results nothing uses.
void remove_dead_code(Function& function, const Context& cx);

}  // namespace gpuc::mir
