// Operators on scalar constants of which some may be open, and so have a `Formula` for a value.
// With no open operand each gives what `Folder` does.
#pragma once

#include "frontend/types/formula.h"
#include "frontend/values/fold.h"

namespace gpuc {

class Formulas {
 public:
  Formulas(Types& types, Constants& constants) : types_(types), constants_(constants) {}

  ConstId declare(uint32_t id, std::string_view name, ConstId by_default);
  /// The constant of this type that a `Value` or a `Formula` stands for.
  ConstId constant(TypeId type, TypeId number);
  /// The `Value` or `Formula` that stands for a constant, as a length or a generic argument.
  TypeId argument(ConstId value);
  /// A scalar's value where the host specialises nothing.
  ConstId by_default(ConstId value);

  ConstId unary(UnaryOp op, ConstId operand);
  /// A division by zero gives 0, as the arm of a `select` that holds one may never be chosen.
  ConstId binary(BinaryOp op, ConstId left, ConstId right);
  ConstId cast(ConstId operand, TypeId type);
  ConstId select(ConstId condition, ConstId if_true, ConstId if_false);
  /// It gives none for an intrinsic that has no formula.
  ConstId intrinsic(Intrinsic which, std::span<const ConstId> operands, TypeId result);

 private:
  TypeId type_of(ConstId value) const { return constants_[value].type; }
  TypeId plain(TypeId type) const;
  TypeId operand(ConstId value);
  ConstId number(ConstId like, uint64_t bits) { return constants_.scalar(type_of(like), bits); }
  ConstId make(FormulaOp op, uint16_t detail, ConstId usual, std::span<const ConstId> operands);
  void put_in_order(ConstId& left, ConstId& right) const;
  ConstId simplified(BinaryOp op, ConstId left, ConstId right);
  ConstId extreme(BinaryOp order, ConstId left, ConstId right);
  ConstId count_ones(ConstId value);
  ConstId highest_bit(ConstId value);
  ConstId on_integers(Intrinsic which, std::span<const ConstId> in);

  Types& types_;
  Constants& constants_;
};

}  // namespace gpuc
