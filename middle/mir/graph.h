// Walking MIR's two graphs: the blocks of a function, and the functions of a module.
#pragma once

#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Calls `visit` with a reference to each target of a block. A switch may repeat one.
template <class F, class Visit>
void for_each_target(F& function, BlockId block, Visit visit) {
  auto& terminator = function.blocks[block].terminator;
  if (auto* jump = std::get_if<Jump>(&terminator)) {
    visit(jump->target);
  } else if (auto* branch = std::get_if<Branch>(&terminator)) {
    visit(branch->if_true);
    visit(branch->if_false);
  } else if (auto* choice = std::get_if<Switch>(&terminator)) {
    for (auto& each : function.case_lists[choice->cases]) visit(each.target);
    visit(choice->otherwise);
  }
}

/// Calls `visit` with the value that an operand is, or with each index of the place that it is.
template <class Visit>
void for_each_value(const Function& function, Operand operand, Visit visit) {
  if (operand.value()) visit(operand.value());
  for (PlaceId place = operand.place(); place; place = function.places[place].base) {
    if (const ValueId index = function.places[place].element.value()) visit(index);
  }
}

/// Whether the block is the header of a loop, a switch or a labelled block.
bool is_breakable(const Function& function, BlockId block);

/// The condition, selector or returned value, or null.
Operand* operand_of(Terminator& terminator);
const Operand* operand_of(const Terminator& terminator);

/// The blocks that lead to each block, each once and in order: the order of a phi's operands.
class Predecessors {
 public:
  explicit Predecessors(const Function& function);
  std::span<const BlockId> operator[](BlockId block) const {
    return {blocks_.data() + starts_[block.index], blocks_.data() + starts_[block.index + 1]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<BlockId> blocks_;
};

/// `targets(block, visit)` gives the edges to follow.
template <class Targets>
Store<BlockId, bool> reachable_blocks(const Function& function, Targets targets) {
  Store<BlockId, bool> reachable(function.blocks.size(), false);
  for (const BlockId block : function.blocks.ids()) {
    if (block.index == 0) reachable[block] = true;
    if (reachable[block]) targets(block, [&](BlockId to) { reachable[to] = true; });
  }
  return reachable;
}
Store<BlockId, bool> reachable_blocks(const Function& function);

/// The immediate dominator of each reachable block but the first.
Store<BlockId, BlockId> dominators(const Function& function, const Predecessors& predecessors);

/// Tells in constant time whether every way to one block passes another.
class Dominance {
 public:
  Dominance(const Function& function, const Predecessors& predecessors);

  BlockId parent(BlockId block) const { return parents_[block]; }
  /// A block dominates itself. One that is not reachable has no other dominator.
  bool dominates(BlockId first, BlockId second) const {
    return subtrees_[second].first - subtrees_[first].first < subtrees_[first].size;
  }

 private:
  Store<BlockId, BlockId> parents_;
  /// The range of numbers that each block and those it dominates have.
  Store<BlockId, List<BlockId>> subtrees_;
};

/// The header of the nearest construct around each block. A header is not inside its own.
Store<BlockId, BlockId> enclosing_headers(const Function& function);

/// Keeps the listed blocks, in that order. Nothing kept may name a block that is not.
void reorder_blocks(Function& function, std::span<const BlockId> order);

/// Brings `Module::callees_first` up to date.
void order_functions(Module& module);

}  // namespace gpuc::mir
