#include "backend/emit/spec_constants.h"

#include "backend/emit/operators.h"
#include "frontend/base/error.h"

namespace gpuc::backend {

SpvId SpecConstants::operator()(TypeId number) {
  if (types_.kind(number) == TypeKind::Value) {
    return integer(scalar_type_of(types_, number), types_.tag(number));
  }
  if (const auto found = known_.find(number); found != known_.end()) return found->second;
  const SpvId id = declare(number);
  return known_[number] = id;
}

SpvId SpecConstants::integer(TypeId type, uint64_t bits) {
  return declarations_.constant(constants_.scalar(type, bits));
}

SpvId SpecConstants::operation(spv::Op op, TypeId type, WordList operands) {
  std::vector<uint32_t> words{op};
  for (const SpvId operand : operands) words.push_back(operand);
  return writer_.intern(spv::OpSpecConstantOp, declarations_.type(type), words);
}

SpvId SpecConstants::declare(TypeId id) {
  const Formula formula = formula_of(types_, id);
  const TypeId type = scalar_type_of(types_, id);
  const auto operand = [&](size_t index) { return (*this)(formula.operands[index]); };
  switch (formula.op) {
    case FormulaOp::Constant: return declare_constant(id, formula);
    case FormulaOp::Unary:
      if (static_cast<UnaryOp>(formula.detail) == UnaryOp::Neg) {
        return operation(spv::OpISub, type, {integer(type, 0), operand(0)});
      }
      return operation(type == ty::kBool ? spv::OpLogicalNot : spv::OpNot, type, {operand(0)});
    case FormulaOp::Binary:
      return binary(static_cast<BinaryOp>(formula.detail), type, formula.operands[0],
                    formula.operands[1]);
    case FormulaOp::Cast:
      return convert(operand(0), scalar_type_of(types_, formula.operands[0]), type);
    case FormulaOp::Select:
      return operation(spv::OpSelect, type, {operand(0), operand(1), operand(2)});
    case FormulaOp::Share:
    case FormulaOp::Intrinsic: break;
  }
  throw InternalError("a formula that is no constant of SPIR-V's reached the backend");
}

SpvId SpecConstants::declare_constant(TypeId id, const Formula& formula) {
  const TypeId scalar = scalar_type_of(types_, id);
  const ConstId value = constants_.scalar(scalar, default_bits(types_, id));
  const SpvId type = declarations_.type(scalar);
  const SpvId result = writer_.fresh();
  if (scalar == ty::kBool) {
    writer_.declarations.add(
        value == Constants::kTrue ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse,
        {type, result});
  } else {
    writer_.declarations.add(spv::OpSpecConstant, {type, result},
                             literal_words(scalar, constants_[value].bits));
  }
  writer_.decorate(result, spv::DecorationSpecId,
                   {static_cast<uint32_t>(types_.tag(formula.operands[0]))});
  writer_.name(result, types_.text_of(id));
  return result;
}

SpvId SpecConstants::binary(BinaryOp op, TypeId result, TypeId left, TypeId right) {
  TypeId type = scalar_type_of(types_, left);
  SpvId a = (*this)(left);
  SpvId b = (*this)(right);
  if (type == ty::kBool && op >= BinaryOp::Lt) {
    a = convert(a, type, ty::kU32);
    b = convert(b, type, ty::kU32);
    type = ty::kU32;
  }
  if (is_shift(op)) {
    const uint32_t mask = Types::bits(type) - 1;
    b = types_.kind(right) == TypeKind::Value
            ? integer(ty::kU32, types_.tag(right) & mask)
            : operation(
                  spv::OpBitwiseAnd, ty::kU32,
                  {convert(b, scalar_type_of(types_, right), ty::kU32), integer(ty::kU32, mask)});
  }
  if (op == BinaryOp::Rem && Types::is_signed(type)) {
    // Vulkan leaves `OpSRem` undefined for negative operands.
    const SpvId quotient = operation(spv::OpSDiv, type, {a, b});
    return operation(spv::OpISub, type, {a, operation(spv::OpIMul, type, {b, quotient})});
  }
  return operation(opcode(types_, op, type), result, {a, b});
}

// A shader's constants have no `OpBitcast`, and before SPIR-V 1.4 no `OpUConvert`.
SpvId SpecConstants::convert(SpvId value, TypeId from, TypeId to) {
  if (declarations_.type(from) == declarations_.type(to)) return value;
  if (from == ty::kBool) {
    return operation(spv::OpSelect, to, {value, integer(to, 1), integer(to, 0)});
  }
  const uint32_t bits = Types::bits(from);
  if (bits == Types::bits(to)) return operation(spv::OpIAdd, to, {value, integer(to, 0)});
  const SpvId resized = operation(spv::OpSConvert, to, {value});
  if (Types::is_signed(from) || bits > Types::bits(to)) return resized;
  return operation(spv::OpBitwiseAnd, to, {resized, integer(to, (uint64_t{1} << bits) - 1)});
}

}  // namespace gpuc::backend
