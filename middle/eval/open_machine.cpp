#include "middle/eval/open_machine.h"

#include <fmt/format.h>

#include <algorithm>

#include "middle/eval/machine.h"

namespace gpuc::thir {
namespace {

/// Each operation that a formula nests is a level of its type, and types have a limit.
constexpr uint32_t kDeepestFormula = 200;
constexpr uint32_t kDeepestOpenExpression = 2048;
/// A node interns several types, and takes about as long as this many of `Machine`'s steps.
constexpr int64_t kStepsOfOpenNode = 100;

}  // namespace

ConstId OpenMachine::run() try { return enter(constant_, {}); } catch (Stop) {
  return {};
}

void OpenMachine::fail(Code code, std::string message) {
  Span span = at_;
  const Frame* frame = frame_;
  for (; frame->function.is_library && frame->caller != nullptr; frame = frame->caller) {
    span = frame->call;
  }
  Diagnostic& error = cx_.diagnostics.report(code, span, std::move(message));
  if (frame->caller != nullptr) error.label(constant_.span, "while this constant is evaluated");
  if (code == Code::not_specialisable) {
    error.help("do this in the shader's own code, where a specialisation constant is a value");
  }
  throw Stop();
}

void OpenMachine::refuse(std::string_view what) {
  fail(Code::not_specialisable,
       fmt::format("a constant that follows from a specialisation constant cannot {}", what));
}

// ---- Values ----

bool OpenMachine::is_single(TypeId type) const {
  return Types::is_scalar(type) || cx_.types.kind(type) == TypeKind::Enum;
}

ConstId OpenMachine::from_members(TypeId type, const std::function<ConstId(uint32_t)>& member) {
  const bool has_one = cx_.types.open_length(type) || cx_.types.kind(type) == TypeKind::Reference;
  std::vector<ConstId> members(has_one ? 1 : cx_.types.member_count(type));
  steps_left_ -= std::ssize(members);
  for (uint32_t i = 0; i < members.size(); ++i) members[i] = member(i);
  return cx_.constants.aggregate(type, members);
}

ConstId OpenMachine::member_of(ConstId value, uint32_t index) const {
  return is_single(type_of(value)) ? value : cx_.constants.member(value, index);
}

ConstId OpenMachine::choose(ConstId condition, ConstId if_true, ConstId if_false) {
  if (!if_true || condition == Constants::kFalse) return if_false;
  if (!if_false || condition == Constants::kTrue || if_true == if_false) return if_true;
  const TypeId type = type_of(if_true);
  if (is_single(type)) return formulas_.select(condition, if_true, if_false);
  if (type != type_of(if_false) || cx_.constants[if_true].members.empty() ||
      cx_.constants[if_false].members.empty()) {
    refuse("choose between these references");
  }
  return from_members(type, [&](uint32_t i) {
    return choose(condition, member_of(if_true, i), member_of(if_false, i));
  });
}

ConstId OpenMachine::equal(ConstId left, ConstId right) {
  const TypeId type = type_of(left);
  if (is_single(type)) return formulas_.binary(BinaryOp::Eq, left, right);
  ConstId all = Constants::kTrue;
  for (uint32_t i = 0; i < (cx_.types.open_length(type) ? 1 : cx_.types.member_count(type)); ++i) {
    all = both(all, equal(member_of(left, i), member_of(right, i)));
  }
  return all;
}

/// Only the defaults can be tried here. The host answers for the values that it chooses.
void OpenMachine::check_by_default(BinaryOp op, ConstId left, ConstId right) {
  if (!Types::is_integer(type_of(left)) || !is_reached_by_default()) return;
  left = formulas_.by_default(left);
  right = formulas_.by_default(right);
  const Constant a = cx_.constants[left];
  const Constant b = cx_.constants[right];
  const bool panics = !scalar::binary(op, a.type, a.bits, b.bits);
  if (!panics && (frame_->caller != nullptr || !overflows(op, a.type, b.type, a.bits, b.bits))) {
    return;
  }
  fail(panics ? Code::would_panic : Code::constant_overflow,
       fmt::format("by default this is `{} {} {}`, which {}", cx_.constants.text(left, cx_.types),
                   spelling(op), cx_.constants.text(right, cx_.types),
                   panics && b.bits == 0 ? "divides by zero" : "overflows"));
}

ConstId OpenMachine::apply(BinaryOp op, ConstId left, ConstId right, TypeId result) {
  if (is_single(type_of(left)) && is_single(type_of(right))) {
    check_by_default(op, left, right);
    // A driver works out both arms of a choice, and the one that it drops must be defined too.
    if (is_division(op) && Types::is_integer(result) && cx_.constants.is_open(right)) {
      right = choose(reached_, right, cx_.constants.scalar(result, 1));
    }
    return formulas_.binary(op, left, right);
  }
  if (result == ty::kBool && (op == BinaryOp::Eq || op == BinaryOp::Ne)) {
    return op == BinaryOp::Eq ? equal(left, right) : negated(equal(left, right));
  }
  const auto is_matrix = [&](ConstId each) {
    return cx_.types.kind(type_of(each)) == TypeKind::Matrix;
  };
  if (result == ty::kBool || is_matrix(left) || is_matrix(right)) {
    refuse(fmt::format("use `{}` on `{}`", spelling(op), cx_.types.name(type_of(left))));
  }
  return from_members(result, [&](uint32_t i) {
    return apply(op, member_of(left, i), member_of(right, i), cx_.types[result].element);
  });
}

void OpenMachine::check_index(ConstId list, ConstId index) {
  const uint32_t length = default_length(cx_.types, type_of(list));
  const uint64_t position = cx_.constants[formulas_.by_default(index)].bits;
  if (position < length || !is_reached_by_default()) return;
  fail(Code::would_panic,
       fmt::format("by default, index {} is out of range for a length of {}", position, length));
}

/// An index that the host puts out of range gives the first element.
ConstId OpenMachine::element(ConstId list, ConstId index) {
  check_index(list, index);
  const uint32_t count = cx_.types.member_count(type_of(list));
  if (!cx_.constants.is_open(index)) {
    const uint64_t position = cx_.constants[index].bits;
    return member_of(list, position < count ? position : 0);
  }
  ConstId chosen = member_of(list, 0);
  for (uint32_t i = 1; i < count; ++i) {
    if (i == kDeepestFormula) refuse("choose among so many elements");
    const ConstId number = cx_.constants.scalar(type_of(index), i);
    chosen = choose(formulas_.binary(BinaryOp::Eq, index, number), member_of(list, i), chosen);
  }
  return chosen;
}

// ---- Expressions ----

ConstId OpenMachine::eval(ExprId id) {
  if (!is_reached()) return {};
  if (!id) return Constants::kUnit;
  const Expr& expr = code().exprs[id];
  const Span outer = std::exchange(at_, expr.span);
  steps_left_ -= kStepsOfOpenNode;
  if (++depth_ > kDeepestOpenExpression || steps_left_ < 0) {
    fail(Code::limit_exceeded, "evaluating this constant nests too deeply, or takes too long");
  }
  const ConstId value = eval_node(expr);
  for (const ConstId each : {value, reached_}) {
    if (cx_.constants.is_open(each) && is_single(type_of(each)) &&
        cx_.types.depth(cx_.constants.formula(each)) > kDeepestFormula) {
      refuse("take so many steps, or loop until the host's value says so");
    }
  }
  --depth_;
  at_ = outer;
  return is_reached() ? value : ConstId();
}

std::optional<std::vector<ConstId>> OpenMachine::eval_all(std::span<const ExprId> operands) {
  std::vector<ConstId> values;
  values.reserve(operands.size());
  for (const ExprId operand : operands) values.push_back(eval(operand));
  return is_reached() ? std::optional(std::move(values)) : std::nullopt;
}

ConstId OpenMachine::with_values(std::span<const ExprId> operands,
                                 const std::function<ConstId(std::span<const ConstId>)>& combine) {
  const auto values = eval_all(operands);
  return values ? combine(*values) : ConstId();
}

ConstId OpenMachine::eval_node(const Expr& expr) {
  using In = std::span<const ConstId>;
  const TypeId type = expr.type;
  const auto of_one = [&](ExprId operand, const std::function<ConstId(ConstId)>& make) {
    const ConstId value = eval(operand);
    return value ? make(value) : value;
  };
  const auto of_each = [&](ExprId operand, const std::function<ConstId(ConstId)>& make) {
    if (cx_.types.kind(type) == TypeKind::Matrix) refuse("compute with matrices");
    return of_one(operand, [&](ConstId value) {
      return is_single(type)
                 ? make(value)
                 : from_members(type, [&](uint32_t i) { return make(member_of(value, i)); });
    });
  };
  const auto first_member = [&](ConstId value) { return member_of(value, 0); };
  const auto repeated = [&](ConstId value) { return cx_.constants.repeat(type, value); };
  const auto unit = [] { return Constants::kUnit; };
  return std::visit(
      Overloaded{
          [&](const Literal& e) { return e.value; },
          [&](const Use& e) {
            if (frame_->variables[e.variable]) return frame_->variables[e.variable];
            fail(Code::evaluation_failed, fmt::format("`{}` is used before it has a value",
                                                      code().variables[e.variable].name));
          },
          [&](const Deref& e) { return of_one(e.reference, first_member); },
          [&](const Member& e) {
            return of_one(e.base, [&](ConstId base) { return member_of(base, e.index); });
          },
          [&](const Index& e) {
            return with_values(std::array{e.base, e.index},
                               [&](In in) { return element(in[0], in[1]); });
          },
          [&](const Borrow& e) {
            if (cx_.types[type].is_mutable) refuse("borrow with `&mut`");
            return of_one(e.place, repeated);
          },
          [&](const Unary& e) {
            return of_each(e.operand, [&](ConstId part) { return formulas_.unary(e.op, part); });
          },
          [&](const Binary& e) {
            return with_values(std::array{e.left, e.right}, [&](In in) {
              return e.means_to_wrap ? formulas_.binary(e.op, in[0], in[1])
                                     : apply(e.op, in[0], in[1], type);
            });
          },
          [&](const Logical& e) {
            const ConstId left = eval(e.left);
            return branch(
                left && !e.is_and ? negated(left) : left, [&] { return eval(e.right); },
                [&] { return Constants::boolean(!e.is_and); });
          },
          [&](const Cast& e) {
            const TypeId scalar = is_single(type) ? type : cx_.types.scalar_of(type);
            return of_each(e.operand, [&](ConstId part) { return formulas_.cast(part, scalar); });
          },
          [&](const Construct& e) {
            return with_values(code().expr_lists[e.members],
                               [&](In in) { return cx_.constants.aggregate(type, in); });
          },
          [&](const Repeat& e) { return of_one(e.value, repeated); },
          [&](const Swizzle& e) {
            return of_one(e.vector, [&](ConstId vector) {
              return from_members(type,
                                  [&](uint32_t i) { return member_of(vector, e.components[i]); });
            });
          },
          [&](const Call& e) { return eval_call(expr, e); },
          [&](const Assign& e) {
            return of_one(e.value, [&](ConstId value) { return assign(e.place, value), unit(); });
          },
          [&](const CompoundAssign& e) {
            return with_values(std::array{e.value, e.place}, [&](In in) {
              assign(e.place, apply(e.op, in[1], in[0], type_of(in[1])));
              return unit();
            });
          },
          [&](const Let& e) {
            if (!e.value) return unit();
            return of_one(e.value,
                          [&](ConstId value) { return matches(e.pattern, value), unit(); });
          },
          [&](const Matches& e) {
            return of_one(e.value, [&](ConstId value) { return matches(e.pattern, value); });
          },
          [&](const Block& e) { return eval_block(e); },
          [&](const LabelledBlock& e) { return gather(frame_->breaks[e.scope], eval(e.body)); },
          [&](const If& e) { return eval_if(code().branches[e.branches], e.otherwise); },
          [&](const Match& e) {
            return of_one(e.value,
                          [&](ConstId value) { return eval_arms(code().arms[e.arms], value); });
          },
          [&](const Loop& e) { return eval_loop(e); },
          [&](const For&) -> ConstId { refuse("loop over an iterator"); },
          [&](const BreakUnless& e) {
            return branch(eval(e.condition), unit,
                          [&] { return leave(frame_->breaks[e.scope], unit()); });
          },
          [&](const Break& e) { return leave(frame_->breaks[e.scope], eval(e.value)); },
          [&](const Continue& e) { return leave(frame_->continues[e.scope], unit()); },
          [&](const Return& e) { return leave(frame_->returns, eval(e.value)); },
          [&](const Print&) -> ConstId { refuse("print"); },
          [&](const Panic&) -> ConstId { refuse("panic, as nothing checks the host's value"); },
      },
      expr.node);
}

// ---- Calls ----

ConstId OpenMachine::eval_call(const Expr& expr, const Call& call) {
  if (!instances_.may_run_in_constant(call.function)) {
    fail(Code::not_constant,
         fmt::format("`{}` is not a `const fn`, so it cannot run at compile time",
                     instances_.name(call.function)));
  }
  const Function& callee = instances_[call.function];
  if (callee.intrinsic == Intrinsic::check_overflow) return Constants::kUnit;
  const auto arguments = eval_all(code().expr_lists[call.arguments]);
  if (!arguments) return {};
  if (!callee.body && !callee.intrinsic) {
    if (cx_.diagnostics.error_count() != 0) throw Stop();
    fail(Code::cyclic_definition,
         fmt::format("`{}` is needed to evaluate a constant that it uses", callee.name));
  }
  const auto is_open = [&](ConstId each) {
    return cx_.constants.is_open(each) || open_part(cx_.types, type_of(each));
  };
  const bool is_check = callee.intrinsic && info(*callee.intrinsic).effect == Effect::Check;
  if (!is_check && std::ranges::none_of(*arguments, is_open) &&
      !open_part(cx_.types, callee.result)) {
    Machine machine(instances_, steps_left_, cx_);
    const Span span = code().is_library ? constant_.span : expr.span;
    if (const ConstId value = machine.call(constant_, span, callee, *arguments)) return value;
    if (!machine.met_formula()) throw Stop();
  }
  return callee.intrinsic ? call_intrinsic(callee, *arguments) : enter(callee, *arguments);
}

ConstId OpenMachine::call_intrinsic(const Function& callee, std::span<const ConstId> arguments) {
  const Intrinsic which = *callee.intrinsic;
  if (info(which).effect == Effect::Check) {
    if (is_reached_by_default() && formulas_.by_default(arguments[0]) == Constants::kFalse) {
      fail(Code::would_panic, "by default, this call panics for its arguments");
    }
    return Constants::kUnit;
  }
  if (which == Intrinsic::in_range) return arguments[0];
  if (which == Intrinsic::len) {
    const TypeId array = type_of(member_of(arguments[0], 0));
    return formulas_.constant(ty::kUsize, cx_.types.arguments(array)[1]);
  }
  if (which == Intrinsic::select && type_of(arguments[0]) == ty::kBool) {
    return choose(arguments[0], arguments[1], arguments[2]);
  }
  const ConstId value = formulas_.intrinsic(which, arguments, callee.result);
  if (!value) refuse("call this");
  return value;
}

ConstId OpenMachine::enter(const Function& callee, std::span<const ConstId> arguments) {
  Frame frame{callee, frame_, at_};
  Frame* const caller = std::exchange(frame_, &frame);
  const ConstId reached = reached_;
  for (size_t i = 0; i < arguments.size(); ++i) matches(callee.parameters[i], arguments[i]);
  const ConstId value = gather(frame.returns, eval(callee.body));
  // Each way that enters a function leaves it.
  reached_ = reached;
  frame_ = caller;
  return value;
}

// ---- Variables and patterns ----

void OpenMachine::assign(ExprId place, ConstId value) {
  const auto& node = code().exprs[place].node;
  if (const auto* use = std::get_if<Use>(&node)) {
    ConstId& variable = frame_->variables[use->variable];
    variable = choose(reached_, value, variable);
    return;
  }
  const auto* member = std::get_if<Member>(&node);
  const auto* indexed = std::get_if<Index>(&node);
  if (member == nullptr && indexed == nullptr) refuse("assign through a reference");
  const ExprId base = member != nullptr ? member->base : indexed->base;
  const ConstId whole = eval(base);
  const ConstId index =
      member != nullptr ? cx_.constants.scalar(ty::kUsize, member->index) : eval(indexed->index);
  if (!is_reached()) return;
  if (cx_.types.open_length(type_of(whole))) refuse("tell the elements of this array apart");
  if (indexed != nullptr) check_index(whole, index);
  assign(base, from_members(type_of(whole), [&](uint32_t i) {
           const ConstId number = cx_.constants.scalar(ty::kUsize, i);
           return choose(formulas_.binary(BinaryOp::Eq, index, number), value, member_of(whole, i));
         }));
}

ConstId OpenMachine::matches(PatternId id, ConstId value) {
  return std::visit(
      Overloaded{
          [&](const Wildcard&) { return Constants::kTrue; },
          [&](const Binding& p) {
            const TypeId type = code().variables[p.variable].type;
            if (p.by_reference && cx_.types[type].is_mutable) refuse("borrow with `ref mut`");
            frame_->variables[p.variable] =
                p.by_reference ? cx_.constants.repeat(type, value) : value;
            return p.inner ? matches(p.inner, value) : Constants::kTrue;
          },
          [&](const Range& p) {
            if (p.low == p.high) return formulas_.binary(BinaryOp::Eq, value, p.low);
            const ConstId from = formulas_.binary(BinaryOp::Ge, value, p.low);
            return both(from, formulas_.binary(p.excludes_high ? BinaryOp::Lt : BinaryOp::Le, value,
                                               p.high));
          },
          [&](const Members& p) {
            ConstId all = Constants::kTrue;
            for (uint32_t i = 0; const PatternId member : code().pattern_lists[p.members]) {
              if (all != Constants::kFalse) all = both(all, matches(member, member_of(value, i++)));
            }
            return all;
          },
          [&](const Elements&) -> ConstId { refuse("match a slice"); },
          [&](const Pointee& p) { return matches(p.inner, member_of(value, 0)); },
          [&](const Alternatives& p) {
            ConstId any = Constants::kFalse;
            for (const PatternId option : code().pattern_lists[p.options]) {
              const Store<VariableId, ConstId> earlier = frame_->variables;
              const ConstId is_it = matches(option, value);
              for (const VariableId each : earlier.ids()) {
                frame_->variables[each] = choose(any, earlier[each], frame_->variables[each]);
              }
              any = either(any, is_it);
            }
            return any;
          },
      },
      code().patterns[id].node);
}

// ---- Control ----

ConstId OpenMachine::eval_block(const Block& block) {
  for (const ExprId statement : code().expr_lists[block.statements]) eval(statement);
  return eval(block.result);
}

ConstId OpenMachine::branch(ConstId condition, const std::function<ConstId()>& if_true,
                            const std::function<ConstId()>& if_false) {
  if (!condition) return {};
  const ConstId before = reached_;
  bool any_leaves = false;
  const auto run_way = [&](ConstId is_taken, const std::function<ConstId()>& way) {
    const ConstId start = reached_ = both(before, is_taken);
    const ConstId value = is_reached() ? way() : ConstId();
    any_leaves |= reached_ != start;
    return Arrivals{reached_, value};
  };
  const Arrivals first = run_way(condition, if_true);
  const Arrivals second = run_way(negated(condition), if_false);
  reached_ = any_leaves ? either(first.reached, second.reached) : before;
  return choose(condition, first.value, second.value);
}

ConstId OpenMachine::eval_if(std::span<const Branch> branches, ExprId otherwise) {
  if (branches.empty()) return eval(otherwise);
  return branch(
      eval(branches[0].condition), [&] { return eval(branches[0].body); },
      [&] { return eval_if(branches.subspan(1), otherwise); });
}

ConstId OpenMachine::eval_arms(std::span<const Arm> arms, ConstId value) {
  const Arm& arm = arms[0];
  ConstId is_taken = matches(arm.pattern, value);
  // The arms cover every value.
  if (arms.size() == 1) return eval(arm.body);
  if (arm.guard) {
    is_taken = branch(is_taken, [&] { return eval(arm.guard); }, [] { return Constants::kFalse; });
  }
  return branch(
      is_taken, [&] { return eval(arm.body); }, [&] { return eval_arms(arms.subspan(1), value); });
}

ConstId OpenMachine::eval_loop(const Loop& loop) {
  // The turns run under the loop's own conditions alone, so that a counter stays a number.
  const ConstId outer = std::exchange(reached_, Constants::kTrue);
  const Frame before = *frame_;
  frame_->returns = {};
  std::ranges::fill(frame_->breaks, Arrivals());
  std::ranges::fill(frame_->continues, Arrivals());
  while (is_reached()) {
    gather(frame_->continues[loop.scope], eval(loop.body));
    // Nothing reads the compiler's own counter after the loop, so it may step on every way.
    const ConstId goes_on = std::exchange(reached_, Constants::boolean(is_reached()));
    eval(loop.step);
    reached_ = goes_on;
  }
  const auto narrow = [&](Arrivals& inner, Arrivals earlier) {
    reached_ = both(outer, inner.reached);
    leave(earlier, inner.value);
    inner = earlier;
  };
  narrow(frame_->returns, before.returns);
  for (const ScopeId scope : before.breaks.ids()) {
    narrow(frame_->breaks[scope], before.breaks[scope]);
    narrow(frame_->continues[scope], before.continues[scope]);
  }
  for (const VariableId each : before.variables.ids()) {
    frame_->variables[each] = choose(outer, frame_->variables[each], before.variables[each]);
  }
  return gather(frame_->breaks[loop.scope], {});
}

ConstId OpenMachine::leave(Arrivals& target, ConstId value) {
  if (!is_reached()) return {};
  target.value = choose(target.reached, target.value, value);
  target.reached = either(target.reached, std::exchange(reached_, Constants::kFalse));
  return {};
}

ConstId OpenMachine::gather(Arrivals& target, ConstId value) {
  leave(target, value);
  reached_ = target.reached;
  return std::exchange(target, {}).value;
}

}  // namespace gpuc::thir
