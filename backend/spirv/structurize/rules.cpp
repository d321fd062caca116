#include "backend/spirv/structurize/rules.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>

#include "backend/spirv/read/structure.h"

namespace gpuc::spirv {
namespace {

constexpr uint32_t kMaxDepth = 1023;

constexpr std::array<RuleInfo, 16> kRules = {{
    {"misplaced_merge",
     "a merge instruction stands just before its block's branch: OpSelectionMerge before a "
     "conditional branch or a switch, OpLoopMerge before a plain or conditional branch"},
    {"branch_to_entry", "a function's first block runs once, so nothing may lead back to it"},
    {"shared_merge",
     "a block is the merge of at most one construct, so that the lanes waiting there are always "
     "those of one header"},
    {"merge_is_continue_target",
     "a continue target belongs to one loop and is no construct's merge: lanes meet there from the "
     "whole body, not just from one construct in it"},
    {"merge_before_header", "a merge block comes after its header, as lanes meet after they part"},
    {"branch_into_construct",
     "a construct is entered only through its header, which must dominate its merge and its "
     "continue target: the header is where the lanes that will meet again are counted"},
    {"cycle_with_two_entries",
     "every cycle is a loop with one header; a cycle that can be entered at two blocks "
     "(irreducible control flow) has no place where an iteration begins"},
    {"back_edge_without_loop",
     "a back edge may lead only to a loop header, whose OpLoopMerge says where the lanes that have "
     "finished wait for the others"},
    {"loop_back_edge",
     "a loop has exactly one back edge, at the end of its continue construct, so that all its "
     "lanes begin the next iteration together"},
    {"exit_in_continue_construct",
     "every path from a continue target reaches the back-edge block, as the remaining lanes take "
     "that step together: none returns or is killed on the way, and only the back-edge block may "
     "break out of the loop"},
    {"missing_merge",
     "where lanes may part, a merge instruction must say where they meet again, unless the branch "
     "only breaks or continues"},
    {"branch_out_of_constructs",
     "a branch may leave only for the merge of the nearest selection, of the nearest switch or of "
     "the nearest loop, or for that loop's continue target"},
    {"fall_through",
     "a case may fall into one other case, which no other falls into, and which comes next in the "
     "OpSwitch"},
    {"block_order", "a block stands after the blocks that dominate it"},
    {"undeclared_join",
     "under SPV_KHR_maximal_reconvergence, paths join only at a merge, a continue target, a loop "
     "header or a case, and a conditional branch has two different targets"},
    {"nesting_limit", "constructs nest at most 1023 deep"},
}};

enum class ConstructKind : uint8_t { Selection, Switch, Case, Loop, Continue };

struct Construct;
using ConstructId = Id<Construct>;

/// A case and a continue construct have the header of their switch or loop, which is their parent.
struct Construct {
  ConstructKind kind;
  BlockId header;
  BlockId first;
  ConstructId parent;
  uint32_t depth = 0;
  /// The nearest of each, itself included. No switch or continue construct is seen past a loop.
  ConstructId loop;
  ConstructId breakable_switch;
  ConstructId continuing;
};

/// The branches, and the edges from each header to its continue target and merge.
Edges<BlockId> structural_edges(const Function& function) {
  Edges<BlockId> edges = branch_edges(function);
  for (const BlockId id : function.blocks.ids()) {
    const Block& block = function.blocks[id];
    if (block.continue_block && block.continue_block != id)
      edges[id].push_back(block.continue_block);
    if (block.merge_block) edges[id].push_back(block.merge_block);
  }
  return edges;
}

class RuleChecker {
 public:
  RuleChecker(const Module& module, FunctionId id, bool is_maximal)
      : module_(module),
        function_(id),
        blocks_(module.functions[id].blocks),
        is_maximal_(is_maximal),
        edges_(structural_edges(module.functions[id])),
        tree_(edges_, BlockId(0)) {}

  std::vector<Violation> run() {
    // Each step takes for granted what those before it have checked.
    for (const auto step :
         {&RuleChecker::check_declarations, &RuleChecker::check_entries, &RuleChecker::check_cycles,
          &RuleChecker::check_loops, &RuleChecker::check_selections, &RuleChecker::check_exits,
          &RuleChecker::check_order_and_joins}) {
      if (found_.empty()) (this->*step)();
    }
    return std::move(found_);
  }

