// The rules that are judged once a body's types are final. Each passes over what has the type
// `Error`, so they run after other errors too.
#pragma once

#include <vector>

#include "frontend/check/checker.h"

namespace gpuc::sema {

/// Gives literals their values, and checks their ranges, casts, comparisons and unary operators.
void check_final_types(Checker& checker, Body& body, bool is_library);

/// The places that a body may change.
struct Writes {
  struct Borrowed {
    ast::ExprId value;
    uint32_t derefs;
  };
  std::vector<ast::ExprId> assigned;
  std::vector<Borrowed> borrowed;  ///< by `&mut`, by a method, or by a pattern with `ref mut`
};

void check_mutability(Checker& checker, const Body& body, const Writes& writes);

}  // namespace gpuc::sema
