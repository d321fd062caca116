#include "middle/mir/early_exit.h"

#include <algorithm>

namespace gpuc::mir {

std::vector<EarlyExit> early_exit_paths(const Function& function, BlockId header,
                                        const Predecessors& predecessors,
                                        const Store<BlockId, bool>& reachable) {
  const LoopMerge& loop = *function.loop_at(header);
  if (!reachable[loop.continuing]) return {};
  const auto slot = [&](BlockId block) { return block.index - header.index; };

  std::vector<bool> repeats(slot(loop.merge));
  repeats[slot(header)] = repeats[slot(loop.continuing)] = true;
  for (std::vector<BlockId> pending = {loop.continuing}; !pending.empty();) {
    const BlockId block = pending.back();
    pending.pop_back();
    for (const BlockId before : predecessors[block]) {
      if (repeats[slot(before)]) continue;
      repeats[slot(before)] = true;
      pending.push_back(before);
    }
  }

  std::vector<EarlyExit> paths;
  std::vector<Span> exits(repeats.size());
  for (BlockId block = loop.continuing; block > header; --block.index) {
    if (repeats[slot(block)] || !reachable[block]) continue;
    Span onward;
    bool stays = false;
    for_each_target(function, block, [&](BlockId target) {
      if (target >= loop.merge) return;
      stays = true;
      // The body of an inner loop leads on through that loop's merge.
      const BlockId next = target > block ? target : function.merge_of(target);
      if (!onward) onward = exits[slot(next)];
    });
    exits[slot(block)] = stays ? onward : function.blocks[block].span;
    paths.push_back({block, exits[slot(block)]});
  }
  std::ranges::reverse(paths);
  return paths;
}

}  // namespace gpuc::mir
