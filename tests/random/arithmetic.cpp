#include "tests/random/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace gpuc::random {
namespace {

/// Calls `visit` with the C++ number that has these bits.
template <class Visit>
uint64_t with_number(Type scalar, uint64_t bits, Visit visit) {
  switch (scalar) {
    case Type::I32: return visit(static_cast<int32_t>(bits));
    case Type::U8: return visit(static_cast<uint8_t>(bits));
    case Type::I8: return visit(static_cast<int8_t>(bits));
    case Type::U16: return visit(static_cast<uint16_t>(bits));
    case Type::I16: return visit(static_cast<int16_t>(bits));
    case Type::U64: return visit(bits);
    case Type::I64: return visit(static_cast<int64_t>(bits));
    case Type::F32: return visit(static_cast<float>(real_of(scalar, bits)));
    case Type::F64: return visit(real_of(scalar, bits));
    default: return visit(static_cast<uint32_t>(bits));
  }
}

template <class Number>
using BitsOf = std::conditional_t<
    sizeof(Number) == 1, uint8_t,
    std::conditional_t<sizeof(Number) == 2, uint16_t,
                       std::conditional_t<sizeof(Number) == 4, uint32_t, uint64_t>>>;

template <class Number>
Number number_from(uint64_t bits) {
  return std::bit_cast<Number>(static_cast<BitsOf<Number>>(bits));
}

template <class Number>
uint64_t number_bits(Number value) {
  return std::bit_cast<BitsOf<Number>>(value);
}

template <class Number>
uint64_t comparison(std::string_view op, Number a, Number b) {
  if (op == "==" || op == "cmpeq") return a == b;
  if (op == "!=" || op == "cmpne") return a != b;
  if (op == "<" || op == "cmplt") return a < b;
  if (op == "<=" || op == "cmple") return a <= b;
  if (op == ">") return a > b;
  if (op == ">=") return a >= b;
  throw std::logic_error("the model has no " + std::string(op));
}

template <class Int>
Int saturated(double value) {
  using Limits = std::numeric_limits<Int>;
  if (std::isnan(value)) return 0;
  if (value >= std::ldexp(1.0, Limits::digits)) return Limits::max();
  return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<Int>(value);
}

/// A device may change the sign of a zero and the bits of a NaN, so neither shows.
uint32_t digest_of(Type scalar, uint64_t bits) {
  if (is_float(scalar) && std::isnan(real_of(scalar, bits))) return 1;
  if (is_float(scalar) && real_of(scalar, bits) == 0) return 0;
  return bits + (bits >> 32) * 3;
}

}  // namespace

template <class Int>
uint64_t Arithmetic::integer(std::string_view op, Int a, Int b) {
  const uint64_t p = number_bits(a);
  const uint64_t q = number_bits(b);
  const uint32_t shift = q % (8 * sizeof(Int));
  if (op == "/" || op == "%") {
    const bool overflows =
        std::is_signed_v<Int> && a == std::numeric_limits<Int>::min() && b == Int(-1);
    if (b != 0 && !overflows) return number_bits<Int>(op == "/" ? a / b : a % b);
    has_panicked = true;
    return 0;
  }
  if (op == "+") return BitsOf<Int>(p + q);
  if (op == "-") return BitsOf<Int>(p - q);
  if (op == "*") return BitsOf<Int>(p * q);
  if (op == "&") return p & q;
  if (op == "|") return p | q;
  if (op == "^") return p ^ q;
  if (op == "<<") return BitsOf<Int>(p << shift);
  if (op == ">>") return number_bits<Int>(a >> shift);
  if (op == "min") return number_bits(std::min(a, b));
  if (op == "max") return number_bits(std::max(a, b));
  return comparison(op, a, b);
}

template <class Float>
uint64_t Arithmetic::result(Float value) {
  is_settled &= std::fpclassify(value) != FP_SUBNORMAL;
  return number_bits(value);
}

