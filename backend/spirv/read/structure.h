// A valid function, read back from its merge instructions as the tree of loops, selections and
// switches that it declares.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "backend/spirv/read/graph.h"
#include "backend/spirv/read/module.h"
#include "backend/spirv/read/sites.h"

namespace gpuc::spirv {

struct Node;
using NodeId = Id<Node>;

/// Statements in order. The branch that merely ends a sequence is not among them: to the merge
/// from an arm or a case, to the continue target from a body, and the back edge.
using Sequence = std::vector<NodeId>;

/// A block's instructions, less its merge instruction and its terminator.
struct BlockNode {
  BlockId block;
};

enum class ExitKind : uint8_t {
  Break,           ///< to the nearest loop's merge
  Continue,        ///< to its continue target
  BreakSwitch,     ///< to the nearest switch's merge, from inside a selection
  LeaveSelection,  ///< to the nearest selection's merge, past the rest of an arm
  FallThrough,     ///< to another case
  Jump,            ///< to a block of another arm, which only maximal reconvergence forbids
  Return,
  Kill,
  Unreachable,
};

struct ExitNode {
  ExitKind kind;
  BlockId from;
  /// None for a return, a kill and `OpUnreachable`.
  BlockId target;
};

/// A conditional branch. Its header's `BlockNode` stands just before it. It has no merge where it
/// needs none, as in `if c { break }`: one arm is then empty or an exit.
struct SelectionNode {
  BlockId header;
  BlockId merge;
  Sequence if_true;
  Sequence if_false;
};

struct Case {
  std::vector<uint64_t> values;
  bool is_default = false;
  BlockId target;
  Sequence body;
};

/// Its header's `BlockNode` stands just before it. Cases come in the order of their blocks.
struct SwitchNode {
  BlockId header;
  BlockId merge;
  std::vector<Case> cases;
};

struct LoopControl {
  bool unroll = false;
  bool dont_unroll = false;
  /// 0 if there is none.
  uint32_t partial_count = 0;
  bool operator==(const LoopControl&) const = default;
};

/// The header's `BlockNode` is the first of the body, as it runs in each iteration:
///
///     header -> body -> continuing -> header
///                 `--- break ---> merge
struct LoopNode {
  BlockId header;
  BlockId merge;
  BlockId continue_target;
  LoopControl control;
  Sequence body;
  /// Empty if the header is its own continue target.
  Sequence continuing;
  /// False if no path reaches its back edge.
  bool can_repeat = false;
};

struct Node {
  std::variant<BlockNode, ExitNode, SelectionNode, SwitchNode, LoopNode> kind;
  /// The selection, switch or loop around it. None at the function's top level.
  NodeId parent;
};

struct BlockPlace {
  /// Its `BlockNode`. None for a block that neither a branch nor a merge instruction leads to.
  NodeId node;
  /// The nearest loop around it, which for a header is its own.
  NodeId loop;
  /// The outermost loop that can repeat, but not from this block: it is on an early-exit path of
  /// that loop.
  NodeId leaves_early;
  /// A merge or continue target is in the tree even if no branch leads to it.
  bool reachable = false;
};

struct Site {
  SiteKind kind;
  const Instruction* instruction;
  BlockId block;
};

struct Structure {
  Store<NodeId, Node> nodes;
  Sequence body;
  Store<BlockId, BlockPlace> places;
  /// Those in reachable blocks, in the tree's order.
  std::vector<Site> sites;

  const LoopNode& loop(NodeId id) const { return std::get<LoopNode>(nodes[id].kind); }
  /// The innermost selection, switch or loop around a block of the tree, if any.
  NodeId construct_of(BlockId block) const { return nodes[places[block].node].parent; }
};

/// Throws a `Failure` if the merge instructions describe no tree.
Structure read_structure(const Module& module, const Function& function);

/// The function's branches, without the edges that merge instructions declare.
Edges<BlockId> branch_edges(const Function& function);

LoopControl loop_control(const Instruction& loop_merge);
/// "unroll", "dont_unroll", "unroll(4)", or nothing.
std::string describe(const LoopControl& control);
/// Of a terminator that leads to no block.
ExitKind exit_kind(spv::Op terminator);
/// "break", "continue", "return" and so on.
std::string_view describe(ExitKind kind);

}  // namespace gpuc::spirv
