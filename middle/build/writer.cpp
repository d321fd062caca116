#include "middle/build/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "frontend/base/limits.h"
#include "frontend/types/formula.h"
#include "frontend/values/fold.h"
#include "middle/mir/graph.h"

namespace gpuc::mir {
namespace {

constexpr ConstId kDummy = Constants::kUnit;

}  // namespace

Writer::Writer(Function& function, size_t most_insts, Context& cx)
    : function_(function), most_insts_(most_insts), cx_(cx) {
  const BlockId entry = new_block();
  reach_[entry] = Reach::Maybe;
  start(entry);
}

void Writer::finish() {
  reorder_blocks(function_, order_);
  if (has_borrows_) drop_unused_borrows();
}

/// `deref` sees through a borrow, and most borrows are made only for that.
void Writer::drop_unused_borrows() {
  Store<ValueId, uint8_t> is_used(function_.insts.size(), 0);
  for (const Operand operand : function_.operand_lists.all()) {
    if (operand.value()) is_used[operand.value()] = 1;
  }
  for (const Block& block : function_.blocks) {
    const Operand* operand = operand_of(block.terminator);
    if (operand != nullptr && operand->value()) is_used[operand->value()] = 1;
  }
  const auto stays = [&](ValueId value) {
    return is_used[value] != 0 || function_.insts[value].op != Op::Borrow;
  };
  for (const BlockId block : function_.blocks.ids()) function_.keep_insts(block, stays);
  std::erase_if(function_.names, [&](const auto& named) { return !stays(named.first); });
  // A function in which no value has a reference's type is spared `resolve_references`.
  for (const ValueId value : function_.insts.ids()) {
    if (!stays(value)) function_.insts[value].type = ty::kUnit;
  }
}

BlockId Writer::new_block() {
  reach_.add(Reach::Never);
  return function_.blocks.add({});
}

void Writer::append(BlockId block) {
  if (order_.size() == limits::kBlocksInFunction) throw TooLarge{TooLarge::Blocks};
  push(order_, block);
}

void Writer::start(BlockId block) {
  if (reach_[block] == Reach::Never) return;
  current_ = block;
  append(block);
}

void Writer::start_required(BlockId block, const Terminator& if_unreached) {
  start(block);
  if (live()) return;
  function_.blocks[block].terminator = if_unreached;
  append(block);
}

void Writer::open(const Construct& construct, Span span) {
  leave_header(span);
  function_.blocks[current_].construct = construct;
}

void Writer::leave_header(Span span) {
  if (!live() || function_.blocks[current_].construct.index() == 0) return;
  const BlockId next = new_block();
  jump(next, span);
  start(next);
}

BlockId Writer::constant_target(const Terminator& terminator) const {
  const Operand* operand = operand_of(terminator);
  if (operand == nullptr || !operand->constant()) return {};
  const uint64_t bits = cx_.constants[operand->constant()].bits;
  if (const auto* branch = std::get_if<Branch>(&terminator)) {
    return bits != 0 ? branch->if_true : branch->if_false;
  }
  const auto* choice = std::get_if<Switch>(&terminator);
  if (choice == nullptr) return {};
  const auto cases = function_.case_lists[choice->cases];
  const auto found = std::ranges::find(cases, bits, &Case::value);
  return found == cases.end() ? choice->otherwise : found->target;
}

void Writer::end(const Terminator& terminator, Span span) {
  if (!live()) return;
  if (std::holds_alternative<Return>(terminator) || std::holds_alternative<Kill>(terminator) ||
      std::holds_alternative<Unreachable>(terminator)) {
    leave_header(span);
  }
  Block& block = function_.blocks[current_];
  block.insts = function_.inst_lists.add(insts_);
  block.terminator = terminator;
  block.span = span;
  const BlockId only = constant_target(terminator);
  for_each_target(function_, current_, [&](BlockId target) {
    const Reach edge = only && only != target ? Reach::Structurally : reach_[current_];
    reach_[target] = std::max(reach_[target], edge);
  });
  insts_.clear();
  current_ = {};
}

void Writer::jump(BlockId target, Span span) {
  is_adrift_ = false;
  end(Jump{target}, span);
}

void Writer::drift() {
  if (live()) is_adrift_ = function_.outlives_panic = true;
}

Operand Writer::recover(Operand value, TypeId type) {
  if (!std::exchange(is_adrift_, false)) return value;
  return type == ty::kNever ? kDummy : cx_.constants.zero(type, cx_.types);
}

void Writer::assertion(std::span<const Operand> operands, FunctionId written, Span span) {
  if (!live()) return;
  function_.has_checks = true;
  const ValueId check = emit(Op::Intrinsic, ty::kUnit, span, operands, written.index);
  function_.insts[check].intrinsic = Intrinsic::check_assertion;
}

void Writer::return_value(Operand value, Span span) {
  value = recover(value, function_.result);
  const bool is_void = function_.result == ty::kUnit || function_.result == ty::kNever;
  end(Return{is_void ? Operand() : value}, span);
}

ValueId Writer::emit(Op op, TypeId type, Span span, std::span<const Operand> operands,
                     uint32_t detail) {
  const ValueId value = function_.add(op, type, span, operands, detail);
  if (value.index >= most_insts_) throw TooLarge{TooLarge::Instructions};
  push(insts_, value);
  return value;
}

ValueId Writer::emit(Op op, TypeId type, Span span, std::initializer_list<Operand> operands,
                     uint32_t detail) {
  return emit(op, type, span, std::span(operands.begin(), operands.end()), detail);
}

bool Writer::all_constant(std::span<const Operand> operands) {
  constants_.clear();
  for (const Operand operand : operands) {
    if (!operand.constant()) return false;
    constants_.push_back(operand.constant());
  }
  return true;
}

void Writer::would_panic(Span span, std::string message, std::string detail) {
  // As in rustc, `if N != 0 { x / N }` is fine when `N` is zero.
  if (!may_run()) return;
  cx_.diagnostics.report(Code::would_panic, span, std::move(message)).here(std::move(detail));
}

Operand Writer::undefined(TypeId type, Span span) {
  function_.has_undefined = true;
  return live() ? Operand(emit(Op::Undefined, type, span, {})) : kDummy;
}

Operand Writer::parameter(uint32_t index, TypeId type, Span span) {
  return emit(Op::Parameter, type, span, {}, index);
}

Operand Writer::number(TypeId number, TypeId type, Span span) {
  if (!live()) return kDummy;
  if (cx_.types.kind(number) == TypeKind::Value) {
    return cx_.constants.scalar(type, cx_.types.tag(number));
  }
  if (!cx_.types.holds(number, kFloatValues) ||
      formula_of(cx_.types, number).op <= FormulaOp::Share) {
    return emit(Op::Formula, type, span, {}, number.index);
  }
  std::unordered_map<TypeId, Operand> done;
  return cast(compute(number, span, done), type, span);
}

Operand Writer::compute(TypeId formula, Span span, std::unordered_map<TypeId, Operand>& done) {
  const TypeId type = scalar_type_of(cx_.types, formula);
  if (cx_.types.kind(formula) == TypeKind::Value || !cx_.types.holds(formula, kFloatValues)) {
    return number(formula, type, span);
  }
  if (const auto known = done.find(formula); known != done.end()) return known->second;
  const auto [op, detail, by_default, operands] = formula_of(cx_.types, formula);
  if (op <= FormulaOp::Share) return number(formula, type, span);
  std::vector<Operand> in;
  for (const TypeId operand : operands) in.push_back(compute(operand, span, done));
  Operand& result = done[formula];
  switch (op) {
    case FormulaOp::Constant:
    case FormulaOp::Share: break;
    case FormulaOp::Unary: result = emit(Op::Unary, type, span, in, detail); break;
    case FormulaOp::Binary: result = emit(Op::Binary, type, span, in, detail); break;
    case FormulaOp::Cast: result = emit(Op::Cast, type, span, in); break;
    case FormulaOp::Select: result = emit(Op::Select, type, span, in); break;
    case FormulaOp::Intrinsic:
      result = intrinsic(static_cast<Intrinsic>(detail), FunctionId(0), in, type, span);
      break;
  }
  return result;
}

Operand Writer::unary(UnaryOp op, Operand operand, TypeId type, Span span) {
  if (!live()) return kDummy;
  if (operand.constant()) return Folder{cx_.types, cx_.constants}.unary(op, operand.constant());
  return emit(Op::Unary, type, span, {operand}, static_cast<uint32_t>(op));
}

bool Writer::has_zero(ConstId divisor) const {
  const Constant constant = cx_.constants[divisor];
  if (constant.members.empty()) return constant.bits == 0;
  for (uint32_t i = 0; i < constant.members.size; ++i) {
    if (has_zero(cx_.constants.member(divisor, i))) return true;
  }
  return false;
}

Operand Writer::binary(BinaryOp op, Operand left, Operand right, TypeId type, Span span) {
  if (!live()) return kDummy;
  if (is_division(op) && right.constant() && Types::is_integer(cx_.types.scalar_of(type)) &&
      has_zero(right.constant())) {
    would_panic(span, "this divides by zero", "the divisor is always 0");
  } else if (left.constant() && right.constant()) {
    const Folder folder{cx_.types, cx_.constants};
    if (const ConstId folded = folder.binary(op, left.constant(), right.constant(), type)) {
      return folded;
    }
    would_panic(span, "this division overflows", "the least integer divided by -1 does not fit");
  }
  return emit(Op::Binary, type, span, {left, right}, static_cast<uint32_t>(op));
}

Operand Writer::combine(BinaryOp op, Operand left, Operand right, Span span) {
  const Operand neutral = Constants::boolean(op == BinaryOp::BitAnd);
  if (left.constant()) return left == neutral ? right : left;
  if (right.constant()) return right == neutral ? left : right;
  return binary(op, left, right, ty::kBool, span);
}

Operand Writer::cast(Operand operand, TypeId type, Span span) {
  if (!live() || type_of(operand) == type) return operand;
  if (operand.constant()) return Folder{cx_.types, cx_.constants}.cast(operand.constant(), type);
  return emit(Op::Cast, type, span, {operand});
}

Operand Writer::select(Operand condition, Operand if_true, Operand if_false, TypeId type,
                       Span span) {
  if (!live()) return kDummy;
  if (condition == Constants::kTrue || if_true == if_false) return if_true;
  if (condition == Constants::kFalse) return if_false;
  return emit(Op::Select, type, span, {condition, if_true, if_false});
}

Operand Writer::construct(std::span<const Operand> members, TypeId type, Span span) {
  if (!live()) return kDummy;
  if (all_constant(members)) return cx_.constants.aggregate(type, constants_);
  return emit(Op::Construct, type, span, members);
}

Operand Writer::repeat(Operand member, TypeId type, Span span) {
  if (live() && cx_.types.open_length(type)) {
    // SPIR-V's one constant of an open length is that of zeros.
    const bool is_zero = member.constant() && cx_.constants.is_all_zero(member.constant()) &&
                         !is_share(cx_.types, type);
    if (!is_zero) return emit(Op::Repeat, type, span, {member});
  } else if (!live() || cx_.types.member_count(type) == 0) {
    return construct({}, type, span);
  }
  if (member.constant()) return cx_.constants.repeat(type, member.constant());
  return emit(Op::Repeat, type, span, {member});
}

Operand Writer::swizzle(Operand vector, std::array<uint8_t, 4> components, TypeId type, Span span) {
  if (!live()) return kDummy;
  if (!vector.constant()) {
    return emit(Op::Swizzle, type, span, {vector}, std::bit_cast<uint32_t>(components));
  }
  constants_.clear();
  for (const uint8_t component : std::span(components).first(cx_.types.member_count(type))) {
    constants_.push_back(cx_.constants.member(vector.constant(), component));
  }
  return cx_.constants.aggregate(type, constants_);
}

Operand Writer::call(FunctionId callee, std::span<const Operand> arguments, TypeId type,
                     Span span) {
  if (!live()) return kDummy;
  const ValueId result = emit(Op::Call, type, span, arguments, callee.index);
  function_.calls.push_back(result);
  return type == ty::kUnit ? Operand(Constants::kUnit) : result;
}

Operand Writer::intrinsic(Intrinsic which, FunctionId written, std::span<const Operand> arguments,
                          TypeId type, Span span) {
  if (info(which).effect == Effect::Kill) end(Kill{which}, span);
  if (!live()) return kDummy;
  if (which == Intrinsic::structure_at) {
    // The halves of the address index a table that is nowhere, so a reference can hold and choose
    // it.
    const TypeId table = cx_.types.runtime_array(cx_.types.runtime_array(type));
    const PlaceId root =
        function_.places.add({Place::Kind::Constant, table, {}, Constants::kUnit.index});
    return element(element(root, arguments[0], span), arguments[1], span);
  }
  if (which == Intrinsic::in_range) return arguments[0];
  if (which == Intrinsic::undefined) return emit(Op::Undefined, type, span, {});
  if (info(which).effect == Effect::Check) {
    if (arguments[0] == Constants::kTrue) return Constants::kUnit;
    if (which == Intrinsic::check_argument && arguments[0] == Constants::kFalse) {
      would_panic(span, "this call always panics", "Rust does not allow these arguments");
    }
    function_.has_checks = true;
  }
  if (which == Intrinsic::len) {
    const TypeId sequence = type_of(arguments[0]);
    if (cx_.types.kind(sequence) == TypeKind::Array) {
      return number(cx_.types.arguments(sequence)[1], type, span);
    }
    return emit(Op::Length, type, span, arguments);
  }
  if (info(which).effect == Effect::Pure && all_constant(arguments)) {
    const Folder folder{cx_.types, cx_.constants};
    if (const ConstId folded = folder.intrinsic(which, constants_, type)) return folded;
  }
  if (which == Intrinsic::select) {
    return select(arguments[0], arguments[1], arguments[2], type, span);
  }
  const ValueId result = emit(Op::Intrinsic, type, span, arguments, written.index);
  function_.insts[result].intrinsic = which;
  return type == ty::kUnit ? Operand(Constants::kUnit) : result;
}

Operand Writer::member(Operand base, uint32_t index, Span span) {
  if (!live()) return kDummy;
  const TypeId type = cx_.types.member(type_of(base), index);
  if (base.place()) return function_.places.add({Place::Kind::Member, type, base.place(), index});
  if (const Operand known = function_.known_member(base, index, cx_.constants)) return known;
  return emit(Op::Extract, type, span, {base}, index);
}

Operand Writer::element(Operand base, Operand index, Span span) {
  if (!live()) return kDummy;
  const Type sequence = cx_.types[type_of(base)];
  const bool sized = sequence.kind != TypeKind::Slice && sequence.kind != TypeKind::RuntimeArray &&
                     !cx_.types.open_length(type_of(base));
  if (sized && index.constant()) {
    const uint64_t at = cx_.constants[index.constant()].bits;
    if (at < sequence.count) return member(base, at, span);
    would_panic(span, "this index is out of range",
                fmt::format("the length is {} but the index is {}", sequence.count, at));
  }
  const PlaceId place = address(base, span).place();
  return function_.places.add({Place::Kind::Element, sequence.element, place, 0, index});
}

ConstId Writer::constant_at(PlaceId id) const {
  const Place& place = function_.places[id];
  if (place.kind == Place::Kind::Constant) return ConstId(place.index);
  const ConstId base = place.kind == Place::Kind::Member ? constant_at(place.base) : ConstId();
  return base ? cx_.constants.member(base, place.index) : base;
}

Operand Writer::read(Operand source, Span span) {
  if (!live()) return kDummy;
  if (!source.place()) return source;
  if (const ConstId constant = constant_at(source.place())) return constant;
  return emit(Op::Load, type_of(source), span, {source});
}

Operand Writer::address(Operand source, Span span) {
  if (!live() || source.place()) return source;
  const TypeId type = type_of(source);
  if (source.constant()) {
    return function_.places.add({Place::Kind::Constant, type, {}, source.constant().index});
  }
  const PlaceId temporary = function_.add_local({{}, type, span});
  store(temporary, source, span);
  return temporary;
}

Operand Writer::borrow(Operand source, TypeId type, Span span) {
  const Operand place = address(source, span);
  if (!live()) return kDummy;
  has_borrows_ = true;
  return emit(Op::Borrow, type, span, {place});
}

Operand Writer::deref(Operand reference, TypeId type) {
  if (!live()) return kDummy;
  if (reference.value() && function_.insts[reference.value()].op == Op::Borrow) {
    return function_.operands_of(reference.value())[0];
  }
  return function_.places.add({Place::Kind::Deref, type, {}, 0, reference});
}

void Writer::store(Operand place, Operand value, Span span) {
  if (live()) emit(Op::Store, ty::kUnit, span, {place, value});
}

}  // namespace gpuc::mir
