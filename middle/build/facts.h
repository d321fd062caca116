// What building MIR must know of THIR before it gets there.
#pragma once

#include "frontend/values/context.h"
#include "middle/thir/thir.h"

namespace gpuc::mir {

struct FunctionFacts {
  /// Variables that need a place although they may be immutable: they are borrowed, or indexed at
  /// run time.
  Store<thir::VariableId, bool> addressed;
  Store<thir::ScopeId, bool> has_break;
  Store<thir::ScopeId, bool> has_continue;
  bool has_return = false;
  bool is_called = false;
  /// Its result is `!`, but it may come back after a panic.
  bool returns_by_panic = false;
  /// It reaches an operation whose result depends on which lanes run it together.
  bool is_convergent = false;
};

using Facts = Store<FunctionId, FunctionFacts>;

/// Reports recursion too, which is found by the same walk of the calls.
Facts gather_facts(const thir::Module& module, Context& cx);

/// Whether the expression holds a call of a convergent function.
bool is_convergent(const thir::Function& function, thir::ExprId expr, const Facts& facts);

/// Whether the expression is short, has no effect and cannot fault, so that running it when it was
/// not asked for is cheaper than a branch and cannot be noticed.
bool can_speculate(const thir::Function& function, thir::ExprId expr, const Types& types);

}  // namespace gpuc::mir