 private:
  bool is_full() const { return found_.size() >= kMostViolations; }

  /// In both texts, {0} is the block, {1} the target, and {2} onwards are the related blocks.
  void report(Rule rule, BlockId block, BlockId target, std::vector<BlockId> related,
              std::string_view message, std::string_view help) {
    if (is_full()) return;
    const auto name = [&](BlockId id) { return id ? id_name(module_, blocks_[id].label) : ""; };
    std::array<std::string, 5> names = {name(block), name(target)};
    std::ranges::transform(related, names.begin() + 2, name);
    const auto fill = [&](std::string_view text) {
      return fmt::format(fmt::runtime(text), names[0], names[1], names[2], names[3], names[4]);
    };
    found_.push_back(
        {rule, function_, block, target, std::move(related), fill(message), fill(help)});
  }

  std::string kind_of(BlockId header) const {
    if (blocks_[header].is_loop_header()) return "loop";
    return blocks_[header].terminator().opcode == spv::OpSwitch ? "switch" : "selection";
  }

  // What the merge instructions say.

  void check_declarations() {
    std::map<BlockId, BlockId> merge_of;
    std::map<BlockId, BlockId> continue_of;
    for (const BlockId id : blocks_.ids()) {
      check_merge_place(id);
      if (std::ranges::count(edges_[id], BlockId(0)) != 0) {
        report(Rule::BranchToEntry, id, BlockId(0), {},
               "{0} leads to {1}, the first block of the function",
               "put a new first block before {1}, with the variables and a branch to {1}");
      }
      const Block& block = blocks_[id];
      if (block.merge_block && !merge_of.emplace(block.merge_block, id).second) {
        const BlockId other = merge_of[block.merge_block];
        const auto [outer, inner] =
            tree_.dominates(id, other) ? std::pair(id, other) : std::pair(other, id);
        report(Rule::SharedMerge, inner, block.merge_block, {outer},
               "{1} is the merge block of two constructs: the " + kind_of(outer) +
                   " at {2} and the " + kind_of(inner) + " at {0}",
               "give {0} a merge block of its own, which only branches to {1}");
      }
      if (block.continue_block && tree_.reachable(id) &&
          !continue_of.emplace(block.continue_block, id).second) {
        report(Rule::MergeIsContinueTarget, id, block.continue_block,
               {continue_of[block.continue_block]},
               "{1} is the continue target of two loops, at {2} and at {0}",
               "give each loop a continue target of its own, which branches to its header");
      }
    }
    for (const auto& [target, loop] : continue_of) {
      const auto header = merge_of.find(target);
      if (header == merge_of.end() || target == loop || !tree_.reachable(header->second)) continue;
      report(Rule::MergeIsContinueTarget, header->second, target, {loop},
             "{1} is the merge block of the " + kind_of(header->second) +
                 " at {0}, and also the continue target of the loop at {2}",
             header->second == loop
                 ? "give the loop a merge block outside it, where its breaks lead"
                 : "give {0} a merge block of its own, which only branches to {1}");
    }
  }

  void check_merge_place(BlockId id) {
    const Block& block = blocks_[id];
    if (block.merge == nullptr) return;
    const auto is_merge = [](const Instruction& in) {
      return in.opcode == spv::OpLoopMerge || in.opcode == spv::OpSelectionMerge;
    };
    const spv::Op branch = block.terminator().opcode;
    const bool suits = branch == spv::OpBranchConditional ||
                       branch == (block.is_loop_header() ? spv::OpBranch : spv::OpSwitch);
    const std::string merge = opcode_name(block.merge->opcode);
    if (std::ranges::count_if(block.instructions, is_merge) > 1) {
      report(Rule::MisplacedMerge, id, {}, {}, "{0} has more than one merge instruction",
             "split it: keep the OpLoopMerge in {0}, and branch to a new block with the rest");
    } else if (block.merge + 1 != &block.terminator()) {
      report(Rule::MisplacedMerge, id, {}, {},
             "the " + merge + " of {0} does not stand just before its branch",
             "move it down to the end of the block");
    } else if (!suits) {
      report(Rule::MisplacedMerge, id, {}, {},
             "the " + merge + " of {0} is followed by " + opcode_name(branch),
             block.is_loop_header() ? "move that into a new block, and let {0} branch to it"
                                    : "remove the OpSelectionMerge: no lanes part here");
    }
  }

