// Sums of products. A driver adds the terms of `OpDot` and of a matrix product in any order, and
// Mesa from the last to the first. Unless the rules are `Fast`, they are written out in glam's.
#pragma once

#include "backend/emit/body.h"

namespace gpuc::backend {

/// `a * b + c` of one type, which may fuse unless the rules are `Precise`.
Value multiply_add(Body& body, Value a, Value b, Value c);
Value dot_product(Body& body, Value left, Value right);
/// `left * right`, where one is a matrix, and a scalar stands on the right.
Value matrix_product(Body& body, TypeId result, Value left, Value right);

/// A geometric function as the products and sums that define it, which a driver would be free to
/// fuse within one instruction. The result has no type for any other intrinsic.
Value spell_out(Body& body, Intrinsic which, Values operands);

}  // namespace gpuc::backend
