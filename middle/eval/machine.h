// An interpreter for THIR. machine.cpp has its memory, operators and calls, and machine_flow.cpp
// its statements, patterns and loops.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "middle/eval/cells.h"
#include "middle/instantiate/instances.h"

namespace gpuc::thir {

/// Whether the exact result of an operator on two integers does not fit the type of the left one.
bool overflows(BinaryOp op, TypeId type, TypeId right_type, Cell left, Cell right);

/// Each `eval` pushes its expression's cells on the stack and returns true; or returns false when
/// control leaves the expression, by a jump or an error, and `exit_` then says where it is going.
class Machine {
 public:
  Machine(Instances& instances, int64_t& steps_left, Context& cx)
      : instances_(instances),
        steps_left_(steps_left),
        cx_(cx),
        layout_(cx.types, cx.constants,
                {[this](ConstId value) { return share(value); },
                 [this](TypeId type, const Cell* cells) { return intern_referent(type, cells); }}) {
  }

  /// These give none after an error, or if `met_formula()`. Both report at `constant`.
  ConstId run(const Function& constant);
  ConstId call(const Function& constant, Span span, const Function& callee,
               std::span<const ConstId> arguments);
  /// Whether it stopped, with no error, at code that has an open constant or an open array.
  bool met_formula() const { return met_formula_; }

 private:
  /// An index into `memory_`, or with `kShared` set, into `shared_`.
  using Address = uint64_t;
  static constexpr Address kShared = Address{1} << 62;

  struct Place {
    Address address = 0;
    TypeId type;
    uint32_t length = 0;  ///< of a slice
  };
  enum class Access : uint8_t { Read, Write };

  struct Slot {
    Address address = 0;
    bool is_allocated = false;
    bool has_value = false;
  };
  struct Frame;
  /// A `for` loop whose generator is running.
  struct Consumer {
    Frame* frame;
    const For* loop;
    /// Its body has allocated memory above the generator's, which must outlast that.
    bool has_allocated = false;
  };
  struct Frame {
    const Function* function = nullptr;
    /// The constant's own expression has none.
    const Frame* caller = nullptr;
    Span call;
    uint32_t calls = 0;
    size_t first_slot = 0;
    /// Where its arguments are.
    Address arguments = 0;
    /// What a generator yields to.
    Consumer* consumer = nullptr;
    std::unordered_map<ExprId, Address> temporaries;
  };

  /// The value of a `break` or `return` is on top of the stack.
  struct Exit {
    enum class Kind : uint8_t { Break, Continue, Return };
    Kind kind = Kind::Return;
    ScopeId target;
    /// The body of a `for` loop was left, so the generators down to this frame end too.
    const Frame* frame = nullptr;
  };
  class Choices;
  /// How one turn of a loop ended.
  enum class Turn : uint8_t { Again, Done, Left };

  const Function& code() const { return *frame_->function; }
  const Expr& operator[](ExprId id) const { return frame_->function->exprs[id]; }
  TypeId type_of(ExprId id) const { return (*this)[id].type; }
  /// Reports where the user can see the cause, never inside the library. It always gives false.
  bool fail(Code code, Span span, std::string message, std::string help = {});
  /// Checks the limits, before so many more cells are made.
  bool spend(size_t cells);
  /// Counts one step, and one more level of the interpreter's own recursion.
  bool descend() {
    --steps_left_;
    return ++depth_ <= kDeepest || refuse_depth();
  }
  bool refuse_depth();

  Cell* cells_at(Address address) {
    return address >= kShared ? shared_.data() + (address - kShared) : memory_.data() + address;
  }
  Cell pop();
  ConstId pop_constant(TypeId type);
  /// The address of a constant that nothing writes to.
  Address share(ConstId value);
  ConstId intern_referent(TypeId type, const Cell* reference);
  bool push(ConstId value);
  bool push(const Place& place);
  void push_reference(const Place& place);
  void pop_into(const Place& place);
  Address allocate(TypeId type);
  /// Leaves the value on top of the stack at `mark`, in place of all that is between.
  void keep_top(size_t mark, TypeId type);
  Slot& slot(VariableId variable) { return slots_[frame_->first_slot + variable.index]; }
  /// The place of a variable that is about to get a value.
  Place initialise(VariableId variable);
  Place member_of(const Place& whole, uint32_t index);
  bool follow(const Cell* reference, TypeId type, Place& place);

