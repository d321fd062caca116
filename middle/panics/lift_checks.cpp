// A counted loop whose checks are all on `counter + something fixed` passes them for a number of
// turns that is known before it starts. If it writes no memory, a panic may as well come first:
//
//     for i in 0..n { sum += a[i]; }        check(n <= a.len()); for i in 0..n { sum += a[i]; }
//
// If each turn writes only after its checks, the loop runs the turns that pass, and then panics:
//
//     for i in 0..n { a[i] = 0; }           for i in 0..n.min(a.len()) { a[i] = 0; } check(n <=
//     a.len());
#include <algorithm>

#include "middle/analysis/counter.h"
#include "middle/mir/editor.h"
#include "middle/mir/graph.h"
#include "middle/panics/steps.h"

namespace gpuc::mir {
namespace {

/// A longer expression is not copied out of its loop.
constexpr int kLargestHoisted = 32;

/// From least to most in the way of moving a check.
enum class Conduct : uint8_t { Computes, Writes, Other };

struct Lift {
  BlockId header;
  Counter counter;
  std::vector<ValueId> checks;
  bool writes = false;
};

class Lifter {
 public:
  Lifter(Module& module, const Dependence& dependence, Context& cx)
      : module_(module),
        dependence_(dependence),
        cx_(cx),
        terms_(module, cx),
        conduct_(module.functions.size(), Conduct::Computes) {}

  void run() {
    for (const FunctionId id : module_.callees_first) {
      id_ = id;
      function_ = &module_.functions[id];
      note_conduct();
      if (!function_->has_checks || function_->loops.empty()) continue;
      const Dominance dominance(*function_, Predecessors(*function_));
      std::vector<Lift> lifts;
      for (const BlockId block : function_->blocks.ids()) {
        if (function_->loop_at(block) == nullptr) continue;
        if (auto lift = plan(block, dominance)) lifts.push_back(std::move(*lift));
      }
      for (const Lift& lift : lifts) apply(lift);
    }
  }

 private:
  Conduct conduct_of(ValueId value) const {
    const Inst& inst = function_->insts[value];
    if (inst.op == Op::Call) return conduct_[inst.callee()];
    if (inst.op == Op::Store) {
      const PlaceId root = function_->root_of(function_->operands_of(value)[0].place());
      return function_->places[root].kind == Place::Kind::Global ? Conduct::Writes
                                                                 : Conduct::Computes;
    }
    if (inst.op != Op::Intrinsic || info(inst.intrinsic).effect < Effect::Write)
      return Conduct::Computes;
    return info(inst.intrinsic).effect == Effect::Write ? Conduct::Writes : Conduct::Other;
  }

  bool ends_invocation(BlockId block) const {
    return std::holds_alternative<Kill>(function_->blocks[block].terminator);
  }

  void note_conduct() {
    Conduct& all = conduct_[id_];
    for (const BlockId block : function_->blocks.ids()) {
      if (ends_invocation(block)) all = Conduct::Other;
      for (const ValueId value : function_->insts_of(block)) all = std::max(all, conduct_of(value));
    }
  }

  std::optional<Lift> plan(BlockId header, const Dominance& dominance) {
    const LoopMerge& loop = *function_->loop_at(header);
    const std::optional<Counter> counter = find_counter(module_, id_, header, terms_);
    if (!counter || counter->test != BinaryOp::Lt || counter->step != BinaryOp::Add ||
        !surely_ends(*counter, cx_.constants) ||
        Types::bits(function_->insts[counter->phi].type) != 32) {
      return {};
    }
    Lift lift{header, *counter};
    int exits = 0;
    for (BlockId block = header; block < loop.merge; ++block.index) {
      for_each_target(*function_, block, [&](BlockId target) { exits += target == loop.merge; });
      if (ends_invocation(block) ||
          std::holds_alternative<Return>(function_->blocks[block].terminator)) {
        return {};
      }
      for (const ValueId value : function_->insts_of(block)) {
        if (!is_check(function_->insts[value])) {
          if (conduct_of(value) == Conduct::Other) return {};
          lift.writes |= conduct_of(value) == Conduct::Writes;
        } else if (!lift.writes && block > counter->tested_in &&
                   dominance.dominates(block, loop.continuing) && follows_counter(value, lift)) {
          lift.checks.push_back(value);
        } else {
          return {};
        }
      }
    }
    int fuel = kLargestHoisted;
    if (exits != 1 || lift.checks.empty() || slope(counter->bound, lift, fuel) != 0) return {};
    // A new bound would keep a driver from unrolling the loop, or change what steers a barrier.
    const bool keeps_bound =
        (counter->start.constant() && counter->bound.constant()) ||
        dependence_.steers(id_, std::get<LoopId>(function_->blocks[header].construct));
    return lift.writes && keeps_bound ? std::nullopt : std::optional(std::move(lift));
  }

  bool follows_counter(ValueId check, const Lift& lift) {
    const auto operands = function_->operands_of(check);
    int fuel = kLargestHoisted;
    return function_->insts[check].intrinsic == Intrinsic::check_index &&
           slope(operands[1], lift, fuel) == 1 && slope(operands[2], lift, fuel) == 0;
  }

