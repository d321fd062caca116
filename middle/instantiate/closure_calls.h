// `Fn::call` and `FnMut::call_mut` of a closure, or of a function as a value. They spread the
// captures and the arguments, and call the code:
//
//     fn call(&self, (x, y): (u32, u32)) -> u32 { {closure#0}(self.0.0, self.0.1, x, y) }
#pragma once

#include "frontend/check/checker.h"
#include "middle/thir/lower.h"

namespace gpuc::thir {

/// `receiver` is a reference to a `Closure` that has no parameter in it.
Template closure_call(sema::Checker& checker, TypeId receiver, Span use);

}  // namespace gpuc::thir
