#include "backend/emit/products.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "backend/emit/aggregates.h"

namespace gpuc::backend {
namespace {

std::vector<Value> members_of(Body& body, Value whole) {
  std::vector<Value> members(body.cx.types[whole.type].count);
  for (uint32_t i = 0; i < members.size(); ++i) members[i] = extract(body, whole, i);
  return members;
}

Value times_scalar(Body& body, Value vector, Value scalar) {
  return body.op(spv::OpVectorTimesScalar, vector.type, {vector, scalar});
}

Value weigh_columns(Body& body, Values columns, Value weights) {
  Value sum = times_scalar(body, columns[0], extract(body, weights, 0));
  for (uint32_t i = 1; i < columns.size(); ++i) {
    const Value weight = weights.constant ? repeat(body, sum.type, extract(body, weights, i))
                                          : swizzle(body, sum.type, weights, i * 0x01010101);
    sum = multiply_add(body, columns[i], weight, sum);
  }
  return sum;
}

Value length_of(Body& body, Value vector) {
  const Value squared = dot_product(body, vector, vector);
  return body.glsl(GLSLstd450Sqrt, squared.type, {squared});
}

Value cross_product(Body& body, Value a, Value b) {
  constexpr uint32_t kYzx = 0x000201;
  constexpr uint32_t kZxy = 0x010002;
  const auto term = [&](uint32_t of_a, uint32_t of_b) {
    return body.op(spv::OpFMul, a.type,
                   {swizzle(body, a.type, a, of_a), swizzle(body, a.type, b, of_b)});
  };
  return body.op(spv::OpFSub, a.type, {term(kYzx, kZxy), term(kZxy, kYzx)});
}

}  // namespace

Value multiply_add(Body& body, Value a, Value b, Value c) {
  if (body.floats != FloatRules::Precise) return body.glsl(GLSLstd450Fma, c.type, {a, b, c});
  return body.op(spv::OpFAdd, c.type, {body.op(spv::OpFMul, c.type, {a, b}), c});
}

Value dot_product(Body& body, Value left, Value right) {
  const TypeId scalar = body.cx.types.scalar_of(left.type);
  if (body.floats == FloatRules::Fast) return body.op(spv::OpDot, scalar, {left, right});
  const std::vector<Value> a = members_of(body, left);
  const std::vector<Value> b = left.id != 0 && left.id == right.id ? a : members_of(body, right);
  Value sum = body.op(spv::OpFMul, scalar, {a[0], b[0]});
  for (size_t i = 1; i < a.size(); ++i) sum = multiply_add(body, a[i], b[i], sum);
  return sum;
}

Value matrix_product(Body& body, TypeId result, Value left, Value right) {
  if (Types::is_scalar(right.type)) return body.op(spv::OpMatrixTimesScalar, result, {left, right});
  const bool by_column = body.width(right.type) > 1;
  const bool of_row = body.width(left.type) > 1;
  if (body.floats == FloatRules::Fast) {
    return body.op(by_column ? spv::OpMatrixTimesVector
                   : of_row  ? spv::OpVectorTimesMatrix
                             : spv::OpMatrixTimesMatrix,
                   result, {left, right});
  }
  const std::vector<Value> columns = of_row ? std::vector<Value>() : members_of(body, left);
  if (by_column) return weigh_columns(body, columns, right);
  std::vector<Value> members = members_of(body, right);
  for (Value& member : members) {
    member = of_row ? dot_product(body, left, member) : weigh_columns(body, columns, member);
  }
  return construct(body, result, members);
}

Value spell_out(Body& body, Intrinsic which, Values operands) {
  if (operands.empty()) return {};
  const Value a = operands[0];
  const TypeId scalar = body.cx.types.scalar_of(a.type);
  switch (which) {
    case Intrinsic::length: return length_of(body, a);
    case Intrinsic::distance: return length_of(body, body.op(spv::OpFSub, a.type, operands));
    case Intrinsic::cross: return cross_product(body, a, operands[1]);
    case Intrinsic::normalize:
      return times_scalar(body, a,
                          body.op(spv::OpFDiv, scalar, {body.real(scalar, 1), length_of(body, a)}));
    case Intrinsic::mix: {
      const Value rest = body.op(spv::OpFSub, a.type, {body.real(a.type, 1), operands[2]});
      return multiply_add(body, operands[1], operands[2], body.op(spv::OpFMul, a.type, {a, rest}));
    }
    case Intrinsic::reflect: {
      const Value twice =
          body.op(spv::OpFMul, scalar, {body.real(scalar, 2), dot_product(body, a, operands[1])});
      return body.op(spv::OpFSub, a.type, {a, times_scalar(body, operands[1], twice)});
    }
    default: return {};
  }
}

}  // namespace gpuc::backend