  /// By how much a value grows in each turn. Nothing unless it can be computed before the loop.
  std::optional<int> slope(Operand operand, const Lift& lift, int& fuel) {
    if (operand.place()) {
      const Place& place = function_->places[operand.place()];
      if (place.element) return {};
      return place.base ? slope(place.base, lift, fuel) : 0;
    }
    const ValueId value = operand.value();
    if (!value || terms_.block_of(id_, value) < lift.header) return 0;
    if (value == lift.counter.phi) return 1;
    const Inst& inst = function_->insts[value];
    if (--fuel < 0 || inst.op == Op::Phi ||
        (inst.op == Op::Binary && is_division(inst.binary_op()))) {
      return {};
    }
    std::vector<int> slopes;
    for (const Operand each : function_->operands_of(value)) {
      const std::optional<int> part = slope(each, lift, fuel);
      if (!part) return {};
      slopes.push_back(*part);
    }
    if (terms_.is_fixed_before(terms_.of(id_, value), lift.header)) return 0;
    if (!Types::is_integer(inst.type) || Types::bits(inst.type) != 32) return {};
    if (inst.op == Op::Cast && slopes[0] != 0) return slopes[0];
    if (inst.op != Op::Binary) return {};
    if (inst.binary_op() == BinaryOp::Add) return slopes[0] + slopes[1];
    return inst.binary_op() == BinaryOp::Sub ? std::optional(slopes[0] - slopes[1]) : std::nullopt;
  }

  /// A copy, before the loop, of what a value is in the first turn.
  Operand hoist(Operand operand, const Lift& lift, Editor& editor) {
    const ValueId value = operand.value();
    if (!value || terms_.block_of(id_, value) < lift.header) return operand;
    if (value == lift.counter.phi) return lift.counter.start;
    Inst copy = function_->insts[value];
    const auto given = function_->operands_of(value);
    std::vector<Operand> operands(given.begin(), given.end());
    for (Operand& each : operands) each = hoist(each, lift, editor);
    copy.operands = function_->operand_lists.add(operands);
    const ValueId made = function_->insts.add(copy);
    editor.keep(made);
    return made;
  }

  void apply(const Lift& lift) {
    const FunctionId id = id_;
    const BlockId merge = function_->merge_of(lift.header);
    const TypeId counted = function_->insts[lift.counter.phi].type;
    Editor editor(*function_, cx_);
    // `high - low` as a `usize`, or 0 if that is negative.
    const auto distance = [&](Operand low, Operand high, TypeId type) {
      if (low == editor.number(0, type) && !Types::is_signed(type))
        return editor.cast(high, ty::kUsize);
      const Intrinsic max = Types::is_signed(type) ? Intrinsic::s_max : Intrinsic::u_max;
      const Operand end = editor.intrinsic(max, id, type, {low, high});
      return editor.cast(editor.binary(BinaryOp::Sub, end, low), ty::kUsize);
    };

    for (const ValueId value : editor.begin(block_before_loop(lift.header))) editor.keep(value);
    const Operand turns =
        distance(lift.counter.start, hoist(lift.counter.bound, lift, editor), counted);
    Operand passing = turns;
    std::vector<ValueId> lifted;
    for (const ValueId check : lift.checks) {
      Inst copy = function_->insts[check];
      editor.at = copy.span;
      const Operand first = hoist(function_->operands_of(check)[1], lift, editor);
      const Operand length = hoist(function_->operands_of(check)[2], lift, editor);
      const Operand room = distance(first, length, ty::kUsize);
      const Operand fits = editor.binary(BinaryOp::Le, turns, room);
      const Operand failing = editor.binary(BinaryOp::Add, first, room);
      copy.operands = function_->operand_lists.add({fits, failing, length});
      lifted.push_back(function_->insts.add(copy));
      passing = editor.intrinsic(Intrinsic::u_min, id, ty::kUsize, {passing, room});
    }
    if (lift.writes) {
      const Operand bound =
          editor.binary(BinaryOp::Add, lift.counter.start, editor.cast(passing, counted));
      for (Operand& side :
           function_->operand_lists[function_->insts[lift.counter.comparison].operands]) {
        if (side != Operand(lift.counter.phi)) side = bound;
      }
      editor.end();
      const std::vector<ValueId> rest = editor.begin(merge);
      lifted.insert(lifted.end(), rest.begin(), rest.end());
    }
    for (const ValueId value : lifted) editor.keep(value);
    editor.end();
    for (BlockId block = lift.header; block < merge; ++block.index) {
      function_->keep_insts(
          block, [&](ValueId value) { return std::ranges::count(lift.checks, value) == 0; });
    }
  }

  Module& module_;
  const Dependence& dependence_;
  Context& cx_;
  Terms terms_;
  Store<FunctionId, Conduct> conduct_;
  FunctionId id_;
  Function* function_ = nullptr;
};

}  // namespace

void lift_checks(Module& module, const Dependence& dependence, Context& cx) {
  Lifter(module, dependence, cx).run();
}

}  // namespace gpuc::mir
