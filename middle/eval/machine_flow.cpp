// The interpreter's assignments, patterns, branches and loops.
#include <fmt/format.h>

#include <algorithm>

#include "frontend/values/fold.h"
#include "middle/eval/machine.h"

namespace gpuc::thir {

/// The alternative to take at each `a | b` that a match meets. They advance like an odometer.
class Machine::Choices {
 public:
  uint32_t take(uint32_t count) {
    if (next_ == made_.size()) made_.push_back({0, count});
    return made_[next_++].taken;
  }
  /// It is false once all have been tried.
  bool advance() {
    while (!made_.empty() && ++made_.back().taken == made_.back().count) made_.pop_back();
    next_ = 0;
    return !made_.empty();
  }

 private:
  struct Choice {
    uint32_t taken;
    uint32_t count;
  };
  std::vector<Choice> made_;
  size_t next_ = 0;
};

// ---- Assignment ----

bool Machine::eval_assign(const Assign& assign) {
  const bool is_scalar = Types::is_scalar(type_of(assign.place));
  Cell value = 0;
  if (is_scalar ? !eval_scalar(assign.value, value) : !eval(assign.value)) return false;
  Place place;
  if (const auto* use = std::get_if<Use>(&(*this)[assign.place].node)) {
    // A function gets this check on its MIR, but a constant's own expression never has any.
    const Variable& variable = code().variables[use->variable];
    if (frame_->caller == nullptr && slot(use->variable).has_value && !variable.is_mutable) {
      return fail(Code::evaluation_failed, (*this)[assign.place].span,
                  fmt::format("`{}` is assigned twice, but is not `mut`", variable.name),
                  fmt::format("declare it as `mut {}`", variable.name));
    }
    place = initialise(use->variable);
  } else if (!find(assign.place, Access::Write, place)) {
    return false;
  }
  if (is_scalar) {
    *cells_at(place.address) = value;
  } else {
    pop_into(place);
  }
  return true;
}

bool Machine::eval_let(const Let& let) {
  if (!let.value) {
    declare(let.pattern);
    return true;
  }
  const auto* binding = std::get_if<Binding>(&code().patterns[let.pattern].node);
  if (binding != nullptr && !binding->by_reference && !binding->inner) {
    if (!eval(let.value)) return false;
    pop_into(initialise(binding->variable));
    return true;
  }
  Place value;
  return find(let.value, Access::Read, value) && matches(let.pattern, value);
}

/// In a loop, the variables of a `let` with no value must forget those of the turn before.
void Machine::declare(PatternId pattern) {
  const auto& node = code().patterns[pattern].node;
  if (const auto* binding = std::get_if<Binding>(&node)) slot(binding->variable).has_value = false;
  if (const auto* members = std::get_if<Members>(&node)) {
    for (const PatternId member : code().pattern_lists[members->members]) declare(member);
  }
}

// ---- Patterns ----

bool Machine::holds(BinaryOp op, const Place& value, ConstId bound) {
  return *scalar::binary(op, cx_.types.scalar_of(value.type), *cells_at(value.address),
                         cx_.constants[bound].bits) != 0;
}

bool Machine::bind(const Binding& binding, Place value) {
  if (binding.by_reference) {
    if (value.address >= kShared && cx_.types[code().variables[binding.variable].type].is_mutable) {
      if (!push(value)) return false;
      value.address = allocate(value.type);  // a `ref mut` gets its own copy of a constant
      pop_into(value);
    }
    push_reference(value);
  } else if (!push(value)) {
    return false;
  }
  pop_into(initialise(binding.variable));
  return true;
}

bool Machine::matches(PatternId id, Place value, Choices* choices) {
  if (!spend(0)) return false;
  const Pattern& pattern = code().patterns[id];
  return std::visit(
      Overloaded{
          [&](const Wildcard&) { return true; },
          [&](const Binding& p) {
            return bind(p, value) && (!p.inner || matches(p.inner, value, choices));
          },
          [&](const Range& p) {
            return holds(BinaryOp::Ge, value, p.low) &&
                   holds(p.excludes_high ? BinaryOp::Lt : BinaryOp::Le, value, p.high);
          },
          [&](const Members& p) {
            for (uint32_t i = 0; const PatternId member : code().pattern_lists[p.members]) {
              if (!matches(member, member_of(value, i++), choices)) return false;
            }
            return true;
          },
          [&](const Elements& p) { return matches_elements(p, value, choices); },
          [&](const Pointee& p) {
            return follow(cells_at(value.address), pattern.type, value) &&
                   matches(p.inner, value, choices);
          },
          [&](const Alternatives& p) {
            const auto all = code().pattern_lists[p.options];
            if (choices != nullptr) return matches(all[choices->take(all.size())], value, choices);
            return std::ranges::any_of(all,
                                       [&](PatternId option) { return matches(option, value); });
          },
      },
      pattern.node);
}

bool Machine::matches_elements(const Elements& pattern, const Place& value, Choices* choices) {
  const Type type = cx_.types[value.type];
  const uint32_t length = type.kind == TypeKind::Slice ? value.length : type.count;
  const uint32_t named = pattern.parts.size - (pattern.rest ? 1 : 0);
  if (pattern.rest ? length < named : length != named) return false;
  for (uint32_t i = 0, next = 0; const PatternId part : code().pattern_lists[pattern.parts]) {
    Place place = member_of(value, next);
    if (i++ == pattern.rest) place = {place.address, code().patterns[part].type, length - named};
    next += i - 1 == pattern.rest ? place.length : 1;
    if (!matches(part, place, choices)) return false;
  }
  return true;
}

bool Machine::eval_matches(const Matches& test) {
  Place value;
  if (!find(test.value, Access::Read, value)) return false;
  const bool has_matched = matches(test.pattern, value);
  stack_.push_back(has_matched ? 1 : 0);
  return !failed_;
}

// ---- Branches ----

bool Machine::eval_block(const Block& block) {
  const size_t mark = stack_.size();
  for (const ExprId statement : code().expr_lists[block.statements]) {
    if (!eval(statement)) return false;
    if (stack_.size() != mark) stack_.resize(mark);
  }
  return !block.result || eval(block.result);
}

bool Machine::eval_if(const If& chain) {
  for (const Branch& branch : code().branches[chain.branches]) {
    Cell is_taken = 0;
    if (!eval_scalar(branch.condition, is_taken)) return false;
    if (is_taken != 0) return eval(branch.body);
  }
  return !chain.otherwise || eval(chain.otherwise);
}

/// As in Rust, a guard is tried again for each way in which the pattern matches.
bool Machine::eval_arm_condition(const Arm& arm, const Place& value, bool& result) {
  Choices choices;
  do {
    Cell passes = matches(arm.pattern, value, arm.guard ? &choices : nullptr) ? 1 : 0;
    if (passes != 0 && arm.guard && !eval_scalar(arm.guard, passes)) return false;
    result = passes != 0;
  } while (!result && !failed_ && choices.advance());
  return !failed_;
}

bool Machine::eval_match(const Match& match) {
  Place value;
  if (!find(match.value, Access::Read, value)) return false;
  for (const Arm& arm : code().arms[match.arms]) {
    bool is_taken = false;
    if (!eval_arm_condition(arm, value, is_taken)) return false;
    if (is_taken) return eval(arm.body);
  }
  return fail(Code::evaluation_failed, (*this)[match.value].span, "no arm matches this value");
}

// ---- Loops ----

bool Machine::jump(Exit exit, ExprId value) {
  exit.frame = frame_;
  if (!value || eval(value)) exit_ = exit;
  return false;
}

Machine::Turn Machine::arrive(ScopeId scope, TypeId type, size_t mark) {
  if (failed_ || exit_.frame != frame_ || exit_.target != scope) return Turn::Left;
  const bool is_break = exit_.kind == Exit::Kind::Break;
  keep_top(mark, is_break ? type : ty::kUnit);
  return is_break ? Turn::Done : Turn::Again;
}

bool Machine::eval_loop(const Expr& expr, const Loop& loop) {
  const size_t mark = stack_.size();
  while (spend(0)) {
    if (!eval(loop.body)) {
      const Turn turn = arrive(loop.scope, expr.type, mark);
      if (turn != Turn::Again) return turn == Turn::Done;
    }
    if (loop.step && !eval(loop.step)) break;
  }
  return false;
}

bool Machine::eval_for(const For& loop) {
  const size_t mark = stack_.size();
  Consumer consumer{frame_, &loop};
  const Expr& items = (*this)[loop.items];
  return eval_call(items, std::get<Call>(items.node), &consumer) ||
         arrive(loop.scope, ty::kUnit, mark) == Turn::Done;
}

/// Runs the body of the generator's `for` loop, in the frame that it belongs to.
bool Machine::yield_item() {
  Consumer& consumer = *frame_->consumer;
  const For& loop = *consumer.loop;
  Frame* const generator = std::exchange(frame_, consumer.frame);
  const size_t memory = memory_.size();
  pop_into(initialise(loop.item));
  const size_t mark = stack_.size();
  const bool goes_on = eval(loop.body) || (exit_.kind == Exit::Kind::Continue &&
                                           arrive(loop.scope, ty::kUnit, mark) == Turn::Again);
  consumer.has_allocated |= memory_.size() > memory;
  frame_ = generator;
  return goes_on;
}

}  // namespace gpuc::thir
