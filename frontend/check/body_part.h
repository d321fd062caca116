// What the parts of `BodyChecker` have in common: the tables that they read, and short names for
// the steps that all of them take.
#pragma once

#include "frontend/check/checker.h"
#include "frontend/items/type_reader.h"

namespace gpuc::sema {

class BodyChecker;

/// Why a type is expected, for a message.
struct Reason {
  Span span;
  const char* text = "expected because of this";
};

/// The one type of all the branches of an `if` or `match`, or all the `break`s of a loop.
struct Join {
  TypeId type;
  Reason reason;
  bool is_reached = false;
  TypeId result() const { return is_reached ? type : ty::kNever; }
};

class BodyPart {
 public:
  explicit BodyPart(BodyChecker& walk);
  BodyPart(const BodyPart&) = delete;

 protected:
  /// A `hint` is the type that the parent will coerce the value to, or none. Passing it down puts
  /// an error in the branch that has it, and lets `[]`, `if` and tuples coerce their parts.
  TypeId infer(ast::ExprId id, TypeId hint = {});
  /// Infers an expression, and coerces it to `expected` unless that is none. Gives that type, or
  /// `!`.
  TypeId check(ast::ExprId id, TypeId expected, Reason reason = {});
  /// The type with its outermost layer known, or at least that it is a number. Else it is an error.
  TypeId structure(TypeId type, ast::ExprId of);
  /// Gives a variable in place of `!`, for a value that is kept.
  TypeId inhabited(TypeId type);
  /// Tries again what inference has put off.
  void solve();

  TypeId type_of(ast::ExprId id) const { return body_[id].type; }
  void set_type(ast::ExprId id, TypeId type) { body_.exprs.at(id).type = type; }
  template <class Meaning>
  void set_meaning(ast::ExprId id, Meaning meaning) {
    body_.exprs.at(id).meaning.emplace<Meaning>(meaning);
  }
  TypeId set_value(ast::ExprId id, ConstId value);

  TypeReader reader();
  TypeId read_type(ast::TypeId type, TypeReader::Omitted omitted = TypeReader::Omitted::Default);
  /// Whether only an `impl` or a bound can give the type an operator.
  bool is_nominal(TypeId type);

  Diagnostic& error(Code code, Span span, std::string message);
  /// Marks the body for a fault that has been reported, and gives the type `Error`.
  TypeId poison();
  bool is_error(TypeId type) { return inference_.is(type, ty::kError); }

  BodyChecker& walk_;
  Checker& checker_;
  const Tree tree_;
  Names& names_;
  Items& items_;
  Types& types_;
  Inference& inference_;
  Body& body_;
};

}  // namespace gpuc::sema
