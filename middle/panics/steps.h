// The steps of `lower_panics`, in their order.
#pragma once

#include "middle/analysis/dependence.h"
#include "middle/panics/flags.h"

namespace gpuc::mir {

/// Drops the checks that cannot fail, and tells whether any is left.
bool remove_proven_checks(Module& module, const Context& cx);

/// Replaces the checks of a counted loop with one for each outside it.
void lift_checks(Module& module, const Dependence& dependence, Context& cx);

/// Sees to it that no loop runs for ever on account of a panic.
void end_loops(Module& module, const Dependence& dependence, Flags& flags, Context& cx);

/// Turns checks into updates of the flags, and keeps what follows them from doing harm.
void mask_effects(Module& module, const Dependence& dependence, Flags& flags, bool reports,
                  Context& cx);

}  // namespace gpuc::mir
