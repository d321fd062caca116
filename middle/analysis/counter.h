// Recognises a counted loop in SSA form, however it was written:
//
//     counter = phi(start, counter STEP stride)
//     leave unless counter TEST bound              before anything else in a turn
#pragma once

#include "middle/analysis/terms.h"

namespace gpuc::mir {

struct Counter {
  ValueId phi;
  Operand start;
  BinaryOp step;
  /// This and the bound are the same in every turn, though they may be computed in the loop.
  Operand stride;
  /// The loop goes on while `counter test bound`.
  BinaryOp test;
  Operand bound;
  /// The comparison, and the block that branches on it.
  ValueId comparison;
  BlockId tested_in;
};

std::optional<Counter> find_counter(const Module& module, FunctionId function, BlockId header,
                                    Terms& terms);

/// Whether the loop ends, whatever its start and its bound are.
bool surely_ends(const Counter& counter, const Constants& constants);

/// The one block outside a loop that leads to its header. Source order puts it just before.
inline BlockId block_before_loop(BlockId header) { return BlockId(header.index - 1); }

}  // namespace gpuc::mir
