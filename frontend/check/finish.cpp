// Ends inference, and writes its results into the body's tables.

#include <fmt/format.h>

#include "frontend/base/limits.h"
#include "frontend/check/body.h"
#include "frontend/syntax/loop_head.h"

namespace gpuc::sema {

void BodyChecker::finish() {
  const auto note_errors = [&] {
    body_.has_error |=
        inference_.met_error() || checker_.cx.diagnostics.error_count() != errors_before_;
  };
  solve_all();
  note_errors();
  write_types();
  for (OpenCall& call : open_calls_) {
    if (make_known(call.environment)) {
      close_call(call);
    } else {
      final_type(inference_.fresh(), tree_.span(call.expr), {});
    }
  }
  for (const ast::ExprId id : default_calls_) {
    set_value(id, checker_.default_value(body_[id].type, tree_.span(id)));
  }
  if (inference_.met_limit()) {
    error(Code::limit_exceeded, tree_.span(body_.root), "a type in here is nested too deeply")
        .note(fmt::format("the limit is {}", limits::kNesting));
  }
  check_final_types(checker_, body_, names_.is_library(environment_.scope));
  check_mutability(checker_, body_, writes_);
  note_errors();
}

void BodyChecker::write_types() {
  for (const LocalId id : body_.locals.ids()) {
    const ast::Name name = body_[id].name;
    TypeId type = final_type(local_types_[id], name.span, name);
    if (type == ty::kNever) checker_.report_never(name.span);
    if (!checker_.validate_value(type, name.span)) type = poison().id();
    body_.locals[id].type = type;
  }
  const auto exprs = expr_types_.ids();
  body_.exprs.cover(exprs.first, exprs.end);
  for (ast::ExprId id(exprs.first); id.index < exprs.end; ++id.index) {
    if (!type_of(id)) continue;
    TypeId type = inference_.known(type_of(id));
    if (!type || type == ty::kError) type = final_type(type_of(id), tree_.span(id), {});
    if (!checker_.validate(type, tree_.span(id))) type = poison().id();
    ExprInfo& info = body_.exprs.at(id);
    info.type = type;
    take_note(id, info);
  }
  const auto pats = pat_types_.ids();
  for (ast::PatId id(pats.first); id.index < pats.end; ++id.index) {
    if (pat_types_[id]) body_.pats.at(id).type = final_type(pat_types_[id], tree_.span(id), {});
  }
}

/// Spares the later checks a pass each over all the expressions.
void BodyChecker::take_note(ast::ExprId id, const ExprInfo& info) {
  if (info.adjustment.borrow == Adjustment::Borrow::Mutable) {
    writes_.borrowed.push_back({id, info.adjustment.derefs});
  }
  if (const auto* local = std::get_if<LocalId>(&info.meaning)) {
    ++body_.locals[*local].mentions;
  } else if (ast::is_construct(checker_.program[id])) {
    push(body_.constructs, id);
  } else if (const auto* borrow = std::get_if<ast::Borrow>(&checker_.program[id].kind)) {
    if (borrow->is_mut) writes_.borrowed.push_back({borrow->operand, 0});
  }
}

TypeId BodyChecker::final_type(Ty type, Span span, ast::Name variable) {
  const TypeId known = inference_.known(type);
  if (known && known != ty::kError) return known;
  // After another error, this one is more likely its consequence.
  if (!known && !body_.has_error) {
    const std::string what = variable ? fmt::format("`{}`", tree_[variable]) : "this";
    error(Code::type_annotation_needed, span, fmt::format("cannot tell the type of {}", what))
        .help(
            fmt::format("write the type, as in `let {}: Vec4`", variable ? tree_[variable] : "v"));
  }
  return poison().id();
}

}  // namespace gpuc::sema
