// An invocation that goes on after a panic computes with wrong values, and others miss its stores.
// Either could keep a loop going for ever. So each exposed loop gets one of these:
//
//     skipped    if alive { while c { ... } }       it has no check, and no lane looks at another
//     left       while c && alive { ... }           by an exit that it has, so the graph is the
//     same left by all   while c && !doomed { barrier() }    it holds a barrier, or steers one
//
// A loop is left alone if it is short, or if it must run alike for all and is sure to end.
#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "middle/analysis/counter.h"
#include "middle/analysis/interval.h"
#include "middle/mir/editor.h"
#include "middle/mir/graph.h"
#include "middle/mir/reach.h"
#include "middle/panics/exposure.h"
#include "middle/panics/steps.h"

namespace gpuc::mir {
namespace {

/// A loop of at most this many turns is over soon enough.
constexpr Wide kShortLoop = 4096;

/// Who leaves a loop.
enum class Leavers : uint8_t { Nobody, Panicked, Subgroups, Doomed, DoomedOrLost };

struct BlockPlan {
  Leavers leavers = Leavers::Nobody;
  /// Where the block's branch sends them. If it is nothing, they return at the block's start.
  BlockId toward;
  /// These two are about the loop that follows the block.
  bool skips_loop = false;
  bool gives_up_if_doomed = false;
};

bool looks_at_other_lanes(const IntrinsicInfo& intrinsic) {
  return is_subgroup_operation(intrinsic.effect) || intrinsic.effect == Effect::Derivative;
}

class LoopPlanner {
 public:
  LoopPlanner(const Module& module, const Dependence& dependence, const Exposure& exposure,
              const Context& cx)
      : module_(module),
        dependence_(dependence),
        exposure_(exposure),
        cx_(cx),
        terms_(module, cx),
        barriers_(module, is_workgroup_barrier),
        convergent_(module, looks_at_other_lanes),
        matrices_(module, is_matrix_operation),
        may_wait_for_ever_(module.functions.size(), false) {}

  /// To be called for callees first.
  Store<BlockId, BlockPlan> plan(FunctionId id) {
    id_ = id;
    function_ = &module_.functions[id];
    plans_ = Store<BlockId, BlockPlan>(function_->blocks.size());
    waits_ = Store<BlockId, bool>(function_->blocks.size(), false);
    for (const BlockId block : function_->blocks.ids()) {
      waits_[block] = may_wait_for_ever(block);
      if (waits_[block]) may_wait_for_ever_[id] = true;
    }
    const Store<BlockId, bool> reachable = reachable_blocks(*function_);
    for (BlockId block(0); block.index < function_->blocks.size(); ++block.index) {
      const LoopMerge* loop = function_->loop_at(block);
      if (loop == nullptr || !exposure_.is_exposed(id, block) || !reachable[loop->continuing])
        continue;
      plan_loop(block, reachable[loop->merge]);
      if (plans_[block_before_loop(block)].skips_loop) block = loop->continuing;
    }
    return std::move(plans_);
  }

 private:
  LoopId loop_of(BlockId header) const {
    return std::get<LoopId>(function_->blocks[header].construct);
  }

  template <class Test>
  bool any_block(BlockId header, Test test) const {
    for (BlockId block = header; block < function_->merge_of(header); ++block.index) {
      if (test(block)) return true;
    }
    return false;
  }

  bool holds(BlockId header, const Reach& operations) const {
    return any_block(header, [&](BlockId block) { return bool(operations.in(*function_, block)); });
  }

  bool is_finite(BlockId header, const std::optional<Counter>& counter) const {
    return function_->loop_at(header)->source.is_finite ||
           (counter && surely_ends(*counter, cx_.constants));
  }

  /// Whether the block begins or calls a loop that a missing store of another's could keep going.
  bool may_wait_for_ever(BlockId block) {
    const auto calls_one = [&](ValueId value) {
      return function_->insts[value].op == Op::Call &&
             may_wait_for_ever_[function_->insts[value].callee()];
    };
    return std::ranges::any_of(function_->insts_of(block), calls_one) ||
           (function_->loop_at(block) != nullptr &&
            dependence_.follows_others(id_, loop_of(block)) &&
            !is_finite(block, find_counter(module_, id_, block, terms_)));
  }

