#include "frontend/check/body.h"

namespace gpuc::sema {

BodyChecker::BodyChecker(Checker& checker, const Environment& environment, Body& body)
    : checker_(checker),
      tree_(checker.tree),
      names_(checker.names),
      types_(checker.cx.types),
      body_(body),
      environment_(environment),
      inference_(checker.cx.types),
      first_local_(checker.locals.size()),
      errors_before_(checker.cx.diagnostics.error_count()) {}

void BodyChecker::check_function(const TypedFunction& function) {
  const ast::Item item = tree_[function.item];
  const auto written = std::get<ast::Function>(item.kind);
  body_.root = written.body;
  body_.exprs.cover(item.exprs.first, item.exprs.end);
  body_.pats.cover(item.pats.first, item.pats.end);
  expr_types_.cover(item.exprs.first, item.exprs.end);
  pat_types_.cover(item.pats.first, item.pats.end);
  body_.has_error = has_gaps_ = item.has_gaps;
  is_const_ = written.is_const && !function.is_library;
  result_ = function.result;
  result_reason_ = written.result
                       ? Reason{tree_.span(written.result), "expected because of this result"}
                       : Reason{item.name.span, "this function returns nothing"};

  pattern_ = {.first_local = first_local_, .is_parameter = true};
  for (uint32_t i = 0; const ast::Param parameter : tree_[written.params]) {
    check_subpattern(parameter.pattern, function.parameters[i++], BindingMode::Move);
  }
  check(written.body, result_, result_reason_);
  pop_locals(first_local_, item.span.end);
  finish();
}

void BodyChecker::check_constant(ast::ExprId value, TypeId type, ast::TypeId annotation) {
  body_.root = value;
  is_const_ = true;
  check(value, type, {annotation ? tree_.span(annotation) : Span()});
  finish();
}

Ty BodyChecker::infer(ast::ExprId id, Ty hint) {
  const bool diverged = std::exchange(diverges_, false);
  ++checker_.depth;
  prefetch_after(checker_.program[id]);
  const auto of_copy = [&](auto node) { return infer_node(id, node, hint); };
  const Ty type = inference_.shallow(visit_inline(of_copy, checker_.program[id].kind));
  --checker_.depth;
  set_type(id, type);
  if (type == ty::kError) poison();
  diverges_ |= diverged || type == ty::kNever;
  return type;
}

Ty BodyChecker::check(ast::ExprId id, Ty expected, Reason reason) {
  const Reason outer = std::exchange(hint_reason_, reason);
  const Ty found = infer(id, expected);
  hint_reason_ = outer;
  if (!expected) return found;
  coerce(id, found, expected, reason);
  return found == ty::kNever ? found : expected;
}

void BodyChecker::coerce(ast::ExprId id, Ty from, Ty to, Reason reason) {
  solve(tree_.span(id));
  uint16_t derefs = 0;
  const bool is_plain = from == to && (Types::is_scalar(to.id()) || to == ty::kUnit);
  if (!is_plain && !try_coerce(from, to, derefs)) return report_mismatch(id, from, to, reason);
  body_.exprs.at(id).adjustment.derefs = derefs;
}

bool BodyChecker::try_coerce(Ty from, Ty to, uint16_t& derefs) {
  if (inference_.is(from, ty::kNever)) {
    if (inference_.is_variable(to) || is_error(to))
      inference_.unify(inference_.fresh_diverging(), to);
    return true;
  }
  const Shape target = inference_.shape(to);
  Shape source = inference_.shape(from);
  if (target.kind != TypeKind::Reference || source.kind != TypeKind::Reference) {
    return inference_.unify(from, to);
  }
  // `&&T` stands for `&T`.
  uint16_t given = 0;
  uint16_t wanted = 0;
  inference_.strip_references(from, given);
  const bool may_be_deeper =
      inference_.possible(inference_.strip_references(to, wanted)) == sets::kAll;
  bool is_mutable = source.is_mutable;
  for (; !may_be_deeper && given > wanted; --given, ++derefs) {
    source = inference_.shape(source.element);
    is_mutable &= source.is_mutable;
  }
  if (target.is_mutable && !is_mutable) return false;
  const Shape pointee = inference_.shape(source.element);
  const Shape slice = inference_.shape(target.element);
  if (pointee.kind == TypeKind::Array && slice.kind == TypeKind::Slice) {
    return inference_.unify(pointee.element, slice.element);
  }
  return inference_.unify(source.element, target.element);
}

BodyChecker::Join BodyChecker::start_join(Ty hint) {
  return {hint, hint ? hint_reason_ : Reason{}};
}

void BodyChecker::check_branch(Join& join, ast::ExprId id) {
  const Ty type = check(id, join.type, join.reason);
  if (type == ty::kNever) return;
  join.is_reached = true;
  if (join.type) return;
  join.type = type;
  join.reason = {tree_.span(value_of(id))};
}

ast::ExprId BodyChecker::value_of(ast::ExprId id) const {
  for (auto block = tree_.as<ast::Block>(id); block && block->tail;
       block = tree_.as<ast::Block>(id)) {
    id = block->tail;
  }
  return id;
}

Ty BodyChecker::inhabited(Ty type) {
  return inference_.is(type, ty::kNever) ? inference_.fresh_diverging() : type;
}

Ty BodyChecker::set_value(ast::ExprId id, ConstId value) {
  if (!value) return poison();
  set_meaning(id, value);
  return checker_.cx.constants[value].type;
}

Ty BodyChecker::auto_deref(ast::ExprId id) {
  uint16_t layers = 0;
  structure(type_of(id), id);
  const Ty pointee = structure(inference_.strip_references(type_of(id), layers), id);
  inference_.strip_references(type_of(id), layers);
  body_.exprs.at(id).adjustment.derefs = layers;
  return inference_.strip_references(pointee, layers);
}

Diagnostic& BodyChecker::error(Code code, Span span, std::string message) {
  poison();
  return checker_.cx.diagnostics.report(code, span, std::move(message));
}

Ty BodyChecker::poison() {
  body_.has_error = true;
  return ty::kError;
}

// ---- Variables in scope ----

uint32_t BodyChecker::innermost_local(Symbol name) const {
  const auto& innermost = checker_.innermost_local;
  return name.index < innermost.size() ? innermost[name] : Checker::kNoLocal;
}

void BodyChecker::push_local(Symbol name, LocalId local) {
  if (name.index >= checker_.innermost_local.size()) {
    checker_.innermost_local.resize(checker_.program.symbols.size(), Checker::kNoLocal);
  }
  const uint32_t shadowed = std::exchange(checker_.innermost_local[name], checker_.locals.size());
  checker_.locals.push_back({name, local, environment_.scope, shadowed});
}

void BodyChecker::pop_locals(size_t count, uint32_t end_of_scope) {
  for (; checker_.locals.size() > count; checker_.locals.pop_back()) {
    const ScopedLocal& last = checker_.locals.back();
    checker_.innermost_local[last.name] = last.shadowed;
    body_.locals[last.local].scope.end = end_of_scope;
  }
}

}  // namespace gpuc::sema
