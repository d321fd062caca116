// Rust's operators and `as`. SPIR-V leaves some of their results undefined (a long shift, a
// negative remainder, a float that fits no integer), so those get the guards that define them.
#pragma once

#include "backend/emit/body.h"

namespace gpuc::backend {

/// The instruction that applies an operator to each component of such an operand.
spv::Op opcode(const Types& types, BinaryOp op, TypeId operand);

Value unary(Body& body, UnaryOp op, Value operand);
Value binary(Body& body, BinaryOp op, TypeId result, Value left, Value right);
/// A narrow number, or a vector of them, as the same at 32 bits. Any other value stays as it is.
Value at_least_32_bits(Body& body, Value value);
Value cast(Body& body, TypeId result, Value operand);
Value bit_cast(Body& body, TypeId result, Value operand);

/// A scalar as a vector as wide as `like`. Any other value is left as it is.
Value widen(Body& body, Value value, TypeId like);

/// Neither a scalar nor a vector, so that no operator takes it whole.
inline bool is_aggregate(const Types& types, TypeId type) {
  return types.kind(type) == TypeKind::Matrix || !Types::is_scalar(types.scalar_of(type));
}

}  // namespace gpuc::backend