  /// Whether no panic can change the term: it comes from the host, by no index and no division.
  bool is_beyond_panics(TermId id, int depth = 8) const {
    const Term term = terms_[id];
    if (depth == 0 || term.kind == Term::Kind::Value || term.kind == Term::Kind::Element ||
        term.is(BinaryOp::Div) || term.is(BinaryOp::Rem)) {
      return false;
    }
    return std::ranges::all_of(
        term.parts, [&](TermId part) { return !part || is_beyond_panics(part, depth - 1); });
  }

  /// Whether the loop ends after a panic if it does without one.
  bool ends_all_the_same(BlockId header, const std::optional<Counter>& counter) {
    if (is_finite(header, counter)) return true;
    // An assertion may be all that keeps a stride of 0 from the loop.
    const auto asserts = [](const Function& each) {
      return each.has_checks && !each.messages.empty();
    };
    if (std::ranges::any_of(module_.functions, asserts)) return false;
    if (!counter || !is_beyond_panics(terms_.of(id_, counter->stride))) return false;
    const bool climbs = counter->step == BinaryOp::Add && counter->test == BinaryOp::Lt;
    return climbs || (is_beyond_panics(terms_.of(id_, counter->start)) &&
                      is_beyond_panics(terms_.of(id_, counter->bound)));
  }

  bool is_short(const std::optional<Counter>& counter) const {
    if (!counter || !surely_ends(*counter, cx_.constants)) return false;
    if (counter->step == BinaryOp::Div || counter->step == BinaryOp::Shr) return true;
    if (!counter->start.constant() || !counter->bound.constant()) return false;
    const Wide turns = Wide{cx_.constants.integer(counter->bound.constant())} -
                       cx_.constants.integer(counter->start.constant());
    return (counter->step == BinaryOp::Add ? turns : -turns) >= 0 &&
           turns * turns <= kShortLoop * kShortLoop;
  }

  bool names_a_global(BlockId block) const {
    return std::ranges::any_of(function_->insts_of(block), [&](ValueId value) {
      const auto operands = function_->operands_of(value);
      return !operands.empty() && operands[0].place() &&
             function_->places[function_->root_of(operands[0].place())].kind == Place::Kind::Global;
    });
  }

  void plan_loop(BlockId header, bool has_exit) {
    const std::optional<Counter> counter = find_counter(module_, id_, header, terms_);
    const bool has_barrier = holds(header, barriers_);
    if (has_barrier || dependence_.steers(id_, loop_of(header))) {
      if (!ends_all_the_same(header, counter)) {
        plan_way_out(header, has_barrier ? Leavers::Doomed : Leavers::DoomedOrLost);
      }
      return;
    }
    BlockPlan& before = plans_[block_before_loop(header)];
    before.gives_up_if_doomed =
        any_block(header, [&](BlockId block) { return bool(waits_[block]); });
    const bool can_skip = has_exit &&
                          !exposure_.may_panic(id_, header, function_->merge_of(header)) &&
                          !holds(header, convergent_);
    if (is_short(counter)) {
      // One test for the whole loop is cheaper than one for each access.
      before.skips_loop =
          can_skip && any_block(header, [&](BlockId block) { return names_a_global(block); });
    } else if (can_skip) {
      before.skips_loop = true;
    } else {
      plan_way_out(header, holds(header, matrices_) ? Leavers::Subgroups : Leavers::Panicked);
    }
  }

  /// Finds the fewest branches that must be overruled for every way from the header to leave the
  /// loop. An inner loop counts as one step, as it has a plan of its own.
  void plan_way_out(BlockId header, Leavers leavers) {
    constexpr uint32_t kNever = UINT32_MAX / 2;
    const LoopMerge loop = *function_->loop_at(header);
    std::vector<uint32_t> costs(loop.merge.index - header.index);
    std::vector<BlockId> overruled(costs.size());
    const auto cost = [&](BlockId block) {
      return block == header ? kNever : block == loop.merge ? 0 : costs[block.index - header.index];
    };
    const auto for_each_next = [&](BlockId block, auto visit) {
      if (block != header && function_->loop_at(block) != nullptr)
        return visit(function_->merge_of(block));
      for_each_target(*function_, block, visit);
    };
    for (BlockId block = loop.continuing; block.index + 1 > header.index; --block.index) {
      const bool is_dead_end =
          std::holds_alternative<Unreachable>(function_->blocks[block].terminator);
      uint32_t worst = is_dead_end ? kNever : 0;
      BlockId best;
      for_each_next(block, [&](BlockId next) {
        const uint32_t each = next > block ? cost(next) : kNever;
        worst = std::max(worst, each);
        if (each < kNever && (!best || each < cost(best))) best = next;
      });
      const bool overrules = best && cost(best) + 1 < worst;
      costs[block.index - header.index] = overrules ? cost(best) + 1 : worst;
      if (overrules) overruled[block.index - header.index] = best;
    }
    if (costs[0] >= kNever) {
      plans_[header].leavers = leavers;
      return;
    }
    std::vector<bool> is_passed(costs.size() + 1);
    is_passed[0] = true;
    for (BlockId block = header; block < loop.merge; ++block.index) {
      if (!is_passed[block.index - header.index]) continue;
      const auto pass = [&](BlockId next) { is_passed[next.index - header.index] = true; };
      if (const BlockId toward = overruled[block.index - header.index]) {
        plans_[block].leavers = leavers;
        plans_[block].toward = toward;
        pass(toward);
      } else {
        for_each_next(block, pass);
      }
    }
  }

