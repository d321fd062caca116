// The third step: turn the plan into blocks that keep SPIR-V's rules.
//
// A branch may leave only the nearest construct, so one to a farther vertex goes to the nearest
// merge instead, and on from merge to merge. Where lanes bound for several vertices pass one
// place, each has first written its destination into one selector variable:
//
//     if a { if b { X; next = Z } else { next = Y } } else { next = Y }
//     if next == Y { Y }
//     Z
//
// That is at most a store for each edge and a test for each vertex, however far the branches go.
#pragma once

#include <vector>

#include "backend/spirv/structurize/plan.h"

namespace gpuc::spirv::structurizer {

struct NewBlock;
using NewBlockId = Id<NewBlock>;

struct Branch {
  NewBlockId target;
  /// What the selector must hold when this branch is taken, if anything reads it.
  VertexId selects;
};

struct NewBlock {
  /// The vertex whose instructions it holds, and the one whose terminator ends it. They differ
  /// only where a loop's header needs a selection of its own.
  VertexId code;
  VertexId terminator;
  /// Instead of a terminator: takes the first branch if the selector holds this vertex.
  VertexId tests_for;
  /// With a terminator, one for each of that vertex's successors. With neither a terminator nor
  /// a test it has one, or none if it is unreachable.
  std::vector<Branch> branches;
  NewBlockId merge;
  NewBlockId continue_target;
  /// An unreachable merge or continue target of the input, whose label it takes over.
  VertexId replaces;
};

struct Arrangement {
  /// The first is the entry.
  Store<NewBlockId, NewBlock> blocks;
  /// By vertex, the blocks with its `code` and its `terminator`.
  Store<VertexId, NewBlockId> start_of;
  Store<VertexId, NewBlockId> end_of;
};

/// Throws a `Failure` if the loops nest more deeply than SPIR-V allows.
Arrangement arrange(const Plan& plan);

/// The headers whose declared merge did not come out as their merge, in order.
std::vector<VertexId> misplaced_merges(const Plan& plan, const Arrangement& arrangement);

}  // namespace gpuc::spirv::structurizer
