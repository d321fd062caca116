// Gives the checks that the builder wrote their meaning: after a failed one, an invocation writes
// nothing more.
//
// A hidden `return` would be a new edge out of every loop around it. A driver may then let lanes
// meet somewhere else, even in a run with no panic, and a barrier may hang. So an invocation that
// has panicked goes on in step with the others, and is masked:
//
//     out[i] = a[j];        alive &= j < a.len();    x = if j < a.len() { a[j] } else { 0 };
//                           alive &= i < out.len();  if alive { out[i] = x; }
//
// Its reads depend on their own bounds, and not on `alive`. So it still computes the values that
// the whole workgroup shares, and reaches the same barriers.
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Takes SSA form and keeps it. If `reports`, each check that is left also stays an instruction, by
/// which the simulator knows of a panic.
void lower_panics(Module& module, bool reports, Context& cx);

/// Adds a check, which only the simulator looks at, wherever an enum decides something.
void check_discriminants(Module& module, Context& cx);

}  // namespace gpuc::mir
