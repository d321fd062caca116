// Which values and branches of a module in SSA form can change which others, through data, control
// and calls. Two questions are asked of it, both about barriers:
//
//     let n = counts[group];         `n` steers: it decides how often a barrier is reached
//     for i in 0..n { barrier() }
//     while *flag == 0 { ... }       the loop follows others: they may write what it tests
#pragma once

#include <vector>

#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Its answers stay true when instructions and blocks are added, and are "no" for new values.
class Dependence {
 public:
  explicit Dependence(const Module& module);

  /// Whether it must be the same in every invocation of the workgroup: it can decide that a barrier
  /// is reached, or change an index that was proved uniform.
  bool steers(FunctionId function, Operand operand) const;
  bool steers(FunctionId function, LoopId loop) const;
  /// Whether the loop's exits depend on memory that another invocation may write. Without a
  /// barrier in the module, none does.
  bool follows_others(FunctionId function, LoopId loop) const;

 private:
  class Graph;
  struct Answers {
    Store<ValueId, bool> value_steers;
    Store<LoopId, bool> loop_steers;
    Store<LoopId, bool> loop_follows;
  };
  Store<FunctionId, Answers> answers_;
};

/// Whether the intrinsic is a barrier at which a whole workgroup waits.
bool is_workgroup_barrier(const IntrinsicInfo& intrinsic);

}  // namespace gpuc::mir
