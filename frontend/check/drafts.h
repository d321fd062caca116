// Checks the shader's bodies ahead of their turns: see frontend/values/ahead.h.
#pragma once

#include <memory>

#include "frontend/check/body.h"
#include "frontend/values/ahead.h"

namespace gpuc::sema {

class Drafts {
 public:
  /// All of the shader's items have been checked.
  explicit Drafts(Checker& checker);

  /// Makes the function's body whole from its draft. It is false if there is no draft to use.
  bool take(FunctionId id);

 private:
  /// The tables themselves are written into the function.
  struct Draft {
    /// It is null if the body is whole. Otherwise the types are inferred, and one of them has yet
    /// to be validated, as that of each closure has.
    std::unique_ptr<BodyChecker> unfinished;
    size_t glob_steps = 0;
    size_t pattern_steps = 0;
    /// A block that is declared later may have an `impl`.
    size_t declared_blocks = 0;
  };

  Draft attempt(TypedFunction& function);

  Checker& checker_;
  Ahead<Draft> ahead_;
};

}  // namespace gpuc::sema
