// Operators. Those of numbers, vectors and matrices are the compiler's own, with the operand types
// that core and glam give them. Any other is a call of its trait's method.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

class Operators : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::Unary& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::Binary& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::CompoundAssign& node, TypeId hint);

  /// Makes a comparison of what its operands refer to a call of the trait's method.
  void compare_by_trait(ast::ExprId id, const ast::Binary& node, TypeId left, TypeId right);

 private:
  struct Operation {
    ast::ExprId expr;
    ast::BinaryOp op;
    ast::ExprId left;
    ast::ExprId right;
    TypeId result;
    bool assigns = false;
  };

  void infer_right(ast::BinaryOp op, TypeId left, ast::ExprId right);
  /// The operand's type less its references, which the compiler's own operators look through.
  TypeId operand(ast::ExprId id);
  TypeId operate(Operation operation);
  /// It gives none while an operand is unknown.
  TypeId operation_result(const Operation& operation);
  bool compares_references(const Operation& operation, TypeId left, TypeId right);
  TypeId compare(const Operation& operation, TypeId left, TypeId right);
  TypeId operate_by_trait(const Operation& operation);
  /// Gives the result of the method, once its trait is required.
  TypeId call(ast::ExprId id, Lang method, std::span<const TypeId> operands, std::string_view op);
  TypeId mixed_result(ast::BinaryOp op, TypeId left, TypeId right);
  bool applies(ast::BinaryOp op, TypeId scalar);
  bool try_operation(const Operation& operation);
  TypeId report_operands(const Operation& operation, TypeId left, TypeId right);
};

}  // namespace gpuc::sema