  // The ways in.

  void check_entries() {
    for (const BlockId header : tree_.order()) {
      const Block& block = blocks_[header];
      if (!block.merge_block || is_full()) continue;
      if (tree_.dominates(block.merge_block, header)) {
        report(Rule::MergeBeforeHeader, header, block.merge_block, {},
               "the " + kind_of(header) +
                   " at {0} names {1} as its merge, but is reached only "
                   "through {1}",
               "name the block after the construct as its merge, or add one");
      } else if (block.continue_block && !tree_.dominates(header, block.continue_block)) {
        report_side_entry(header, block.continue_block);
      } else if (!tree_.dominates(header, block.merge_block)) {
        report_side_entry(header, block.merge_block);
      }
    }
  }

  /// Finds the edge by which a path comes to `end` without passing the header.
  void report_side_entry(BlockId header, BlockId end) {
    const auto flood = [&](BlockId first, auto neighbours) {
      std::set<BlockId> seen = {first};
      for (std::vector<BlockId> work = {first}; !work.empty();) {
        const BlockId block = work.back();
        work.pop_back();
        for (const BlockId next : neighbours(block)) {
          if (next != end && !tree_.dominates(next, header) && seen.insert(next).second) {
            work.push_back(next);
          }
        }
      }
      return seen;
    };
    const auto after = flood(header, [&](BlockId id) -> auto& { return blocks_[id].successors; });
    const auto before = flood(end, [&](BlockId id) -> auto& { return tree_.predecessors(id); });
    for (const BlockId block : tree_.order()) {
      if (!before.contains(block) || (block != end && !after.contains(block))) continue;
      for (const BlockId from : tree_.predecessors(block)) {
        if (after.contains(from) || from == end || tree_.dominates(header, from)) continue;
        return report_entry(from, block, header);
      }
    }
    report_entry(tree_.parent(end), end, header);
  }

  void report_entry(BlockId from, BlockId block, BlockId header) {
    const bool at_merge = block == blocks_[header].merge_block;
    report(Rule::BranchIntoConstruct, from, block, {header},
           at_merge ? "the edge {0} -> {1} reaches the merge block of the " + kind_of(header) +
                          " at {2} without passing its header"
                    : "the edge {0} -> {1} branches into the " + kind_of(header) +
                          " at {2} without passing its header",
           at_merge ? "give {2} a merge block of its own, which only branches to {1}"
                    : "branch to {2} instead, with a flag that steers it to {1}; or give {0} its "
                      "own copy of {1}");
  }

  void check_cycles() {
    for (const BlockId from : tree_.order()) {
      for (const BlockId to : blocks_[from].successors) {
        if (!tree_.goes_back(from, to)) continue;
        if (!tree_.dominates(to, from)) {
          report(Rule::CycleWithTwoEntries, from, to, {tree_.parent(to)},
                 "the edge {0} -> {1} closes a cycle that can also be entered without passing {1}",
                 "give the cycle one header that every way in passes, with a variable that says "
                 "which block comes next");
        } else if (!blocks_[to].is_loop_header()) {
          report(Rule::BackEdgeWithoutLoop, from, to, {},
                 "the edge {0} -> {1} is a back edge, but {1} is no loop header: its OpLoopMerge "
                 "is missing",
                 "add an OpLoopMerge to {1}, which names the block after the loop as its merge "
                 "and {0} as its continue target");
        } else {
          latches_[to].push_back(from);
        }
      }
    }
    if (found_.empty() && tree_.order().size() < blocks_.size()) check_dead_cycles();
  }

