#include "middle/build/overflow.h"

#include <fmt/format.h>

#include "frontend/values/fold.h"

namespace gpuc::mir {
namespace {

scalar::Wide integer_value(Operand operand, const Context& cx) {
  const Constant constant = cx.constants[operand.constant()];
  return scalar::value_of(constant.type, constant.bits);
}

void warn_of_overflow(std::string_view computation, std::string_view method, TypeId type, Span span,
                      Context& cx) {
  cx.diagnostics
      .report(Code::arithmetic_overflow, span,
              fmt::format("this overflows `{}`", cx.types.name(type)))
      .here(fmt::format("`{}` does not fit", computation))
      .help(fmt::format("if it is meant to wrap, use `wrapping_{}`", method));
}

void check_shift(BinaryOp op, scalar::Wide count, TypeId type, Span span, Context& cx) {
  if (count >= 0 && count < Types::bits(type)) return;
  cx.diagnostics
      .report(Code::arithmetic_overflow, span,
              fmt::format("this shifts by {}, but `{}` has {} bits", count, cx.types.name(type),
                          Types::bits(type)))
      .here(fmt::format("it shifts by {} instead", count & (Types::bits(type) - 1)))
      .help(
          fmt::format("if that is meant, use `wrapping_{}`", op == BinaryOp::Shl ? "shl" : "shr"));
}

}  // namespace

void check_overflow(BinaryOp op, Operand left, Operand right, TypeId type, Span span, Context& cx) {
  if (!right.constant() || !Types::is_integer(type)) return;
  const scalar::Wide b = integer_value(right, cx);
  if (op == BinaryOp::Shl || op == BinaryOp::Shr) return check_shift(op, b, type, span, cx);
  if (!left.constant()) return;
  const scalar::Wide a = integer_value(left, cx);
  const auto check = [&](bool is_huge, scalar::Wide exact, char sign, std::string_view method) {
    if (!is_huge && scalar::min_of(type) <= exact && exact <= scalar::max_of(type)) return;
    warn_of_overflow(fmt::format("{} {} {}", a, sign, b), method, type, span, cx);
  };
  if (op == BinaryOp::Add) check(false, a + b, '+', "add");
  if (op == BinaryOp::Sub) check(false, a - b, '-', "sub");
  if (op == BinaryOp::Mul) {
    scalar::Wide product = 0;
    const bool is_huge = __builtin_mul_overflow(a, b, &product);
    check(is_huge, product, '*', "mul");
  }
}

void check_overflow(UnaryOp op, Operand operand, TypeId type, Span span, Context& cx) {
  if (op != UnaryOp::Neg || !operand.constant() || !Types::is_signed(type)) return;
  const scalar::Wide value = integer_value(operand, cx);
  if (-value > scalar::max_of(type)) {
    warn_of_overflow(fmt::format("-({})", value), "neg", type, span, cx);
  }
}

}  // namespace gpuc::mir
