// A value is only as precise as what it is made from. So, as in GLSL, `#[spirv(precise)]` on
//
//     let product = a * b + c;
//     #[spirv(precise)] let mut sum = 0.0;
//     sum += product * helper(d);
//
// covers each assignment to `sum`, and `product`. Unlike GLSL's, it covers `helper` too, for all
// its callers: precise arithmetic is right wherever any is.
#include <algorithm>

#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

class PrecisionSpreader {
 public:
  explicit PrecisionSpreader(Function& function)
      : function_(function), writers_(function.locals.size()) {}

  void run() {
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId id : function_.insts_of(block)) note(id);
    }
    for (const LocalId id : function_.locals.ids()) {
      if (function_.locals[id].is_precise) mark_writers(id);
    }
    while (!pending_.empty()) {
      const ValueId id = pending_.back();
      pending_.pop_back();
      for (const Operand operand : function_.operands_of(id)) {
        if (operand.value()) mark(operand.value());
        if (function_.insts[id].op != Op::Store) mark_writers(local_in(operand));
      }
    }
  }

 private:
  LocalId local_in(Operand operand) const {
    return operand.place() ? function_.local_of(operand.place()) : LocalId();
  }

  void note(ValueId id) {
    const Inst& inst = function_.insts[id];
    if (inst.is_precise) pending_.push_back(id);
    if (inst.op != Op::Store && inst.op != Op::Call) return;
    for (const Operand operand : function_.operands_of(id)) {
      if (const LocalId local = local_in(operand)) writers_[local].push_back(id);
    }
  }

  void mark(ValueId id) {
    if (!function_.insts[id].is_precise) pending_.push_back(id);
    function_.insts[id].is_precise = true;
  }

  void mark_writers(LocalId local) {
    if (!local) return;
    for (const ValueId writer : std::exchange(writers_[local], {})) mark(writer);
  }

  Function& function_;
  Store<LocalId, std::vector<ValueId>> writers_;
  std::vector<ValueId> pending_;
};

}  // namespace

void spread_precision(Module& module) {
  for (size_t i = module.callees_first.size(); i-- > 0;) {
    Function& function = module.functions[module.callees_first[i]];
    if (function.is_precise) {
      for (Inst& inst : function.insts) inst.is_precise = true;
    } else if (std::ranges::any_of(function.insts,
                                   [](const Inst& inst) { return inst.is_precise; })) {
      PrecisionSpreader(function).run();
    }
    for (const ValueId call : function.calls) {
      const Inst& inst = function.insts[call];
      module.functions[inst.callee()].is_precise |= inst.is_precise;
    }
  }
}

}  // namespace gpuc::mir