  /// The validator also minds a back edge that nothing reaches.
  void check_dead_cycles() {
    Edges<BlockId> edges = edges_;
    std::vector<BlockId> roots;
    for (const BlockId id : blocks_.ids()) roots.push_back(id);
    std::ranges::reverse(roots);
    const BlockId start = edges.add(std::move(roots));
    const Dominators<BlockId> all(edges, start);
    for (const BlockId from : blocks_.ids()) {
      for (const BlockId to : blocks_[from].successors) {
        if (tree_.reachable(to) || !all.goes_back(from, to) || blocks_[to].is_loop_header())
          continue;
        report(Rule::BackEdgeWithoutLoop, from, to, {},
               "the edge {0} -> {1} is a back edge, but {1} is no loop header",
               "remove both blocks: nothing reaches them");
      }
    }
  }

  // Constructs.

  ConstructId open(ConstructKind kind, BlockId header, BlockId first, ConstructId parent) {
    Construct construct = parent ? constructs_[parent] : Construct{};
    const ConstructId id(constructs_.size());
    construct.kind = kind;
    construct.header = header;
    construct.first = first;
    construct.parent = parent;
    if (first == header) ++construct.depth;
    if (kind == ConstructKind::Loop) {
      construct.loop = id;
      construct.breakable_switch = {};
    }
    if (kind == ConstructKind::Switch) construct.breakable_switch = id;
    if (kind == ConstructKind::Continue) construct.continuing = id;
    return constructs_.add(construct);
  }

  /// A construct is what its header dominates, less what its merge does.
  void find_constructs() {
    around_.resize(blocks_.size());
    within_.resize(blocks_.size());
    for (const BlockId id : tree_.order()) {
      if (const BlockId parent = tree_.parent(id)) around_[id] = construct_under(parent, id);
      within_[id] = around_[id];
      const Block& block = blocks_[id];
      if (block.merge == nullptr) continue;
      const ConstructKind kind = block.is_loop_header() ? ConstructKind::Loop
                                 : block.terminator().opcode == spv::OpSwitch
                                     ? ConstructKind::Switch
                                     : ConstructKind::Selection;
      within_[id] = open(kind, id, id, around_[id]);
      if (constructs_[within_[id]].depth == kMaxDepth + 1) {
        report(Rule::NestingLimit, id, {}, {}, "the construct at {0} is nested too deeply",
               "move some of the code into a function");
      }
    }
  }

  ConstructId construct_under(BlockId parent, BlockId id) {
    const Block& above = blocks_[parent];
    if (id == above.merge_block) return around_[parent];
    if (id == above.continue_block)
      return open(ConstructKind::Continue, parent, id, within_[parent]);
    const bool is_case = above.merge != nullptr && above.terminator().opcode == spv::OpSwitch &&
                         tree_.predecessors(id).front() == parent;
    return is_case ? open(ConstructKind::Case, parent, id, within_[parent]) : within_[parent];
  }

  void check_loops() {
    find_constructs();
    for (const BlockId id : tree_.order()) {
      if (!blocks_[id].successors.empty() || !within_[id]) continue;
      const ConstructId continuing = constructs_[within_[id]].continuing;
      if (!continuing) continue;
      const spv::Op opcode = blocks_[id].terminator().opcode;
      const std::string what = site_kind(opcode)              ? "kill"
                               : opcode == spv::OpUnreachable ? "dead end"
                                                              : "return";
      report(Rule::ExitInContinueConstruct, id, {},
             {constructs_[continuing].header, constructs_[continuing].first},
             "{0} ends in a " + what + " (" + opcode_name(opcode) +
                 "), inside the continue construct that begins at {3} in the loop at {2}",
             "move the " + what +
                 " into the loop's body: name a later block, which only branches back to {2}, as "
                 "the continue target");
    }
    if (!found_.empty()) return;
    for (const BlockId id : tree_.order()) {
      if (blocks_[id].is_loop_header()) check_back_edges(id);
    }
  }

