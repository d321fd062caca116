// What the size of a workgroup settles about the conditions around a barrier. Among 64 threads,
//
//     if lane < 64 { barrier() }        is reached by all, though `lane` varies
//     if lane < 32 { barrier() }        is sure to be missed by some
#pragma once

#include "middle/analysis/prover.h"

namespace gpuc::mir {

/// Works on a copy of the module in SSA form, so it is made only once something seems to diverge.
class SettledConditions {
 public:
  SettledConditions(const Module& module, Context& cx);

  /// Whether the instruction gives a `bool` that is always true, or always false.
  bool is_settled(FunctionId function, ValueId value);
  /// The `local_invocation_index` of an invocation that cannot reach the barrier or call at `site`,
  /// if another one can.
  std::optional<uint32_t> sure_to_miss(const EntryPoint& entry, Span site);

 private:
  std::optional<uint64_t> evaluate(TermId term, const EntryPoint& entry, uint32_t invocation,
                                   int depth = 0);
  std::optional<uint32_t> sure_to_miss(const EntryPoint& entry, FunctionId function, BlockId block);

  const Module module_;
  Prover prover_;
  /// How many more conditions may be evaluated.
  int fuel_ = 1 << 20;
};

}  // namespace gpuc::mir
