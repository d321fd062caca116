// Functions as values, and calls of values: of closures, and of whatever a bound says is `Fn`.
#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

TypeId Calls::function_value(ast::ExprId id, const ValuePath& path) {
  const Span span = path.last.name.span;
  names_.record(span, path.item);
  std::vector<TypeId> arguments = path.arguments;
  std::vector<TypeId> parameters;
  TypeId result;
  if (names_[path.item].kind == DefKind::Function) {
    const TypedFunction* function = checker_.declared_function(path.item, span);
    if (function == nullptr) return poison();
    read_own_arguments({.expr = id, .name = path.last}, path.item, arguments);
    walk_.obligations.require_bounds(path.item, arguments, span);
    for (const TypeId type : function->parameters) {
      parameters.push_back(walk_.obligations.instantiate(type, arguments, span));
    }
    result = walk_.obligations.instantiate(function->result, arguments, span);
  } else {
    result = walk_.paths.constructed_type(path);
    if (result == ty::kError || checker_.validity.has_gaps(result)) return poison();
    const Record record(result, names_[path.item].kind == DefKind::Variant ? path.item : DefId());
    while (parameters.size() < walk_.records.member_count(record)) {
      parameters.push_back(walk_.records.field_type(record, parameters.size(), span));
    }
  }
  set_meaning(id, meaning::Construct{});
  return items_.library_type(
      Lang::Closure, std::array{items_.instance(path.item, arguments), types_.tuple(parameters),
                                result, ty::kUnit, types_.value(ty::kBool, 0)});
}

std::optional<Lang> Calls::callable_trait(TypeId type) {
  if (!types_.is_abstract(type) || inference_.is_variable(type)) return std::nullopt;
  for (const Lang trait : {Lang::Fn, Lang::FnMut, Lang::FnOnce}) {
    const bool may_hold = inference_.probe(
        [&] { return walk_.solver.may_hold({walk_.lookup.bound_for(items_.trait(trait), type)}); });
    if (may_hold) return trait;
  }
  return std::nullopt;
}

void Calls::call_through(ast::ExprId id, Lang trait, TypeId self, TypeId parameters) {
  body_.exprs.at(tree_.get<ast::Call>(id).callee).adjustment.borrow =
      trait == Lang::Fn      ? Adjustment::Borrow::Shared
      : trait == Lang::FnMut ? Adjustment::Borrow::Mutable
                             : Adjustment::Borrow::None;
  set_meaning(
      id, meaning::Instance{items_.instance(items_.member(trait), std::array{self, parameters})});
}

TypeId Calls::call_value(ast::ExprId id, const ast::Call& node) {
  const CallSite site{.expr = id, .arguments = node.arguments};
  const Span span = tree_.span(node.callee);
  infer(node.callee);
  std::optional<Lang> trait;
  const TypeId self = walk_.places.auto_deref(node.callee, [&](TypeId type) {
    return types_.is_closure(type) || (trait = callable_trait(type));
  });
  if (!self) report_not_callable(node.callee);
  if (!self || self == ty::kError) return abandon(site);
  const TypeId parameters = inference_.fresh();
  const TypeId result = walk_.obligations.normalize(
      items_.projection(items_.member(Lang::FnOutput), std::array{self, parameters}), span);
  if (trait) {
    walk_.obligations.require({items_.instance(items_.trait(*trait), std::array{self, parameters})},
                              {span});
    call_through(id, *trait, self, parameters);
  } else {
    walk_.closures.note_call(id, self);
  }
  // A type with several such bounds takes the one that suits the arguments.
  if (inference_.is_unknown(parameters)) {
    inference_.unify(parameters, walk_.expressions.fresh_tuple(node.arguments.size));
  }
  if (is_error(parameters)) return abandon(site);
  const uint32_t count = types_.member_count(inference_.shallow(parameters));
  if (count != node.arguments.size) {
    error(Code::wrong_argument_count, span,
          fmt::format("this takes {} argument{}, but {} {} given", count, count == 1 ? "" : "s",
                      node.arguments.size, node.arguments.size == 1 ? "is" : "are"));
    return abandon(site);
  }
  for (uint32_t i = 0; const ast::ExprId value : tree_[node.arguments]) {
    check(value, inference_.tuple_member(parameters, i++));
  }
  solve();
  return result;
}

void Calls::report_not_callable(ast::ExprId callee) {
  if (walk_.solver.has_broken_assumption()) return;
  const TypeId type = type_of(callee);
  Diagnostic& wrong =
      error(Code::not_callable, tree_.span(callee),
            fmt::format("expected a function, found {}", inference_.describe(type)));
  if (const auto* local = std::get_if<LocalId>(&body_[callee].meaning)) {
    wrong.label(body_[*local].name.span, "a variable of this name is declared here");
  }
  if (types_.kind(type) == TypeKind::Parameter) {
    wrong.help(fmt::format("add a bound such as `{}: Fn(f32) -> f32`", types_.name(type)));
  }
}

}  // namespace gpuc::sema
