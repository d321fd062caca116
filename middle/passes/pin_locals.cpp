// A simulator can show a variable only if it stays in memory. No pass splits or promotes a local
// whose address an instruction takes, so each gets such an instruction, after its first store.
// Nothing uses the result, and `remove_dead_code` drops it at the end.
#include "middle/passes/passes.h"

namespace gpuc::mir {

void pin_named_locals(Function& function) {
  Store<LocalId, bool> is_pinned(function.locals.size(), false);
  for (const BlockId block : function.blocks.ids()) {
    std::vector<ValueId> insts;
    for (const ValueId value : function.insts_of(block)) {
      insts.push_back(value);
      if (function.insts[value].op != Op::Store) continue;
      const PlaceId place = function.operands_of(value)[0].place();
      const LocalId local = function.local_of(place);
      if (!local || function.locals[local].name.empty() || is_pinned[local]) continue;
      is_pinned[local] = true;
      insts.push_back(function.add(Op::Intrinsic, ty::kU32, function.insts[value].span, {place}));
      function.insts[insts.back()].intrinsic = Intrinsic::undefined;
    }
    function.set_insts(block, insts);
  }
}

}  // namespace gpuc::mir
