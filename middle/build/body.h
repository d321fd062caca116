// Lowers the body of one THIR function into a writer: the function being built, or a library
// function in place of its call.
//
// No value defined inside a construct is used after it: results leave through temporaries. That is
// what lets a later pass reroute exits without breaking dominance.
#pragma once

#include <functional>

#include "middle/build/facts.h"
#include "middle/build/writer.h"

namespace gpuc::mir {

/// The type that MIR holds a value of this type in: an image or a sampler is held by reference.
inline TypeId held_as(TypeId type, Types& types) {
  return type > ty::kUnit && types.is_opaque(type) ? types.reference(type, false) : type;
}

/// Gives relaxed precision to the instructions that were made from the one numbered `first` on.
inline void relax_from(Function& function, uint32_t first) {
  for (uint32_t i = first; i < function.insts.size(); ++i) {
    function.insts[ValueId(i)].is_relaxed = true;
  }
}

/// What all the bodies that go into one MIR function share.
struct Build {
  const thir::Module& module;
  const Facts& facts;
  Context& cx;
  Function& function;
  Writer out;
  /// What would panic in Rust gets a check.
  bool checks;
  /// This is as for `build_mir`.
  bool shows_variables;
  /// Constructs around the current block.
  uint32_t depth = 0;
  /// Operands on their way into a list, as a stack.
  std::vector<Operand> operands = {};
};

class Body {
 public:
  /// The call that a library function stands in for.
  struct Inlined {
    Span span;
    FunctionId written;
  };

  Body(Build& build, FunctionId id, Inlined inlined = {});

  /// `source` is the argument, or the place that holds it.
  void bind_parameter(uint32_t index, Operand source);
  /// Lets the parameter be that place, and not a copy. It is false unless it is an immutable name.
  bool bind_in_place(uint32_t index, Operand place);
  /// Lowers the body and gives its result.
  Operand run();

 private:
  /// Where the ways through a construct leave their result.
  struct Destination {
    TypeId type;
    /// A temporary, once a way has given a value.
    Operand place = {};
  };

  struct Target {
    BlockId merge;
    BlockId continuing;
    Destination* result = nullptr;
  };

  /// A `for` loop whose generator is being lowered.
  struct Consumer {
    Body& body;
    const thir::For& loop;
    /// The loop stands in a generator, which yields to this. Otherwise it is null.
    Consumer* outer;
    // These two count the outer loops' bodies too.
    bool has_continue;
    bool lanes_can_tell;
    /// A loop of the generator's is open, and stands for this one.
    bool has_loop = false;
  };

  /// Ways through an `if` or a `match`, of which the first whose condition holds runs.
  struct Chain {
    uint32_t count;
    bool has_otherwise;
    std::function<Operand(uint32_t)> condition;
    /// Way `count` is the one taken when no condition holds.
    std::function<thir::ExprId(uint32_t)> body;
    std::function<Span(uint32_t)> span;
  };

  struct Bound {
    thir::VariableId variable;
    Operand value;
  };
  using Kept = std::vector<std::pair<thir::VariableId, Destination>>;
  /// A pattern that has been tested against a value, if any.
  struct Tested {
    thir::PatternId pattern;
    Operand source;
  };
  /// The options that have been chosen from a pattern's alternatives.
  using Choice = std::vector<thir::PatternId>;

  /// The values that select each arm of a switch.
  using Cases = std::vector<std::vector<uint32_t>>;

