#include "middle/mir/graph.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace gpuc::mir {

bool is_breakable(const Function& function, BlockId block) {
  const Block& header = function.blocks[block];
  return std::holds_alternative<Switch>(header.terminator) ||
         std::holds_alternative<BlockMerge>(header.construct) || function.loop_at(block) != nullptr;
}

Operand* operand_of(Terminator& terminator) {
  if (auto* branch = std::get_if<Branch>(&terminator)) return &branch->condition;
  if (auto* choice = std::get_if<Switch>(&terminator)) return &choice->selector;
  auto* result = std::get_if<Return>(&terminator);
  return result != nullptr && result->value ? &result->value : nullptr;
}

const Operand* operand_of(const Terminator& terminator) {
  return operand_of(const_cast<Terminator&>(terminator));
}

Predecessors::Predecessors(const Function& function) : starts_(function.blocks.size() + 2) {
  Store<BlockId, BlockId> latest;
  const auto for_each_edge = [&](auto visit) {
    latest = Store<BlockId, BlockId>(function.blocks.size());
    for (const BlockId from : function.blocks.ids()) {
      for_each_target(function, from, [&](BlockId to) {
        if (std::exchange(latest[to], from) != from) visit(from, to);
      });
    }
  };
  // Counted two slots along, so that filling leaves each block's start in its own slot.
  for_each_edge([&](BlockId, BlockId to) { ++starts_[to.index + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  blocks_.resize(starts_.back());
  for_each_edge([&](BlockId from, BlockId to) { blocks_[starts_[to.index + 1]++] = from; });
}

Store<BlockId, bool> reachable_blocks(const Function& function) {
  return reachable_blocks(
      function, [&](BlockId block, auto visit) { for_each_target(function, block, visit); });
}

Store<BlockId, BlockId> dominators(const Function& function, const Predecessors& predecessors) {
  Store<BlockId, BlockId> dominator(function.blocks.size());
  for (const BlockId block : function.blocks.ids()) {
    BlockId common;
    // Latest first, so that a long run of breaks to one merge climbs the tree only once.
    for (BlockId other : std::views::reverse(predecessors[block])) {
      if (other >= block || (other.index != 0 && !dominator[other])) continue;
      if (!common) common = other;
      while (common != other) {
        BlockId& later = common > other ? common : other;
        later = dominator[later];
      }
    }
    dominator[block] = common;
  }
  return dominator;
}

Dominance::Dominance(const Function& function, const Predecessors& predecessors)
    : parents_(dominators(function, predecessors)), subtrees_(function.blocks.size(), {0, 1}) {
  const uint32_t count = function.blocks.size();
  for (BlockId block(count - 1); block.index > 0; --block.index) {
    if (parents_[block]) subtrees_[parents_[block]].size += subtrees_[block].size;
  }
  Store<BlockId, uint32_t> used(count, 1);
  for (BlockId block(1); block.index < count; ++block.index) {
    const BlockId parent = parents_[block];
    subtrees_[block].first = parent ? subtrees_[parent].first + used[parent] : count + block.index;
    if (parent) used[parent] += subtrees_[block].size;
  }
}

Store<BlockId, BlockId> enclosing_headers(const Function& function) {
  Store<BlockId, BlockId> enclosing(function.blocks.size());
  BlockId open;
  for (const BlockId block : function.blocks.ids()) {
    if (open && function.merge_of(open) == block) open = enclosing[open];
    enclosing[block] = open;
    if (function.merge_of(block)) open = block;
  }
  return enclosing;
}

void reorder_blocks(Function& function, std::span<const BlockId> order) {
  Store<BlockId, BlockId> moved(function.blocks.size());
  Store<BlockId, Block> blocks;
  blocks.reserve(order.size());
  for (const BlockId block : order) moved[block] = blocks.add(function.blocks[block]);
  function.blocks = std::move(blocks);
  const auto follow = [&](BlockId& block) { block = moved[block]; };
  for (const BlockId block : function.blocks.ids()) {
    for_each_target(function, block, follow);
    std::visit(Overloaded{[](std::monostate) {},
                          [&](SelectionMerge& selection) { follow(selection.merge); },
                          [&](BlockMerge& labelled) { follow(labelled.merge); },
                          [&](LoopId loop) {
                            follow(function.loops[loop].merge);
                            follow(function.loops[loop].continuing);
                          }},
               function.blocks[block].construct);
  }
}

void order_functions(Module& module) {
  struct Visit {
    FunctionId function;
    bool finished;
  };
  std::vector<Visit> pending;
  for (const FunctionId id : module.functions.ids()) pending.push_back({id, false});
  std::ranges::reverse(pending);
  module.callees_first.clear();
  Store<FunctionId, bool> seen(module.functions.size(), false);
  while (!pending.empty()) {
    const auto [id, finished] = pending.back();
    pending.pop_back();
    if (finished) module.callees_first.push_back(id);
    if (seen[id] || module.functions[id].blocks.empty()) continue;
    seen[id] = true;
    pending.push_back({id, true});
    const Function& function = module.functions[id];
    for (const ValueId call : function.calls) {
      const FunctionId callee = function.insts[call].callee();
      if (!seen[callee]) pending.push_back({callee, false});
    }
  }
}

}  // namespace gpuc::mir
