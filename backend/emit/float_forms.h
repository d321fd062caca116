// Two forms of float code span several MIR instructions, and need more than each would get alone.
//
// `a * b + c`: the decoration that forbids reassociation forbids fusing too, so we ask for it with
// `Fma`. Only a product that nothing else uses is fused, so no value is ever seen both rounded and
// unrounded.
//
// `x != x`, `x - x` and `x * 0.0`: these are written only to find NaN and the infinities, and a
// driver may fold each of them, so the bits are tested too.
#pragma once

#include <functional>

#include "backend/emit/body.h"

namespace gpuc::backend {

class FloatForms {
 public:
  FloatForms(Body& body, const mir::Function& function,
             std::function<Value(mir::Operand)> value_of);

  /// Whether it is a product that is emitted as a part of its sum.
  bool is_fused(mir::ValueId id) const { return id.index < fused_.size() && fused_[id] != 0; }

  /// Emits an instruction under its rules for floats. `alone()` emits it if it ends no such form.
  template <class Alone>
  Value emit(mir::ValueId id, Alone alone) {
    body_.floats = rules_of(id);
    const mir::Inst& inst = function_.insts[id];
    body_.is_relaxed = inst.is_relaxed && !inst.is_precise && inst.op != mir::Op::Cast;
    if (const Value sum = emit_fused(id); sum.type) return sum;
    const Value result = alone();
    return body_.floats == FloatRules::Fast ? result : test_bits_too(id, result);
  }

 private:
  FloatRules rules_of(mir::ValueId id) const;
  bool can_fuse(mir::ValueId id, BinaryOp op) const;
  void find_products();
  Value emit_fused(mir::ValueId id);
  bool are_alike(mir::Operand a, mir::Operand b, int& budget) const;
  bool is_zero(mir::Operand operand) const;
  Value test_bits_too(mir::ValueId id, Value result);

  Body& body_;
  const mir::Function& function_;
  std::function<Value(mir::Operand)> value_of_;
  /// It is empty for a function without a product that could be fused.
  Store<mir::ValueId, uint8_t> fused_;
};

}  // namespace gpuc::backend