  const Module& module_;
  const Dependence& dependence_;
  const Exposure& exposure_;
  const Context& cx_;
  Terms terms_;
  const Reach barriers_;
  const Reach convergent_;
  const Reach matrices_;
  Store<FunctionId, bool> may_wait_for_ever_;
  FunctionId id_;
  const Function* function_ = nullptr;
  Store<BlockId, BlockPlan> plans_;
  Store<BlockId, bool> waits_;
};

class LoopRewriter {
 public:
  LoopRewriter(Function& function, FunctionId id, Flags& flags, Context& cx)
      : function_(function), id_(id), flags_(flags), cx_(cx), editor_(function, cx) {}

  void run(const Store<BlockId, BlockPlan>& plans) {
    BlockId loop_merge;
    for (const BlockId block : plans.ids()) {
      const BlockPlan& plan = plans[block];
      const std::vector<ValueId> rest = editor_.begin(block);
      const bool is_skipped = loop_merge && block < loop_merge;
      if (is_skipped || block == loop_merge) note_definitions(block, block == loop_merge);
      if (block == loop_merge) {
        editor_.close_if(skips_.back().merge);
        loop_merge = {};
      }
      if (plan.leavers != Leavers::Nobody && !plan.toward) {
        editor_.close_if(editor_.open_if(leaves(plan.leavers)), editor_.any_return());
      }
      for (const ValueId value : rest) editor_.keep(value);
      if (plan.toward) overrule(leaves(plan.leavers), plan.toward);
      if (plan.gives_up_if_doomed) give_up_if_doomed();
      if (plan.skips_loop) {
        const BlockId header(block.index + 1);
        loop_merge = function_.merge_of(header);
        skips_.push_back({header, loop_merge, editor_.open_if(load(Flag::Alive))});
      }
      editor_.end();
    }
    if (!skips_.empty()) carry_results_out();
    editor_.finish();
    if (std::ranges::any_of(plans, [](const BlockPlan& plan) { return bool(plan.toward); }))
      set_unset_variables();
  }

 private:
  /// A skipped loop is the old blocks from `header` to `last`, of which only the phis are inside.
  struct Skip {
    BlockId header;
    BlockId last;
    /// Of the new `if`.
    BlockId merge;
    std::vector<ValueId> phis = {};
  };
  struct Inner {
    size_t skip;
    ValueId phi;
  };

  Operand load(Flag flag) { return editor_.load(flags_.place(id_, flag)); }

  Operand give_up_if_doomed() {
    const Operand doomed = load(Flag::Doomed);
    const Operand alive = load(Flag::Alive);
    editor_.store(flags_.place(id_, Flag::Alive),
                  editor_.binary(BinaryOp::BitAnd, alive, editor_.negate(doomed)));
    return doomed;
  }

  /// Those who are sent out of a loop may run code on the way that they should not, so they count
  /// as having panicked.
  Operand leaves(Leavers leavers) {
    if (leavers == Leavers::Panicked) return editor_.negate(load(Flag::Alive));
    if (leavers == Leavers::Subgroups) {
      // A cooperative matrix needs all of its lanes, so they leave together.
      const Operand all =
          editor_.intrinsic(Intrinsic::subgroup_all, id_, ty::kBool, {load(Flag::Alive)});
      editor_.store(flags_.place(id_, Flag::Alive), all);
      return editor_.negate(all);
    }
    const Operand doomed = give_up_if_doomed();
    return leavers == Leavers::Doomed ? doomed
                                      : editor_.binary(BinaryOp::BitOr, doomed, load(Flag::Lost));
  }