  void check_back_edges(BlockId header) {
    const BlockId continue_target = blocks_[header].continue_block;
    const std::vector<BlockId>& latches = latches_[header];
    if (latches.empty()) {
      return report(Rule::LoopBackEdge, header, {}, {continue_target},
                    "the loop at {0} has no back edge: its continue target {2} never leads back",
                    "let {2} branch to {0}, or remove the OpLoopMerge");
    }
    const auto is_stray = [&](BlockId latch) {
      const Construct& place = constructs_[within_[latch] ? within_[latch] : within_[header]];
      if (continue_target == header) return latch != header;
      return place.kind != ConstructKind::Continue || place.header != header;
    };
    const auto stray = std::ranges::find_if(latches, is_stray);
    if (latches.size() > 1) {
      const BlockId extra = stray != latches.end() ? *stray : latches.front();
      report(Rule::LoopBackEdge, extra, header,
             {continue_target, extra == latches.back() ? latches.front() : latches.back()},
             "the loop at {1} has more than one back edge: {0} -> {1} and {3} -> {1}",
             "let both branch to one continue target, and only that to {1}");
    } else if (stray != latches.end()) {
      report(Rule::LoopBackEdge, *stray, header, {continue_target},
             "the back edge {0} -> {1} is not at the end of the continue construct that begins at "
             "{2}",
             "let {0} branch to a new block that only branches to {1}, and name that as the "
             "continue target");
    } else {
      check_latch(latches.front(), header);
    }
  }

  void check_latch(BlockId latch, BlockId header) {
    for (const BlockId next : blocks_[latch].successors) {
      if (next == header || next == blocks_[header].merge_block) continue;
      report(Rule::LoopBackEdge, latch, next, {header, blocks_[header].merge_block},
             "{0} has the back edge of the loop at {2}, so the edge {0} -> {1} may lead only to "
             "its merge block {3}",
             "name {1} as the merge, or move the back edge into a new continue target");
    }
  }

  void check_selections() {
    for (const BlockId id : tree_.order()) {
      const Block& block = blocks_[id];
      if (block.merge != nullptr && !block.is_loop_header()) continue;
      const auto is_exit = [&](BlockId to) {
        if (tree_.goes_back(id, to) || falls_through(id, to)) return true;
        const Block& header = blocks_[tree_.parent(to)];
        return to == header.merge_block || to == header.continue_block;
      };
      if (block.terminator().opcode == spv::OpSwitch) {
        report(Rule::MissingMerge, id, {}, {}, "the switch in {0} has no OpSelectionMerge",
               "add an OpSelectionMerge before the OpSwitch, which names the block where the "
               "cases meet");
      } else if (block.successors.size() == 2 && std::ranges::none_of(block.successors, is_exit)) {
        report(Rule::MissingMerge, id, {}, block.successors,
               "{0} branches two ways, {0} -> {2} and {0} -> {3}, but has no OpSelectionMerge",
               block.is_loop_header()
                   ? "move the conditional branch into a new block after {0}, and give that an "
                     "OpSelectionMerge"
                   : "add an OpSelectionMerge before the branch, which names the block where the "
                     "two paths meet, or an unreachable one if they never do");
      }
    }
  }

  // The ways out.

  bool falls_through(BlockId from, BlockId to) const {
    if (!within_[from] || !around_[to] || within_[from] == around_[to]) return false;
    const Construct& source = constructs_[within_[from]];
    const Construct& target = constructs_[around_[to]];
    return source.kind == ConstructKind::Case && target.kind == ConstructKind::Case &&
           source.parent == target.parent && target.first == to;
  }

  const Block& header_of(ConstructId construct) const {
    return blocks_[constructs_[construct].header];
  }

  void check_exits() {
    for (const BlockId from : tree_.order()) {
      for (const BlockId to : blocks_[from].successors) {
        if (!tree_.goes_back(from, to) && within_[from] != around_[to]) check_exit(from, to);
      }
    }
    for (const BlockId id : tree_.order()) {
      if (found_.empty() && blocks_[id].terminator().opcode == spv::OpSwitch) check_case_order(id);
    }
  }

