// An interpreter for the typed AST, which gives constants their values. evaluate.cpp has its
// memory, operators and calls, and evaluate_flow.cpp its statements, patterns and loops.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/check/passes.h"
#include "frontend/constants/cells.h"
#include "frontend/types/operators.h"

namespace gpuc {

/// Each `eval` pushes its expression's cells on the stack and returns true; or returns false when
/// control leaves the expression, by a jump or an error, and `exit_` then says where it is going.
class Evaluator {
 public:
  Evaluator(const ast::Program& program, const FunctionSource& functions, uint32_t& steps_left,
            Context& cx);

  ConstId run(const Body& body);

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

  struct Variable {
    std::optional<Address> address;
    bool has_value = false;
  };
  struct Frame {
    const Body* body = nullptr;
    /// Nothing for the constant's own expression.
    const TypedFunction* function = nullptr;
    const Frame* caller = nullptr;
    Span call;
    uint32_t calls = 0;
    size_t first_variable = 0;
    std::unordered_map<ast::ExprId, Address> temporaries;
  };

  /// The value of a `break` or `return` is on top of the stack.
  struct Exit {
    enum class Kind : uint8_t { Break, Continue, Return };
    Kind kind = Kind::Return;
    ast::ExprId target;
  };
  class Choices;
  /// How one turn of a loop ended.
  enum class Turn : uint8_t { Again, Done, Left };

  const Body& body() const { return *frame_->body; }
  /// Reports where the user can see the cause, never inside the library. Always false.
  bool fail(Code code, Span span, std::string message, std::string help = {});
  bool spend(size_t cells);

  Cell* cells_at(Address address);
  Cell pop();
  ConstId pop_constant(TypeId type);
  bool push(ConstId value);
  bool push(const Place& place);
  void push_reference(const Place& place);
  void pop_into(const Place& place);
  Address allocate(TypeId type);
  /// Leaves the value on top of the stack at `mark`, in place of all that is between.
  void keep_top(size_t mark, TypeId type);
  /// Moves the value on top of the stack into memory that lasts as long as the call.
  Place pop_temporary(ast::ExprId owner, TypeId type);
  Variable& variable(LocalId local) { return variables_[frame_->first_variable + local.index]; }
  /// For a variable that is about to get a value.
  Place initialise(LocalId local);
  Place member_of(const Place& whole, uint32_t index);
  bool follow(Place& reference);

  bool find(ast::ExprId id, Access access, Place& place);
  bool find_behind_references(ast::ExprId id, Access access, Place& place);
  bool find_unadjusted(ast::ExprId id, Access access, Place& place);
  bool find_element(ast::ExprId id, const ast::Index& index, Access access, Place& place);
  bool is_place(ast::ExprId id) const;
  /// Counts one more level of the interpreter's own recursion.
  bool descend();

  bool eval(ast::ExprId id);
  bool eval_unadjusted(ast::ExprId id);
  bool eval_kind(ast::ExprId id);
  bool eval_all(ast::ExprId receiver, List<ast::ExprId> others);
  bool eval_unary(ast::ExprId id, const ast::Unary& unary);
  bool eval_binary(ast::ExprId id, const ast::Binary& binary);
  bool apply(ast::ExprId id, BinaryOp op, TypeId left, TypeId right, TypeId result);
  bool eval_compound(ast::ExprId id, const ast::CompoundAssign& assign);
  bool eval_cast(ast::ExprId id, const ast::Cast& cast);
  bool eval_repeat(ast::ExprId id, const ast::Repeat& repeat);
  bool eval_struct(ast::ExprId id, const ast::StructLit& literal);
  bool eval_call(ast::ExprId id, ast::ExprId receiver, List<ast::ExprId> arguments);
  /// Fails where Rust's method would panic for the arguments on top of the stack.
  bool check_arguments(ast::ExprId id, const TypedFunction& function);
  bool eval_contains(const ast::Range& range, ast::ExprId item);
  bool call(ast::ExprId id, const TypedFunction& function, size_t arguments);
  bool call_intrinsic(ast::ExprId id, const TypedFunction& function);

  bool eval_assign(const ast::Assign& assign);
  bool assign_from(ast::ExprId target, const Place& value);
  bool find_target(ast::ExprId target, Place& place);
  bool eval_let(const ast::Let& let);
  void declare(ast::PatId pattern);
  /// Each `a | b` takes the alternative that `choices` gives, or else the first that matches.
  bool matches(ast::PatId id, Place value, Choices* choices = nullptr);
  bool holds(BinaryOp op, const Place& value, ConstId bound);
  bool eval_condition(ast::PatId pattern, ast::ExprId condition, bool& result);
  bool eval_block(ast::ExprId id, const ast::Block& block);
  bool eval_statements(const ast::Block& block);
  bool eval_if(const ast::If& chain);
  bool eval_arm_condition(const ast::Arm& arm, const Place& value, bool& result);
  bool eval_match(const ast::Match& match);
  bool jump(Exit exit, ast::ExprId value);
  /// After `eval` gave false: whether control arrives at this loop or block.
  Turn arrive(ast::ExprId scope, size_t mark);
  bool eval_while(ast::ExprId id, ast::PatId pattern, ast::ExprId condition, ast::ExprId loop_body);
  bool eval_for(ast::ExprId id, const ast::For& loop);

  const ast::Program& program_;
  const FunctionSource& functions_;
  uint32_t& steps_left_;
  Context& cx_;
  CellLayout layout_;

  std::vector<Cell> stack_;
  /// The variables and temporaries of the calls in progress.
  std::vector<Cell> memory_;
  /// Constants that are indexed or borrowed, each laid out once. Nothing writes to them.
  std::vector<Cell> shared_;
  std::unordered_map<ConstId, Address> shared_addresses_;
  std::vector<Variable> variables_;

  Frame* frame_ = nullptr;
  Span whole_;
  uint32_t depth_ = 0;
  Exit exit_;
  bool failed_ = false;
};

}  // namespace gpuc
