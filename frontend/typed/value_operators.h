// The syntax has `*`, `&&` and `||` among its operators, and the later stages do not.
#pragma once

#include "frontend/syntax/ast.h"
#include "frontend/types/operators.h"

namespace gpuc {

constexpr bool is_logical(ast::BinaryOp op) {
  return op == ast::BinaryOp::And || op == ast::BinaryOp::Or;
}

/// Of any but those three.
constexpr UnaryOp value_operator(ast::UnaryOp op) { return static_cast<UnaryOp>(op); }
constexpr BinaryOp value_operator(ast::BinaryOp op) { return static_cast<BinaryOp>(op); }

static_assert(value_operator(ast::UnaryOp::Not) == UnaryOp::Not);
static_assert(value_operator(ast::BinaryOp::Ge) == BinaryOp::Ge);

}  // namespace gpuc
