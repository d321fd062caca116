#include "middle/mir/graph.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// What could panic in Rust stays too, so that the simulator can report it in unchecked code.
bool must_stay(const Function& function, ValueId value, const Types& types) {
  const Inst& inst = function.insts[value];
  const auto operands = function.operands_of(value);
  switch (inst.op) {
    case Op::Call: return true;
    case Op::Store: return !function.is_undefined(operands[1]);
    case Op::Load: return function.is_indexed(operands[0].place());
    case Op::Intrinsic: return info(inst.intrinsic).effect >= Effect::Write;
    case Op::Binary:
      return is_division(inst.binary_op()) && !operands[1].constant() &&
             Types::is_integer(types.scalar_of(inst.type));
    case Op::Parameter:
    case Op::Undefined:
    case Op::Formula:
    case Op::Borrow:
    case Op::Length:
    case Op::Unary:
    case Op::Cast:
    case Op::Select:
    case Op::Construct:
    case Op::Repeat:
    case Op::Extract:
    case Op::Insert:
    case Op::Swizzle:
    case Op::Phi: return false;
  }
  return true;
}

}  // namespace

void remove_dead_code(Function& function, const Context& cx) {
  Store<ValueId, uint8_t> live(function.insts.size(), 0);
  std::vector<ValueId> pending;
  const auto mark = [&](ValueId value) {
    if (value && std::exchange(live[value], 1) == 0) push(pending, value);
  };
  for (const Block& block : function.blocks) {
    for (const ValueId value : function.inst_lists[block.insts]) {
      prefetch_after(function.insts[value]);
      if (must_stay(function, value, cx.types)) mark(value);
    }
    if (const Operand* operand = operand_of(block.terminator)) mark(operand->value());
    while (!pending.empty()) {
      const ValueId user = pending.back();
      pending.pop_back();
      for (const Operand operand : function.operands_of(user))
        for_each_value(function, operand, mark);
    }
  }
  for (const BlockId block : function.blocks.ids()) {
    function.keep_insts(block, [&](ValueId value) { return live[value] != 0; });
  }
}

}  // namespace gpuc::mir
