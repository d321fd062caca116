#include "backend/spirv/read/structure.h"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "frontend/base/error.h"

namespace gpuc::spirv {
namespace {

/// SPIR-V's own limit on the nesting of constructs.
constexpr uint32_t kMaxDepth = 1023;

/// Where branches may lead from the sequence being read.
struct Context {
  NodeId parent;
  uint32_t depth = 0;
  /// A branch here just ends the sequence.
  BlockId end;
  NodeId loop;
  BlockId loop_merge;
  BlockId continue_target;
  BlockId switch_merge;
  /// Set in a case's own sequence, from which it may fall into another.
  const std::map<BlockId, Case>* cases = nullptr;
};

class StructureReader {
 public:
  StructureReader(const Module& module, const Function& function)
      : module_(module), function_(function), dominators_(branch_edges(function), BlockId(0)) {
    structure_.places.resize(function.blocks.size());
  }

  Structure read() {
    structure_.body = read_from(BlockId(0), {});
    Store<BlockId, NodeId> repeats(function_.blocks.size());
    for (const NodeId id : structure_.nodes.ids()) {
      if (std::holds_alternative<LoopNode>(structure_.nodes[id].kind)) {
        mark_early_exits(id, repeats);
      }
    }
    return std::move(structure_);
  }

 private:
  [[noreturn]] void fail(BlockId block) const {
    throw Failure(fmt::format(
        "the control flow of `{}` is not structured at block %{}; `gpuc explain` says why",
        function_name(module_, function_.id), function_.blocks[block].label));
  }

  template <class Kind>
  NodeId add(Sequence& sequence, Kind kind, NodeId parent) {
    sequence.push_back(structure_.nodes.add({std::move(kind), parent}));
    return sequence.back();
  }

  /// The sequence that begins with this block.
  Sequence read_from(BlockId block, const Context& context) {
    if (context.depth > kMaxDepth) fail(block);
    Sequence sequence;
    while (block) {
      const bool opens_loop = function_.blocks[block].is_loop_header() &&
                              !(context.loop && structure_.loop(context.loop).header == block);
      block =
          opens_loop ? read_loop(block, context, sequence) : read_block(block, context, sequence);
    }
    return sequence;
  }

  std::optional<ExitKind> exit_to(BlockId target, const Context& context) const {
    if (target == context.loop_merge) return ExitKind::Break;
    if (target == context.continue_target) return ExitKind::Continue;
    if (target == context.switch_merge) return ExitKind::BreakSwitch;
    if (target == context.end) return ExitKind::LeaveSelection;
    if (context.cases != nullptr && context.cases->contains(target)) return ExitKind::FallThrough;
    if (structure_.places[target].node) return ExitKind::Jump;
    return std::nullopt;
  }

  /// Takes a branch. Returns the block at which the sequence goes on, if it does.
  BlockId follow(BlockId from, BlockId target, const Context& context, Sequence& sequence) {
    if (target == context.end) return {};
    const std::optional<ExitKind> exit = exit_to(target, context);
    if (!exit) return target;
    add(sequence, ExitNode{*exit, from, target}, context.parent);
    return {};
  }

  Sequence read_arm(BlockId header, BlockId target, const Context& context) {
    Sequence exit;
    return follow(header, target, context, exit) ? read_from(target, context) : exit;
  }

  BlockId read_block(BlockId id, const Context& context, Sequence& sequence) {
    if (structure_.places[id].node) fail(id);
    structure_.places[id] = {.node = add(sequence, BlockNode{id}, context.parent),
                             .loop = context.loop,
                             .reachable = dominators_.reachable(id)};
    note_sites(id);

    const Block& block = function_.blocks[id];
    const spv::Op opcode = block.terminator().opcode;
    if (block.successors.empty()) {
      add(sequence, ExitNode{exit_kind(opcode), id, {}}, context.parent);
      return {};
    }
    if (block.merge != nullptr && !block.is_loop_header()) {
      if (opcode == spv::OpSwitch) {
        read_switch(id, context, sequence);
      } else {
        read_selection(id, context, sequence);
      }
      return follow(id, block.merge_block, context, sequence);
    }
    if (block.successors.size() == 1) return follow(id, block.successors[0], context, sequence);
    if (opcode == spv::OpSwitch) fail(id);
    return read_conditional_exit(id, context, sequence);
  }

