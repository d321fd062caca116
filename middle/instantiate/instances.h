// Makes the functions that run from the generic ones that were checked.
//
// A function is lowered to THIR once, with its generic parameters in its types and its calls still
// open. An instance is a copy with the arguments put in, and each call bound to the instance that
// the `impl`s then select:
//
//     fn area<S: Shape>(s: &S) { s.area() }   -->   area::<Square>, which calls
//                                                   <Square as Shape>::area
#pragma once

#include <deque>
#include <unordered_map>

#include "frontend/check/checker.h"
#include "frontend/interface/typed_program.h"
#include "middle/thir/lower.h"

namespace gpuc::thir {

class Instances {
 public:
  Instances(sema::Checker& checker, const TypedProgram& typed)
      : checker_(checker), typed_(typed), cx_(checker.cx) {}

  /// Makes the instance if that has not been done. It never moves, and has no body after an error.
  const Function& operator[](FunctionId id);
  /// Whether the instance is the library's or a `const fn`'s.
  bool may_run_in_constant(FunctionId id) const;
  const std::string& name(FunctionId id) const { return instances_[id.index].function.name; }
  /// A constant's body as a function without parameters.
  Function of_constant(const Body& body, std::span<const TypeId> arguments);

  /// Starts from the root crate's functions that are not generic, and all entry points, in their
  /// order, and adds what they reach. `done_with` is told of each function whose typed body will
  /// not be read again.
  Module into_module(const std::function<void(FunctionId)>& done_with = {}) &&;

 private:
  struct Instance {
    sema::Target target;
    /// The instance that first asked for this one, if any, and where it did.
    FunctionId caller;
    Span call;
    bool is_made = false;
    Function function;
  };

  /// Gives none after an error.
  FunctionId request(TypeId item, FunctionId caller, Span call);
  FunctionId request_length(TypeId reference);
  FunctionId request_closure(TypeId code, FunctionId caller, Span call);
  FunctionId add(const sema::Target& target, FunctionId caller, Span call);
  bool is_endless(TypeId item, FunctionId caller, Span call);
  /// `lowered` is the function's THIR, if that was made ahead of its turn.
  void make(FunctionId id, std::optional<Template> lowered = {});
  Function make_written(FunctionId id, std::optional<Template> lowered);
  Function make_closure(FunctionId id);
  /// Puts the arguments into a template and binds its uses. It is false after an error.
  bool fill_in(Template& code, std::span<const TypeId> arguments, FunctionId id);
  /// `item` is a constant's `Item`, or a `Value` or `Formula` that is to have `type`, if given.
  ConstId value_of(TypeId item, TypeId type, Span use);
  bool fill_in_unroll_counts(Function& function, std::span<const TypeId> arguments);
  bool substitute_types(Function& function, std::span<const TypeId> arguments);
  TypeId concrete(TypeId type, std::span<const TypeId> arguments, Span use);
  /// Says, under each diagnostic since `mark`, which instance it is about and what needs that.
  void add_chain(size_t mark, FunctionId id);

  sema::Checker& checker_;
  const TypedProgram& typed_;
  Context& cx_;
  std::deque<Instance> instances_;
  /// By an `Item` or `Code` type, or by the reference to a slice whose length the function gives.
  std::unordered_map<TypeId, FunctionId> ids_;
  std::unordered_map<sema::DefId, Template> templates_;
  /// The copies of a library `impl` share their syntax, so the function tells theirs apart.
  std::map<std::pair<sema::DefId, ast::ExprId>, Template> closure_templates_;
  size_t generic_instances_ = 0;
  size_t copied_expressions_ = 0;
};

}  // namespace gpuc::thir
