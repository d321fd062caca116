#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

TypeId Calls::infer_node(ast::ExprId id, const ast::Call& node, TypeId hint) {
  const auto written = tree_.as<ast::Path>(node.callee);
  ValuePath path = written ? walk_.paths.resolve(*written) : ValuePath();
  const CallSite site{.expr = id, .name = path.last, .arguments = node.arguments};
  if (written && path.kind == ValuePath::Kind::Error) return abandon(site);
  if (!path.item || !walk_.paths.is_function(path.item)) return call_value(id, node);
  if (names_[path.item].kind == DefKind::Function)
    return call(site, path.item, std::move(path.arguments));
  return construct(site, path.item, walk_.paths.constructed_type(path), hint);
}

TypeId Calls::construct(const CallSite& site, DefId id, TypeId type, TypeId hint) {
  const Record record(type, names_[id].kind == DefKind::Variant ? id : DefId());
  if (record.variant) walk_.coercions.expect_instance(type, hint);
  names_.record(site.name.name.span, id, inference_.known(type));
  if (type == ty::kError || checker_.validity.has_gaps(type) ||
      !check_count(site, walk_.records.member_count(record), id)) {
    abandon(site);
    return type;
  }
  for (uint32_t i = 0; const ast::ExprId value : tree_[site.arguments]) {
    check(value, walk_.records.field_type(record, i++, tree_.span(site.expr)));
  }
  if (record.variant) {
    set_meaning(site.expr, meaning::Variant{names_[id].index});
  } else {
    set_meaning(site.expr, meaning::Construct{});
  }
  return type;
}

TypeId Calls::abandon(const CallSite& site) {
  poison();
  for (const ast::ExprId value : tree_[site.arguments]) {
    if (!type_of(value)) infer(value);
  }
  return ty::kError;
}

bool Calls::check_count(const CallSite& site, uint32_t expected, DefId function) {
  if (site.arguments.size == expected) return true;
  Diagnostic& wrong = error(
      Code::wrong_argument_count, site.name.name.span,
      fmt::format("`{}` takes {} argument{}, but {} given", tree_[site.name.name], expected,
                  expected == 1 ? "" : "s",
                  site.arguments.size == 1 ? "1 is" : fmt::format("{} are", site.arguments.size)));
  if (!function) return false;
  if (items_.is_library(function)) {
    wrong.note(fmt::format("it is `{}`", items_.heading(function)));
  } else {
    wrong.label(names_[function].name.span, "declared here");
  }
  return false;
}

// ---- One function ----

TypeId Calls::call(const CallSite& site, DefId id, std::vector<TypeId> arguments) {
  const Span span = site.name.name.span;
  names_.record(span, id);
  const TypedFunction* function = checker_.declared_function(id, span);
  const uint32_t first = site.receiver ? 1 : 0;
  if (function == nullptr || !check_count(site, function->parameters.size() - first, id)) {
    return abandon(site);
  }
  if (walk_.is_const) check_constness(site, id);
  if (function->is_generic) {
    read_own_arguments(site, id, arguments);
    require_bounds(site, *function, arguments);
  } else if (!reader().refuse_arguments(site.name)) {
    return abandon(site);
  }
  const Nodes<ast::Param> written = tree_[tree_.get<ast::Function>(function->item).params];
  // As in rustc, closures come last, since the other arguments may decide their parameters.
  for (const bool takes_closures : {false, true}) {
    if (takes_closures && !function->is_generic) break;
    for (uint32_t i = first; const ast::ExprId value : tree_[site.arguments]) {
      const uint32_t position = i++;
      if ((function->is_generic && tree_.is<ast::Closure>(value)) != takes_closures) continue;
      solve();
      const TypeId parameter = function->parameters[position];
      pass(site, value, walk_.obligations.instantiate(parameter, arguments, tree_.span(value)),
           written[position].span);
    }
  }
  if (site.receiver && function->parameters[0] == ty::kError) poison();
  solve();
  set_meaning(site.expr, meaning::Instance{items_.instance(id, arguments)});
  return walk_.obligations.instantiate(function->result, arguments, tree_.span(site.expr));
}