  // expressions.cpp
  /// The expression's place if it has one, and otherwise its value.
  Operand access(thir::ExprId id);
  /// Its value, which for an image or a sampler is a reference to it.
  Operand value(thir::ExprId id);
  Operand read(Operand source, TypeId type, Span span);
  /// As `access`, but a part of a constant stays a place in that constant.
  Operand locate(thir::ExprId id);
  Operand writable(thir::ExprId id);
  Operand element(Operand base, const thir::Index& node, Span span);
  size_t push_values(List<thir::ExprId> list);
  Operand lower_precise(const thir::Block& node);
  Operand lower_relaxed(const thir::Block& node);
  Operand inline_call(FunctionId callee, size_t first_argument, Span span, Consumer* consumer);
  Operand at_address(std::span<const Operand> indices, TypeId reference, Span span);
  Span at(Span span) const { return inlined_.span ? inlined_.span : span; }
  Span at(thir::ExprId id) const { return at(source_.exprs[id].span); }
  /// The current code is the user's and may run, so what is plainly wrong in it is reported.
  bool is_judged() const { return !source_.is_library && out_.may_run(); }
  /// The place that an argument names, if it is a reference. Any other is itself.
  Operand referent(Operand argument);

  Operand lower(const thir::Literal& node, TypeId type, Span span);
  Operand lower(const thir::Use& node, TypeId type, Span span);
  Operand lower(const thir::Deref& node, TypeId type, Span span);
  Operand lower(const thir::Member& node, TypeId type, Span span);
  Operand lower(const thir::Index& node, TypeId type, Span span);
  Operand lower(const thir::Borrow& node, TypeId type, Span span);
  Operand lower(const thir::Unary& node, TypeId type, Span span);
  Operand lower(const thir::Binary& node, TypeId type, Span span);
  Operand lower(const thir::Cast& node, TypeId type, Span span);
  Operand lower(const thir::Construct& node, TypeId type, Span span);
  Operand lower(const thir::Repeat& node, TypeId type, Span span);
  Operand lower(const thir::Swizzle& node, TypeId type, Span span);
  Operand lower(const thir::Call& node, TypeId type, Span span);
  Operand lower(const thir::Assign& node, TypeId type, Span span);
  Operand lower(const thir::CompoundAssign& node, TypeId type, Span span);
  Operand lower(const thir::Block& node, TypeId type, Span span);

  // checks.cpp
  void check(Intrinsic which, std::initializer_list<Operand> operands, Span span);
  void check_index(Operand base, Operand index, Span span);
  void check_division(Operand left, Operand right, TypeId scalar, Span span);
  /// An operator, after its check if it has one.
  Operand binary(BinaryOp op, Operand left, Operand right, TypeId type, Span span);

  // panics.cpp
  Operand lower(const thir::Panic& node, TypeId type, Span span);
  Operand lower(const thir::Print& node, TypeId type, Span span);
  /// Writes a branch that only panics as one check. It is false if the branch is not of that kind.
  bool lower_assertion(const thir::Branch& branch);
  void assertion(Operand passes, const thir::Panic& panic, Span span);

  // control.cpp
  void deliver(Destination& to, Operand value, Span span);
  Operand collect(const Destination& from, Span span);
  BlockId open_selection(Span span);
  BlockId open_block(Span span);
  void close(BlockId merge);
  Operand leave(const Target& target, thir::ExprId result, Span span);
  void branch(Operand condition, Span span, const std::function<void()>& if_true,
              const std::function<void()>& if_false);
  Operand short_circuit(bool is_and, Operand left, const std::function<Operand()>& right,
                        Span span);
  Operand breakable(Target& target, thir::ExprId body, TypeId type, Span span);
  Operand chain(const Chain& ways, TypeId type);
  void nested_chain(const Chain& ways, uint32_t way, Operand condition, Destination& result);
  void flat_chain(const Chain& ways, uint32_t first, Operand condition, Destination& result);
  Operand let_else(thir::ExprId test, thir::ExprId otherwise);
  void run_way(thir::ExprId body, Destination& result);

  Operand lower(const thir::Logical& node, TypeId type, Span span);
  Operand lower(const thir::LabelledBlock& node, TypeId type, Span span);
  Operand lower(const thir::If& node, TypeId type, Span span);
  Operand lower(const thir::Loop& node, TypeId type, Span span);
  Operand lower(const thir::BreakUnless& node, TypeId type, Span span);
  Operand lower(const thir::Break& node, TypeId type, Span span);
  Operand lower(const thir::Continue& node, TypeId type, Span span);
  Operand lower(const thir::Return& node, TypeId type, Span span);

