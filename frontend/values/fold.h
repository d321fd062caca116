// Operators on constants, with Rust's results in release mode. Constant evaluation and MIR share
// them. Each takes the operands that the same THIR node takes, and the type of the result.
#pragma once

#include <optional>
#include <span>

#include "frontend/types/intrinsics.h"
#include "frontend/types/operators.h"
#include "frontend/values/constant.h"

namespace gpuc {

/// The same operators on the bits of scalars, as a `Constant` holds them, with nothing interned.
namespace scalar {

uint64_t unary(UnaryOp op, TypeId type, uint64_t operand);
/// `type` is the left operand's. Nothing where Rust panics.
std::optional<uint64_t> binary(BinaryOp op, TypeId type, uint64_t left, uint64_t right);
uint64_t cast(TypeId from, TypeId to, uint64_t operand);

/// Holds any value of any integer type, and the sum or difference of two.
__extension__ using Wide = __int128;
Wide value_of(TypeId integer, uint64_t bits);
Wide min_of(TypeId integer);
Wide max_of(TypeId integer);

}  // namespace scalar

struct Folder {
  const Types& types;
  Constants& constants;

  ConstId unary(UnaryOp op, ConstId operand) const;
  /// Nothing where Rust panics: an integer divided by zero, or `MIN` by -1.
  ConstId binary(BinaryOp op, ConstId left, ConstId right, TypeId result) const;
  ConstId cast(ConstId operand, TypeId result) const;
  /// Nothing unless the intrinsic is pure and has one right answer for these operands.
  ConstId intrinsic(Intrinsic which, std::span<const ConstId> operands, TypeId result) const;
};

}  // namespace gpuc
