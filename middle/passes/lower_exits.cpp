// A SPIR-V branch may leave only the nearest loop, or the nearest switch or labelled block. A
// longer exit sets a flag and leaves that one, and the flag is tested at its merge:
//
//     'a: loop { loop { if c { A(); break 'a; } } B(); }
//     'a: loop { loop { if c { A(); out = true; break; } } if out { break; } B(); }
//
// The lanes that set the flag run nothing of the user's until they arrive, so every operation keeps
// its lanes. A portable loop sends all its exits through its continuing block in the same way,
// which puts `A` on the graph's cycle, where no optimiser takes it for code after the loop:
//
//     do { if c { A(); leave = true; continue; } } while !leave;
#include <algorithm>
#include <ranges>

#include "middle/mir/graph.h"
#include "middle/mir/reach.h"
#include "middle/passes/carried_exits.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

/// A jump, or the return, kill or dead end that a portable loop puts off until after its merge.
struct Exit {
  Terminator terminator;
  Span span;

  BlockId target() const {
    const auto* jump = std::get_if<Jump>(&terminator);
    return jump != nullptr ? jump->target : BlockId();
  }
  bool same_way(const Exit& other) const {
    return terminator.index() == other.terminator.index() && target() == other.target();
  }
};

/// A loop, switch or labelled block around the current block.
struct Breakable {
  BlockId header;
  BlockId merge;
  BlockId continuing;  ///< of a loop
  bool is_portable = false;
  PlaceId leave;
  /// The exits that go on from its merge, each with its flag.
  std::vector<std::pair<Exit, PlaceId>> onward;
};

class ExitLowering {
 public:
  ExitLowering(Function& function, const Store<LoopId, bool>& is_portable)
      : function_(function), is_portable_(is_portable), reachable_(reachable_blocks(function)) {}

  void run() {
    for (const BlockId original : reachable_.ids()) {
      BlockId block = original;
      order_.push_back(block);
      if (!open_.empty() && open_.back().merge == block) block = close(block);
      if (!block || !reachable_[original]) continue;
      if (!open_.empty() && open_.back().continuing == block) continue;
      if (is_breakable(function_, block)) open(block);
      lower_terminator(block);
    }
    if (order_.size() != reachable_.size()) reorder_blocks(function_, order_);
  }

 private:
  void open(BlockId header) {
    Breakable construct{header, function_.merge_of(header)};
    if (const LoopMerge* loop = function_.loop_at(header)) {
      construct.continuing = loop->continuing;
      construct.is_portable = is_portable_[std::get<LoopId>(function_.blocks[header].construct)];
    }
    open_.push_back(std::move(construct));
  }

  BlockId add_block(const Block& block = {}) {
    order_.push_back(function_.blocks.add(block));
    return order_.back();
  }

  void store(BlockId block, PlaceId place, Operand value, Span span) {
    function_.append(block, function_.add(Op::Store, ty::kUnit, span, {place, value}));
  }

  Operand load(BlockId block, PlaceId place, Span span) {
    const ValueId value = function_.add(Op::Load, function_.places[place].type, span, {place});
    function_.append(block, value);
    return value;
  }

  /// Cleared in the header, which no lane that has set it passes again, so that it needs no phi
  /// there.
  PlaceId add_flag(const Breakable& construct, std::string_view name, Span span) {
    const PlaceId flag = function_.add_local({name, ty::kBool, span});
    store(construct.header, flag, Constants::kFalse, span);
    return flag;
  }

  void lower_terminator(BlockId block) {
    Exit exit{function_.blocks[block].terminator, function_.blocks[block].span};
    if (open_.empty() || std::holds_alternative<Switch>(exit.terminator)) return;
    if (const auto* branch = std::get_if<Branch>(&exit.terminator)) {
      if (open_.back().is_portable && branch->if_false == open_.back().merge) {
        lower_loop_test(block, *branch, exit.span);
      }
      return;
    }
    if (first_hop(exit) == nullptr) return;
    if (const Operand* value = operand_of(exit.terminator)) {
      if (!result_) result_ = function_.add_local({"result", function_.result, exit.span});
      store(block, result_, *value, exit.span);
    }
    route(block, exit);
  }

  /// `while c` in a portable loop is `if !c { break }`, which needs a selection of its own.
  void lower_loop_test(BlockId block, Branch test, Span span) {
    const BlockId header = add_block();
    const BlockId failed = add_block();
    function_.blocks[block].terminator = Jump{header};
    function_.blocks[header] = {
        {}, SelectionMerge{test.if_true}, Branch{test.condition, test.if_true, failed}, span};
    route(failed, {Jump{test.if_false}, span});
  }