  void check_exit(BlockId from, BlockId to) {
    if (!within_[from]) return report_exit(from, to);
    const Construct& source = constructs_[within_[from]];
    if (source.loop && to == header_of(source.loop).merge_block && source.continuing &&
        constructs_[source.continuing].parent == source.loop) {
      const BlockId header = constructs_[source.loop].header;
      if (from == latches_[header].front()) return;
      return report(Rule::ExitInContinueConstruct, from, to,
                    {header, constructs_[source.continuing].first},
                    "the edge {0} -> {1} breaks out of the continue construct that begins at {3} "
                    "in the loop at {2}",
                    "leave from the back-edge block, or name that block as the continue target");
    }
    if (to == header_of(within_[from]).merge_block) return;
    if (source.kind == ConstructKind::Switch && from == source.header) {
      if (tree_.parent(to) == from) return;
      return report(Rule::BranchOutOfConstructs, from, to, {},
                    "the edge {0} -> {1} makes a case of a block outside the switch",
                    "add a block for that case, which only branches to {1}");
    }
    if (falls_through(from, to)) return note_fall_through(from, to);
    const bool is_break =
        source.breakable_switch && to == header_of(source.breakable_switch).merge_block;
    const bool is_loop_exit = source.loop && (to == header_of(source.loop).merge_block ||
                                              to == header_of(source.loop).continue_block);
    if (!is_break && !is_loop_exit) report_exit(from, to);
  }

  void report_exit(BlockId from, BlockId to) {
    std::set<ConstructId> holding;
    for (ConstructId id = around_[to]; id; id = constructs_[id].parent) holding.insert(id);
    std::vector<BlockId> left;
    for (ConstructId id = within_[from]; id && !holding.contains(id); id = constructs_[id].parent) {
      if (constructs_[id].first == constructs_[id].header) left.push_back(constructs_[id].header);
    }
    if (left.empty()) {
      for (ConstructId id = around_[to]; id && id != within_[from]; id = constructs_[id].parent) {
        const BlockId entered = constructs_[id].header;
        if (!tree_.dominates(blocks_[entered].merge_block, from)) continue;
        return report(Rule::BranchIntoConstruct, from, to, {entered, blocks_[entered].merge_block},
                      "the edge {0} -> {1} branches into the " + kind_of(entered) +
                          " at {2}, although that has ended at its merge block {3}",
                      "name the block where the paths meet, such as {1}, as the merge of {2}");
      }
      const BlockId header = constructs_[within_[from] ? within_[from] : around_[to]].header;
      return report(Rule::BranchIntoConstruct, from, to, {header},
                    "the edge {0} -> {1} goes from one part of the " + kind_of(header) +
                        " at {2} into the middle of another",
                    "give {0} its own copy of {1}, or move {1} after the merge block");
    }
    // A break passes through selections, so the construct to blame is a loop if there is one.
    const auto loop = std::ranges::find_if(left.begin(), left.end() - 1, [&](BlockId header) {
      return blocks_[header].is_loop_header();
    });
    const BlockId inner =
        loop != left.end() - 1 || blocks_[*loop].is_loop_header() ? *loop : left[0];
    const BlockId merge = blocks_[inner].merge_block;
    const std::string help =
        "set a flag and branch to {3}, the merge of {2}; test the flag there, and go on outwards "
        "one construct at a time";
    if (inner == left.back()) {
      report(Rule::BranchOutOfConstructs, from, to, {inner, merge},
             "the edge {0} -> {1} branches out of the " + kind_of(inner) +
                 " at {2}, past its merge block {3}",
             help);
    } else {
      report(Rule::BranchOutOfConstructs, from, to, {inner, merge, left.back()},
             "the edge {0} -> {1} branches out of two constructs at once: the " + kind_of(inner) +
                 " at {2} and the " + kind_of(left.back()) + " at {4}",
             help);
    }
  }

  void note_fall_through(BlockId from, BlockId to) {
    const BlockId source = constructs_[within_[from]].first;
    const BlockId next = falls_into_.emplace(source, to).first->second;
    const BlockId previous = fallen_from_.emplace(to, source).first->second;
    if (next != to) {
      report(Rule::FallThrough, from, to, {source, next},
             "the case at {2} falls into two cases, {3} and {1}",
             "move {1} after the switch, behind a flag");
    } else if (previous != source) {
      report(Rule::FallThrough, from, to, {source, previous},
             "two cases, {3} and {2}, fall into {1}", "move {1} after the switch, behind a flag");
    }
  }