  // generators.cpp
  Operand lower(const thir::For& node, TypeId type, Span span);
  /// Makes a generator's loop that of each `for` that has none yet, and gives the first that has.
  Consumer* claim_loop(const Target& target, thir::LoopMerge& merge);
  void release_loop(const Consumer* end);
  void yield(Operand item, bool resumes, Span span);

  // shown.cpp
  /// Whether the user wrote this variable, which the compiler's own only seem to have been.
  bool is_written(thir::VariableId id) const;
  /// The name of a variable's own local.
  std::string_view local_name(thir::VariableId id) const;
  /// Copies the value of a variable that needs no local into one that shows it.
  void show(thir::VariableId id, Operand value);

  // patterns.cpp
  Operand test(thir::PatternId id, Operand source, const Choice& choice = {});
  /// What the part of a pattern at `index` is matched against.
  Operand part_of(thir::PatternId id, uint32_t index, Operand source);
  Operand element_of(const thir::Pattern& pattern, uint32_t index, Operand source);
  Operand test_length(const thir::Pattern& pattern, Operand source);
  Operand test_range(const thir::Range& range, Operand value, Span span);
  void gather(thir::PatternId id, Operand source, const Choice& choice, std::vector<Bound>& bound);
  void gather_either(std::span<const thir::PatternId> options, Operand source, const Choice& choice,
                     std::vector<Bound>& bound);
  void gather_guarded(std::span<const thir::PatternId> options, Operand source,
                      const Choice& choice, Kept& kept);
  void bind(thir::PatternId id, Operand source);
  void bind(thir::VariableId variable, Operand value);
  void declare(thir::PatternId id);
  Operand add_local(thir::VariableId id);
  Operand subject(thir::ExprId id, std::span<const thir::Arm> arms);
  /// `is_bound` says whether the arm's variables are left bound for its body.
  Operand arm_condition(const thir::Arm& arm, Operand source, bool& is_bound);
  Operand try_each(const thir::Arm& arm, Operand source, std::span<const Choice> choices);
  Operand guard(const thir::Arm& arm, Operand matches, const std::function<void()>& bind_all);
  /// A whole condition. The variables of an `if let` wait for `bind_tested`, where it has matched.
  Operand condition(thir::ExprId id, Tested& tested);
  void bind_tested(const Tested& tested);
  /// Whether its variables can be bound even where it does not match.
  bool can_bind_early(thir::ExprId condition) const;
  /// Each variable of a pattern, with a temporary that will take its value out of a branch.
  Kept keep(thir::PatternId id);
  void deliver(Kept& kept, std::span<const Bound> bound, Span span);
  std::optional<Cases> cases_of(std::span<const thir::Arm> arms) const;
  Operand lower_switch(std::span<const thir::Arm> arms, const Cases& values, Operand source,
                       TypeId type, Span span);

  Operand lower(const thir::Let& node, TypeId type, Span span);
  Operand lower(const thir::Matches& node, TypeId type, Span span);
  Operand lower(const thir::Match& node, TypeId type, Span span);

  Build& build_;
  Writer& out_;
  Types& types_;
  FunctionId id_;
  const thir::Function& source_;
  const FunctionFacts& facts_;
  Inlined inlined_;
  /// A variable's place, or its value if it needs none.
  Store<thir::VariableId, Operand> variables_;
  Store<thir::ScopeId, Target> targets_;
  /// Where `return` goes in an inlined body.
  Target exit_;
  /// What a generator yields to. Any other body has none.
  Consumer* consumer_ = nullptr;
  /// Where this turn of the innermost loop ends.
  BlockId end_of_turn_;
};

}  // namespace gpuc::mir
