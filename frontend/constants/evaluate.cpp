// The evaluator's memory, places, operators and calls.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/base/error.h"
#include "frontend/base/limits.h"
#include "frontend/base/path_name.h"
#include "frontend/check/value_operators.h"
#include "frontend/constants/evaluator.h"
#include "frontend/constants/fold.h"
#include "frontend/constants/mathematics.h"
#include "frontend/constants/panics.h"
#include "frontend/patterns/parts.h"

namespace gpuc {
namespace {

/// Copying this many cells takes about as long as one step.
constexpr size_t kCellsInStep = 8;
/// Room for the largest value, and for a copy of it.
constexpr size_t kMostCells = size_t{2} * limits::kTypeScalars;
/// As rustc's.
constexpr uint32_t kCallDepth = 128;

bool overflows(BinaryOp op, TypeId type, TypeId right_type, Cell left, Cell right) {
  const scalar::Wide a = scalar::value_of(type, left);
  const scalar::Wide b = scalar::value_of(right_type, right);
  if (is_shift(op)) return b < 0 || b >= Types::bits(type);
  scalar::Wide exact = 0;
  if (op == BinaryOp::Add) exact = a + b;
  if (op == BinaryOp::Sub) exact = a - b;
  if (op == BinaryOp::Mul && __builtin_mul_overflow(a, b, &exact)) return true;
  return exact < scalar::min_of(type) || exact > scalar::max_of(type);
}

std::string wrapping_help(BinaryOp op) {
  const std::string_view name = op == BinaryOp::Add   ? "add"
                                : op == BinaryOp::Sub ? "sub"
                                : op == BinaryOp::Mul ? "mul"
                                : op == BinaryOp::Shl ? "shl"
                                                      : "shr";
  return fmt::format("if it is meant to wrap, use `wrapping_{}`", name);
}

}  // namespace

ConstId evaluate_constant(const Body& body, const ast::Program& program,
                          const FunctionSource& functions, uint32_t& steps_left, Context& cx) {
  return Evaluator(program, functions, steps_left, cx).run(body);
}

Evaluator::Evaluator(const ast::Program& program, const FunctionSource& functions,
                     uint32_t& steps_left, Context& cx)
    : program_(program),
      functions_(functions),
      steps_left_(steps_left),
      cx_(cx),
      layout_(cx.types, cx.constants) {}

ConstId Evaluator::run(const Body& body) {
  Frame frame{.body = &body};
  frame_ = &frame;
  whole_ = program_[body.root].span;
  variables_.resize(body.locals.size());
  const TypeId type = adjusted_type(body[body.root], cx_.types);
  // With no steps left, an earlier constant has been reported for using them up.
  const bool has_value = steps_left_ != 0 && eval(body.root) && !failed_;
  frame_ = nullptr;
  return has_value ? pop_constant(type) : ConstId();
}

bool Evaluator::fail(Code code, Span span, std::string message, std::string help) {
  if (std::exchange(failed_, true)) return false;
  const Frame* frame = frame_;
  for (; frame->function != nullptr && frame->function->is_library; frame = frame->caller) {
    if (span != whole_) span = frame->call;
  }
  Diagnostic& error = cx_.diagnostics.report(code, span, std::move(message));
  if (frame->function != nullptr && span != whole_) {
    error.label(whole_, "while this constant is evaluated");
  }
  if (!help.empty()) error.help(std::move(help));
  return false;
}

bool Evaluator::spend(size_t cells) {
  const size_t steps = 1 + cells / kCellsInStep;
  if (stack_.size() + memory_.size() + shared_.size() + cells > kMostCells) {
    return fail(
        Code::limit_exceeded, whole_,
        fmt::format("evaluating this constant needs more than {} numbers at once", kMostCells));
  }
  if (steps >= steps_left_) {
    steps_left_ = 0;
    return fail(
        Code::limit_exceeded, whole_,
        fmt::format("evaluating the constants takes more than {} steps", limits::kConstantSteps),
        "look for a loop that never ends; a table this costly belongs in a buffer");
  }
  steps_left_ -= steps;
  return !failed_;
}

bool Evaluator::descend() {
  if (++depth_ <= 2 * limits::kChain) return true;
  return fail(Code::limit_exceeded, whole_, "evaluating this constant nests too deeply");
}

// ---- Memory ----

Cell* Evaluator::cells_at(Address address) {
  return address >= kShared ? shared_.data() + (address - kShared) : memory_.data() + address;
}

Cell Evaluator::pop() {
  const Cell top = stack_.back();
  stack_.pop_back();
  return top;
}

ConstId Evaluator::pop_constant(TypeId type) {
  const size_t start = stack_.size() - layout_.size_of(type);
  const ConstId value = layout_.intern(type, stack_.data() + start);
  stack_.resize(start);
  return value;
}

bool Evaluator::push(ConstId value) {
  if (!spend(layout_.size_of(cx_.constants[value].type))) return false;
  layout_.append(value, stack_);
  return true;
}

bool Evaluator::push(const Place& place) {
  const size_t size = layout_.size_of(place.type);
  if (!spend(size)) return false;
  stack_.insert(stack_.end(), cells_at(place.address), cells_at(place.address) + size);
  return true;
}

void Evaluator::push_reference(const Place& place) {
  const Type type = cx_.types[place.type];
  stack_.push_back(place.address);
  stack_.push_back(type.kind == TypeKind::Array ? type.count : place.length);
}

void Evaluator::pop_into(const Place& place) {
  const size_t start = stack_.size() - layout_.size_of(place.type);
  std::copy(stack_.begin() + start, stack_.end(), cells_at(place.address));
  stack_.resize(start);
}

Evaluator::Address Evaluator::allocate(TypeId type) {
  const Address address = memory_.size();
  memory_.resize(address + layout_.size_of(type));
  return address;
}

void Evaluator::keep_top(size_t mark, TypeId type) {
  stack_.erase(stack_.begin() + mark, stack_.end() - layout_.size_of(type));
}

Evaluator::Place Evaluator::pop_temporary(ast::ExprId owner, TypeId type) {
  const auto [entry, is_new] = frame_->temporaries.try_emplace(owner);
  if (is_new) entry->second = allocate(type);
  const Place place{entry->second, type};
  pop_into(place);
  return place;
}

Evaluator::Place Evaluator::initialise(LocalId local) {
  Variable& slot = variable(local);
  if (!slot.address) slot.address = allocate(body()[local].type);
  slot.has_value = true;
  return {*slot.address, body()[local].type};
}

Evaluator::Place Evaluator::member_of(const Place& whole, uint32_t index) {
  return {whole.address + layout_.offset_of(whole.type, index),
          cx_.types.member(whole.type, index)};
}

bool Evaluator::follow(Place& reference) {
  const Cell* cells = cells_at(reference.address);
  const Place target{cells[0], cx_.types[reference.type].element, static_cast<uint32_t>(cells[1])};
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
  reference = target;
  return true;
}

// ---- Places ----

bool Evaluator::is_place(ast::ExprId id) const {
  const ExprMeaning& meaning = body()[id].meaning;
  if (std::holds_alternative<ConstId>(meaning)) return false;
  const auto* unary = std::get_if<ast::Unary>(&program_[id].kind);
  return std::holds_alternative<LocalId>(meaning) ||
         std::holds_alternative<meaning::Member>(meaning) ||
         std::holds_alternative<ast::Index>(program_[id].kind) ||
         (unary != nullptr && unary->op == ast::UnaryOp::Deref);
}

bool Evaluator::find(ast::ExprId id, Access access, Place& place) {
  if (body()[id].adjustment.borrow == Adjustment::Borrow::None) {
    return find_behind_references(id, access, place);
  }
  if (!eval(id)) return false;
  place = {allocate(adjusted_type(body()[id], cx_.types)), adjusted_type(body()[id], cx_.types)};
  pop_into(place);
  return true;
}

bool Evaluator::find_behind_references(ast::ExprId id, Access access, Place& place) {
  bool found = descend() && find_unadjusted(id, access, place);
  --depth_;
  for (uint32_t i = 0; found && i < body()[id].adjustment.derefs; ++i) found = follow(place);
  return found;
}

bool Evaluator::find_unadjusted(ast::ExprId id, Access access, Place& place) {
  const ExprInfo& info = body()[id];
  if (const auto* value = std::get_if<ConstId>(&info.meaning); value && access == Access::Read) {
    const auto [entry, is_new] = shared_addresses_.try_emplace(*value, kShared + shared_.size());
    if (!spend(is_new ? layout_.size_of(info.type) : 0)) return false;
    if (is_new) layout_.append(*value, shared_);
    place = {entry->second, info.type};
    return true;
  }
  if (!is_place(id)) {
    if (!eval_unadjusted(id)) return false;
    place = pop_temporary(id, info.type);
    return true;
  }
  if (const auto* local = std::get_if<LocalId>(&info.meaning)) {
    if (!variable(*local).has_value) {
      return fail(Code::evaluation_failed, program_[id].span,
                  fmt::format("`{}` is used before it has a value", program_[body()[*local].name]));
    }
    place = {*variable(*local).address, body()[*local].type};
    return true;
  }
  if (!spend(0)) return false;
  const auto kind = program_[id].kind;
  if (const auto* index = std::get_if<ast::Index>(&kind)) {
    return find_element(id, *index, access, place);
  }
  if (const auto* deref = std::get_if<ast::Unary>(&kind)) {
    return find(deref->operand, Access::Read, place) && follow(place);
  }
  const auto* field = std::get_if<ast::Field>(&kind);
  if (!find(field ? field->base : std::get<ast::TupleField>(kind).base, access, place))
    return false;
  place = member_of(place, std::get<meaning::Member>(info.meaning).index);
  return true;
}

bool Evaluator::find_element(ast::ExprId id, const ast::Index& index, Access access, Place& place) {
  if (!find(index.base, access, place) || !eval(index.index)) return false;
  const Cell position = pop();
  const Type type = cx_.types[place.type];
  const uint32_t length = type.kind == TypeKind::Slice ? place.length : type.count;
  if (position >= length) {
    return fail(Code::would_panic, program_[id].span,
                fmt::format("index {} is out of range for a length of {}", position, length));
  }
  place = member_of(place, position);
  return true;
}

// ---- Values ----

bool Evaluator::eval(ast::ExprId id) {
  const Adjustment adjustment = body()[id].adjustment;
  const bool borrows = adjustment.borrow != Adjustment::Borrow::None;
  if (!borrows && adjustment.derefs == 0 && !is_place(id)) return eval_unadjusted(id);
  const bool writes = adjustment.borrow == Adjustment::Borrow::Mutable;
  Place place;
  if (!find_behind_references(id, writes ? Access::Write : Access::Read, place)) return false;
  if (!borrows) return push(place);
  push_reference(place);
  return true;
}

/// Of an expression that is no place.
bool Evaluator::eval_unadjusted(ast::ExprId id) {
  if (const auto* value = std::get_if<ConstId>(&body()[id].meaning)) return push(*value);
  const bool has_value = descend() && spend(0) && eval_kind(id);
  --depth_;
  return has_value;
}

bool Evaluator::eval_kind(ast::ExprId id) {
  const auto no_value = []() -> bool {
    throw InternalError("an expression that has no meaning reached constant evaluation");
  };
  const auto target = [&] { return std::get<meaning::Jump>(body()[id].meaning).target; };
  const auto kind = program_[id].kind;  // a copy, as a call may parse more of the library
  return std::visit(
      Overloaded{
          [&](const ast::Error&) { return no_value(); },
          [&](const ast::IntLit&) { return no_value(); },
          [&](const ast::FloatLit&) { return no_value(); },
          [&](const ast::BoolLit&) { return no_value(); },
          [&](const ast::Path&) { return no_value(); },
          [&](const ast::Underscore&) { return no_value(); },
          [&](const ast::Range&) { return no_value(); },
          [&](const ast::Field&) { return no_value(); },
          [&](const ast::TupleField&) { return no_value(); },
          [&](const ast::Index&) { return no_value(); },
          [&](const ast::Unary& e) { return eval_unary(id, e); },
          [&](const ast::Borrow& e) {
            Place place;
            if (!find(e.operand, e.is_mut ? Access::Write : Access::Read, place)) return false;
            push_reference(place);
            return true;
          },
          [&](const ast::Binary& e) { return eval_binary(id, e); },
          [&](const ast::Assign& e) { return eval_assign(e); },
          [&](const ast::CompoundAssign& e) { return eval_compound(id, e); },
          [&](const ast::Cast& e) { return eval_cast(id, e); },
          [&](const ast::Call& e) { return eval_call(id, {}, e.arguments); },
          [&](const ast::MethodCall& e) { return eval_call(id, e.receiver, e.arguments); },
          [&](const ast::Tuple& e) { return eval_all({}, e.elements); },
          [&](const ast::Array& e) { return eval_all({}, e.elements); },
          [&](const ast::Repeat& e) { return eval_repeat(id, e); },
          [&](const ast::StructLit& e) { return eval_struct(id, e); },
          [&](const ast::Block& e) { return eval_block(id, e); },
          [&](const ast::If& e) { return eval_if(e); },
          [&](const ast::Match& e) { return eval_match(e); },
          [&](const ast::Loop& e) { return eval_while(id, {}, {}, e.body); },
          [&](const ast::While& e) { return eval_while(id, e.pattern, e.condition, e.body); },
          [&](const ast::For& e) { return eval_for(id, e); },
          [&](const ast::Break& e) { return jump({Exit::Kind::Break, target()}, e.value); },
          [&](const ast::Continue&) { return jump({Exit::Kind::Continue, target()}, {}); },
          [&](const ast::Return& e) { return jump({Exit::Kind::Return, {}}, e.value); },
      },
      kind);
}

bool Evaluator::eval_all(ast::ExprId receiver, List<ast::ExprId> others) {
  if (receiver && !eval(receiver)) return false;
  for (uint32_t i = 0; i < others.size; ++i) {
    if (!eval(program_[others][i])) return false;
  }
  return true;
}

bool Evaluator::eval_unary(ast::ExprId id, const ast::Unary& unary) {
  if (!eval(unary.operand)) return false;
  const TypeId type = body()[id].type;
  const UnaryOp op = value_operator(unary.op);
  if (frame_->function == nullptr && op == UnaryOp::Neg && Types::is_integer(type) &&
      overflows(BinaryOp::Sub, type, type, 0, stack_.back())) {
    return fail(Code::constant_overflow, program_[id].span,
                fmt::format("negating `{}::MIN` overflows", cx_.types.name(type)),
                "if it is meant to wrap, use `wrapping_neg`");
  }
  for (Cell& cell : std::span(stack_).last(layout_.size_of(type))) {
    cell = scalar::unary(op, cx_.types.scalar_of(type), cell);
  }
  return true;
}

bool Evaluator::eval_binary(ast::ExprId id, const ast::Binary& binary) {
  if (!eval(binary.left)) return false;
  if (is_logical(binary.op)) {
    if ((stack_.back() != 0) == (binary.op == ast::BinaryOp::Or)) return true;
    pop();
    return eval(binary.right);
  }
  return eval(binary.right) &&
         apply(id, value_operator(binary.op), adjusted_type(body()[binary.left], cx_.types),
               adjusted_type(body()[binary.right], cx_.types), body()[id].type);
}

/// Replaces the two operands on top of the stack with the result.
bool Evaluator::apply(ast::ExprId id, BinaryOp op, TypeId left, TypeId right, TypeId result) {
  const auto text = [&](ConstId a, ConstId b) {
    return fmt::format("`{} {} {}`", cx_.constants.text(a, cx_.types), spelling(op),
                       cx_.constants.text(b, cx_.types));
  };
  bool is_overflow = false;
  if (Types::is_scalar(left) && Types::is_scalar(right)) {
    Cell& a = stack_[stack_.size() - 2];
    // As in rustc's release mode: a function wraps wherever it runs, and only a constant does not.
    is_overflow = frame_->function == nullptr && Types::is_integer(left) &&
                  overflows(op, left, right, a, stack_.back());
    if (const auto bits = scalar::binary(op, left, a, stack_.back()); bits && !is_overflow) {
      a = *bits;
      pop();
      return true;
    }
  }
  const ConstId b = pop_constant(right);
  const ConstId a = pop_constant(left);
  if (is_overflow) {
    return fail(Code::constant_overflow, program_[id].span,
                fmt::format("{} overflows `{}`", text(a, b), cx_.types.name(left)),
                wrapping_help(op));
  }
  if (const ConstId value = Folder{cx_.types, cx_.constants}.binary(op, a, b, result)) {
    return push(value);
  }
  const bool is_by_minus_one = Types::is_scalar(right) && cx_.constants[b].bits != 0;
  return fail(Code::would_panic, program_[id].span,
              text(a, b) + (is_by_minus_one ? " overflows" : " divides by zero"));
}

bool Evaluator::eval_compound(ast::ExprId id, const ast::CompoundAssign& assign) {
  const TypeId left = adjusted_type(body()[assign.target], cx_.types);
  const TypeId right = adjusted_type(body()[assign.value], cx_.types);
  const bool value_first = Types::is_scalar(left) && Types::is_scalar(right);
  const size_t mark = stack_.size();
  Place place;
  if (value_first && !eval(assign.value)) return false;
  if (!find(assign.target, Access::Write, place)) return false;
  if (!value_first && !eval(assign.value)) return false;
  if (!push(place)) return false;
  std::rotate(stack_.begin() + mark, stack_.end() - layout_.size_of(left), stack_.end());
  if (!apply(id, value_operator(assign.op), left, right, left)) return false;
  pop_into(place);
  return true;
}

bool Evaluator::eval_cast(ast::ExprId id, const ast::Cast& cast) {
  if (!eval(cast.operand)) return false;
  const TypeId from = cx_.types.scalar_of(adjusted_type(body()[cast.operand], cx_.types));
  const TypeId to = cx_.types.scalar_of(body()[id].type);
  if (!Types::is_scalar(to)) return true;
  for (Cell& cell : std::span(stack_).last(layout_.size_of(body()[id].type))) {
    cell = scalar::cast(from, to, cell);
  }
  return true;
}

bool Evaluator::eval_repeat(ast::ExprId id, const ast::Repeat& repeat) {
  const size_t mark = stack_.size();
  const size_t size = layout_.size_of(body()[id].type);
  if (!eval(repeat.value) || !spend(size)) return false;
  const size_t each = stack_.size() - mark;
  stack_.resize(mark + size);
  for (size_t i = mark + each; i < stack_.size(); ++i) stack_[i] = stack_[i - each];
  return true;
}

bool Evaluator::eval_struct(ast::ExprId id, const ast::StructLit& literal) {
  const TypeId type = body()[id].type;
  const size_t mark = stack_.size();
  for (uint32_t i = 0; i < literal.fields.size; ++i) {
    if (!eval(program_[literal.fields][i].value)) return false;
  }
  // The fields lie as they were written, and are copied to their places in a value above them.
  const size_t whole = stack_.size();
  if (literal.base ? !eval(literal.base) : !spend(layout_.size_of(type))) return false;
  stack_.resize(whole + layout_.size_of(type));
  const Cell* field = stack_.data() + mark;
  const auto& fields = std::get<meaning::Fields>(body()[id].meaning);
  for (const uint32_t position : body().positions[fields.positions]) {
    const size_t size = layout_.size_of(cx_.types.member(type, position));
    std::copy_n(field, size, stack_.data() + whole + layout_.offset_of(type, position));
    field += size;
  }
  keep_top(mark, type);
  return true;
}

// ---- Calls ----

bool Evaluator::eval_call(ast::ExprId id, ast::ExprId receiver, List<ast::ExprId> arguments) {
  const ExprInfo& info = body()[id];
  if (std::holds_alternative<meaning::Contains>(info.meaning)) {
    const ast::Range range = std::get<ast::Range>(program_[receiver].kind);
    return eval_contains(range, program_[arguments].front());
  }
  const size_t mark = stack_.size();
  if (!eval_all(receiver, arguments)) return false;
  if (const auto* swizzle = std::get_if<meaning::Swizzle>(&info.meaning)) {
    for (uint32_t i = 0; i < cx_.types[info.type].count; ++i) {
      stack_.push_back(stack_[mark + swizzle->components[i]]);
    }
    keep_top(mark, info.type);
  }
  const auto* callee = std::get_if<FunctionId>(&info.meaning);
  if (callee == nullptr) return true;  // the operands are the value already
  const TypedFunction* function = functions_(*callee);
  if (function != nullptr && !check_arguments(id, *function)) return false;
  if (function != nullptr && function->intrinsic) return call_intrinsic(id, *function);
  if (function == nullptr || function->body.has_error || !function->body.root) failed_ = true;
  return !failed_ && call(id, *function, mark);
}

bool Evaluator::check_arguments(ast::ExprId id, const TypedFunction& function) {
  // The library relies on its own methods going on: `wrapping_abs` calls `abs`.
  if (frame_->function != nullptr && frame_->function->is_library) return true;
  const std::vector<TypeId>& types = function.parameters;
  if (!function.is_library || !function.is_associated || types.empty() ||
      !std::ranges::all_of(types, Types::is_scalar)) {
    return true;
  }
  const auto arguments = std::span(stack_).last(types.size());
  const auto panic = panic_of(last_segment(function.name), types[0], arguments);
  if (!panic) return true;
  std::vector<std::string> texts(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    texts[i] = cx_.constants.text(cx_.constants.scalar(types[i], arguments[i]), cx_.types);
  }
  return fail(panic->code, program_[id].span,
              fmt::format("`{}({})` {}", function.name, fmt::join(texts, ", "), panic->cause),
              std::string(panic->help));
}

bool Evaluator::eval_contains(const ast::Range& range, ast::ExprId item) {
  if ((range.low && !eval(range.low)) || (range.high && !eval(range.high)) || !eval(item)) {
    return false;
  }
  const TypeId type = adjusted_type(body()[item], cx_.types);
  const Cell value = pop();
  const BinaryOp below = range.inclusive ? BinaryOp::Le : BinaryOp::Lt;
  const Cell is_below = range.high ? *scalar::binary(below, type, value, pop()) : 1;
  const Cell is_above = range.low ? *scalar::binary(BinaryOp::Ge, type, value, pop()) : 1;
  stack_.push_back(is_above & is_below);
  return true;
}

bool Evaluator::call(ast::ExprId id, const TypedFunction& function, size_t arguments) {
  if (frame_->calls == kCallDepth) {
    return fail(Code::limit_exceeded, program_[id].span,
                fmt::format("calls in a constant are nested more than {} deep", kCallDepth));
  }
  if (!spend(function.body.locals.size())) return false;
  Frame* const caller = frame_;
  Frame frame{&function.body,    &function,         caller,
              program_[id].span, caller->calls + 1, variables_.size()};
  frame_ = &frame;
  variables_.resize(frame.first_variable + function.body.locals.size());
  const size_t memory = memory_.size();
  memory_.insert(memory_.end(), stack_.begin() + arguments, stack_.end());
  stack_.resize(arguments);
  const auto parameters = program_[std::get<ast::Function>(program_[function.item].kind).params];
  for (Address next = memory, i = 0; i < parameters.size(); ++i) {
    matches(parameters[i].pattern, {next, function.parameters[i]});
    next += layout_.size_of(function.parameters[i]);
  }

  eval(function.body.root);  // only a `return` or an error can leave it
  if (!failed_) keep_top(arguments, function.result);
  memory_.resize(memory);
  variables_.resize(frame.first_variable);
  frame_ = caller;
  return !failed_;
}

bool Evaluator::call_intrinsic(ast::ExprId id, const TypedFunction& function) {
  const auto is_static = [&](TypeId type) { return cx_.types.is_static(type); };
  if (function.intrinsic == Intrinsic::len) {
    keep_top(stack_.size() - 2, ty::kUsize);
    return true;
  }
  if (function.intrinsic == Intrinsic::in_range) return true;
  const bool is_check = function.intrinsic == Intrinsic::check_argument;
  if (is_check && pop() != 0) return true;
  if (!is_check && std::ranges::none_of(function.parameters, is_static)) {
    std::vector<ConstId> operands(function.parameters.size());
    for (size_t i = operands.size(); i-- > 0;) operands[i] = pop_constant(function.parameters[i]);
    operands.insert(operands.end(), function.constant_arguments.begin(),
                    function.constant_arguments.end());
    const Folder fold{cx_.types, cx_.constants};
    ConstId value = fold.intrinsic(*function.intrinsic, operands, function.result);
    if (!value) value = approximate(fold, *function.intrinsic, operands, function.result);
    if (value) return push(value);
  }
  const TypedFunction* named = &function;
  for (const Frame* frame = frame_; frame->function && frame->function->is_library;
       frame = frame->caller) {
    named = frame->function;
  }
  if (is_check) {
    return fail(Code::would_panic, program_[id].span,
                fmt::format("`{}` panics for these arguments", named->name));
  }
  return fail(Code::evaluation_failed, program_[id].span,
              fmt::format("`{}` cannot be evaluated at compile time", named->name),
              info(*function.intrinsic).effect == Effect::Pure
                  ? "its rounding is the device's to choose: write the number out, or call it "
                    "from a function"
                  : "it needs a running shader: call it from a function");
}

}  // namespace gpuc
