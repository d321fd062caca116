// Where an invocation that has panicked can be. Such code is *exposed*, and only it needs masking.
#pragma once

#include "middle/panics/flags.h"

namespace gpuc::mir {

class Exposure {
 public:
  Exposure(const Module& module, const Flags& flags);

  /// Whether it is a check, or a call that leads to one.
  bool may_panic(const Inst& inst) const {
    return is_check(inst) || (inst.op == Op::Call && functions_[inst.callee()].may_panic);
  }
  bool is_exposed(FunctionId function, BlockId block) const {
    return functions_[function].exposed[block];
  }
  /// Whether any instruction from the start of `first` to the start of `end` may panic.
  bool may_panic(FunctionId function, BlockId first, BlockId end) const {
    return functions_[function].before[first] != functions_[function].before[end];
  }
  /// Whether the function is exposed or may panic anywhere.
  bool concerns(FunctionId function) const {
    return functions_[function].may_panic || functions_[function].exposed[BlockId(0)];
  }

 private:
  struct Summary {
    bool may_panic = false;
    /// At each block's start.
    Store<BlockId, bool> exposed;
    /// How many instructions that may panic come before each block.
    Store<BlockId, uint32_t> before;
  };
  Store<FunctionId, Summary> functions_;
};

}  // namespace gpuc::mir
