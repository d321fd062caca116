// Operators on constants, with Rust's results in release mode. Constant evaluation and MIR share
// them. Each takes the operands that the same THIR node takes, and the type of the result.
#pragma once

#include "frontend/constants/constant.h"
#include "frontend/types/intrinsics.h"
#include "frontend/types/operators.h"

namespace gpuc {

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
