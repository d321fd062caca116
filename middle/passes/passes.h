// From checked MIR to MIR that SPIR-V can express, in the order in which they run.
#pragma once

#include "frontend/base/target.h"
#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Lets the code name the globals of a group's fields, in place of the group. It takes MIR without
/// references.
void split_groups(Module& module, Context& cx);

/// Gives the operations whose form depends on their entry point that form. With `checks`, a mesh
/// shader panics if its counts are past those that it declares.
void fit_to_stages(Module& module, bool checks, Context& cx);

/// Adds what the geometry and task stages need to mean what their source does. Takes SSA form and
/// keeps it.
void complete_stages(Module& module, Context& cx);

/// The functions that the entry point reaches, its own among them.
std::vector<FunctionId> functions_of(const Module& module, const EntryPoint& entry);

/// Adds to each entry point the globals that it uses and that are no parameters: its `const`s that
/// the host can specialise, and the memory behind its device addresses. Reports ids that clash.
void list_implicit_globals(Module& module, Context& cx);

/// Extends `#[spirv(precise)]` to all that feeds what it marks, and to the functions that it calls.
void spread_precision(Module& module);

/// Puts the body of each function in place of its calls, unless the module would pass a limit.
void inline_calls(Module& module, Context& cx);

/// Turns the exits that leave more than SPIR-V allows into flags, tested at each merge on the way.
/// A portable loop is left only from its continuing block. In that mode, each loop with a subgroup
/// operation is one. In `Auto` mode, those are that may carry an exit in a value.
void lower_exits(Module& module, Reconvergence mode);

/// Keeps each local that has a name whole and in memory, through all the passes that follow.
void pin_named_locals(Function& function);

/// Gives each field a local of its own, in a struct whose fields are stored one by one; or if asked
/// in any, which lets an optimiser turn the choice of an `Option` into selects.
void split_locals(Function& function, bool splits_all, Context& cx);

/// Turns the locals whose address is not needed into values and phis. Only a debugger wants names.
void promote_locals(Function& function, bool keeps_names, Context& cx);

/// Lets a local that is only moved to another be that one. Takes SSA form and keeps it.
void merge_locals(Function& function);

/// Turns a short branch that only chooses an enum's variant into selects. Takes SSA form and keeps
/// it.
void select_variants(Function& function, const Context& cx);

/// Starts each entry point with the stores that give its outputs and payloads their first values.
/// Those that invocations share, and workgroup memory, get them only if asked. Takes SSA form and
/// keeps it.
void set_first_values(Module& module, bool zeroes_shared_memory, Context& cx);

/// Drops the instructions that have no effect and whose results nothing uses.
void remove_dead_code(Function& function, const Context& cx);

}  // namespace gpuc::mir
