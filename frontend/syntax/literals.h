// The values that number and string tokens spell.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "frontend/base/diagnostic.h"
#include "frontend/syntax/ast.h"

namespace gpuc::syntax {

struct BadNumber {
  Code code;
  std::string message;
  std::string help = {};
  /// It may be right for a `u128`.
  bool may_be_rust = false;
};

std::variant<ast::IntLit, ast::FloatLit, BadNumber> read_number(std::string_view token);

/// Without its quotes, and with its escapes decoded.
std::string read_string(std::string_view token);

}  // namespace gpuc::syntax
