// The evaluator's assignments, patterns, branches and loops.
#include <fmt/format.h>

#include <algorithm>

#include "frontend/constants/evaluator.h"
#include "frontend/constants/fold.h"
#include "frontend/patterns/parts.h"

namespace gpuc {
namespace {

/// What a `for` runs over, as numbers: its source's items or indices, and those of each
/// `enumerate`.
class Sequence {
 public:
  Sequence(Cell first, scalar::Wide count) : count_(count), progressions_{{first, 1}} {}

  void reverse() {
    for (Progression& each : progressions_) {
      each = {each.first + static_cast<Cell>(count_ - 1) * each.stride, 0 - each.stride};
    }
  }
  void step_by(Cell step) {
    if (count_ > 0) count_ = (count_ - 1) / step + 1;
    for (Progression& each : progressions_) each.stride *= step;
  }
  void enumerate() { progressions_.push_back({0, 1}); }

  bool has(Cell turn) const { return turn < count_; }
  size_t enumerations() const { return progressions_.size() - 1; }
  /// Wrapped to 64 bits. 0 is the source, and 1 the first `enumerate`.
  Cell at(size_t which, Cell turn) const {
    return progressions_[which].first + turn * progressions_[which].stride;
  }

 private:
  struct Progression {
    Cell first;
    Cell stride;
  };
  scalar::Wide count_;
  std::vector<Progression> progressions_;
};

}  // namespace

/// The alternative to take at each `a | b` that a match meets. They advance like an odometer.
class Evaluator::Choices {
 public:
  uint32_t take(uint32_t count) {
    if (next_ == made_.size()) made_.push_back({0, count});
    return made_[next_++].taken;
  }
  /// False once all have been tried.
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

bool Evaluator::eval_assign(const ast::Assign& assign) {
  if (destructures(program_, assign.target)) {
    if (!eval(assign.value)) return false;
    const TypeId type = adjusted_type(body()[assign.value], cx_.types);
    return assign_from(assign.target, pop_temporary(assign.target, type));
  }
  Place place;
  if (!eval(assign.value) || !find_target(assign.target, place)) return false;
  pop_into(place);
  return true;
}

bool Evaluator::assign_from(ast::ExprId target, const Place& value) {
  if (!destructures(program_, target)) {
    Place place;
    if (!push(value) || !find_target(target, place)) return false;
    pop_into(place);
    return true;
  }
  bool is_done = true;
  for_each_subtarget(program_, body(), target, cx_.types.member_count(value.type),
                     [&](uint32_t position, ast::ExprId part) {
                       is_done = is_done && assign_from(part, member_of(value, position));
                     });
  return is_done;
}

bool Evaluator::find_target(ast::ExprId target, Place& place) {
  const auto* local = std::get_if<LocalId>(&body()[target].meaning);
  if (local == nullptr || body()[target].adjustment.derefs != 0) {
    return find(target, Access::Write, place);
  }
  // A function gets this check on its MIR, but a constant's own expression never has any.
  if (frame_->function == nullptr && variable(*local).has_value && !body()[*local].is_mutable) {
    const std::string_view name = program_[body()[*local].name];
    return fail(Code::evaluation_failed, program_[target].span,
                fmt::format("`{}` is assigned twice, but is not `mut`", name),
                fmt::format("declare it as `mut {}`", name));
  }
  place = initialise(*local);
  return true;
}

bool Evaluator::eval_let(const ast::Let& let) {
  if (!let.value) {
    declare(let.pattern);
    return true;
  }
  bool has_matched = false;
  return eval_condition(let.pattern, let.value, has_matched) &&
         (has_matched || (let.otherwise && eval(let.otherwise)));
}

/// In a loop, the variables of a `let` with no value must forget those of the turn before.
void Evaluator::declare(ast::PatId pattern) {
  if (const auto* binding = std::get_if<meaning::Binding>(&body()[pattern].meaning)) {
    variable(binding->local).has_value = false;
  }
  for_each_subpattern(program_, body(), pattern, cx_.types.member_count(body()[pattern].type),
                      [&](uint32_t, ast::PatId member) { declare(member); });
}

// ---- Patterns ----

bool Evaluator::holds(BinaryOp op, const Place& value, ConstId bound) {
  return *scalar::binary(op, cx_.types.scalar_of(value.type), *cells_at(value.address),
                         cx_.constants[bound].bits) != 0;
}

bool Evaluator::matches(ast::PatId id, Place value, Choices* choices) {
  const PatInfo& info = body()[id];
  if (!spend(0)) return false;
  for (uint32_t i = 0; i < info.derefs; ++i) {
    if (!follow(value)) return false;
  }
  if (const auto* constant = std::get_if<ConstId>(&info.meaning)) {
    if (Types::is_scalar(value.type)) return holds(BinaryOp::Eq, value, *constant);
    const Folder fold{cx_.types, cx_.constants};
    return push(value) && fold.binary(BinaryOp::Eq, pop_constant(value.type), *constant,
                                      ty::kBool) == Constants::kTrue;
  }
  const auto& kind = program_[id].kind;
  if (const auto* binding = std::get_if<meaning::Binding>(&info.meaning)) {
    if (binding->by_reference) {
      if (value.address >= kShared && cx_.types[body()[binding->local].type].is_mutable) {
        if (!push(value)) return false;
        value.address = allocate(value.type);  // a `ref mut` gets its own copy of a constant
        pop_into(value);
      }
      push_reference(value);
    } else if (!push(value)) {
      return false;
    }
    pop_into(initialise(binding->local));
    const ast::PatId inner = std::get<ast::BindingPat>(kind).pattern;
    return !inner || matches(inner, value, choices);
  }
  if (const auto* range = std::get_if<ast::RangePat>(&kind)) {
    const auto [low, high, inclusive] = range_of(*range, value.type, body(), cx_);
    return holds(BinaryOp::Ge, value, low) &&
           holds(inclusive ? BinaryOp::Le : BinaryOp::Lt, value, high);
  }
  if (const auto* reference = std::get_if<ast::RefPat>(&kind)) {
    return follow(value) && matches(reference->pointee, value, choices);
  }
  if (const auto* options = std::get_if<ast::OrPat>(&kind)) {
    const auto all = program_[options->alternatives];
    if (choices != nullptr) return matches(all[choices->take(all.size())], value, choices);
    return std::ranges::any_of(all, [&](ast::PatId option) { return matches(option, value); });
  }
  bool all_match = true;
  for_each_subpattern(program_, body(), id, cx_.types.member_count(value.type),
                      [&](uint32_t position, ast::PatId member) {
                        all_match =
                            all_match && matches(member, member_of(value, position), choices);
                      });
  return all_match;
}

bool Evaluator::eval_condition(ast::PatId pattern, ast::ExprId condition, bool& result) {
  if (!pattern) {
    if (!eval(condition)) return false;
    result = pop() != 0;
    return true;
  }
  Place value;
  if (!find(condition, Access::Read, value)) return false;
  result = matches(pattern, value);
  return !failed_;
}

// ---- Branches ----

bool Evaluator::eval_block(ast::ExprId id, const ast::Block& block) {
  const size_t mark = stack_.size();
  return eval_statements(block) || arrive(id, mark) == Turn::Done;
}

bool Evaluator::eval_statements(const ast::Block& block) {
  const size_t mark = stack_.size();
  for (uint32_t i = 0; i < block.statements.size; ++i) {
    const auto kind = program_[block.statements][i].kind;
    if (!spend(0)) return false;
    if (const auto* let = std::get_if<ast::Let>(&kind); let && !eval_let(*let)) return false;
    if (const auto* other = std::get_if<ast::ExprStmt>(&kind); other && !eval(other->expr)) {
      return false;
    }
    stack_.resize(mark);
  }
  return !block.tail || eval(block.tail);
}

bool Evaluator::eval_if(const ast::If& chain) {
  for (uint32_t i = 0; i < chain.branches.size; ++i) {
    const ast::Branch branch = program_[chain.branches][i];
    bool is_taken = false;
    if (!eval_condition(branch.pattern, branch.condition, is_taken)) return false;
    if (is_taken) return eval(branch.body);
  }
  return !chain.otherwise || eval(chain.otherwise);
}

/// As in Rust, a guard is tried again for each way in which the pattern matches.
bool Evaluator::eval_arm_condition(const ast::Arm& arm, const Place& value, bool& result) {
  Choices choices;
  do {
    result = matches(arm.pattern, value, arm.guard ? &choices : nullptr);
    if (result && arm.guard && !eval_condition({}, arm.guard, result)) return false;
  } while (!result && !failed_ && choices.advance());
  return !failed_;
}

bool Evaluator::eval_match(const ast::Match& match) {
  Place value;
  if (!find(match.scrutinee, Access::Read, value)) return false;
  for (uint32_t i = 0; i < match.arms.size; ++i) {
    const ast::Arm arm = program_[match.arms][i];
    bool is_taken = false;
    if (!eval_arm_condition(arm, value, is_taken)) return false;
    if (is_taken) return eval(arm.value);
  }
  return fail(Code::evaluation_failed, program_[match.scrutinee].span, "no arm matches this value");
}

// ---- Loops ----

bool Evaluator::jump(Exit exit, ast::ExprId value) {
  if (!value || eval(value)) exit_ = exit;
  return false;
}

Evaluator::Turn Evaluator::arrive(ast::ExprId scope, size_t mark) {
  if (failed_ || exit_.target != scope) return Turn::Left;
  const bool is_break = exit_.kind == Exit::Kind::Break;
  keep_top(mark, is_break ? body()[scope].type : ty::kUnit);
  return is_break ? Turn::Done : Turn::Again;
}

bool Evaluator::eval_while(ast::ExprId id, ast::PatId pattern, ast::ExprId condition,
                           ast::ExprId loop_body) {
  const size_t mark = stack_.size();
  while (true) {
    bool goes_on = true;
    if ((!condition || eval_condition(pattern, condition, goes_on)) &&
        (!goes_on || eval(loop_body))) {
      if (!goes_on) return true;
    } else if (const Turn turn = arrive(id, mark); turn != Turn::Again) {
      return turn == Turn::Done;
    }
  }
}

bool Evaluator::eval_for(ast::ExprId id, const ast::For& loop) {
  using Over = meaning::Iteration::Over;
  const auto& [over, source, adaptors] = std::get<meaning::Iteration>(body()[id].meaning);
  const TypeId counted = over == Over::Range ? body()[source].type : ty::kUsize;
  scalar::Wide first = 0;
  scalar::Wide count = scalar::Wide{1} << 64;
  Place items;
  if (over == Over::Range) {
    const ast::Range range = std::get<ast::Range>(program_[source].kind);
    if (!eval(range.low) || (range.high && !eval(range.high))) return false;
    const scalar::Wide end = range.high ? scalar::value_of(counted, pop()) : 0;
    first = scalar::value_of(counted, pop());
    if (range.high) count = end - first + (range.inclusive ? 1 : 0);
  } else {
    if (!eval(source)) return false;
    items = pop_temporary(id, adjusted_type(body()[source], cx_.types));
    if (over == Over::References && !follow(items)) return false;
    const Type type = cx_.types[items.type];
    count = type.kind == TypeKind::Slice ? items.length : type.count;
  }

  Sequence sequence(first, count);
  bool by_reference = over == Over::References;
  for (const Adaptor& adaptor : body().adaptors[adaptors]) {
    switch (adaptor.kind) {
      case Adaptor::Kind::Rev: sequence.reverse(); break;
      case Adaptor::Kind::Enumerate: sequence.enumerate(); break;
      case Adaptor::Kind::Copied: by_reference = false; break;
      case Adaptor::Kind::StepBy:
        if (!eval(adaptor.step)) return false;
        if (stack_.back() == 0) {
          return fail(Code::would_panic, program_[adaptor.step].span, "`step_by(0)` would panic");
        }
        sequence.step_by(pop());
        break;
    }
  }

  const size_t mark = stack_.size();
  for (Cell turn = 0; sequence.has(turn); ++turn) {
    // The cells of `(index, item)` are those of the index and then those of the item.
    for (size_t which = sequence.enumerations(); which > 0; --which) {
      stack_.push_back(scalar::cast(ty::kU64, ty::kUsize, sequence.at(which, turn)));
    }
    const Cell position = scalar::cast(ty::kU64, counted, sequence.at(0, turn));
    if (over == Over::Range) {
      stack_.push_back(position);
    } else if (by_reference) {
      push_reference(member_of(items, position));
    } else if (!push(member_of(items, position))) {
      return false;
    }
    matches(loop.pattern, pop_temporary(loop.body, body()[loop.pattern].type));
    if (eval(loop.body)) continue;
    if (const Turn end = arrive(id, mark); end != Turn::Again) return end == Turn::Done;
  }
  return true;
}

}  // namespace gpuc