  void note_sites(BlockId block) {
    if (!dominators_.reachable(block)) return;
    for (const Instruction& instruction : function_.blocks[block].instructions) {
      if (const std::optional<SiteKind> kind = site_kind(instruction.opcode)) {
        structure_.sites.push_back({*kind, &instruction, block});
      }
    }
  }

  static Context inside(NodeId construct, BlockId end, Context context) {
    context.parent = construct;
    context.end = end;
    context.cases = nullptr;
    ++context.depth;
    return context;
  }

  void read_selection(BlockId header, const Context& context, Sequence& sequence) {
    const Block& block = function_.blocks[header];
    SelectionNode selection{header, block.merge_block};
    const NodeId id = add(sequence, selection, context.parent);
    const Context arm = inside(id, block.merge_block, context);
    selection.if_true = read_arm(header, block.successors.front(), arm);
    if (block.successors.size() > 1)
      selection.if_false = read_arm(header, block.successors[1], arm);
    structure_.nodes[id].kind = std::move(selection);
  }

  /// A conditional branch with no merge of its own. The sequence goes on with the side that is no
  /// exit.
  BlockId read_conditional_exit(BlockId header, const Context& context, Sequence& sequence) {
    const std::vector<BlockId>& targets = function_.blocks[header].successors;
    BlockId next;
    for (const BlockId target : targets) {
      if (!exit_to(target, context)) next = target;
    }
    SelectionNode selection{header};
    const NodeId id = add(sequence, selection, context.parent);
    const auto arm = [&](BlockId target) {
      Sequence exit;
      if (target == next || (!next && target == context.end)) return exit;
      const std::optional<ExitKind> kind = exit_to(target, context);
      if (!kind) return read_from(target, inside(id, next, context));
      add(exit, ExitNode{*kind, header, target}, id);
      return exit;
    };
    selection.if_true = arm(targets[0]);
    selection.if_false = arm(targets[1]);
    structure_.nodes[id].kind = std::move(selection);
    return next;
  }

  void read_switch(BlockId header, const Context& context, Sequence& sequence) {
    const Block& block = function_.blocks[header];
    std::map<BlockId, Case> cases;
    cases[block.successors.front()].is_default = true;
    for (const SwitchCase& entry : module_.cases_of(block.terminator())) {
      cases[module_.block_id(entry.label)].values.push_back(entry.value);
    }
    SwitchNode node{header, block.merge_block};
    const NodeId id = add(sequence, node, context.parent);
    Context arm = inside(id, block.merge_block, context);
    arm.switch_merge = block.merge_block;
    for (const auto& [target, entry] : cases) {
      Case read{entry.values, entry.is_default, target};
      arm.cases = nullptr;
      if (follow(header, target, arm, read.body)) {
        arm.cases = &cases;
        read.body = read_from(target, arm);
      }
      node.cases.push_back(std::move(read));
    }
    structure_.nodes[id].kind = std::move(node);
  }

  BlockId read_loop(BlockId header, const Context& context, Sequence& sequence) {
    const Block& block = function_.blocks[header];
    LoopNode loop{header, block.merge_block, block.continue_block, loop_control(*block.merge)};
    const NodeId id = add(sequence, loop, context.parent);
    Context inner = inside(id, loop.continue_target, context);
    inner.loop = id;
    inner.loop_merge = loop.merge;
    inner.continue_target = loop.continue_target;
    inner.switch_merge = {};
    loop.body = read_from(header, inner);
    if (loop.continue_target != header) {
      inner.end = inner.continue_target = header;
      loop.continuing = read_from(loop.continue_target, inner);
    }
    structure_.nodes[id].kind = std::move(loop);
    return follow(header, block.merge_block, context, sequence);
  }

