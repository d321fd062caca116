#include "frontend/values/formulas.h"

#include <algorithm>
#include <array>

#include "frontend/values/mathematics.h"

namespace gpuc {
namespace {

bool commutes(BinaryOp op) {
  using enum BinaryOp;
  return op == Add || op == Mul || op == BitAnd || op == BitOr || op == BitXor || op == Eq ||
         op == Ne;
}

}  // namespace

TypeId Formulas::plain(TypeId type) const {
  type = types_.scalar_of(type);
  return type == ty::kUsize ? ty::kU32 : type == ty::kIsize ? ty::kI32 : type;
}

TypeId Formulas::operand(ConstId value) {
  return constants_.is_open(value) ? constants_.formula(value)
                                   : types_.value(plain(type_of(value)), constants_[value].bits);
}

ConstId Formulas::declare(uint32_t id, std::string_view name, ConstId by_default) {
  return constant(type_of(by_default), make_spec_constant(types_, id, name, operand(by_default)));
}

ConstId Formulas::constant(TypeId type, TypeId number) {
  return types_.kind(number) == TypeKind::Formula ? constants_.open_scalar(type, number)
                                                  : constants_.scalar(type, types_.tag(number));
}

TypeId Formulas::argument(ConstId value) {
  return constants_.is_open(value) ? constants_.formula(value)
                                   : types_.value(type_of(value), constants_[value].bits);
}

ConstId Formulas::by_default(ConstId value) {
  return number(value, default_bits(types_, operand(value)));
}

ConstId Formulas::make(FormulaOp op, uint16_t detail, ConstId usual,
                       std::span<const ConstId> operands) {
  if (std::ranges::none_of(operands, [&](ConstId each) { return constants_.is_open(each); })) {
    return usual;
  }
  std::vector<TypeId> parts;
  parts.reserve(operands.size());
  for (const ConstId each : operands) parts.push_back(operand(each));
  return constant(type_of(usual), make_formula(types_, {op, detail, operand(usual), parts}));
}

ConstId Formulas::unary(UnaryOp op, ConstId operand) {
  const ConstId usual = Folder{types_, constants_}.unary(op, by_default(operand));
  return make(FormulaOp::Unary, static_cast<uint16_t>(op), usual, {&operand, 1});
}

/// The result, if `right` is a number that makes the operator idle or decides it alone.
ConstId Formulas::simplified(BinaryOp op, ConstId left, ConstId right) {
  using enum BinaryOp;
  if (constants_.is_open(right) || Types::is_float(type_of(right))) return {};
  const uint64_t bits = constants_[right].bits;
  if (type_of(right) == ty::kBool && (op == BitAnd || op == BitOr)) {
    return (bits != 0) == (op == BitAnd) ? left : right;
  }
  if (op == Mul || op == Div) return bits == 1 ? left : ConstId();
  return bits == 0 && (op == Add || op == Sub || op == BitOr || is_shift(op)) ? left : ConstId();
}

/// One order for both ways of writing it makes `A * B` and `B * A` the same length. Formulas are
/// made only in turn, so their ids are in the same order on any number of threads.
void Formulas::put_in_order(ConstId& left, ConstId& right) const {
  if (!constants_.is_open(right)) return;
  if (!constants_.is_open(left) || constants_.formula(right) < constants_.formula(left)) {
    std::swap(left, right);
  }
}

ConstId Formulas::binary(BinaryOp op, ConstId left, ConstId right) {
  if (commutes(op)) put_in_order(left, right);
  if (const ConstId same = simplified(op, left, right)) return same;
  const TypeId result = is_comparison(op) ? ty::kBool : type_of(left);
  const ConstId first = by_default(left);
  ConstId usual = Folder{types_, constants_}.binary(op, first, by_default(right), result);
  if (!usual) usual = constants_.scalar(result, 0);
  return make(FormulaOp::Binary, static_cast<uint16_t>(op), usual, std::array{left, right});
}

ConstId Formulas::cast(ConstId operand, TypeId type) {
  if (plain(type_of(operand)) == plain(type)) return constant(type, this->operand(operand));
  const ConstId usual = Folder{types_, constants_}.cast(by_default(operand), type);
  return make(FormulaOp::Cast, 0, usual, {&operand, 1});
}

ConstId Formulas::select(ConstId condition, ConstId if_true, ConstId if_false) {
  if (condition == Constants::kTrue || if_true == if_false) return if_true;
  if (condition == Constants::kFalse) return if_false;
  const ConstId usual = by_default(by_default(condition) == Constants::kTrue ? if_true : if_false);
  return make(FormulaOp::Select, 0, usual, std::array{condition, if_true, if_false});
}

ConstId Formulas::extreme(BinaryOp order, ConstId left, ConstId right) {
  put_in_order(left, right);
  return select(binary(order, left, right), left, right);
}

/// SPIR-V's constants cannot count bits, so neighbouring fields are added, each twice as wide.
ConstId Formulas::count_ones(ConstId value) {
  constexpr std::array<uint32_t, 5> kFields = {0x55555555, 0x33333333, 0x0F0F0F0F, 0x00FF00FF,
                                               0x0000FFFF};
  for (uint32_t width = 1; const uint32_t field : kFields) {
    const ConstId mask = number(value, field);
    const ConstId upper = binary(BinaryOp::Shr, value, number(value, width));
    const ConstId lower = binary(BinaryOp::BitAnd, value, mask);
    value = binary(BinaryOp::Add, lower, binary(BinaryOp::BitAnd, upper, mask));
    width *= 2;
  }
  return value;
}

/// It is all ones for 0, as GLSL's `findMSB` is.
ConstId Formulas::highest_bit(ConstId value) {
  for (uint32_t width = 1; width < 32; width *= 2) {
    value = binary(BinaryOp::BitOr, value, binary(BinaryOp::Shr, value, number(value, width)));
  }
  const ConstId ones = count_ones(value);
  return binary(BinaryOp::Sub, ones, number(value, 1));
}

ConstId Formulas::on_integers(Intrinsic which, std::span<const ConstId> in) {
  using enum Intrinsic;
  if (which == u_min || which == s_min) return extreme(BinaryOp::Lt, in[0], in[1]);
  if (which == u_max || which == s_max) return extreme(BinaryOp::Gt, in[0], in[1]);
  if (which == u_clamp || which == s_clamp) {
    return extreme(BinaryOp::Lt, extreme(BinaryOp::Gt, in[0], in[1]), in[2]);
  }
  if (which == s_abs) return extreme(BinaryOp::Gt, in[0], unary(UnaryOp::Neg, in[0]));
  if (Types::bits(type_of(in[0])) != 32) return {};
  const ConstId word = cast(in[0], ty::kU32);
  if (which == bit_count) return count_ones(word);
  if (which == find_msb) return highest_bit(word);
  if (which != find_lsb) return {};
  return highest_bit(binary(BinaryOp::BitAnd, word, binary(BinaryOp::Sub, number(word, 0), word)));
}

ConstId Formulas::intrinsic(Intrinsic which, std::span<const ConstId> operands, TypeId result) {
  const auto is_scalar = [&](ConstId each) { return Types::is_scalar(type_of(each)); };
  if (operands.empty() || !Types::is_scalar(result) || !std::ranges::all_of(operands, is_scalar)) {
    return {};
  }
  if (!Types::is_float(result) && !Types::is_float(type_of(operands[0]))) {
    const ConstId value = on_integers(which, operands);
    return value ? cast(value, result) : value;
  }
  std::vector<ConstId> defaults;
  defaults.reserve(operands.size());
  for (const ConstId each : operands) defaults.push_back(by_default(each));
  const Folder fold{types_, constants_};
  ConstId usual = fold.intrinsic(which, defaults, result);
  if (!usual) usual = approximate(fold, which, defaults, result);
  return usual ? make(FormulaOp::Intrinsic, static_cast<uint16_t>(which), usual, operands) : usual;
}

}  // namespace gpuc
