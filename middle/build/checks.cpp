// The checks that stand where Rust would panic. Each is an instruction that does not branch, so the
// rules about exits never see one. `middle/panics` gives them their effect.
#include "frontend/values/fold.h"
#include "middle/build/body.h"

namespace gpuc::mir {

void Body::check(Intrinsic which, std::initializer_list<Operand> operands, Span span) {
  out_.intrinsic(which, id_, operands, ty::kUnit, span);
}

void Body::check_index(Operand base, Operand index, Span span) {
  if (!build_.checks || !out_.live()) return;
  const Type sequence = types_[build_.function.type_of(base, build_.cx.constants)];
  // A shader cannot learn how many descriptors there are.
  if (sequence.kind == TypeKind::RuntimeArray) return;
  const Operand length = sequence.kind == TypeKind::Slice || sequence.kind == TypeKind::Array
                             ? out_.intrinsic(Intrinsic::len, id_, {&base, 1}, ty::kUsize, span)
                             : build_.cx.constants.scalar(ty::kUsize, sequence.count);
  const Operand is_in_range = out_.binary(BinaryOp::Lt, index, length, ty::kBool, span);
  check(Intrinsic::check_index, {is_in_range, index, length}, span);
}

Operand Body::binary(BinaryOp op, Operand left, Operand right, TypeId type, Span span) {
  if (is_division(op) && build_.checks && out_.live() &&
      Types::is_integer(types_.scalar_of(type))) {
    check_division(left, right, types_.scalar_of(type), span);
  }
  return out_.binary(op, left, right, type, span);
}

void Body::check_division(Operand left, Operand right, TypeId scalar, Span span) {
  Constants& constants = build_.cx.constants;
  const auto width = [&](Operand each) {
    return types_.member_count(build_.function.type_of(each, constants));
  };
  const auto differs = [&](Operand whole, uint32_t component, uint64_t bits) {
    const Operand part = width(whole) == 0 ? whole : out_.member(whole, component, span);
    return out_.binary(BinaryOp::Ne, part, constants.scalar(scalar, bits), ty::kBool, span);
  };
  Operand has_no_zero = Constants::kTrue;
  Operand fits = Constants::kTrue;
  for (uint32_t i = 0; i < std::max({width(left), width(right), 1U}); ++i) {
    if (i == 0 || width(right) != 0) {
      has_no_zero = out_.combine(BinaryOp::BitAnd, has_no_zero, differs(right, i, 0), span);
    }
    if (!Types::is_signed(scalar)) continue;
    Operand is_safe = differs(right, i, UINT64_MAX);
    if (is_safe != Constants::kTrue) {
      is_safe =
          out_.combine(BinaryOp::BitOr, is_safe, differs(left, i, scalar::min_of(scalar)), span);
    }
    fits = out_.combine(BinaryOp::BitAnd, fits, is_safe, span);
  }
  check(Intrinsic::check_divisor, {has_no_zero, right}, span);
  check(Intrinsic::check_quotient, {fits, right}, span);
}

}  // namespace gpuc::mir