  void overrule(Operand leaving, BlockId toward) {
    if (auto* branch = std::get_if<Branch>(&editor_.terminator)) {
      branch->condition =
          branch->if_true == toward
              ? editor_.binary(BinaryOp::BitOr, branch->condition, leaving)
              : editor_.binary(BinaryOp::BitAnd, branch->condition, editor_.negate(leaving));
      return;
    }
    auto& choice = std::get<Switch>(editor_.terminator);
    const auto cases = function_.case_lists[choice.cases];
    const auto named = std::ranges::find(cases, toward, &Case::target);
    uint64_t value = named != cases.end() ? named->value : 0;
    while (named == cases.end() && std::ranges::count(cases, value, &Case::value) != 0) ++value;
    const Operand selector =
        editor_.number(value, function_.type_of(choice.selector, cx_.constants));
    choice.selector = editor_.select(leaving, selector, choice.selector);
  }

  /// A lane that is sent the wrong way may read a variable that the right way would have set, and
  /// SPIR-V gives no meaning to a branch on an undefined value.
  void set_unset_variables() {
    for (const Inst& inst : function_.insts) {
      if (inst.op != Op::Phi) continue;
      for (Operand& incoming : function_.operand_lists[inst.operands]) {
        if (function_.is_undefined(incoming)) incoming = editor_.zero(inst.type);
      }
    }
  }

  void note_definitions(BlockId block, bool only_phis) {
    for (const ValueId value : function_.insts_of(block)) {
      if (!only_phis || function_.insts[value].op == Op::Phi) inner_[value] = {skips_.size() - 1};
    }
  }

  /// What stands for an operand after the loop that defined it: 0 for those who skipped the loop.
  Operand carried(Operand operand, std::optional<size_t> user) {
    if (const PlaceId id = operand.place()) {
      Place place = function_.places[id];
      const Place before = place;
      if (place.base) place.base = carried(place.base, user).place();
      place.element = carried(place.element, user);
      return place.base == before.base && place.element == before.element
                 ? id
                 : function_.places.add(place);
    }
    const auto found = inner_.find(operand.value());
    if (found == inner_.end() || found->second.skip == user) return operand;
    Inner& inner = found->second;
    if (!inner.phi) {
      const Inst inst = function_.insts[operand.value()];
      inner.phi = function_.add(Op::Phi, inst.type, inst.span, {editor_.zero(inst.type), operand});
      skips_[inner.skip].phis.push_back(inner.phi);
    }
    return inner.phi;
  }

  void carry_results_out() {
    Store<BlockId, std::optional<size_t>> skip_of(function_.blocks.size());
    for (size_t i = 0; i < skips_.size(); ++i) {
      for (BlockId block = skips_[i].header; block <= skips_[i].last; ++block.index)
        skip_of[block] = i;
    }
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId value : function_.insts_of(block)) {
        for (uint32_t i = 0; i < function_.insts[value].operands.size; ++i) {
          const Operand operand = carried(function_.operands_of(value)[i], skip_of[block]);
          function_.operand_lists[function_.insts[value].operands][i] = operand;
        }
      }
      if (Operand* operand = operand_of(function_.blocks[block].terminator)) {
        *operand = carried(*operand, skip_of[block]);
      }
    }
    for (const Skip& skip : skips_) function_.prepend(skip.merge, skip.phis);
  }

  Function& function_;
  FunctionId id_;
  Flags& flags_;
  Context& cx_;
  Editor editor_;
  std::vector<Skip> skips_;
  /// The values that skipped loops define.
  std::unordered_map<ValueId, Inner> inner_;
};

}  // namespace

void end_loops(Module& module, const Dependence& dependence, Flags& flags, Context& cx) {
  const Exposure exposure(module, flags);
  LoopPlanner planner(module, dependence, exposure, cx);
  for (const FunctionId id : module.callees_first) {
    const Store<BlockId, BlockPlan> plans = planner.plan(id);
    Function& function = module.functions[id];
    if (exposure.concerns(id) && !function.loops.empty())
      LoopRewriter(function, id, flags, cx).run(plans);
  }
}

}  // namespace gpuc::mir
