// The interpreter's memory, places, operators and calls.
#include "middle/eval/machine.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"
#include "frontend/types/formula.h"
#include "frontend/values/fold.h"
#include "frontend/values/mathematics.h"

namespace gpuc::thir {
namespace {

/// Copying this many cells takes about as long as one step.
constexpr size_t kCellsInStep = 4;
/// This is room for the largest value, and for a copy of it.
constexpr size_t kMostCells = size_t{2} * limits::kTypeScalars;
/// It is rustc's limit.
constexpr uint32_t kCallDepth = 128;
/// An operation on aggregates, or an intrinsic, interns its operands and takes this many steps.
constexpr size_t kStepsOfFolding = 40;

std::string wrapping_help(BinaryOp op) {
  const std::string_view name = op == BinaryOp::Add   ? "add"
                                : op == BinaryOp::Sub ? "sub"
                                : op == BinaryOp::Mul ? "mul"
                                : op == BinaryOp::Shl ? "shl"
                                                      : "shr";
  return fmt::format("if it is meant to wrap, use `wrapping_{}`", name);
}

}  // namespace

bool overflows(BinaryOp op, TypeId type, TypeId right_type, Cell left, Cell right) {
  if (op > BinaryOp::Mul && !is_shift(op)) return false;
  const scalar::Wide a = scalar::value_of(type, left);
  const scalar::Wide b = scalar::value_of(right_type, right);
  if (is_shift(op)) return b < 0 || b >= Types::bits(type);
  scalar::Wide exact = op == BinaryOp::Add ? a + b : a - b;
  if (op == BinaryOp::Mul && __builtin_mul_overflow(a, b, &exact)) return true;
  return exact < scalar::min_of(type) || exact > scalar::max_of(type);
}

bool Machine::can_run(const Function& function) {
  if (!cx_.types.has_formulas() || without_formulas_.contains(&function)) return true;
  const auto is_open = [&](const Expr& expr) {
    const auto* literal = std::get_if<Literal>(&expr.node);
    return (literal != nullptr && cx_.constants.is_open(literal->value)) ||
           open_part(cx_.types, expr.type);
  };
  if (std::ranges::any_of(function.exprs, is_open)) {
    met_formula_ = failed_ = true;
    return false;
  }
  without_formulas_.insert(&function);
  return true;
}

ConstId Machine::call(const Function& constant, Span span, const Function& callee,
                      std::span<const ConstId> arguments) {
  Frame frame{.function = &constant};
  frame_ = &frame;
  whole_ = constant.span;
  const bool returns =
      std::ranges::all_of(arguments, [&](ConstId argument) { return push(argument); }) &&
      (callee.intrinsic ? call_intrinsic(span, callee) : enter(span, callee, 0, nullptr));
  const ConstId value = returns && !failed_ ? pop_constant(callee.result) : ConstId();
  frame_ = nullptr;
  return failed_ ? ConstId() : value;
}

ConstId Machine::run(const Function& constant) {
  if (!can_run(constant)) return {};
  Frame frame{.function = &constant};
  frame_ = &frame;
  whole_ = constant.span;
  slots_.resize(constant.variables.size());
  const ConstId value = eval(constant.body) && !failed_ ? pop_constant(constant.result) : ConstId();
  frame_ = nullptr;
  return failed_ ? ConstId() : value;
}

bool Machine::fail(Code code, Span span, std::string message, std::string help) {
  if (std::exchange(failed_, true)) return false;
  const Frame* frame = frame_;
  for (; frame->caller != nullptr && frame->function->is_library; frame = frame->caller) {
    if (span != whole_) span = frame->call;
  }
  Diagnostic& error = cx_.diagnostics.report(code, span, std::move(message));
  if (frame->caller != nullptr && span != whole_) {
    error.label(whole_, "while this constant is evaluated");
  }
  if (!help.empty()) error.help(std::move(help));
  return false;
}

bool Machine::spend(size_t cells) {
  if (stack_.size() + memory_.size() + shared_.size() + cells > kMostCells) {
    return fail(
        Code::limit_exceeded, whole_,
        fmt::format("evaluating this constant needs more than {} numbers at once", kMostCells));
  }
  steps_left_ -= static_cast<int64_t>(1 + cells / kCellsInStep);
  if (steps_left_ >= 0) return !failed_;
  return fail(
      Code::limit_exceeded, whole_,
      fmt::format("evaluating the constants takes more than {} steps", limits::kConstantSteps),
      "look for a loop that never ends; a table this costly belongs in a buffer");
}

bool Machine::refuse_depth() {
  return fail(Code::limit_exceeded, whole_, "evaluating this constant nests too deeply");
}

// ---- Memory ----

Cell Machine::pop() {
  const Cell top = stack_.back();
  stack_.pop_back();
  return top;
}

ConstId Machine::pop_constant(TypeId type) {
  const size_t start = stack_.size() - layout_.size_of(type);
  steps_left_ -= static_cast<int64_t>(stack_.size() - start);
  const ConstId value = layout_.intern(type, stack_.data() + start);
  stack_.resize(start);
  return value;
}

Machine::Address Machine::share(ConstId value) {
  if (const auto known = shared_addresses_.find(value); known != shared_addresses_.end()) {
    return known->second;
  }
  // What its own references name is laid out first.
  std::vector<Cell> cells;
  if (spend(layout_.size_of(cx_.constants[value].type))) layout_.append(value, cells);
  shared_.insert(shared_.end(), cells.begin(), cells.end());
  return shared_addresses_[value] = kShared + shared_.size() - cells.size();
}

ConstId Machine::intern_referent(TypeId type, const Cell* reference) {
  Place place;
  if (!follow(reference, type, place)) return Constants::kUnit;
  const Type referent = cx_.types[place.type];
  if (referent.kind == TypeKind::Slice)
    place.type = cx_.types.array(referent.element, place.length);
  if (referent.kind == TypeKind::Slice && place.length == 0) {
    fail(Code::unsupported, whole_, "empty slices in constants are not supported");
  }
  const bool has_time = spend(layout_.size_of(place.type));
  return has_time ? layout_.intern(place.type, cells_at(place.address)) : Constants::kUnit;
}

bool Machine::push(ConstId value) {
  if (!spend(layout_.size_of(cx_.constants[value].type))) return false;
  layout_.append(value, stack_);
  return true;
}

bool Machine::push(const Place& place) {
  const size_t size = layout_.size_of(place.type);
  if (size == 1) {
    stack_.push_back(*cells_at(place.address));
    return true;
  }
  if (!spend(size)) return false;
  stack_.insert(stack_.end(), cells_at(place.address), cells_at(place.address) + size);
  return true;
}

void Machine::push_reference(const Place& place) {
  const Type type = cx_.types[place.type];
  stack_.push_back(place.address);
  stack_.push_back(type.kind == TypeKind::Array ? type.count : place.length);
}

void Machine::pop_into(const Place& place) {
  const size_t start = stack_.size() - layout_.size_of(place.type);
  std::copy(stack_.begin() + start, stack_.end(), cells_at(place.address));
  stack_.resize(start);
}

Machine::Address Machine::allocate(TypeId type) {
  const Address address = memory_.size();
  memory_.resize(address + layout_.size_of(type));
  return address;
}

void Machine::keep_top(size_t mark, TypeId type) {
  stack_.erase(stack_.begin() + mark, stack_.end() - layout_.size_of(type));
}

Machine::Place Machine::initialise(VariableId variable) {
  Slot& known = slot(variable);
  const TypeId type = code().variables[variable].type;
  if (!std::exchange(known.is_allocated, true)) known.address = allocate(type);
  known.has_value = true;
  return {known.address, type};
}

Machine::Place Machine::member_of(const Place& whole, uint32_t index) {
  return {whole.address + layout_.offset_of(whole.type, index),
          cx_.types.member(whole.type, index)};
}

bool Machine::follow(const Cell* reference, TypeId type, Place& place) {
  const Place target{reference[0], cx_.types[type].element, static_cast<uint32_t>(reference[1])};
  const bool is_slice = cx_.types.kind(target.type) == TypeKind::Slice;
  const size_t size =
      is_slice ? layout_.offset_of(target.type, target.length) : layout_.size_of(target.type);
  // There is no borrow checker, so a reference can outlive the call that it points into.
  const bool is_shared = target.address >= kShared;
  const size_t start = target.address - (is_shared ? kShared : 0);
  const size_t end = is_shared ? shared_.size() : memory_.size();
  if (start > end || size > end - start) {
    return fail(Code::evaluation_failed, whole_, "a reference outlives the variable that it names");
  }
  place = target;
  return true;
}

// ---- Places ----

bool Machine::find(ExprId id, Access access, Place& place) {
  const bool is_found = descend() && find_node(id, access, place);
  --depth_;
  return is_found;
}

bool Machine::find_node(ExprId id, Access access, Place& place) {
  const Expr& expr = (*this)[id];
  if (const auto* use = std::get_if<Use>(&expr.node)) {
    const Variable& variable = code().variables[use->variable];
    place = {slot(use->variable).address, variable.type};
    return slot(use->variable).has_value ||
           fail(Code::evaluation_failed, expr.span,
                fmt::format("`{}` is used before it has a value", variable.name));
  }
  if (const auto* index = std::get_if<Index>(&expr.node)) {
    return find_element(expr, *index, access, place);
  }
  if (const auto* member = std::get_if<Member>(&expr.node)) {
    if (!find(member->base, access, place)) return false;
    place = member_of(place, member->index);
    return true;
  }
  if (const auto* deref = std::get_if<Deref>(&expr.node)) {
    if (!eval(deref->reference)) return false;
    const Cell reference[] = {stack_[stack_.size() - 2], stack_.back()};
    stack_.resize(stack_.size() - 2);
    return follow(reference, type_of(deref->reference), place);
  }
  if (const auto* literal = std::get_if<Literal>(&expr.node); literal && access == Access::Read) {
    place = {share(literal->value), expr.type};
    return !failed_;
  }
  if (!eval(id)) return false;
  const auto [entry, is_new] = frame_->temporaries.try_emplace(id);
  if (is_new) entry->second = allocate(expr.type);
  place = {entry->second, expr.type};
  pop_into(place);
  return true;
}

bool Machine::find_element(const Expr& expr, const Index& index, Access access, Place& place) {
  Cell position = 0;
  if (!find(index.base, access, place) || !eval_scalar(index.index, position)) return false;
  const Type type = cx_.types[place.type];
  const uint32_t length = type.kind == TypeKind::Slice ? place.length : type.count;
  if (position >= length) {
    return fail(Code::would_panic, expr.span,
                fmt::format("index {} is out of range for a length of {}", position, length));
  }
  place = member_of(place, position);
  return true;
}

// ---- Values ----

bool Machine::eval(ExprId id) {
  const bool has_value = descend() && eval_node(id);
  --depth_;
  return has_value;
}

bool Machine::eval_scalar(ExprId id, Cell& result) {
  const Expr& expr = (*this)[id];
  if (const auto* use = std::get_if<Use>(&expr.node); use && slot(use->variable).has_value) {
    result = memory_[slot(use->variable).address];
    return true;
  }
  if (const auto* literal = std::get_if<Literal>(&expr.node)) {
    result = cx_.constants[literal->value].bits;
    return true;
  }
  const auto* binary = std::get_if<Binary>(&expr.node);
  if (binary != nullptr && Types::is_scalar(type_of(binary->left))) {
    Cell right = 0;
    const bool has_value =
        descend() && eval_scalar(binary->left, result) && eval_scalar(binary->right, right) &&
        apply_scalar(expr.span, binary->op, type_of(binary->left), type_of(binary->right), result,
                     right, binary->means_to_wrap);
    --depth_;
    return has_value;
  }
  if (!eval(id)) return false;
  result = pop();
  return true;
}

bool Machine::eval_node(ExprId id) {
  const Expr& expr = (*this)[id];
  const auto read = [&] {
    Place place;
    return find_node(id, Access::Read, place) && push(place);
  };
  return visit_inline(
      Overloaded{
          [&](const Literal& e) { return push(e.value); },
          [&](const Use&) { return read(); },
          [&](const Deref&) { return read(); },
          [&](const Member&) { return read(); },
          [&](const Index&) { return read(); },
          [&](const Borrow& e) {
            Place place;
            const Access access = cx_.types[expr.type].is_mutable ? Access::Write : Access::Read;
            if (!find(e.place, access, place)) return false;
            push_reference(place);
            return true;
          },
          [&](const Unary& e) { return eval_unary(expr, e); },
          [&](const Binary& e) {
            if (!Types::is_scalar(expr.type) || !Types::is_scalar(type_of(e.left))) {
              return eval_binary(expr, e);
            }
            Cell result = 0;
            if (!eval_scalar(id, result)) return false;
            stack_.push_back(result);
            return true;
          },
          [&](const Logical& e) {
            Cell left = 0;
            if (!eval_scalar(e.left, left)) return false;
            if ((left != 0) == e.is_and) return eval(e.right);
            stack_.push_back(left);
            return true;
          },
          [&](const Cast& e) { return eval_cast(expr, e); },
          [&](const Construct& e) { return eval_all(e.members); },
          [&](const Repeat& e) { return eval_repeat(expr, e); },
          [&](const Swizzle& e) { return eval_swizzle(expr, e); },
          [&](const Call& e) { return eval_call(expr, e, frame_->consumer); },
          [&](const Assign& e) { return eval_assign(e); },
          [&](const CompoundAssign& e) { return eval_compound(expr, e); },
          [&](const Let& e) { return eval_let(e); },
          [&](const Matches& e) { return eval_matches(e); },
          [&](const Block& e) { return eval_block(e); },
          [&](const LabelledBlock& e) {
            const size_t mark = stack_.size();
            return eval(e.body) || arrive(e.scope, expr.type, mark) == Turn::Done;
          },
          [&](const If& e) { return eval_if(e); },
          [&](const Match& e) { return eval_match(e); },
          [&](const Loop& e) { return eval_loop(expr, e); },
          [&](const For& e) { return eval_for(e); },
          [&](const BreakUnless& e) {
            Cell goes_on = 0;
            return eval_scalar(e.condition, goes_on) &&
                   (goes_on != 0 || jump({Exit::Kind::Break, e.scope}, {}));
          },
          [&](const Break& e) { return jump({Exit::Kind::Break, e.scope}, e.value); },
          [&](const Continue& e) { return jump({Exit::Kind::Continue, e.scope}, {}); },
          [&](const Panic& e) { return eval_panic(expr, e); },
          [&](const Print&) {
            return fail(Code::evaluation_failed, expr.span,
                        "`debug_printf!` cannot be evaluated at compile time",
                        "it needs a running shader: call it from a function");
          },
          [&](const Return& e) { return jump({Exit::Kind::Return, {}}, e.value); },
      },
      expr.node);
}

bool Machine::eval_all(List<ExprId> operands) {
  return std::ranges::all_of(code().expr_lists[operands], [&](ExprId id) { return eval(id); });
}

bool Machine::eval_unary(const Expr& expr, const Unary& unary) {
  if (!eval(unary.operand)) return false;
  const TypeId type = expr.type;
  if (frame_->caller == nullptr && unary.op == UnaryOp::Neg && Types::is_integer(type) &&
      overflows(BinaryOp::Sub, type, type, 0, stack_.back())) {
    return fail(Code::constant_overflow, expr.span,
                fmt::format("negating `{}::MIN` overflows", cx_.types.name(type)),
                "if it is meant to wrap, use `wrapping_neg`");
  }
  for (Cell& cell : std::span(stack_).last(layout_.size_of(type))) {
    cell = scalar::unary(unary.op, cx_.types.scalar_of(type), cell);
  }
  return true;
}

bool Machine::eval_binary(const Expr& expr, const Binary& binary) {
  return eval(binary.left) && eval(binary.right) &&
         apply(expr.span, binary.op, type_of(binary.left), type_of(binary.right), expr.type);
}

std::string Machine::operation_text(BinaryOp op, ConstId left, ConstId right) const {
  return fmt::format("`{} {} {}`", cx_.constants.text(left, cx_.types), spelling(op),
                     cx_.constants.text(right, cx_.types));
}

bool Machine::report_panic(Span span, BinaryOp op, ConstId left, ConstId right) {
  const Constant divisor = cx_.constants[right];
  const bool is_by_minus_one = Types::is_scalar(divisor.type) && divisor.bits != 0;
  return fail(
      Code::would_panic, span,
      operation_text(op, left, right) + (is_by_minus_one ? " overflows" : " divides by zero"));
}

/// As in rustc's release mode, a function wraps wherever it runs, and only a constant does not.
bool Machine::apply_scalar(Span span, BinaryOp op, TypeId left, TypeId right, Cell& a, Cell b,
                           bool may_wrap) {
  Constants& constants = cx_.constants;
  if (frame_->caller == nullptr && !may_wrap && Types::is_integer(left) &&
      overflows(op, left, right, a, b)) {
    const std::string text =
        operation_text(op, constants.scalar(left, a), constants.scalar(right, b));
    return fail(Code::constant_overflow, span,
                fmt::format("{} overflows `{}`", text, cx_.types.name(left)), wrapping_help(op));
  }
  const std::optional<Cell> bits = scalar::binary(op, left, a, b);
  if (!bits) return report_panic(span, op, constants.scalar(left, a), constants.scalar(right, b));
  a = *bits;
  return true;
}

/// Replaces the two operands on top of the stack with the result.
bool Machine::apply(Span span, BinaryOp op, TypeId left, TypeId right, TypeId result) {
  steps_left_ -= kStepsOfFolding;
  const ConstId b = pop_constant(right);
  const ConstId a = pop_constant(left);
  const ConstId value = Folder{cx_.types, cx_.constants}.binary(op, a, b, result);
  return value ? push(value) : report_panic(span, op, a, b);
}

bool Machine::eval_compound(const Expr& expr, const CompoundAssign& assign) {
  const TypeId left = type_of(assign.place);
  const TypeId right = type_of(assign.value);
  Place place;
  if (Types::is_scalar(left)) {
    Cell value = 0;
    return eval_scalar(assign.value, value) && find(assign.place, Access::Write, place) &&
           apply_scalar(expr.span, assign.op, left, right, *cells_at(place.address), value, false);
  }
  const size_t mark = stack_.size();
  if (!find(assign.place, Access::Write, place) || !eval(assign.value) || !push(place))
    return false;
  std::rotate(stack_.begin() + mark, stack_.end() - layout_.size_of(left), stack_.end());
  if (!apply(expr.span, assign.op, left, right, left)) return false;
  pop_into(place);
  return true;
}

bool Machine::eval_cast(const Expr& expr, const Cast& cast) {
  if (!eval(cast.operand)) return false;
  const TypeId from = cx_.types.scalar_of(type_of(cast.operand));
  for (Cell& cell : std::span(stack_).last(layout_.size_of(expr.type))) {
    cell = scalar::cast(from, cx_.types.scalar_of(expr.type), cell);
  }
  return true;
}

bool Machine::eval_repeat(const Expr& expr, const Repeat& repeat) {
  const size_t mark = stack_.size();
  const size_t size = layout_.size_of(expr.type);
  if (!eval(repeat.value) || !spend(size)) return false;
  const size_t each = stack_.size() - mark;
  stack_.resize(mark + size);
  for (size_t i = mark + each; i < stack_.size(); ++i) stack_[i] = stack_[i - each];
  return true;
}

bool Machine::eval_swizzle(const Expr& expr, const Swizzle& swizzle) {
  const size_t mark = stack_.size();
  if (!eval(swizzle.vector)) return false;
  for (uint32_t i = 0; i < cx_.types[expr.type].count; ++i) {
    stack_.push_back(stack_[mark + swizzle.components[i]]);
  }
  keep_top(mark, expr.type);
  return true;
}

// ---- Calls ----

bool Machine::eval_call(const Expr& expr, const Call& call, Consumer* consumer) {
  const size_t mark = stack_.size();
  if (!eval_all(call.arguments)) return false;
  if (!instances_.may_run_in_constant(call.function)) {
    return fail(Code::not_constant, expr.span,
                fmt::format("`{}` is not a `const fn`, so it cannot run at compile time",
                            instances_.name(call.function)));
  }
  const Function& function = instances_[call.function];
  if (function.intrinsic) return call_intrinsic(expr.span, function);
  if (function.body)
    return enter(expr.span, function, mark, function.is_generator ? consumer : nullptr);
  // The function has an error, or is waiting for this very constant.
  if (cx_.diagnostics.error_count() != 0) return !(failed_ = true);
  return fail(Code::cyclic_definition, expr.span,
              fmt::format("`{}` is needed to evaluate a constant that it uses", function.name));
}

bool Machine::enter(Span span, const Function& function, size_t arguments, Consumer* consumer) {
  if (!can_run(function)) return false;
  if (frame_->calls == kCallDepth) {
    return fail(Code::limit_exceeded, span,
                fmt::format("calls in a constant are nested more than {} deep", kCallDepth));
  }
  constexpr size_t kCellsOfCall = 16;
  if (!spend(kCellsOfCall + function.variables.size())) return false;
  Frame* const caller = frame_;
  Frame frame{&function, caller, span, caller->calls + 1, slots_.size(), memory_.size(), consumer};
  frame_ = &frame;
  slots_.resize(frame.first_slot + function.variables.size());
  const size_t memory = memory_.size();
  memory_.insert(memory_.end(), stack_.begin() + arguments, stack_.end());
  stack_.resize(arguments);
  for (Address next = memory; const PatternId parameter : function.parameters) {
    const TypeId type = function.patterns[parameter].type;
    matches(parameter, {next, type});
    next += layout_.size_of(type);
  }

  const bool returns = (eval(function.body) || exit_.frame == &frame) && !failed_;
  if (returns) keep_top(arguments, function.result);
  if (consumer == nullptr || !consumer->has_allocated) memory_.resize(memory);
  slots_.resize(frame.first_slot);
  frame_ = caller;
  return returns;
}

bool Machine::call_intrinsic(Span span, const Function& function) {
  const auto type_of_parameter = [&](PatternId id) { return function.patterns[id].type; };
  const auto is_static = [&](PatternId id) { return cx_.types.is_static(type_of_parameter(id)); };
  if (function.intrinsic == Intrinsic::len) {
    keep_top(stack_.size() - 2, ty::kUsize);
    return true;
  }
  if (function.intrinsic == Intrinsic::in_range) return true;
  if (function.intrinsic == Intrinsic::undefined && !cx_.types.holds_reference(function.result)) {
    const size_t size = layout_.size_of(function.result);
    if (!spend(size)) return false;
    stack_.resize(stack_.size() + size);
    return true;
  }
  if (function.intrinsic == Intrinsic::lanes_can_tell) return push(Constants::kFalse);
  if (function.intrinsic == Intrinsic::yield_item ||
      function.intrinsic == Intrinsic::yield_and_resume) {
    return yield_item();
  }
  if (function.intrinsic == Intrinsic::subslice) {
    const Cell length = pop();
    const Cell offset = layout_.offset_of(cx_.types[function.result].element, pop());
    stack_.back() = length;
    stack_[stack_.size() - 2] += offset;
    return true;
  }
  if (info(*function.intrinsic).effect == Effect::Check)
    return call_check(span, *function.intrinsic);
  if (std::ranges::none_of(function.parameters, is_static)) {
    steps_left_ -= kStepsOfFolding;
    std::vector<ConstId> operands(function.parameters.size());
    for (size_t i = operands.size(); i-- > 0;) {
      operands[i] = pop_constant(type_of_parameter(function.parameters[i]));
    }
    operands.insert(operands.end(), function.constant_arguments.begin(),
                    function.constant_arguments.end());
    const Folder fold{cx_.types, cx_.constants};
    ConstId value = fold.intrinsic(*function.intrinsic, operands, function.result);
    if (!value) value = approximate(fold, *function.intrinsic, operands, function.result);
    if (value) return push(value);
  }
  const Function* named = &function;
  for (const Frame* frame = frame_; frame->caller != nullptr && frame->function->is_library;
       frame = frame->caller) {
    named = frame->function;
  }
  return fail(Code::evaluation_failed, span,
              fmt::format("`{}` cannot be evaluated at compile time", named->name),
              info(*function.intrinsic).effect == Effect::Pure
                  ? "its rounding is the device's to choose: write the number out, or call it "
                    "from a function"
                  : "it needs a running shader: call it from a function");
}

}  // namespace gpuc::thir
