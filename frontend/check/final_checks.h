// What is done once inference has ended. Each step passes over what has the type `Error`, so they
// run after other errors too.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

/// The places that a body may change.
struct Writes {
  struct Borrowed {
    ast::ExprId value;
    uint32_t derefs;
  };
  std::vector<ast::ExprId> assigned;
  std::vector<Borrowed> borrowed;  ///< by `&mut`, by a method, or by a pattern with `ref mut`
  /// So many of those are a pattern's. They come first.
  size_t by_patterns = 0;
};

/// Leaves no variable in the body's tables. If it was given up, it can be begun again.
void write_final_types(BodyChecker& walk);
/// Fills in `CheckedProgram::calls`.
void record_calls(BodyChecker& walk);
/// Gives literals their values, and checks their ranges, casts, comparisons and unary operators.
void check_final_types(BodyChecker& walk);
/// Also puts `deref_mut` and `index_mut` in place of `deref` and `index` where a place is changed.
void check_mutability(BodyChecker& walk);

}  // namespace gpuc::sema
