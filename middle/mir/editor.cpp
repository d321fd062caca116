#include "middle/mir/editor.h"

#include <algorithm>

#include "middle/mir/graph.h"

namespace gpuc::mir {

std::vector<ValueId> Editor::begin(BlockId id) {
  start(id);
  Block& block = function_.blocks[id];
  terminator = block.terminator;
  terminator_span_ = block.span;
  if (block.span) at = block.span;
  opens_ = function_.loop_at(id) != nullptr ? Construct() : std::exchange(block.construct, {});
  const auto listed = function_.insts_of(id);
  const auto rest = std::ranges::find_if(
      listed, [&](ValueId each) { return function_.insts[each].op != Op::Phi; });
  insts_.assign(listed.begin(), rest);
  return {rest, listed.end()};
}

void Editor::start(BlockId block) { order_.push_back(block); }

void Editor::seal(const Terminator& exit, Span span) {
  function_.set_insts(order_.back(), insts_);
  insts_.clear();
  function_.blocks[order_.back()].terminator = exit;
  function_.blocks[order_.back()].span = span;
}

void Editor::end() {
  if (opens_.index() != 0) function_.blocks[order_.back()].construct = opens_;
  seal(terminator, terminator_span_);
}

void Editor::finish() { reorder_blocks(function_, order_); }

ValueId Editor::add(Op op, TypeId type, std::initializer_list<Operand> operands, uint32_t detail) {
  return insts_.emplace_back(function_.add(op, type, at, operands, detail));
}

Operand Editor::binary(BinaryOp op, Operand left, Operand right) {
  const TypeId type = is_comparison(op) ? ty::kBool : type_of(left);
  return add(Op::Binary, type, {left, right}, static_cast<uint32_t>(op));
}

Operand Editor::negate(Operand condition) {
  return add(Op::Unary, ty::kBool, {condition}, static_cast<uint32_t>(UnaryOp::Not));
}

Operand Editor::cast(Operand operand, TypeId type) {
  return type_of(operand) == type ? operand : add(Op::Cast, type, {operand});
}

Operand Editor::select(Operand condition, Operand if_true, Operand if_false) {
  return add(Op::Select, type_of(if_true), {condition, if_true, if_false});
}

ValueId Editor::intrinsic(Intrinsic which, FunctionId named, TypeId type,
                          std::initializer_list<Operand> operands) {
  const ValueId value = add(Op::Intrinsic, type, operands, named.index);
  function_.insts[value].intrinsic = which;
  return value;
}

Operand Editor::value_of(ConstId number) {
  if (!cx_.constants.is_open(number)) return number;
  return add(Op::Formula, cx_.constants[number].type, {}, cx_.constants.formula(number).index);
}

PlaceId Editor::place_of(const Module& module, GlobalId global) {
  return function_.places.add({Place::Kind::Global, module.globals[global].type, {}, global.index});
}

PlaceId Editor::member(PlaceId base, uint32_t index) {
  const TypeId type = cx_.types.member(function_.places[base].type, index);
  return function_.places.add({Place::Kind::Member, type, base, index});
}

PlaceId Editor::element(PlaceId base, Operand index) {
  const TypeId type = cx_.types[function_.places[base].type].element;
  return function_.places.add({Place::Kind::Element, type, base, 0, index});
}

Return Editor::any_return() {
  const bool is_void = function_.result == ty::kUnit || function_.result == ty::kNever;
  return {is_void ? Operand() : zero(function_.result)};
}

void Editor::leave_loop_header() {
  if (function_.loop_at(order_.back()) == nullptr) return;
  const BlockId next = new_block();
  seal(Jump{next}, terminator_span_);
  start(next);
}

BlockId Editor::open_if(Operand condition) {
  leave_loop_header();
  const BlockId inside = new_block();
  const BlockId merge = new_block();
  function_.blocks[order_.back()].construct = SelectionMerge{merge};
  seal(Branch{condition, inside, merge}, at);
  start(inside);
  return merge;
}

void Editor::close_if(BlockId merge, const Terminator& exit) {
  seal(exit, at);
  start(merge);
}

Editor::Loop Editor::open_loop(Operand first, Operand end, Operand stride) {
  const PlaceId variable = function_.add_local({{}, type_of(first), at});
  store(variable, first);
  const BlockId header = new_block();
  const BlockId body = new_block();
  const BlockId continuing = new_block();
  const BlockId merge = new_block();
  seal(Jump{header}, at);
  start(header);
  const thir::LoopMerge source{.written_as = thir::LoopKind::For, .keyword = at, .is_finite = true};
  function_.blocks[header].construct = function_.loops.add({merge, continuing, source});
  const Operand counter = load(variable);
  seal(Branch{binary(BinaryOp::Lt, counter, end), body, merge}, at);
  start(body);
  return {counter, header, variable, stride};
}

void Editor::close_loop(const Loop& loop) {
  const LoopMerge joins = *function_.loop_at(loop.header);
  seal(Jump{joins.continuing}, at);
  start(joins.continuing);
  store(loop.variable, binary(BinaryOp::Add, loop.counter, loop.stride));
  seal(Jump{loop.header}, at);
  start(joins.merge);
}

}  // namespace gpuc::mir
