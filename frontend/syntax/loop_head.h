// What loops, and the other constructs, have in common.
#pragma once

#include <optional>

#include "frontend/syntax/ast.h"

namespace gpuc::ast {

/// Nothing unless the expression is a loop.
[[gnu::always_inline]] inline std::optional<HeadId> head_of_loop(const Expr& expr) {
  if (const auto* loop = std::get_if<Loop>(&expr.kind)) return loop->head;
  if (const auto* loop = std::get_if<While>(&expr.kind)) return loop->head;
  if (const auto* loop = std::get_if<For>(&expr.kind)) return loop->head;
  return std::nullopt;
}

/// A block, an `if`, a `match` or a loop.
inline bool is_construct(const Expr& expr) {
  return std::holds_alternative<Block>(expr.kind) || std::holds_alternative<If>(expr.kind) ||
         std::holds_alternative<Match>(expr.kind) || head_of_loop(expr);
}

}  // namespace gpuc::ast
