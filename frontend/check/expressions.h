// Literals, borrows, casts, tuples, arrays, panics and printing.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

class Expressions : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::Error& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::IntLit& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::FloatLit& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::BoolLit& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Borrow& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Underscore& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Cast& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Tuple& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Array& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Repeat& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::StringLit& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Panic& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Print& node, TypeId hint);

  TypeId fresh_tuple(uint32_t count);

 private:
  Join join_elements(TypeId hint);
  TypeId message_type(TypeId text) { return items_.library_type(Lang::Message, {&text, 1}); }

  /// The members so far of the tuples that are being checked.
  std::vector<TypeId> member_stack_;
};

}  // namespace gpuc::sema
