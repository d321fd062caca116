// Lets a pass put new instructions, and new `if`s and loops, between the old instructions of a
// function. A block that is split keeps its id for its first piece, and its pieces keep its place
// in source order, so no jump and no phi elsewhere has to change.
//
//     for (const BlockId block : function.blocks.ids()) {
//       for (const ValueId value : editor.begin(block)) { ...; editor.keep(value); }
//       editor.end();
//     }
//     editor.finish();
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

class Editor {
 public:
  Editor(Function& function, Context& cx) : function_(function), cx_(cx) {}

  /// Empties the next block, but for its phis, and gives its other instructions.
  std::vector<ValueId> begin(BlockId block);
  void keep(ValueId value) { insts_.push_back(value); }
  /// Ends the last piece with `terminator`.
  void end();
  /// Puts the new blocks in order, which changes every block's id.
  void finish();

  ValueId add(Op op, TypeId type, std::initializer_list<Operand> operands, uint32_t detail = 0);
  Operand binary(BinaryOp op, Operand left, Operand right);
  Operand negate(Operand condition);
  Operand cast(Operand operand, TypeId type);
  Operand select(Operand condition, Operand if_true, Operand if_false);
  /// `named` is the function that messages call it by.
  ValueId intrinsic(Intrinsic which, FunctionId named, TypeId type,
                    std::initializer_list<Operand> operands);
  Operand load(PlaceId place) { return add(Op::Load, function_.places[place].type, {place}); }
  void store(PlaceId place, Operand value) { add(Op::Store, ty::kUnit, {place, value}); }
  PlaceId place_of(const Module& module, GlobalId global);
  PlaceId member(PlaceId base, uint32_t index);
  PlaceId element(PlaceId base, Operand index);
  Operand number(uint64_t value, TypeId type = ty::kU32) {
    return cx_.constants.scalar(type, value);
  }
  /// An integer that may be open.
  Operand value_of(ConstId number);
  /// The value whose bits are all 0.
  ConstId zero(TypeId type) { return cx_.constants.zero(type, cx_.types); }
  /// A `return` with any value.
  Return any_return();

  /// What follows runs only if the condition holds, until `close_if` is given the result. A phi
  /// that comes next has two operands: for those who skipped it, and for those who ran it.
  BlockId open_if(Operand condition);
  void close_if(BlockId merge) { close_if(merge, Jump{merge}); }
  void close_if(BlockId merge, const Terminator& exit);
  /// What follows runs for `counter = first, first + stride, ...` below `end`, until `close_loop`.
  struct Loop {
    Operand counter;
    BlockId header;
    PlaceId variable;
    Operand stride;
  };
  Loop open_loop(Operand first, Operand end, Operand stride);
  void close_loop(const Loop& loop);

  /// The span of what is added.
  Span at;
  /// Of the block that was begun last.
  Terminator terminator;

 private:
  TypeId type_of(Operand operand) const { return function_.type_of(operand, cx_.constants); }
  BlockId new_block() { return function_.blocks.add({}); }
  void start(BlockId block);
  void seal(const Terminator& exit, Span span);
  void leave_loop_header();

  Function& function_;
  Context& cx_;
  std::vector<BlockId> order_;
  std::vector<ValueId> insts_;
  /// A selection or a labelled block is opened by the last piece, and a loop by the first.
  Construct opens_;
  Span terminator_span_;
};

}  // namespace gpuc::mir