template <class Float>
uint64_t Arithmetic::real(std::string_view op, Float a, Float b) {
  if (op == "*" && !is_precise_ && std::isfinite(a) && std::isfinite(b)) {
    is_settled &= std::fma(a, b, -(a * b)) == 0;
  }
  // A driver that can see the zero, or that both sides are one value, gives 0 for these.
  if (op == "*") is_settled &= !std::isnan(a * b) || (a != 0 && b != 0);
  if (op == "+" || op == "-") is_settled &= std::isfinite(a) || std::isfinite(b);
  if (op == "/")
    is_settled &= std::isnormal(b) && std::abs(b) == std::ldexp(Float{1}, std::ilogb(b));
  if (op == "+") return result(a + b);
  if (op == "-") return result(a - b);
  if (op == "*") return result(a * b);
  if (op == "/") return result(a / b);
  if (op == "%") return result(std::fmod(a, b));
  if (op == "min") return result(std::fmin(a, b));
  if (op == "max") return result(std::fmax(a, b));
  if (op == "step") return result<Float>(b < a ? 0 : 1);
  return comparison(op, a, b);
}

uint64_t Arithmetic::binary(std::string_view op, Type scalar, uint64_t a, uint64_t b) {
  return with_number(scalar, a, [&]<class Number>(Number left) {
    if constexpr (std::is_floating_point_v<Number>) {
      return real(op, left, number_from<Number>(b));
    } else {
      return integer(op, left, number_from<Number>(b));
    }
  });
}

uint64_t Arithmetic::cast(Type from, Type to, uint64_t bits) {
  return with_number(from, bits, [&]<class From>(From value) {
    return with_number(to, 0, [&]<class To>(To) {
      if constexpr (std::is_floating_point_v<To>) {
        return result(static_cast<To>(value));
      } else if constexpr (std::is_floating_point_v<From>) {
        return number_bits(saturated<To>(value));
      } else {
        return number_bits(static_cast<To>(value));
      }
    });
  });
}

/// Scalar `i` of an operation that treats each component alone.
uint64_t Arithmetic::component(const Node& node, std::span<const Scalars> operands, uint32_t i) {
  const auto operand = [&](size_t k) { return operands[k][i % size_of(node.children[k].type)]; };
  const Type scalar = scalar_of(node.children[0].type);
  if (node.kind == Kind::Cast) return cast(scalar, scalar_of(node.type), operand(0));
  if (node.kind == Kind::Select)
    return operand(binary(node.op, scalar, operand(0), operand(1)) != 0 ? 2 : 3);
  if (node.kind == Kind::Hidden) return operand(0);
  if (node.kind == Kind::Reverse) return operands[0][size_of(node.type) - 1 - i];
  if (operands.size() == 2) return binary(node.op, scalar, operand(0), operand(1));
  if (scalar == Type::Bool) return operand(0) ^ 1;
  if (node.op == "!") return binary("^", scalar, operand(0), UINT64_MAX);
  if (!is_float(scalar)) return binary("-", scalar, 0, operand(0));
  const double x = real_of(scalar, operand(0));
  return bits_of(scalar, node.op == "-"       ? -x
                         : node.op == "abs"   ? std::abs(x)
                         : node.op == "floor" ? std::floor(x)
                                              : std::trunc(x));
}

/// One scalar from all those of the operands.
uint64_t Arithmetic::reduce(const Node& node, std::span<const Scalars> operands) {
  const Type scalar = scalar_of(node.children[0].type);
  const uint32_t size = size_of(node.children[0].type);
  uint64_t total = 0;
  for (uint32_t i = 0; i < size; ++i) {
    const uint64_t a = operands[0][i];
    if (node.kind == Kind::Digest) {
      total = static_cast<uint32_t>(total * 5 + digest_of(scalar, a));
    } else if (node.op == "is_nan" || node.op == "is_finite") {
      total +=
          node.op == "is_nan" ? std::isnan(real_of(scalar, a)) : std::isfinite(real_of(scalar, a));
    } else if (node.op == "dot") {
      total = binary("+", scalar, total, binary("*", scalar, a, operands[1][i]));
    } else {
      total += binary(node.op, scalar, a, operands[1][i]);
    }
  }
  if (node.type != Type::Bool) return total;
  const bool needs_all =
      node.kind == Kind::Compare ? node.id != 0 : node.op != "!=" && node.op != "is_nan";
  return needs_all ? total == size : total != 0;
}

Scalars Arithmetic::apply(const Node& node, std::span<const Scalars> operands) {
  const bool tests =
      node.type == Type::Bool && node.kind != Kind::Unary && node.kind != Kind::Hidden;
  if (tests || node.kind == Kind::Digest || node.op == "dot") return {reduce(node, operands)};
  Scalars value = {};
  for (uint32_t i = 0; i < size_of(node.type); ++i) value[i] = component(node, operands, i);
  return value;
}

}  // namespace gpuc::random
