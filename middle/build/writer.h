// Writes the blocks of one MIR function in source order, folding constants on the way.
//
// After a jump the writer is dead until a block that something reaches is started. While it is
// dead every request is ignored and answered with a dummy, so no caller asks whether a block is
// open. After a `panic!` it is *adrift*: as dead, but its block is open, and takes the next jump.
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// What a writer throws when its function passes a limit.
struct TooLarge {
  enum : uint8_t { Blocks, Instructions } in;
};

class Writer {
 public:
  Writer(Function& function, size_t most_insts, Context& cx);
  /// Puts the blocks in the order in which they were started, and drops the unused borrows.
  void finish();

  bool live() const { return current_ && !is_adrift_; }
  /// False also behind a condition that is constantly against it, where rustc reports nothing.
  bool may_run() const { return live() && reach_[current_] == Reach::Maybe; }

  BlockId new_block();
  /// Goes on in this block if something reaches it.
  void start(BlockId block);
  /// The same for a merge or continuing block, which is kept even if nothing reaches it.
  void start_required(BlockId block, const Terminator& if_unreached);
  /// Makes the current block a header.
  void open(const Construct& construct, Span span);
  /// Leaves the current block if it is a header, which may end only as its construct needs.
  void leave_header(Span span);
  void end(const Terminator& terminator, Span span);
  void jump(BlockId target, Span span);
  void return_value(Operand value, Span span);
  /// The block goes on only after a panic, so nothing more is written in it.
  void drift();
  /// Makes the writer live if it is adrift. It then gives zero, which stands in for `value`.
  Operand recover(Operand value, TypeId type);
  /// A `check_assertion`, which stays even if its condition is constant.
  void assertion(std::span<const Operand> operands, FunctionId written, Span span);

  Operand undefined(TypeId type, Span span);
  Operand parameter(uint32_t index, TypeId type, Span span);
  /// The value of a `Value` or a `Formula`.
  Operand number(TypeId number, TypeId type, Span span);
  Operand unary(UnaryOp op, Operand operand, TypeId type, Span span);
  Operand binary(BinaryOp op, Operand left, Operand right, TypeId type, Span span);
  /// `&` or `|` of two `bool`s.
  Operand combine(BinaryOp op, Operand left, Operand right, Span span);
  Operand cast(Operand operand, TypeId type, Span span);
  Operand select(Operand condition, Operand if_true, Operand if_false, TypeId type, Span span);
  Operand construct(std::span<const Operand> members, TypeId type, Span span);
  Operand repeat(Operand member, TypeId type, Span span);
  Operand swizzle(Operand vector, std::array<uint8_t, 4> components, TypeId type, Span span);
  Operand call(FunctionId callee, std::span<const Operand> arguments, TypeId type, Span span);
  Operand intrinsic(Intrinsic which, FunctionId written, std::span<const Operand> arguments,
                    TypeId type, Span span);

  // These take a value or a place, and give the same kind where they can.
  Operand member(Operand base, uint32_t index, Span span);
  Operand element(Operand base, Operand index, Span span);
  /// What is in a place; a value is itself.
  Operand read(Operand source, Span span);
  /// Where a value is, after copying it to a temporary if need be.
  Operand address(Operand source, Span span);
  /// A reference to what is in a place, or to a temporary that holds a value.
  Operand borrow(Operand source, TypeId type, Span span);
  /// The place, of this type, that a reference names.
  Operand deref(Operand reference, TypeId type);
  void store(Operand place, Operand value, Span span);

 private:
  enum class Reach : uint8_t {
    Never,
    Structurally,  ///< only through a condition that is constantly against it
    Maybe,
  };

  ValueId emit(Op op, TypeId type, Span span, std::span<const Operand> operands,
               uint32_t detail = 0);
  ValueId emit(Op op, TypeId type, Span span, std::initializer_list<Operand> operands,
               uint32_t detail = 0);
  /// SPIR-V's constants have no arithmetic on floats, so that is left to instructions.
  Operand compute(TypeId formula, Span span, std::unordered_map<TypeId, Operand>& done);
  void append(BlockId block);
  void drop_unused_borrows();
  bool all_constant(std::span<const Operand> operands);
  ConstId constant_at(PlaceId place) const;
  bool has_zero(ConstId divisor) const;
  BlockId constant_target(const Terminator& terminator) const;
  void would_panic(Span span, std::string message, std::string detail);
  TypeId type_of(Operand operand) const { return function_.type_of(operand, cx_.constants); }

  Function& function_;
  size_t most_insts_;
  Context& cx_;
  BlockId current_;
  bool is_adrift_ = false;
  bool has_borrows_ = false;
  std::vector<ValueId> insts_;
  std::vector<BlockId> order_;
  Store<BlockId, Reach> reach_;
  std::vector<ConstId> constants_;  // filled by `all_constant`
};

}  // namespace gpuc::mir
