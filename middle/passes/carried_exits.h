// An exit can be carried in a value, past the place where the early-exit rule would see it:
//
//     loop { let done = if c { A(); true } else { false }; if done { break } }
//
// That is the shape of every `find_map`, and of a `?` on a call. `A` is on the graph's cycle, but a
// driver that sends each way straight to where its flag leads has made an early exit of it. Such a
// flag may be a tag, a second test of `c`, or the result of a call, so none is looked for. It is
// enough that some turns skip a subgroup operation, and that more than a counter can end the loop.
#pragma once

#include "middle/mir/graph.h"
#include "middle/mir/reach.h"

namespace gpuc::mir {

/// For each function, the loops in which a subgroup operation may stand before a carried exit.
Store<FunctionId, Store<LoopId, bool>> find_carried_exits(const Module& module,
                                                          const Reach& subgroup);

}  // namespace gpuc::mir