  void check_case_order(BlockId header) {
    std::vector<BlockId> targets;
    for (const SwitchCase& entry : module_.cases_of(blocks_[header].terminator())) {
      const BlockId target = module_.block_id(entry.label);
      if (targets.empty() || targets.back() != target) targets.push_back(target);
    }
    const BlockId fallback = blocks_[header].successors.front();
    const bool default_has_place = std::ranges::count(targets, fallback) != 0;
    for (size_t at = 0; at < targets.size(); ++at) {
      BlockId next = falls_into_[targets[at]];
      if (next == fallback && !default_has_place) next = falls_into_[fallback];
      if (!next || (at + 1 < targets.size() && targets[at + 1] == next)) continue;
      report(Rule::FallThrough, header, next, {targets[at]},
             "the case at {2} falls into {1}, which does not come next in the switch at {0}",
             "list the values of {1} just after those of {2}");
    }
  }

  // The rest.

  void check_order_and_joins() {
    const Dominators<BlockId> real(branch_edges(module_.functions[function_]), BlockId(0));
    for (const BlockId id : real.order()) {
      if (real.parent(id) && real.parent(id) > id) {
        report(Rule::BlockOrder, id, {}, {real.parent(id)},
               "{0} stands before {2}, which dominates it", "move {0} down, after {2}");
      }
    }
    if (is_maximal_) check_joins();
  }

  void check_joins() {
    std::set<BlockId> may_join;
    Edges<BlockId> sources(blocks_.size());
    for (const BlockId id : blocks_.ids()) {
      const Block& block = blocks_[id];
      const spv::Op opcode = block.terminator().opcode;
      may_join.insert({block.merge_block, block.continue_block});
      if (block.is_loop_header()) may_join.insert(id);
      if (opcode == spv::OpSwitch)
        may_join.insert(block.successors.begin(), block.successors.end());
      for (const BlockId next : block.successors) sources[next].push_back(id);
      if (opcode == spv::OpBranchConditional && block.successors.size() == 1) {
        report(Rule::UndeclaredJoin, id, block.successors.front(), {},
               "both sides of the conditional branch in {0} lead to {1}", "use OpBranch");
      }
    }
    for (const BlockId id : blocks_.ids()) {
      if (sources[id].size() < 2 || may_join.contains(id)) continue;
      report(Rule::UndeclaredJoin, sources[id][1], id, {sources[id][0]},
             "the edges {2} -> {1} and {0} -> {1} join where no merge instruction says so",
             "make {1} the merge block of the selection at which the two paths part");
    }
  }

  const Module& module_;
  FunctionId function_;
  const Store<BlockId, Block>& blocks_;
  bool is_maximal_;
  const Edges<BlockId> edges_;
  const Dominators<BlockId> tree_;

  std::map<BlockId, std::vector<BlockId>> latches_;
  Store<ConstructId, Construct> constructs_;
  /// The innermost construct in which each block begins, and in which it ends.
  Store<BlockId, ConstructId> around_;
  Store<BlockId, ConstructId> within_;
  std::map<BlockId, BlockId> falls_into_;
  std::map<BlockId, BlockId> fallen_from_;
  std::vector<Violation> found_;
};

/// The functions that an entry point with maximal reconvergence reaches.
std::set<uint32_t> maximal_functions(const Module& module) {
  std::set<uint32_t> reached;
  std::vector<uint32_t> work;
  for (const EntryPoint& entry : module.entry_points) {
    if (entry.find_mode(kMaximallyReconverges) != nullptr) work.push_back(entry.function);
  }
  while (!work.empty()) {
    const uint32_t id = work.back();
    work.pop_back();
    if (!reached.insert(id).second) continue;
    for (const Instruction& in : module.function(id).instructions) {
      if (in.opcode == spv::OpFunctionCall) work.push_back(in.operand(0));
    }
  }
  return reached;
}

}  // namespace

const RuleInfo& info(Rule rule) { return kRules[static_cast<size_t>(rule)]; }

std::span<const RuleInfo> all_rules() { return kRules; }

std::vector<Violation> find_violations(const Module& module) {
  const std::set<uint32_t> maximal = maximal_functions(module);
  std::vector<Violation> all;
  for (const FunctionId id : module.functions.ids()) {
    const Function& function = module.functions[id];
    if (function.blocks.empty()) continue;
    std::ranges::move(RuleChecker(module, id, maximal.contains(function.id)).run(),
                      std::back_inserter(all));
  }
  return all;
}

}  // namespace gpuc::spirv
