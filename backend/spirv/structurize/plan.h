// The second step: decide which loop holds each vertex, and where it stands in there.
//
// A vertex stands under its immediate dominator: as an arm if that is its only predecessor, and
// otherwise as a follower, after the dominator's arms. A merge instruction that is worth keeping
// counts as an edge from its header, which makes the merge block a follower of just that header.
#pragma once

#include <vector>

#include "backend/spirv/read/sites.h"
#include "backend/spirv/structurize/flow_graph.h"

namespace gpuc::spirv::structurizer {

struct Loop;
using LoopId = Id<Loop>;

struct Loop {
  VertexId header;
  LoopId parent;
  uint32_t depth = 0;
  /// The merge that its `OpLoopMerge` names, if that can be kept. It may be unreachable.
  VertexId declared_merge;
  /// Unreachable if the loop can never repeat.
  VertexId continue_target;
  /// Without a declared merge, the bare graph cannot tell its back edges from nested loops'.
  bool has_several_back_edges = false;
  /// The vertices outside it whose dominators are inside, in the order in which they may run.
  std::vector<VertexId> followers;
};

struct Place {
  bool reachable = false;
  /// Every edge but a back edge leads to a higher rank.
  uint32_t rank = 0;
  /// How many vertices it dominates, and whether one of them depends on which lanes run it.
  uint32_t weight = 0;
  bool lane_sensitive = false;
  /// The nearest loop around it, which for a header is its own.
  LoopId loop;
  /// Its only predecessor, if that has other successors and shares its loop.
  VertexId arm_of;
  /// The others that it dominates directly and that share its loop, by rank.
  std::vector<VertexId> followers;
  /// The merge that its `OpSelectionMerge` names, if that can be kept. It may be unreachable.
  VertexId declared_merge;
  /// For a case of a switch, the follower of the switch into which it falls.
  VertexId falls_into;
  /// For such a follower, its switch.
  VertexId late_case_of;
  /// A loop with no declared merge that might as well have held this vertex, or have been two.
  LoopId in_doubt_of;
};

struct Plan {
  /// With a latch added to each loop that needs one.
  FlowGraph graph;
  Store<LoopId, Loop> loops;
  Store<VertexId, Place> places;

  bool heads_loop(VertexId vertex) const {
    return places[vertex].loop && loops[places[vertex].loop].header == vertex;
  }
};

/// `distrusted` lists, in order, the headers whose `OpSelectionMerge` is to be ignored.
Plan make_plan(FlowGraph graph, const SiteFinder& lane_sensitive,
               const std::vector<VertexId>& distrusted);

}  // namespace gpuc::spirv::structurizer
