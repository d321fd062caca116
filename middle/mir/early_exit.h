// A loop's early-exit paths: the blocks inside it from which it cannot begin another iteration.
//
//     loop { if c { A(); break; } B(); }      header -> if --> B -> continuing -> header
//                                                        `---> A -> merge
//
// A bare graph does not show that `A` is inside the loop, as it is on no cycle.
#pragma once

#include "middle/mir/graph.h"

namespace gpuc::mir {

struct EarlyExit {
  BlockId block;
  /// The jump, return or kill by which its lanes may leave. Nowhere if they never do.
  Span exit;
};

/// In order. A loop that can never repeat has none.
std::vector<EarlyExit> early_exit_paths(const Function& function, BlockId header,
                                        const Predecessors& predecessors,
                                        const Store<BlockId, bool>& reachable);

}  // namespace gpuc::mir
