// Infers the types in one body, as rustc does. One walk in the order of the text gives each node a
// type, which may hold variables. What cannot be decided on the spot goes on the agenda, and is
// tried again whenever one of its variables is learnt. At the end, undecided literals take their
// usual types, and the rules that need final types are checked.
//
// This class only hands each node to the part that knows it, and holds what the parts share.
#pragma once

#include "frontend/check/assignments.h"
#include "frontend/check/calls.h"
#include "frontend/check/closures.h"
#include "frontend/check/coercions.h"
#include "frontend/check/control_flow.h"
#include "frontend/check/expressions.h"
#include "frontend/check/final_checks.h"
#include "frontend/check/obligations.h"
#include "frontend/check/operators.h"
#include "frontend/check/paths.h"
#include "frontend/check/patterns.h"
#include "frontend/check/places.h"
#include "frontend/check/records.h"
#include "frontend/infer/agenda.h"
#include "frontend/traits/lookup.h"

namespace gpuc::sema {

class BodyChecker {
 public:
  BodyChecker(Checker& checker, Environment environment, Body& body);
  BodyChecker(const BodyChecker&) = delete;

  /// A function takes three steps: this, `write_final_types` and `finish_function`.
  void infer_function(TypedFunction& function);
  void finish_function(TypedFunction& function);
  /// The errors since the last step are other functions'.
  void resume() { diagnostics_before_ = checker.cx.diagnostics.mark(); }
  /// Without a `type`, the value may have any. `annotation` is optional.
  void check_constant(ast::ExprId value, TypeId type, ast::TypeId annotation);

  TypeId infer(ast::ExprId id, TypeId hint);
  TypeId check(ast::ExprId id, TypeId expected, Reason reason);

  Checker& checker;
  Body& body;
  /// Its scope follows the walk into blocks.
  Environment environment;
  Inference inference;
  Agenda agenda{inference};
  Solver solver;
  Lookup lookup;
  Locals locals;
  const TypeReader::Hole hole = [this] { return inference.fresh(); };

  Assignments assignments{*this};
  Calls calls{*this};
  Closures closures{*this};
  Coercions coercions{*this};
  ControlFlow flow{*this};
  Expressions expressions{*this};
  Obligations obligations{*this};
  Operators operators{*this};
  Paths paths{*this};
  Patterns patterns{*this};
  Places places{*this};
  Records records{*this};

  /// The type that `return` takes. A constant has none.
  TypeId result;
  Reason result_reason;
  /// The reason of the innermost `check`.
  Reason hint_reason;
  /// The body runs at compile time.
  bool is_const = false;
  /// Text was skipped here, which may have declared a variable.
  bool has_gaps = false;
  /// Nothing after the expression that is being checked can run.
  bool diverges = false;
  Writes writes;

 private:
  /// Puts a variable in place of each `impl Trait` of the function's own.
  TypeId open_hidden_types(TypeId type, TypedFunction& function);
  /// In these three, `place` holds all of the code that was checked.
  void end_inference(Span place);
  void finish(Span place);
  void note_errors(Span place);

  uint32_t& depth_ = checker.items.depth();
  size_t diagnostics_before_;
};

}  // namespace gpuc::sema
