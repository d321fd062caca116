// The language has no borrow checker, but a function that is given one place twice, and writes
// through one of the two, gives results that no Rust program can. The builder knows the place of
// every reference, however it was written, so what plainly overlaps is found as a call is lowered.
#pragma once

#include <span>

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

struct WrittenCall {
  const thir::Function& caller;
  const thir::Function& callee;
  List<thir::ExprId> written;
  /// What the arguments were lowered to, in `function`.
  std::span<const Operand> arguments;
};

/// Reports a `&mut` argument that surely shares memory with another reference of the call.
void check_overlaps(const WrittenCall& call, const Function& function, Context& cx);

}  // namespace gpuc::mir
