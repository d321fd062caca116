#include "middle/passes/carried_exits.h"

#include <algorithm>

namespace gpuc::mir {
namespace {

class CarriedExitSearch {
 public:
  CarriedExitSearch(const Function& function, const Reach& subgroup,
                    const Store<FunctionId, bool>& may_skip)
      : function_(function),
        subgroup_(subgroup),
        may_skip_(may_skip),
        dominance_(function, Predecessors(function)) {}

  /// Whether some calls of the function return without running one of its subgroup operations.
  bool may_skip() const {
    BlockId common;
    for (const BlockId block : function_.blocks.ids()) {
      if (!std::holds_alternative<Return>(function_.blocks[block].terminator)) continue;
      if (!common) common = block;
      while (!dominance_.dominates(common, block) && dominance_.parent(common)) {
        common = dominance_.parent(common);
      }
    }
    return common && may_skip(BlockId(0), BlockId(function_.blocks.size()), common);
  }

  bool carries_exit(BlockId header) const {
    const LoopMerge& loop = *function_.loop_at(header);
    return !loop.source.maximal_reconvergence && dominance_.dominates(header, loop.continuing) &&
           may_skip(header, loop.merge, loop.continuing) && !is_only_counted(header, loop);
  }

 private:
  /// Whether a way to `goal` may miss a subgroup operation of the blocks from `first` to `end`.
  bool may_skip(BlockId first, BlockId end, BlockId goal) const {
    for (BlockId block = first; block < end; ++block.index) {
      for (const ValueId value : function_.insts_of(block)) {
        const Inst& inst = function_.insts[value];
        if (!subgroup_.at(inst)) continue;
        if (!dominance_.dominates(block, goal)) return true;
        if (inst.op == Op::Call && may_skip_[inst.callee()]) return true;
      }
    }
    return false;
  }

  bool is_only_counted(BlockId header, const LoopMerge& loop) const {
    for (BlockId block = header; block < loop.merge; ++block.index) {
      const Terminator& end = function_.blocks[block].terminator;
      bool leaves = std::holds_alternative<Return>(end) || std::holds_alternative<Kill>(end);
      for_each_target(function_, block, [&](BlockId target) { leaves |= target >= loop.merge; });
      const auto* test = std::get_if<Branch>(&end);
      if (leaves && (test == nullptr || !compares_counters(test->condition, header, loop))) {
        return false;
      }
    }
    return true;
  }

  bool compares_counters(Operand condition, BlockId header, const LoopMerge& loop) const {
    const ValueId test = condition.value();
    if (!test || function_.insts[test].op != Op::Binary) return false;
    const BinaryOp op = function_.insts[test].binary_op();
    return op >= BinaryOp::Eq &&
           std::ranges::all_of(function_.operands_of(test),
                               [&](Operand side) { return is_counter(side, header, loop); });
  }

  /// Whether it comes from before the loop, or from a variable that each turn steps alike.
  bool is_counter(Operand operand, BlockId header, const LoopMerge& loop) const {
    if (!operand.value() || function_.insts[operand.value()].op == Op::Length) return true;
    const LocalId local = loaded(operand);
    for (BlockId block = header; block < loop.merge; ++block.index) {
      for (const ValueId value : function_.insts_of(block)) {
        if (!local && value == operand.value()) return false;
        if (!local || function_.insts[value].op == Op::Load) continue;
        const auto names_it = [&](Operand each) {
          return each.place() && function_.local_of(each.place()) == local;
        };
        if (std::ranges::any_of(function_.operands_of(value), names_it) &&
            !(steps(value, local) && dominance_.dominates(block, loop.continuing))) {
          return false;
        }
      }
    }
    return true;
  }

  /// The variable that the operand is read from, if any.
  LocalId loaded(Operand operand) const {
    if (!operand.value() || function_.insts[operand.value()].op != Op::Load) return {};
    return function_.local_of(function_.operands_of(operand.value())[0].place());
  }

  bool steps(ValueId store, LocalId local) const {
    if (function_.insts[store].op != Op::Store) return false;
    const ValueId next = function_.operands_of(store)[1].value();
    return next && function_.insts[next].op == Op::Binary &&
           function_.insts[next].type != ty::kBool &&
           loaded(function_.operands_of(next)[0]) == local;
  }

  const Function& function_;
  const Reach& subgroup_;
  const Store<FunctionId, bool>& may_skip_;
  const Dominance dominance_;
};

}  // namespace

Store<FunctionId, Store<LoopId, bool>> find_carried_exits(const Module& module,
                                                          const Reach& subgroup) {
  Store<FunctionId, Store<LoopId, bool>> found(module.functions.size());
  Store<FunctionId, bool> may_skip(module.functions.size(), false);
  for (const FunctionId id : module.callees_first) {
    const Function& function = module.functions[id];
    found[id].resize(function.loops.size(), false);
    if (!subgroup.in(id)) continue;
    const CarriedExitSearch search(function, subgroup, may_skip);
    may_skip[id] = search.may_skip();
    for (const BlockId block : function.blocks.ids()) {
      const auto* loop = std::get_if<LoopId>(&function.blocks[block].construct);
      if (loop != nullptr) found[id][*loop] = search.carries_exit(block);
    }
  }
  return found;
}

}  // namespace gpuc::mir
