#include "backend/emit/float_forms.h"

#include <algorithm>
#include <cmath>

#include "backend/emit/aggregates.h"
#include "backend/emit/float_bits.h"
#include "backend/emit/operators.h"
#include "backend/emit/products.h"
#include "frontend/values/fold.h"
#include "middle/mir/graph.h"

namespace gpuc::backend {
namespace {

/// The search for a likeness gives up after this many steps, which keeps it linear.
constexpr int kMostLikenessSteps = 32;

/// The operator that an instruction is, or that it stands for on each component.
std::optional<BinaryOp> operator_of(const mir::Inst& inst) {
  if (inst.op == mir::Op::Binary) return inst.binary_op();
  if (inst.op != mir::Op::Intrinsic) return std::nullopt;
  if (inst.intrinsic == Intrinsic::f_equal) return BinaryOp::Eq;
  if (inst.intrinsic == Intrinsic::f_not_equal) return BinaryOp::Ne;
  if (inst.intrinsic == Intrinsic::f_less_equal) return BinaryOp::Le;
  return std::nullopt;
}

}  // namespace

FloatForms::FloatForms(Body& body, const mir::Function& function,
                       std::function<Value(mir::Operand)> value_of)
    : body_(body), function_(function), value_of_(std::move(value_of)) {
  // Two shaders must compute an `invariant` output alike, whatever else uses a product in one.
  if (std::ranges::any_of(body.emitter.module.globals, &Global::invariant)) return;
  const auto is_product = [&](mir::ValueId id) { return can_fuse(id, BinaryOp::Mul); };
  for (const mir::BlockId block : function.blocks.ids()) {
    if (std::ranges::none_of(function.insts_of(block), is_product)) continue;
    find_products();
    break;
  }
}

FloatRules FloatForms::rules_of(mir::ValueId id) const {
  if (function_.insts[id].is_precise) return FloatRules::Precise;
  return body_.emitter.options.fast_math ? FloatRules::Fast : FloatRules::Ordered;
}

bool FloatForms::can_fuse(mir::ValueId id, BinaryOp op) const {
  const mir::Inst& inst = function_.insts[id];
  const Types& types = body_.cx.types;
  if (inst.op != mir::Op::Binary || inst.binary_op() != op) return false;
  // With so few digits, the rounding of each `f16` product shows in the sum, and so it is kept.
  const TypeId scalar = types.scalar_of(inst.type);
  return Types::is_float(scalar) && scalar != ty::kF16 && rules_of(id) == FloatRules::Ordered &&
         std::ranges::none_of(function_.operands_of(id), [&](mir::Operand operand) {
           return is_aggregate(types, function_.type_of(operand, body_.cx.constants)) ||
                  (op == BinaryOp::Mul && is_zero(operand));
         });
}

void FloatForms::find_products() {
  Store<mir::ValueId, uint32_t> uses(function_.insts.size(), 0);
  std::vector<mir::ValueId> sums;
  const auto count = [&](mir::Operand operand) {
    if (operand.value()) ++uses[operand.value()];
  };
  for (const mir::Block& block : function_.blocks) {
    for (const mir::ValueId id : function_.inst_lists[block.insts]) {
      std::ranges::for_each(function_.operands_of(id), count);
      if (can_fuse(id, BinaryOp::Add) || can_fuse(id, BinaryOp::Sub)) sums.push_back(id);
    }
    if (const mir::Operand* operand = mir::operand_of(block.terminator)) count(*operand);
  }
  fused_.resize(function_.insts.size());
  for (const mir::ValueId sum : sums) {
    for (const mir::Operand term : function_.operands_of(sum)) {
      const mir::ValueId id = term.value();
      if (!id || uses[id] != 1 || !can_fuse(id, BinaryOp::Mul)) continue;
      fused_[id] = 1;
      break;
    }
  }
}

Value FloatForms::emit_fused(mir::ValueId id) {
  const mir::Inst& sum = function_.insts[id];
  if (sum.op != mir::Op::Binary) return {};
  const auto terms = function_.operands_of(id);
  const bool is_first = is_fused(terms[0].value());
  if (!is_first && !is_fused(terms[1].value())) return {};
  const auto factors = function_.operands_of(terms[is_first ? 0 : 1].value());
  Value parts[] = {value_of_(factors[0]), value_of_(factors[1]),
                   value_of_(terms[is_first ? 1 : 0])};
  if (sum.binary_op() == BinaryOp::Sub) {
    Value& negative = parts[is_first ? 2 : 1];
    negative = negative.constant ? body_.constant(Folder{body_.cx.types, body_.cx.constants}.unary(
                                       UnaryOp::Neg, negative.constant))
                                 : unary(body_, UnaryOp::Neg, negative);
  }
  for (Value& part : parts) part = widen(body_, part, sum.type);
  return multiply_add(body_, parts[0], parts[1], parts[2]);
}

/// Whether two operands are written alike, so that a driver may find them to be one value.
bool FloatForms::are_alike(mir::Operand a, mir::Operand b, int& budget) const {
  if (a == b) return true;
  if (--budget < 0) return false;
  if (a.place() && b.place()) {
    const mir::Place& one = function_.places[a.place()];
    const mir::Place& other = function_.places[b.place()];
    return one.kind == other.kind && one.index == other.index &&
           are_alike(one.element, other.element, budget) &&
           (!one.base || are_alike(one.base, other.base, budget));
  }
  if (!a.value() || !b.value()) return false;
  const mir::Inst& one = function_.insts[a.value()];
  const mir::Inst& other = function_.insts[b.value()];
  return one.op == other.op && one.type == other.type && one.detail == other.detail &&
         one.intrinsic == other.intrinsic &&
         std::ranges::equal(
             function_.operands_of(a.value()), function_.operands_of(b.value()),
             [&](mir::Operand x, mir::Operand y) { return are_alike(x, y, budget); });
}

bool FloatForms::is_zero(mir::Operand operand) const {
  return operand.constant() && uniform_real(body_, body_.constant(operand.constant())) == 0;
}

// An added test changes no result, so it does no harm where two loads differ after all.
Value FloatForms::test_bits_too(mir::ValueId id, Value result) {
  const std::optional<BinaryOp> op = operator_of(function_.insts[id]);
  if (!op) return result;
  const auto sides = function_.operands_of(id);
  const Value x = value_of_(sides[is_zero(sides[0]) ? 1 : 0]);
  const Types& types = body_.cx.types;
  if (!Types::is_float(types.scalar_of(x.type)) || is_aggregate(types, x.type) ||
      is_aggregate(types, result.type)) {
    return result;
  }
  const auto nan_unless = [&](Value is_kept) {
    return select(body_, is_kept, result, body_.real(result.type, NAN));
  };
  if (op == BinaryOp::Mul && (is_zero(sides[0]) || is_zero(sides[1])))
    return nan_unless(test_class(body_, FloatClass::Finite, x));

  const bool tells_nan = is_comparison(*op) && op != BinaryOp::Lt && op != BinaryOp::Gt;
  int budget = kMostLikenessSteps;
  if ((!tells_nan && op != BinaryOp::Sub) || !are_alike(sides[0], sides[1], budget)) return result;
  const TypeId mask = body_.shaped_like(x.type, ty::kBool);
  if (op == BinaryOp::Sub) {
    return nan_unless(body_.op(spv::OpLogicalOr, mask,
                               {test_class(body_, FloatClass::Finite, x),
                                body_.op(spv::OpFOrdNotEqual, mask, {x, value_of_(sides[1])})}));
  }
  Value is_nan = test_class(body_, FloatClass::Nan, x);
  if (mask != result.type) is_nan = body_.op(spv::OpAny, result.type, {is_nan});
  if (op == BinaryOp::Ne) return body_.op(spv::OpLogicalOr, result.type, {result, is_nan});
  return body_.op(spv::OpLogicalAnd, result.type, {result, unary(body_, UnaryOp::Not, is_nan)});
}

}  // namespace gpuc::backend
