// Checks a shader's items and bodies, and answers what the later stages ask about them.
//
// A generic body is checked once, against its bounds. The library's bodies are checked when
// something first needs them, which may be as late as when an instance is made.
#pragma once

#include <deque>
#include <unordered_map>

#include "frontend/check/locals.h"
#include "frontend/check/validity.h"
#include "frontend/traits/solver.h"
#include "frontend/typed/typed.h"

namespace gpuc::sema {

class BodyChecker;

struct CheckOptions {
  /// Fill in `CheckedProgram::names` and `members`, which only an editor needs.
  bool record_names = false;
  /// Tells by its attributes that a function will be refused, so that its body is not checked.
  bool (*is_refused)(List<ast::Attr>, const ast::Program&) = nullptr;
};

/// Runs the body of a constant. That is done on THIR, by a later stage.
class Evaluator {
 public:
  /// The body has no error, and `arguments` are those of its item's generic parameters. It gives
  /// none after an error. It may be entered again through the checker.
  virtual ConstId evaluate(const Body& body, std::span<const TypeId> arguments) = 0;

 protected:
  ~Evaluator() = default;
};

/// The code that a function or constant stands for, once all its generic arguments are known.
struct Target {
  /// An `Item` type; or none after an error.
  TypeId instance;
  /// For a method that the compiler writes, member by member: which it is.
  std::optional<Lang> structural;
};

class Checker final : public ConstantReader {
 public:
  /// The parts of the standard library that the shader uses are parsed into `program`, and their
  /// files are added to `cx.sources`.
  Checker(ast::Program& program, Context& cx, CheckedProgram& checked, const CheckOptions& options);
  Checker(const Checker&) = delete;

  /// Checks all of the program's crates. Gives false if a limit has cut the work short.
  bool check(Evaluator& evaluator);

  ast::Program& program;
  const Tree tree;
  Context& cx;
  CheckedProgram& checked;
  const CheckOptions options;
  Names names;
  Items items;
  Impls impls;
  Answers answers;
  Validity validity;
  PerThread<LocalStack> locals;
  PerThread<size_t> pattern_steps;

  /// The function with its signature, or null after an error. It never moves.
  TypedFunction* declared_function(DefId id, Span use);
  /// The same with its body checked.
  TypedFunction* checked_function(DefId id);
  /// `instance` is an `Item` type with no parameter or variable in it. It gives none after an
  /// error.
  ConstId constant_value(TypeId instance, Span use);
  ConstId read_constant(ast::ExprId value, TypeId type, Environment environment) override;
  /// The value of the constant that an attribute in a function or a struct names, as in
  /// `threads(WIDTH)`. See `ConstantSource`.
  ConstId attribute_constant(std::variant<FunctionId, TypeId> owner, ast::Name name,
                             TypeId* generic);
  ConstId attribute_constant(DefId item, ast::Name name, TypeId* generic);

  // ---- For types with no parameter in them (targets.cpp) ----

  /// The type with its projections worked out, and what each `impl Trait` hides in its place.
  TypeId concrete(TypeId type, Span use);
  /// Follows a trait's member to that of the `impl` that applies.
  Target target_of(TypeId instance, Span use);

 private:
  friend class Drafts;

  bool gives_up() const;
  /// Whether the function has a body that is yet to be checked, and is worth it.
  bool awaits_check(FunctionId id) const;
  bool is_refused(const TypedFunction& function) const;
  /// Has `work` check a body that has not been begun. It is false past a limit.
  bool check_body(FunctionId id, const std::function<void(TypedFunction&)>& work);
  /// What is left once the body's types are final.
  void finish_function(TypedFunction& function, BodyChecker& walk);
  void check_item(DefId id);
  void mention_skipped_impls(DefId type);
  TypedFunction read_signature(DefId id);
  void check_receiver(DefId id, TypedFunction& function);
  /// Works out the projections in a type that the item declares, and checks that a value can have
  /// it.
  TypeId declared_type(DefId id, TypeId type, Span span);
  const Body* constant_body(DefId id, Span use);
  /// Checks and evaluates an expression that is no item's value.
  ConstId evaluate_anonymous(ast::ExprId value, TypeId type, Environment environment,
                             TypeId* generic = nullptr);
  ConstId evaluate(const Body& body, std::span<const TypeId> arguments);
  TypeId reveal(TypeId hidden, Span use);

  Evaluator* evaluator_ = nullptr;
  std::deque<Memo<FunctionId>> function_ids_;  // by `DefId`
  std::deque<Progress> function_bodies_;       // by `FunctionId`
  std::unordered_map<DefId, Memo<CheckedProgram::Constant*>> constant_bodies_;
  std::deque<CheckedProgram::Constant> library_constants_;
  std::unordered_map<TypeId, Memo<ConstId>> constant_values_;
  std::vector<TypeId> being_revealed_;
};

}  // namespace gpuc::sema