  /// What is no place is put in memory that lasts as long as the call.
  bool find(ExprId id, Access access, Place& place);
  bool find_node(ExprId id, Access access, Place& place);
  bool find_element(const Expr& expr, const Index& index, Access access, Place& place);

  bool eval(ExprId id);
  /// As `eval` for a value of one cell, but the usual ones never touch the stack.
  bool eval_scalar(ExprId id, Cell& result);
  bool eval_node(ExprId id);
  bool eval_all(List<ExprId> operands);
  bool eval_unary(const Expr& expr, const Unary& unary);
  bool eval_binary(const Expr& expr, const Binary& binary);
  bool apply_scalar(Span span, BinaryOp op, TypeId left, TypeId right, Cell& a, Cell b,
                    bool may_wrap);
  bool apply(Span span, BinaryOp op, TypeId left, TypeId right, TypeId result);
  bool report_panic(Span span, BinaryOp op, ConstId left, ConstId right);
  std::string operation_text(BinaryOp op, ConstId left, ConstId right) const;
  bool eval_compound(const Expr& expr, const CompoundAssign& assign);
  bool eval_cast(const Expr& expr, const Cast& cast);
  bool eval_repeat(const Expr& expr, const Repeat& repeat);
  bool eval_swizzle(const Expr& expr, const Swizzle& swizzle);
  bool eval_call(const Expr& expr, const Call& call, Consumer* consumer);
  bool enter(Span span, const Function& function, size_t arguments, Consumer* consumer);
  bool can_run(const Function& function);
  bool call_intrinsic(Span span, const Function& function);

  // panics.cpp
  bool eval_panic(const Expr& expr, const Panic& panic);
  /// One of the library's checks, whose condition is on top of the stack.
  bool call_check(Span span, Intrinsic which);
  std::string text_of(Place value);

  bool eval_assign(const Assign& assign);
  bool eval_let(const Let& let);
  void declare(PatternId pattern);
  /// Each `a | b` takes the alternative that `choices` gives, or else the first that matches.
  bool matches(PatternId id, Place value, Choices* choices = nullptr);
  bool matches_elements(const Elements& pattern, const Place& value, Choices* choices);
  bool bind(const Binding& binding, Place value);
  bool holds(BinaryOp op, const Place& value, ConstId bound);
  bool eval_matches(const Matches& test);
  bool eval_block(const Block& block);
  bool eval_if(const If& chain);
  bool eval_arm_condition(const Arm& arm, const Place& value, bool& result);
  bool eval_match(const Match& match);
  bool jump(Exit exit, ExprId value);
  /// After `eval` gave false: whether control arrives at this loop or block, whose type is given.
  Turn arrive(ScopeId scope, TypeId type, size_t mark);
  bool eval_loop(const Expr& expr, const Loop& loop);
  bool eval_for(const For& loop);
  bool yield_item();

  static constexpr uint32_t kDeepest = 16384;

  Instances& instances_;
  int64_t& steps_left_;
  Context& cx_;
  CellLayout layout_;

  std::vector<Cell> stack_;
  /// The variables and temporaries of the calls in progress.
  std::vector<Cell> memory_;
  /// Constants that are indexed or borrowed, each laid out once. Nothing writes to them.
  std::vector<Cell> shared_;
  std::unordered_map<ConstId, Address> shared_addresses_;
  std::vector<Slot> slots_;

  Frame* frame_ = nullptr;
  Span whole_;
  uint32_t depth_ = 0;
  Exit exit_;
  bool failed_ = false;
  bool met_formula_ = false;
  std::unordered_set<const Function*> without_formulas_;
};

}  // namespace gpuc::thir
