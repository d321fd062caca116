// Where a value of one type may stand for another, and what to say where it may not.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

class Coercions : BodyPart {
 public:
  using BodyPart::BodyPart;

  void coerce(ast::ExprId id, TypeId from, TypeId to, Reason reason);
  /// Gives a variant the generic arguments of the hint, so that its fields are coerced to them.
  void expect_instance(TypeId type, TypeId hint);
  Join start_join(TypeId hint);
  void check_branch(Join& join, ast::ExprId id);
  /// The last expression of a block, however nested, or else the expression itself.
  ast::ExprId value_of(ast::ExprId id) const;

  // mismatch.cpp
  void report_mismatch(ast::ExprId id, TypeId found, TypeId expected, Reason reason);
  void offer_conversion(Diagnostic& diagnostic, ast::ExprId id, TypeId found, TypeId expected);

 private:
  /// `derefs` counts the dereferences of a reference, before the result is borrowed again.
  bool try_coerce(TypeId from, TypeId to, uint16_t& derefs);
  bool unify_pointees(TypeId from, TypeId to);
};

}  // namespace gpuc::sema