void Calls::check_constness(const CallSite& site, DefId id) {
  const Def& def = names_[id];
  if (items_.is_library(id) || tree_.get<ast::Function>(def.item).is_const) return;
  Diagnostic& wrong =
      error(Code::not_constant, site.name.name.span,
            fmt::format("`{}` is not a `const fn`, so it cannot run at compile time",
                        tree_[def.name]))
          .label(def.name.span, "declared here");
  const bool is_of_trait = def.parent && names_[def.parent].kind == DefKind::Trait;
  if (!is_of_trait) wrong.help("put `const` before its `fn`");
}

void Calls::read_own_arguments(const CallSite& site, DefId id, std::vector<TypeId>& arguments) {
  const size_t inherited = arguments.size();
  reader().read_arguments(id, site.name, TypeReader::Omitted::Inferred, arguments);
  for (size_t i = inherited; i < arguments.size(); ++i) {
    arguments[i] = walk_.obligations.normalize(arguments[i], site.name.name.span);
    const GenericParameter& parameter = items_.generics(id).parameters[i];
    if (parameter.written.default_type) {
      walk_.obligations.add_default(arguments[i], reader().read_default(parameter, arguments));
    }
  }
}

/// A bound on the type of one argument is reported at that argument.
void Calls::require_bounds(const CallSite& site, const TypedFunction& function,
                           std::span<const TypeId> arguments) {
  const Derives derives = function.is_library ? Derives::Implied : Derives::Written;
  for (const Predicate& bound : items_.predicates(function.def)) {
    Span span = site.name.name.span;
    TypeId self = bound.subject;
    while (!types_.arguments(self).empty() && types_.kind(self) != TypeKind::Struct) {
      self = types_.arguments(self)[0];
    }
    const uint32_t first = site.receiver ? 1 : 0;
    for (uint32_t i = function.parameters.size(); i-- > first;) {
      uint16_t layers = 0;
      if (inference_.strip_references(function.parameters[i], layers) != self) continue;
      if (types_[self].count < items_.generics(function.def).inherited) continue;
      span = tree_.span(tree_[site.arguments][i - first]);
    }
    walk_.obligations.require(walk_.solver.substituted(bound, arguments),
                              {span, function.def, derives});
  }
}

void Calls::pass(const CallSite& site, ast::ExprId value, TypeId parameter, Span declared) {
  const Reason reason{declared, "the parameter is declared here"};
  uint16_t layers = 0;
  // An image's method takes a `Vec3A` where it asks for a `Vec3`.
  const bool may_unpad = site.receiver && inference_.shape(parameter).kind == TypeKind::Vector &&
                         types_.is_opaque(inference_.resolve(
                             inference_.strip_references(type_of(site.receiver), layers))) &&
                         inference_.is(parameter, types_.vector(ty::kF32, 3));
  if (!may_unpad) return void(check(value, parameter, reason));
  const TypeId given = infer(value, parameter);
  solve();
  const bool unpads = inference_.is(given, ty::kVec3A);
  body_.exprs.at(value).adjustment.unpads = unpads;
  if (!unpads) walk_.coercions.coerce(value, given, parameter, reason);
}

// ---- Methods ----

TypeId Calls::infer_node(ast::ExprId id, const ast::MethodCall& node, TypeId) {
  infer(node.receiver);
  const CallSite site{id, tree_[node.method], node.receiver, node.arguments};
  const ast::Name name = site.name.name;
  const TypeId type = walk_.places.referent(node.receiver);
  if (type == ty::kError) return abandon(site);
  const auto find = [&](Reach reach) {
    return walk_.lookup.method(type_of(node.receiver), name.symbol, reach);
  };
  // A method of one of the shader's own traits comes before that of a literal.
  if (inference_.is_variable(type) &&
      (names_.declared_trait_members(name.symbol).empty() || !find(Reach::Rust))) {
    if (const TypeId result = call_on_literal(site, type)) return result;
  }
  const Pick pick = walk_.paths.find_member(inference_.shallow(type), name, true, find);
  if (!pick) return abandon(site);
  walk_.places.dereference(node.receiver, type_of(node.receiver), pick.derefs);
  if (pick.is_borrowed) {
    body_.exprs.at(node.receiver).adjustment.borrow =
        pick.is_mutable ? Adjustment::Borrow::Mutable : Adjustment::Borrow::Shared;
  }
  return call(site, pick.member, walk_.paths.arguments_around(pick, name.span));
}

}  // namespace gpuc::sema
