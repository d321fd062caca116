#include "middle/panics/panics.h"

#include "middle/analysis/prover.h"
#include "middle/mir/editor.h"
#include "middle/panics/steps.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {

bool remove_proven_checks(Module& module, const Context& cx) {
  std::optional<Prover> prover;
  std::vector<std::pair<FunctionId, Store<ValueId, bool>>> verdicts;
  bool any_left = false;
  for (const FunctionId id : module.callees_first) {
    const Function& function = module.functions[id];
    if (!function.has_checks) continue;
    if (!prover) prover.emplace(module, cx, Checks::Hold);
    auto& is_proven = verdicts.emplace_back(id, function.insts.size()).second;
    for (const BlockId block : function.blocks.ids()) {
      for (Point at{id, block}; const ValueId value : function.insts_of(block)) {
        if (is_check(function.insts[value])) {
          is_proven[value] = prover->decide(function.operands_of(value)[0], at) == true;
          any_left |= !is_proven[value];
        }
        ++at.position;
      }
    }
  }
  for (const auto& [id, is_proven] : verdicts) {
    Function& function = module.functions[id];
    function.has_checks = false;
    for (const BlockId block : function.blocks.ids()) {
      function.keep_insts(block, [&, &proven = is_proven](ValueId value) {
        function.has_checks |= !proven[value] && is_check(function.insts[value]);
        return !proven[value];
      });
    }
  }
  return any_left;
}

void lower_panics(Module& module, bool reports, Context& cx) {
  if (!remove_proven_checks(module, cx)) return;
  const Dependence dependence(module);
  lift_checks(module, dependence, cx);
  Flags flags(module, cx);
  end_loops(module, dependence, flags, cx);
  mask_effects(module, dependence, flags, reports, cx);
  flags.connect();
}

void check_discriminants(Module& module, Context& cx) {
  for (const FunctionId id : module.callees_first) {
    Function& function = module.functions[id];
    Editor editor(function, cx);
    const auto check = [&](Operand operand) {
      const TypeId type = function.type_of(operand, cx.constants);
      if (!operand.value() || cx.types.kind(type) != TypeKind::Enum) return;
      Operand is_valid = Constants::kFalse;
      for (const EnumInfo::Variant& variant : cx.types.enum_info(type).variants) {
        const Operand is_it =
            editor.binary(BinaryOp::Eq, operand, editor.number(variant.value, type));
        is_valid = editor.binary(BinaryOp::BitOr, is_valid, is_it);
      }
      editor.intrinsic(Intrinsic::check_discriminant, id, ty::kUnit, {is_valid, operand});
    };
    for (const BlockId block : function.blocks.ids()) {
      for (const ValueId value : editor.begin(block)) {
        const Inst inst = function.insts[value];
        editor.at = inst.span;
        for (uint32_t i = 0;
             (inst.op == Op::Binary || inst.op == Op::Cast) && i < inst.operands.size; ++i) {
          check(function.operands_of(value)[i]);
        }
        editor.keep(value);
      }
      editor.at = function.blocks[block].span;
      if (const auto* choice = std::get_if<Switch>(&editor.terminator)) check(choice->selector);
      editor.end();
    }
  }
}

}  // namespace gpuc::mir
