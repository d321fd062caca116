// Fields, elements and `*`: the expressions that name a place, and the dereferences that Rust
// adds before `.` and `[]`.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

class Places : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::Field& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::TupleField& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Index& node, TypeId hint);
  TypeId infer_deref(ast::ExprId id, ast::ExprId operand);

  /// The type of a checked expression behind all its references, with its outermost layer known.
  TypeId referent(ast::ExprId id);
  /// Adjusts an expression of this type by so many dereferences.
  void dereference(ast::ExprId id, TypeId type, uint16_t count);

  /// Dereferences a checked expression until its type is one that `is_wanted`, and gives that type.
  /// If there is none, it gives none.
  template <class IsWanted>
  TypeId auto_deref(ast::ExprId id, IsWanted is_wanted) {
    TypeId type = referent(id);
    uint16_t count = 0;
    inference_.strip_references(type_of(id), count);
    while (type && type != ty::kError && !is_wanted(type)) type = next_step(type, count);
    if (type && count != 0) dereference(id, type_of(id), count);
    return type;
  }

 private:
  TypeId next_step(TypeId type, uint16_t& count);
  /// Whether the compiler itself indexes the type.
  bool has_elements(TypeId type);
  TypeId index_by_trait(ast::ExprId id, const ast::Index& node, TypeId base);
};

}  // namespace gpuc::sema
