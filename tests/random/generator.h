// Makes well-typed programs that end and satisfy rustc's borrow checker, with jumps
// in every position that an expression has.
#pragma once

#include <functional>
#include <random>

#include "tests/random/program.h"

namespace gpuc::random {

inline constexpr const char* kComparisons[] = {"==", "!=", "<", "<=", ">", ">="};

inline Node literal(Type type, uint64_t bits = 0) { return {Kind::Literal, type, bits}; }

/// Folds a number or a vector into the lane's result.
Node observation_of(Node value);

class Generator {
 public:
  Generator(uint64_t seed, bool subgroup_operations);
  Program run(bool may_panic = false);
  Program run_foldable();

 private:
  struct Variable {
    uint64_t id;
    Type type;
    bool is_mutable;
    bool is_reference = false;
    bool is_borrowed = false;
  };
  struct Label {
    uint64_t id;
    Type type;
    bool is_loop;
  };
  /// Makes an operand of the type that it is given.
  using Operands = std::function<Node(Type)>;

  uint32_t below(size_t count) { return random_() % count; }
  bool chance(uint32_t percent) { return below(100) < percent; }
  template <class Items>
  auto pick(const Items& items) -> std::decay_t<decltype(items[0])> {
    return items[below(std::size(items))];
  }

  // generate.cpp: functions, places and control flow
  void add_function(Type argument, Type borrowed, Type result, int size);
  std::optional<Node> place(Type type, bool to_write, int depth);
  Node leaf(Type type);
  Node condition(int depth);
  bool wants_subgroup_operation(uint32_t times);
  Node subgroup_operation(Type type, int depth);
  Node expression(Type type, int depth);
  std::optional<Node> call(std::optional<Type> type, int depth);
  Node jump(int depth);
  Node value_for(Type type, int depth);
  Node observe(int depth);
  Node block(Type type, int depth, uint32_t statements, bool leaves = false);
  Node way(Type type, int depth);
  Node branches(Type type, int depth);
  std::vector<Alternative> pattern(Type type);
  Node match(Type type, int depth);
  Node loop(Type type, int depth);
  /// The body of a closure, which no jump can leave but one to `label`.
  Node closure_body(Label label, Type type, int depth, uint32_t statements);
  Node construct(Type type, int depth);
  Node let(int depth);
  Node borrow(const Node& target, int depth);
  Node statement(int depth);

  // operations.cpp
  Node any_literal(Type type);
  const char* arithmetic_operator(Type type);
  /// What stands for `operand` on the right of `op`: a divisor has to be a safe one.
  Node right_operand(std::string_view op, Node operand);
  Node cancellation(Type type, int depth);
  Node varying(Type type);
  Node two_valued(Type type);
  Node foldable(Type type, int depth);
  Node aggregate(Type type, const Operands& of);
  std::optional<Type> find_type(const std::function<bool(Type)>& fits);
  std::optional<Node> conversion(Type type, const Operands& of);
  Node method(Type type, const Operands& of);
  Node numeric_operation(Type type, const Operands& of);
  Node comparison(const Operands& of);
  Node operation(Type type, int depth);

  std::mt19937_64 random_;
  uint32_t subgroup_percent_ = 0;
  /// The types of this program's values, the commoner ones repeated.
  std::vector<Type> types_ = {Type::U32,  Type::U32,  Type::U32,   Type::I32,
                              Type::Bool, Type::Pair, Type::Array, Type::Record};
  Program program_;
  std::vector<Variable> variables_;
  std::vector<Label> labels_;
  Type result_ = Type::Unit;
  bool is_const_ = false;
  bool is_in_closure_ = false;
  /// `-O` folds nothing in a module where integers cancel to 0, so only some programs have that.
  bool makes_zeros_ = false;
  int budget_ = 0;
  uint64_t next_id_ = kBorrowed + 1;
};

}  // namespace gpuc::random
