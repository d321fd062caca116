#include "middle/panics/exposure.h"

#include <ranges>

#include "middle/mir/graph.h"

namespace gpuc::mir {

Exposure::Exposure(const Module& module, const Flags& flags) : functions_(module.functions.size()) {
  for (const FunctionId id : module.callees_first) {
    const Function& function = module.functions[id];
    Summary& summary = functions_[id];
    summary.exposed.resize(function.blocks.size(), false);
    uint32_t count = 0;
    for (const BlockId block : function.blocks.ids()) {
      summary.before.add(count);
      for (const ValueId value : function.insts_of(block))
        count += may_panic(function.insts[value]);
    }
    summary.may_panic = count != 0;
  }
  for (const FunctionId id : std::views::reverse(module.callees_first)) {
    if (!concerns(id)) continue;
    const Function& function = module.functions[id];
    Store<BlockId, bool>& exposed = functions_[id].exposed;
    for (const BlockId block : function.blocks.ids()) {
      const LoopMerge* loop = function.loop_at(block);
      if (loop != nullptr && may_panic(id, block, loop->merge)) exposed[block] = true;
      bool is_exposed = exposed[block];
      for (const ValueId value : function.insts_of(block)) {
        const Inst& inst = function.insts[value];
        if (is_exposed && inst.op == Op::Call) functions_[inst.callee()].exposed[BlockId(0)] = true;
        is_exposed |= may_panic(inst);
      }
      const auto* branch = std::get_if<Branch>(&function.blocks[block].terminator);
      const bool tests_alive = branch != nullptr && flags.is_alive_test(id, branch->condition);
      for_each_target(function, block, [&](BlockId target) {
        if (is_exposed && !(tests_alive && target == branch->if_true)) exposed[target] = true;
      });
    }
  }
}

}  // namespace gpuc::mir
