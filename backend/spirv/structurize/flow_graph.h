// The first step of structurizing: a function's bare control flow graph, in which every cycle has
// been given a single way in. No block is copied for that, so the graph stays linear in size:
//
//     entry --> a            entry --> choose a --> dispatch --> a --> choose b --> (dispatch)
//       |      | ^    =>       |                     ^   `-----> b --> choose a --> (dispatch)
//       `----> v b             `-----> choose b -----'
#pragma once

#include "backend/spirv/read/graph.h"
#include "backend/spirv/read/module.h"

namespace gpuc::spirv::structurizer {

struct Vertex;
using VertexId = Id<Vertex>;

enum class VertexKind : uint8_t {
  Block,
  /// Only branches on.
  Empty,
  /// Records which of a cycle's entries its dispatch is to take.
  ChooseEntry,
  Dispatch,
};

struct Vertex {
  VertexKind kind = VertexKind::Empty;
  /// For `ChooseEntry`, a place among the dispatch's successors.
  uint32_t entry = 0;
  /// The header of the innermost cycle through it, which for a header is itself.
  VertexId cycle;
  /// For a header, that of the next cycle out.
  VertexId outer_cycle;
};

/// The first vertices are the function's blocks, and their successors stand for those of
/// `Block::successors`, one for one.
struct FlowGraph {
  const Function* function = nullptr;
  Store<VertexId, Vertex> vertices;
  Edges<VertexId> successors;
  /// It has no predecessors.
  VertexId entry;

  VertexId add(Vertex vertex, std::vector<VertexId> targets);
  /// Null for a vertex that was added.
  const Block* block(VertexId vertex) const;
  bool is_switch(VertexId vertex) const;
  bool heads_cycle(VertexId vertex) const { return vertices[vertex].cycle == vertex; }
  bool on_cycle(VertexId vertex, VertexId header) const;
};

inline VertexId vertex_of(BlockId block) { return VertexId(block.index); }

/// Throws a `Failure` if the cycles nest too deeply.
FlowGraph build_flow_graph(const Function& function);

}  // namespace gpuc::spirv::structurizer
