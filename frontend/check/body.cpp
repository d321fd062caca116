#include "frontend/check/body.h"

#include <fmt/format.h>

#include "frontend/base/limits.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {

BodyChecker::BodyChecker(Checker& checker, Environment environment, Body& body)
    : checker(checker),
      body(body),
      environment(environment),
      inference(checker.cx.types),
      solver(checker.items, checker.impls, inference, {}, checker.answers),
      lookup(checker.items, checker.impls, solver, inference, this->environment),
      locals(*checker.locals, body),
      diagnostics_before_(checker.cx.diagnostics.mark()) {}

void BodyChecker::infer_function(TypedFunction& function) {
  const ast::Item item = checker.tree[function.item];
  const auto written = std::get<ast::Function>(item.kind);
  solver.assume(checker.items.predicates(environment.owner));
  body.root = written.body;
  body.exprs.cover(item.exprs.first, item.exprs.end);
  body.pats.cover(item.pats.first, item.pats.end);
  has_gaps = item.has_gaps;
  body.has_error = has_gaps || solver.has_broken_assumption();
  is_const = written.is_const && !function.is_library;
  result_reason = written.result
                      ? Reason{checker.tree.span(written.result), "expected because of this result"}
                      : Reason{item.name.span, "this function returns nothing"};
  result = open_hidden_types(function.result, function);

  patterns.check_parameters(written.params, function.parameters);
  check(written.body, result, result_reason);
  locals.leave_all(item.span.end);
  end_inference(item.span);
}

void BodyChecker::finish_function(TypedFunction& function) {
  finish(checker.tree.span(function.item));
  for (HiddenType& each : function.hidden_types) {
    each.type = body.has_error ? TypeId() : inference.known(each.type);
    if (!each.type) each.type = ty::kError;
  }
}

TypeId BodyChecker::open_hidden_types(TypeId type, TypedFunction& function) {
  Types& types = checker.cx.types;
  const auto rule = [&](TypeId part, auto& rewriter) -> TypeId {
    if (types.kind(part) != TypeKind::Hidden) return rewriter.parts(part);
    const auto known = std::ranges::find(function.hidden_types, part, &HiddenType::hidden);
    if (known != function.hidden_types.end()) return known->type;
    const TypeId variable = inference.fresh();
    function.hidden_types.push_back({part, variable});
    for (const Predicate& bound : checker.items.promises(part)) {
      obligations.require(
          {rewriter(bound.subject), bound.equals ? rewriter(bound.equals) : TypeId()},
          {result_reason.span});
    }
    return variable;
  };
  return Rewriter(types, kHiddenTypes, rule)(type);
}

void BodyChecker::check_constant(ast::ExprId value, TypeId type, ast::TypeId annotation) {
  // An expression in a type may stand in the very bounds of its item, and cannot depend on them.
  if (annotation) solver.assume(checker.items.predicates(environment.owner));
  body.root = value;
  body.has_error = solver.has_broken_assumption();
  is_const = true;
  check(value, type, {annotation ? checker.tree.span(annotation) : Span()});
  end_inference(checker.tree.span(value));
  write_final_types(*this);
  finish(checker.tree.span(value));
}

TypeId BodyChecker::infer(ast::ExprId id, TypeId hint) {
  const bool diverged = std::exchange(diverges, false);
  ++depth_;
  prefetch_after(checker.program[id]);
  // The node is a copy, as to check it may parse more of the library.
  const auto dispatch = [&](auto node) {
    const auto attempt = [&](auto& self, auto& part, auto&... others) -> TypeId {
      if constexpr (requires { part.infer_node(id, node, hint); }) {
        return part.infer_node(id, node, hint);
      } else {
        return self(self, others...);
      }
    };
    return attempt(attempt, assignments, calls, closures, flow, expressions, operators, paths,
                   places, records);
  };
  const TypeId type = inference.shallow(visit_inline(dispatch, checker.program[id].kind));
  --depth_;
  body.exprs.at(id).type = type;
  body.has_error |= type == ty::kError;
  diverges |= diverged || type == ty::kNever;
  return type;
}

TypeId BodyChecker::check(ast::ExprId id, TypeId expected, Reason reason) {
  const Reason outer = std::exchange(hint_reason, reason);
  const TypeId found = infer(id, expected);
  hint_reason = outer;
  if (!expected) return found;
  coercions.coerce(id, found, expected, reason);
  return found == ty::kNever ? found : expected;
}

void BodyChecker::note_errors(Span place) {
  body.has_error |=
      inference.met_error() || checker.cx.diagnostics.has_error_since(diagnostics_before_, place);
}

void BodyChecker::end_inference(Span place) {
  note_errors(place);
  obligations.apply_defaults();
  agenda.settle();
  closures.settle_captures();
  agenda.finish();
  note_errors(place);
}

void BodyChecker::finish(Span place) {
  if (checker.options.record_names) record_calls(*this);
  if (inference.met_limit()) {
    checker.cx.diagnostics
        .report(Code::limit_exceeded, checker.tree.span(body.root),
                "a type in here is nested too deeply")
        .note(fmt::format("the limit is {}", limits::kNesting));
  }
  check_final_types(*this);
  check_mutability(*this);
  note_errors(place);
}

}  // namespace gpuc::sema
