// The operators that compute a value from values. `*`, `&&` and `||` are not among them.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpuc {

enum class UnaryOp : uint8_t { Neg, Not };

// clang-format off
enum class BinaryOp : uint8_t {
  Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr,
  Eq, Ne, Lt, Le, Gt, Ge,
};
// clang-format on

constexpr bool is_comparison(BinaryOp op) { return op >= BinaryOp::Eq; }
constexpr bool is_shift(BinaryOp op) { return op == BinaryOp::Shl || op == BinaryOp::Shr; }
constexpr bool is_division(BinaryOp op) { return op == BinaryOp::Div || op == BinaryOp::Rem; }

constexpr std::string_view spelling(UnaryOp op) { return op == UnaryOp::Neg ? "-" : "!"; }

constexpr std::string_view spelling(BinaryOp op) {
  constexpr std::string_view kSpellings[] = {"+",  "-",  "*",  "/",  "%", "&",  "|", "^",
                                             "<<", ">>", "==", "!=", "<", "<=", ">", ">="};
  return kSpellings[static_cast<size_t>(op)];
}

}  // namespace gpuc
