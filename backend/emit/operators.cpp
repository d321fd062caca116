#include "backend/emit/operators.h"

#include <fmt/format.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>

#include "backend/emit/aggregates.h"
#include "backend/emit/float_bits.h"
#include "backend/emit/products.h"
#include "backend/emit/remainder.h"
#include "frontend/base/error.h"
#include "frontend/values/fold.h"

namespace gpuc::backend {
namespace {

using namespace spv;

/// The instruction for each kind of operand, where one does the whole job.
struct Opcodes {
  Op real;
  Op signed_integer;
  Op unsigned_integer;
  Op boolean;
};

/// In the order of `BinaryOp`. Only `!=` is true of NaN.
constexpr Opcodes kOpcodes[] = {
    {OpFAdd, OpIAdd, OpIAdd, OpNop},
    {OpFSub, OpISub, OpISub, OpNop},
    {OpFMul, OpIMul, OpIMul, OpNop},
    {OpFDiv, OpSDiv, OpUDiv, OpNop},
    {OpFRem, OpNop, OpUMod, OpNop},
    {OpNop, OpBitwiseAnd, OpBitwiseAnd, OpLogicalAnd},
    {OpNop, OpBitwiseOr, OpBitwiseOr, OpLogicalOr},
    {OpNop, OpBitwiseXor, OpBitwiseXor, OpLogicalNotEqual},
    {OpNop, OpShiftLeftLogical, OpShiftLeftLogical, OpNop},
    {OpNop, OpShiftRightArithmetic, OpShiftRightLogical, OpNop},
    {OpFOrdEqual, OpIEqual, OpIEqual, OpLogicalEqual},
    {OpFUnordNotEqual, OpINotEqual, OpINotEqual, OpLogicalNotEqual},
    {OpFOrdLessThan, OpSLessThan, OpULessThan, OpNop},
    {OpFOrdLessThanEqual, OpSLessThanEqual, OpULessThanEqual, OpNop},
    {OpFOrdGreaterThan, OpSGreaterThan, OpUGreaterThan, OpNop},
    {OpFOrdGreaterThanEqual, OpSGreaterThanEqual, OpUGreaterThanEqual, OpNop},
};

bool is_matrix(const Body& body, TypeId type) {
  return body.cx.types.kind(type) == TypeKind::Matrix;
}

/// A matrix or vector of the members that `make(index)` gives.
template <class Make>
Value from_members(Body& body, TypeId type, Make make) {
  Value members[4];
  const uint32_t count = body.cx.types[type].count;
  for (uint32_t i = 0; i < count; ++i) members[i] = make(i);
  return construct(body, type, Values(members, count));
}

Value matrix_arithmetic(Body& body, BinaryOp op, TypeId result, Value left, Value right) {
  if (op == BinaryOp::Mul) {
    if (Types::is_scalar(left.type)) std::swap(left, right);
    return matrix_product(body, result, left, right);
  }
  const TypeId column = body.cx.types[result].element;
  left = widen(body, left, column);
  right = widen(body, right, column);
  const auto column_of = [&](Value value, uint32_t i) {
    return is_matrix(body, value.type) ? extract(body, value, i) : value;
  };
  return from_members(body, result, [&](uint32_t i) {
    const Value one = column_of(left, i);
    return binary(body, op, column, one, column_of(right, i));
  });
}

// `false < true`.
Value order_booleans(Body& body, BinaryOp op, Value left, Value right) {
  if (op == BinaryOp::Gt || op == BinaryOp::Ge) std::swap(left, right);
  const bool strict = op == BinaryOp::Lt || op == BinaryOp::Gt;
  return body.op(strict ? OpLogicalAnd : OpLogicalOr, left.type,
                 {unary(body, UnaryOp::Not, left), right});
}

Value compare(Body& body, BinaryOp op, TypeId result, Value left, Value right) {
  const Types& types = body.cx.types;
  const bool is_equality = op == BinaryOp::Eq || op == BinaryOp::Ne;
  if (result == ty::kBool && !Types::is_scalar(types.scalar_of(left.type)) && !is_equality) {
    throw InternalError(fmt::format("`{}` has no order", types.name(left.type)));
  }
  if (is_aggregate(types, left.type)) {
    const Value same = whole_equal(body, left, right);
    return op == BinaryOp::Eq ? same : unary(body, UnaryOp::Not, same);
  }
  left = widen(body, left, right.type);
  right = widen(body, right, left.type);
  Value each = types.scalar_of(left.type) == ty::kBool && !is_equality
                   ? order_booleans(body, op, left, right)
                   : compare_with_infinity(body, op, left, right);
  if (!each.type) {
    each = body.op(opcode(types, op, left.type), body.shaped_like(left.type, ty::kBool),
                   {left, right});
  }
  if (each.type == result) return each;
  return body.op(op == BinaryOp::Ne ? OpAny : OpAll, ty::kBool, {each});
}

Value mask_count(Body& body, Value count, uint32_t mask) {
  if (count.constant && body.width(count.type) > 1) {
    return from_members(body, count.type, [&](uint32_t i) {
      return mask_count(body, extract(body, count, i), mask);
    });
  }
  if (count.constant) return body.integer(ty::kU32, body.cx.constants[count.constant].bits & mask);
  if (count.at_most <= mask) return count;
  return body.op(OpBitwiseAnd, count.type, {count, body.integer(count.type, mask)});
}

Value shift(Body& body, BinaryOp op, TypeId result, Value base, Value count) {
  const TypeId scalar = body.cx.types.scalar_of(result);
  // The masked components of a constant are `u32`, whatever they were.
  if (count.constant) count.type = body.shaped_like(count.type, ty::kU32);
  count = mask_count(body, count, Types::bits(scalar) - 1);
  return body.op(opcode(body.cx.types, op, scalar), result,
                 {widen(body, base, result), widen(body, count, result)});
}

Value arithmetic(Body& body, BinaryOp op, TypeId result, Value left, Value right) {
  const TypeId scalar = body.cx.types.scalar_of(result);
  if (op == BinaryOp::Mul && Types::is_float(scalar) && left.type != right.type) {
    if (Types::is_scalar(left.type)) std::swap(left, right);
    return body.op(OpVectorTimesScalar, result, {left, right});
  }
  left = widen(body, left, result);
  right = widen(body, right, result);
  if (op == BinaryOp::Rem && Types::is_float(scalar)) {
    // A remainder is exact, so that of two `f16`s can be found at 32 bits.
    left = at_least_32_bits(body, left);
    return cast(body, result, float_remainder(body, left, at_least_32_bits(body, right)));
  }
  if (op == BinaryOp::Rem && Types::is_signed(scalar)) {
    // Vulkan leaves `OpSRem` undefined for negative operands.
    const Value quotient = body.op(OpSDiv, result, {left, right});
    return body.op(OpISub, result, {left, body.op(OpIMul, result, {right, quotient})});
  }
  return body.op(opcode(body.cx.types, op, scalar), result, {left, right});
}

/// The bound on the result of an operator on `u32`, where it is cheap to tell.
uint32_t upper_bound(const Constants& constants, BinaryOp op, Value left, Value right) {
  const auto most = [&](const Value& value) {
    return value.constant ? constants[value.constant].bits : value.at_most;
  };
  uint64_t bound = UINT32_MAX;
  if (op == BinaryOp::BitAnd) bound = std::min(most(left), most(right));
  if (op == BinaryOp::Add) bound = most(left) + most(right);
  if (op == BinaryOp::Mul) bound = most(left) * most(right);
  if (op == BinaryOp::Rem && right.constant) bound = most(right) - 1;
  if (op == BinaryOp::Shr && right.constant) bound = most(left) >> (most(right) & 31);
  if (op == BinaryOp::Shl && right.constant) bound = most(left) << (most(right) & 31);
  return std::min<uint64_t>(bound, UINT32_MAX);
}

// The conversion only ever sees a value in range. `NClamp` takes NaN to the lower bound.
// The result has the limits of `to`, and at least 32 bits.
Value saturate_to_integer(Body& body, TypeId to, Value real) {
  const TypeId from = body.cx.types.scalar_of(real.type);
  const TypeId result = body.shaped_like(real.type, Types::widened(to));
  const bool is_signed = Types::is_signed(to);
  const int value_bits = static_cast<int>(Types::bits(to)) - (is_signed ? 1 : 0);
  const int precision = from == ty::kF64 ? 53 : 24;
  const double too_large = std::ldexp(1.0, value_bits);
  const double largest = too_large - std::ldexp(1.0, std::max(value_bits - precision, 0));

  const Value in_range = body.glsl(
      GLSLstd450NClamp, real.type,
      {real, body.real(real.type, is_signed ? -too_large : 0), body.real(real.type, largest)});
  Value value = body.op(is_signed ? OpConvertFToS : OpConvertFToU, result, {in_range});
  const TypeId mask = body.shaped_like(result, ty::kBool);
  if (value_bits > precision) {
    // No float is the integer's `MAX`, so the clamp stopped short of it.
    const Value above = body.op(OpFOrdGreaterThan, mask, {real, body.real(real.type, largest)});
    const Value max = body.integer(result, UINT64_MAX >> (64 - value_bits));
    value = body.op(OpSelect, result, {above, max, value});
  }
  if (!is_signed) return value;
  return body.op(OpSelect, result,
                 {test_class(body, FloatClass::Nan, real), body.integer(result, 0), value});
}

Value convert_integer(Body& body, TypeId result, Value operand) {
  const TypeId from = body.cx.types.scalar_of(operand.type);
  const TypeId to = body.cx.types.scalar_of(result);
  if (Types::bits(from) == Types::bits(to)) return bit_cast(body, result, operand);
  // The source decides how to extend, and only `OpSConvert` may have a signed result.
  const bool widens = Types::bits(to) > Types::bits(from);
  if (Types::is_signed(widens ? from : to)) return body.op(OpSConvert, result, {operand});
  const TypeId as_unsigned = widens ? body.shaped_like(result, ty::kU64) : result;
  return bit_cast(body, result, body.op(OpUConvert, as_unsigned, {operand}));
}

}  // namespace

Op opcode(const Types& types, BinaryOp op, TypeId operand) {
  const Opcodes& row = kOpcodes[static_cast<size_t>(op)];
  const TypeId scalar = types.scalar_of(operand);
  const Op found = scalar == ty::kBool        ? row.boolean
                   : Types::is_float(scalar)  ? row.real
                   : Types::is_signed(scalar) ? row.signed_integer
                                              : row.unsigned_integer;
  if (found != OpNop) return found;
  throw InternalError(fmt::format("no `{}` for `{}`", spelling(op), types.name(operand)));
}

Value widen(Body& body, Value value, TypeId like) {
  if (body.width(like) == 1 || !Types::is_scalar(value.type)) return value;
  return repeat(body, body.shaped_like(like, value.type), value);
}

Value unary(Body& body, UnaryOp op, Value operand) {
  if (is_matrix(body, operand.type)) {
    return from_members(body, operand.type,
                        [&](uint32_t i) { return unary(body, op, extract(body, operand, i)); });
  }
  const TypeId scalar = body.cx.types.scalar_of(operand.type);
  if (op == UnaryOp::Neg && Types::is_integer(scalar)) {
    // spirv-opt moves an `OpSNegate` into the constant of a division, which is wrong for `MIN`.
    return body.op(OpISub, operand.type, {body.integer(operand.type, 0), operand});
  }
  const Op invert = scalar == ty::kBool ? OpLogicalNot : OpNot;
  return body.op(op == UnaryOp::Neg ? OpFNegate : invert, operand.type, {operand});
}

Value binary(Body& body, BinaryOp op, TypeId result, Value left, Value right) {
  if (is_comparison(op)) return compare(body, op, result, left, right);
  if (is_matrix(body, left.type) || is_matrix(body, right.type)) {
    return matrix_arithmetic(body, op, result, left, right);
  }
  Value value = (is_shift(op) ? shift : arithmetic)(body, op, result, left, right);
  if (result == ty::kU32 || result == ty::kUsize) {
    value.at_most = upper_bound(body.cx.constants, op, left, right);
  }
  return value;
}

Value bit_cast(Body& body, TypeId result, Value operand) {
  if (body.declarations.type(result) != body.declarations.type(operand.type)) {
    return body.op(OpBitcast, result, {operand});
  }
  return {result, body.id(operand), {}, operand.at_most};
}

Value at_least_32_bits(Body& body, Value value) {
  const TypeId scalar = body.cx.types.scalar_of(value.type);
  if (!Types::is_narrow(scalar)) return value;
  const TypeId wide = body.shaped_like(value.type, Types::widened(scalar));
  if (value.constant)
    return body.constant(Folder{body.cx.types, body.cx.constants}.cast(value.constant, wide));
  const Op extend = Types::is_signed(scalar) ? OpSConvert : OpUConvert;
  return body.op(Types::is_float(scalar) ? OpFConvert : extend, wide, {value});
}

// A device that can only store narrow numbers lets them change nothing but their width. So any
// other conversion is made at 32 bits, where it has the same result.
Value cast(Body& body, TypeId result, Value operand) {
  const TypeId from = body.cx.types.scalar_of(operand.type);
  const TypeId to = body.cx.types.scalar_of(result);
  if (from == to) return bit_cast(body, result, operand);
  if (is_matrix(body, result)) {
    return from_members(body, result, [&](uint32_t i) {
      return cast(body, body.cx.types[result].element, extract(body, operand, i));
    });
  }
  if (Types::is_narrow(from)) return cast(body, result, at_least_32_bits(body, operand));
  if (Types::is_float(from)) {
    return Types::is_float(to)
               ? body.op(OpFConvert, result, {operand})
               : convert_integer(body, result, saturate_to_integer(body, to, operand));
  }
  if (Types::is_narrow(to) && (from == ty::kBool || to == ty::kF16)) {
    return cast(body, result, cast(body, body.shaped_like(result, Types::widened(to)), operand));
  }
  if (from == ty::kBool) {
    const Value one = Types::is_float(to) ? body.real(result, 1) : body.integer(result, 1);
    return body.op(OpSelect, result, {operand, one, body.integer(result, 0)});
  }
  if (!Types::is_float(to)) return convert_integer(body, result, operand);
  return body.op(Types::is_signed(from) ? OpConvertSToF : OpConvertUToF, result, {operand});
}

}  // namespace gpuc::backend