  /// The construct whose end the exit must go to first, or null if it can go directly.
  Breakable* first_hop(const Exit& exit) {
    const BlockId target = exit.target();
    if (!target && std::ranges::none_of(open_, &Breakable::is_portable)) return nullptr;
    const auto loop = std::ranges::find_if(
        std::views::reverse(open_), [](const Breakable& each) { return bool(each.continuing); });
    if (loop != open_.rend()) {
      if (target > loop->merge || (target == loop->merge && loop->is_portable)) return &*loop;
      if (target >= loop->continuing) return nullptr;
    }
    return target > open_.back().merge ? &open_.back() : nullptr;
  }

  /// Ends a block with the exit, or with the first hop of it.
  void route(BlockId block, Exit exit) {
    function_.blocks[block].span = exit.span;
    Breakable* hop = open_.empty() ? nullptr : first_hop(exit);
    if (hop == nullptr) {
      if (Operand* value = operand_of(exit.terminator)) *value = load(block, result_, exit.span);
      function_.blocks[block].terminator = exit.terminator;
      return;
    }
    if (exit.target() != hop->merge)
      store(block, flag_for(*hop, exit), Constants::kTrue, exit.span);
    if (hop->is_portable) {
      if (!hop->leave) hop->leave = add_flag(*hop, "leave", exit.span);
      store(block, hop->leave, Constants::kTrue, exit.span);
    }
    function_.blocks[block].terminator = Jump{hop->is_portable ? hop->continuing : hop->merge};
  }

  PlaceId flag_for(Breakable& construct, const Exit& exit) {
    for (const auto& [known, flag] : construct.onward) {
      if (known.same_way(exit)) return flag;
    }
    return construct.onward.emplace_back(exit, add_flag(construct, "exiting", exit.span)).second;
  }

  /// Puts the tests of a construct's flags at its merge. Gives the block that has what the merge
  /// had, if anything goes on from there.
  BlockId close(BlockId merge) {
    const Breakable construct = std::move(open_.back());
    open_.pop_back();
    if (construct.leave) {
      const Span span = function_.blocks[construct.header].span;
      const Operand leave = load(construct.continuing, construct.leave, span);
      function_.blocks[construct.continuing].terminator = Branch{leave, merge, construct.header};
    }
    if (construct.onward.empty()) return merge;

    const Block rest = std::exchange(function_.blocks[merge], {});
    BlockId test = merge;
    for (const auto& [exit, flag] : construct.onward) {
      if (!reachable_[merge] && flag == construct.onward.back().second) {
        route(test, exit);
        return {};
      }
      const Operand condition = load(test, flag, exit.span);
      const BlockId taken = add_block();
      const BlockId next = add_block();
      Block& header = function_.blocks[test];
      header = {header.insts, SelectionMerge{next}, Branch{condition, taken, next}, exit.span};
      route(taken, exit);
      test = next;
    }
    function_.blocks[test] = rest;
    return test;
  }

  Function& function_;
  const Store<LoopId, bool>& is_portable_;
  /// Of the blocks that were there at the start. Their ids keep their order until the end.
  const Store<BlockId, bool> reachable_;
  std::vector<BlockId> order_;
  std::vector<Breakable> open_;
  PlaceId result_;
};

Store<LoopId, bool> loops_that_reach(const Function& function, const Reach& operations) {
  Store<LoopId, bool> found(function.loops.size(), false);
  for (const BlockId header : function.blocks.ids()) {
    const auto* loop = std::get_if<LoopId>(&function.blocks[header].construct);
    if (loop == nullptr) continue;
    for (BlockId block = header; !found[*loop] && block < function.merge_of(header);
         ++block.index) {
      found[*loop] = static_cast<bool>(operations.in(function, block));
    }
  }
  return found;
}

}  // namespace

void lower_exits(Module& module, Reconvergence mode) {
  const Reach subgroup = subgroup_operations(module);
  const auto carried = find_carried_exits(module, subgroup);
  for (const FunctionId id : module.callees_first) {
    Function& function = module.functions[id];
    if (function.blocks.size() <= 1) continue;
    const Store<LoopId, bool> is_portable =
        mode == Reconvergence::Portable ? loops_that_reach(function, subgroup)
        : mode == Reconvergence::Auto   ? carried[id]
                                        : Store<LoopId, bool>(function.loops.size(), false);
    ExitLowering(function, is_portable).run();
  }
}

}  // namespace gpuc::mir
