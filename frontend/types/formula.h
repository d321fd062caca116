// A number that is not known until a pipeline is made, because it follows from specialisation
// constants. It can be an array's length or a generic argument, so it is interned as a type:
//
//     const TILE: usize = (WIDTH + 1) as usize;        Binary(Add, Constant(id 0), Value 1)
//
// Two lengths are the same if their formulas are. So that a cast does not part them, a formula has
// a `u32` for each `usize`, an `i32` for each `isize`, and an integer for each enum.
#pragma once

#include "frontend/types/type.h"

namespace gpuc {

enum class FormulaOp : uint8_t {
  Constant,   ///< (id): a specialisation constant
  Share,      ///< (a cooperative matrix's generic arguments): how many elements a lane holds
  Unary,      ///< (operand), by the `UnaryOp` in `detail`
  Binary,     ///< (left, right), by the `BinaryOp` in `detail`
  Cast,       ///< (operand)
  Select,     ///< (condition, if true, if false)
  Intrinsic,  ///< (operands) of the `Intrinsic` in `detail`, which works on floats
};

struct Formula {
  FormulaOp op;
  uint16_t detail = 0;
  /// The `Value` that it has if the host specialises nothing.
  TypeId by_default;
  /// Each is a `Value` or a `Formula`.
  std::span<const TypeId> operands;
};

Formula formula_of(const Types& types, TypeId formula);
/// Only a `Constant` has a name.
TypeId make_formula(Types& types, const Formula& formula, std::string_view name = {});
TypeId make_spec_constant(Types& types, uint32_t id, std::string_view name, TypeId by_default);
/// The length of a lane's share of the cooperative matrix that has these generic arguments.
TypeId make_share(Types& types, std::span<const TypeId> matrix_arguments);

// These three take a `Value` or a `Formula`.
TypeId scalar_type_of(const Types& types, TypeId number);
uint64_t default_bits(const Types& types, TypeId number);
/// It is written as the user would, and is cut short if it is long.
std::string formula_text(const Types& types, TypeId number);

/// An array's length where the host specialises nothing.
uint32_t default_length(const Types& types, TypeId array);
/// Whether the type is the array inside a cooperative matrix.
bool is_share(const Types& types, TypeId type);
/// The first open array or cooperative matrix in a type, itself included, if there is one.
TypeId open_part(const Types& types, TypeId type);
/// The first cooperative matrix in a type, itself included, if there is one.
TypeId matrix_in(const Types& types, TypeId type);

}  // namespace gpuc
