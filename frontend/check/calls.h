// Calls of functions, methods and tuple structs: the generic arguments, their bounds, and the
// arguments.
#pragma once

#include "frontend/check/body_part.h"
#include "frontend/check/paths.h"

namespace gpuc::sema {

struct CallSite {
  ast::ExprId expr;
  ast::Segment name;
  /// A method's, which has been checked and is its first argument.
  ast::ExprId receiver;
  List<ast::ExprId> arguments;
};

class Calls : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::Call& node, TypeId hint);
  TypeId infer_node(ast::ExprId id, const ast::MethodCall& node, TypeId hint);

  /// The type of a function or a constructor that is named and not called (callables.cpp).
  TypeId function_value(ast::ExprId id, const ValuePath& path);
  /// Makes a call of a value go through this one of `Fn`, `FnMut` and `FnOnce` (callables.cpp).
  void call_through(ast::ExprId id, Lang trait, TypeId self, TypeId parameters);

  /// `function` is optional, and is named in the message if the count is wrong.
  bool check_count(const CallSite& site, uint32_t expected, DefId function);

 private:
  /// `arguments` are those of the trait or `impl` around the function.
  TypeId call(const CallSite& site, DefId id, std::vector<TypeId> arguments);
  void read_own_arguments(const CallSite& site, DefId id, std::vector<TypeId>& arguments);
  void require_bounds(const CallSite& site, const TypedFunction& function,
                      std::span<const TypeId> arguments);
  void check_constness(const CallSite& site, DefId id);
  void pass(const CallSite& site, ast::ExprId value, TypeId parameter, Span declared);
  TypeId construct(const CallSite& site, DefId id, TypeId type, TypeId hint);
  /// Checks the arguments of a call that has failed.
  TypeId abandon(const CallSite& site);

  // callables.cpp
  TypeId call_value(ast::ExprId id, const ast::Call& node);
  /// The first of `Fn`, `FnMut` and `FnOnce` that the type may have.
  std::optional<Lang> callable_trait(TypeId type);
  void report_not_callable(ast::ExprId callee);

  // literal_methods.cpp
  /// It gives none if no number of the literal's kind has such a method of its own.
  TypeId call_on_literal(const CallSite& site, TypeId literal);
  TypeId generalize(std::span<const TypeId> types, std::span<const TypeId> selves, TypeId literal);
  /// The method of a number that takes `self`, if it has one of this name.
  const TypedFunction* method_of_number(TypeId number, ast::Name name);
};

}  // namespace gpuc::sema
