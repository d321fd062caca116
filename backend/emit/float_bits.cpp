#include "backend/emit/float_bits.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <cfloat>
#include <cmath>

#include "backend/emit/aggregates.h"
#include "backend/emit/operators.h"
#include "frontend/values/half.h"

namespace gpuc::backend {
namespace {

/// The high word of each component, with its lowest bit set if any bit of the low word is.
Value telling_words(Body& body, Value real) {
  real = at_least_32_bits(body, real);
  const TypeId words = body.shaped_like(real.type, ty::kU32);
  if (body.cx.types.scalar_of(real.type) == ty::kF32) return body.op(spv::OpBitcast, words, {real});
  if (body.width(real.type) > 1) {
    std::vector<Value> each(body.width(real.type));
    for (uint32_t i = 0; i < each.size(); ++i)
      each[i] = telling_words(body, extract(body, real, i));
    return construct(body, words, each);
  }
  const Value pair = body.op(spv::OpBitcast, body.cx.types.vector(ty::kU32, 2), {real});
  const Value any_low =
      body.glsl(GLSLstd450UMin, words, {extract(body, pair, 0), body.integer(words, 1)});
  return body.op(spv::OpBitwiseOr, words, {extract(body, pair, 1), any_low});
}

Value compare_words(Body& body, spv::Op op, Value words, uint32_t with) {
  return body.op(op, body.shaped_like(words.type, ty::kBool),
                 {words, body.integer(words.type, with)});
}

/// The comparison that gives the same for swapped operands, or for negated ones.
BinaryOp mirrored(BinaryOp op) {
  switch (op) {
    case BinaryOp::Lt: return BinaryOp::Gt;
    case BinaryOp::Le: return BinaryOp::Ge;
    case BinaryOp::Gt: return BinaryOp::Lt;
    case BinaryOp::Ge: return BinaryOp::Le;
    default: return op;
  }
}

}  // namespace

double uniform_real(const Body& body, Value value) {
  const Constants& constants = body.cx.constants;
  if (!value.constant || !Types::is_float(body.cx.types.scalar_of(value.type))) return NAN;
  if (body.width(value.type) == 1) return constants.real(value.constant);
  const ConstId first = constants.member(value.constant, 0);
  for (uint32_t i = 1; i < body.width(value.type); ++i) {
    if (constants.member(value.constant, i) != first) return NAN;
  }
  return constants.real(first);
}

Value test_class(Body& body, FloatClass which, Value real) {
  const TypeId mask = body.shaped_like(real.type, ty::kBool);
  if (body.floats == FloatRules::Fast) {
    if (which != FloatClass::Finite)
      return body.op(which == FloatClass::Nan ? spv::OpIsNan : spv::OpIsInf, mask, {real});
    return body.op(spv::OpFOrdLessThan, mask,
                   {body.glsl(GLSLstd450FAbs, real.type, {real}), body.real(real.type, HUGE_VAL)});
  }
  const Value words = telling_words(body, real);
  const Value size = body.op(spv::OpBitwiseAnd, words.type,
                             {words, body.integer(words.type, ~FloatFormat::kSign)});
  constexpr spv::Op kAgainstInfinity[] = {spv::OpUGreaterThan, spv::OpIEqual, spv::OpULessThan};
  return compare_words(body, kAgainstInfinity[static_cast<size_t>(which)], size,
                       FloatFormat::of(body.cx.types.scalar_of(real.type)).infinity());
}

Value compare_with_infinity(Body& body, BinaryOp op, Value left, Value right) {
  if (body.floats == FloatRules::Fast) return {};
  if (std::isinf(uniform_real(body, left))) {
    std::swap(left, right);
    op = mirrored(op);
  }
  const double bound = uniform_real(body, right);
  if (!std::isinf(bound)) return {};
  const TypeId scalar = body.cx.types.scalar_of(left.type);
  const TypeId mask = body.shaped_like(left.type, ty::kBool);
  const uint32_t bits = FloatFormat::of(scalar).infinity() | (bound < 0 ? FloatFormat::kSign : 0);
  const double last = std::copysign(scalar == ty::kF64   ? DBL_MAX
                                    : scalar == ty::kF32 ? FLT_MAX
                                                         : kGreatestHalf,
                                    bound);
  // The cases read as for positive infinity.
  switch (bound < 0 ? mirrored(op) : op) {
    case BinaryOp::Ne:
      return compare_words(body, spv::OpINotEqual, telling_words(body, left), bits);
    case BinaryOp::Gt: return body.integer(mask, 0);
    case BinaryOp::Le:
      return body.op(spv::OpLogicalNot, mask, {test_class(body, FloatClass::Nan, left)});
    case BinaryOp::Lt:
      return body.op(bound < 0 ? spv::OpFOrdGreaterThanEqual : spv::OpFOrdLessThanEqual, mask,
                     {left, body.real(left.type, last)});
    default: return compare_words(body, spv::OpIEqual, telling_words(body, left), bits);
  }
}

}  // namespace gpuc::backend