  /// `repeats` holds, for each block, the last loop that was found to go on from it.
  void mark_early_exits(NodeId id, Store<BlockId, NodeId>& repeats) {
    LoopNode& loop = std::get<LoopNode>(structure_.nodes[id].kind);
    std::vector<BlockId> work;
    for (const BlockId from : dominators_.predecessors(loop.header)) {
      if (dominators_.dominates(loop.header, from)) work.push_back(from);
    }
    loop.can_repeat = !work.empty();
    if (!loop.can_repeat) return;
    repeats[loop.header] = id;
    while (!work.empty()) {
      const BlockId block = work.back();
      work.pop_back();
      if (std::exchange(repeats[block], id) == id) continue;
      for (const BlockId from : dominators_.predecessors(block)) work.push_back(from);
    }
    // A construct's nodes follow it in the store, and outer loops are marked first.
    for (NodeId inner(id.index + 1); is_within(inner, id); ++inner.index) {
      const auto* node = std::get_if<BlockNode>(&structure_.nodes[inner].kind);
      if (node == nullptr || repeats[node->block] == id) continue;
      BlockPlace& place = structure_.places[node->block];
      if (place.reachable && !place.leaves_early) place.leaves_early = id;
    }
  }

  bool is_within(NodeId next, NodeId construct) const {
    if (next.index >= structure_.nodes.size()) return false;
    const NodeId parent = structure_.nodes[next].parent;
    return parent && parent >= construct;
  }

  const Module& module_;
  const Function& function_;
  Dominators<BlockId> dominators_;
  Structure structure_;
};

}  // namespace

Structure read_structure(const Module& module, const Function& function) {
  return function.blocks.empty() ? Structure() : StructureReader(module, function).read();
}

Edges<BlockId> branch_edges(const Function& function) {
  Edges<BlockId> edges;
  for (const Block& block : function.blocks) edges.add(block.successors);
  return edges;
}

LoopControl loop_control(const Instruction& loop_merge) {
  const uint32_t mask = loop_merge.operand(2);
  LoopControl control{.unroll = (mask & spv::LoopControlUnrollMask) != 0,
                      .dont_unroll = (mask & spv::LoopControlDontUnrollMask) != 0};
  if ((mask & spv::LoopControlPartialCountMask) != 0) {
    // Each control from DependencyLength up takes one operand, in the order of the bits.
    const uint32_t before = spv::LoopControlPartialCountMask - spv::LoopControlDependencyLengthMask;
    control.partial_count = loop_merge.operand(3 + std::popcount(mask & before));
  }
  return control;
}

std::string describe(const LoopControl& control) {
  if (control.partial_count != 0) return fmt::format("unroll({})", control.partial_count);
  if (control.unroll) return "unroll";
  return control.dont_unroll ? "dont_unroll" : "";
}

ExitKind exit_kind(spv::Op terminator) {
  if (site_kind(terminator) == SiteKind::Kill) return ExitKind::Kill;
  return terminator == spv::OpUnreachable ? ExitKind::Unreachable : ExitKind::Return;
}

std::string_view describe(ExitKind kind) {
  switch (kind) {
    case ExitKind::Break: return "break";
    case ExitKind::Continue: return "continue";
    case ExitKind::BreakSwitch: return "break switch";
    case ExitKind::LeaveSelection: return "break if";
    case ExitKind::FallThrough: return "fall through";
    case ExitKind::Jump: return "goto";
    case ExitKind::Return: return "return";
    case ExitKind::Kill: return "kill";
    case ExitKind::Unreachable: return "unreachable";
  }
  return {};
}

}  // namespace gpuc::spirv
