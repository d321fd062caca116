// Which values and branches are the same for all the invocations of a group, and the diagnostics
// that follow from it. It runs after references are specialised, while exits are still the user's.
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Warns of a workgroup barrier, or a derivative, that only some of its invocations may reach.
/// Refuses an inverse ballot whose mask may differ between lanes.
void check_divergence(const Module& module, Context& cx);

/// An expression or a variable whose value may differ within a workgroup.
struct Varying {
  Span span;
  /// `Subgroup` or `Invocation`.
  SameAcross same_across;
};

/// Sorted by span, for every call together. A variable that has a place is listed by its
/// declaration.
std::vector<Varying> find_variation(const Module& module, const Context& cx);

}  // namespace gpuc::mir
