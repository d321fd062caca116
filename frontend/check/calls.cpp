// Finds what a call or a method call might mean. overloads.cpp chooses among the functions.

#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

Ty BodyChecker::infer_node(ast::ExprId id, const ast::Call& node, Ty) {
  CallSite site{.expr = id, .arguments = node.arguments};
  const auto written = tree_.as<ast::Path>(node.callee);
  const ValuePath path = written ? resolve(*written) : ValuePath();
  site.name = path.last;
  site.self = path.owner;
  if (path.kind == ValuePath::Kind::Associated) return call_associated(site);
  if (path.kind == ValuePath::Kind::OfTrait) return call_of_trait(site);
  if (path.kind == ValuePath::Kind::Item && is_function(path.item))
    return call_item(site, path.item);
  if (!written || path.kind != ValuePath::Kind::Error) report_not_callable(node.callee);
  return abandon(site);
}

void BodyChecker::report_not_callable(ast::ExprId callee) {
  const Ty type = infer(callee);
  if (is_error(type)) return;
  Diagnostic& wrong =
      error(Code::not_callable, tree_.span(callee),
            fmt::format("expected a function, found {}", inference_.describe(type)));
  if (const auto* local = std::get_if<LocalId>(&body_[callee].meaning)) {
    wrong.label(body_[*local].name.span, "a variable of this name is declared here");
  }
}

Ty BodyChecker::call_item(CallSite& site, DefId item) {
  if (names_[item].kind == DefKind::Struct) {
    const TypeId type = checker_.type_of(item, site.name.name.span);
    names_.record(site.name.name.span, item, type);
    return construct(site, type);
  }
  scratch_defs_.clear();
  for (DefId id = item; id; id = names_[id].next) {
    if (id == item || names_.can_see(names_[id].visible_in, environment_.scope))
      scratch_defs_.push_back(id);
  }
  site.candidates = candidates_.add(scratch_defs_);
  return call(site);
}

Ty BodyChecker::construct(const CallSite& site, TypeId type) {
  if (!reader(environment_).refuse_arguments(site.name) || checker_.has_gaps(type) ||
      !check_count(site, member_count(type), types_.struct_info(type).span)) {
    abandon(site);
    return type;
  }
  for (uint32_t i = 0; const ast::ExprId value : tree_[site.arguments]) {
    check(value, field_type(type, i++, tree_.span(site.expr)));
  }
  set_meaning(site.expr, meaning::Construct{});
  return type;
}

Ty BodyChecker::call_associated(CallSite& site) {
  const ast::Name name = site.name.name;
  const DefId owner = checker_.definition_of(site.self.id());
  site.candidates = find_members(site.self, name);
  if (tree_[name] == "from" && (!owner || site.candidates.empty())) {
    return check_count(site, 1, {}) ? convert(site, site.self) : abandon(site);
  }
  if (site.candidates.empty()) {
    if (tree_[name] == "default") return call_default(site, site.self);
    if (tree_[name] == "clone") {
      if (!check_count(site, 1, {})) return abandon(site);
      const ast::ExprId value = argument(site, 0);
      const Ty found = type_of(value) ? type_of(value) : infer(value);
      coerce(value, found, inference_.reference(site.self, false), {});
      ++body_.exprs.at(value).adjustment.derefs;
      set_meaning(site.expr, meaning::Identity{});
      return site.self;
    }
    report_unknown_member(site.self, name, false);
    return abandon(site);
  }
  const DefId first = candidates_[site.candidates].front();
  if (names_[first].kind == DefKind::Function) return call(site);
  report_not_callable(tree_.get<ast::Call>(site.expr).callee);
  return abandon(site);
}

/// `Float::sqrt(x)` is `x.sqrt()`.
Ty BodyChecker::call_of_trait(CallSite& site) {
  const std::string_view name = tree_[site.name.name];
  if (name == "default") return call_default(site, inference_.fresh());
  if (name == "from" || name == "into") {
    return check_count(site, 1, {}) ? convert(site, inference_.fresh()) : abandon(site);
  }
  if (site.arguments.empty()) {
    error(Code::unsupported, site.name.name.span, "traits are not supported")
        .help(fmt::format("name the type, as in `f32::{}()`", name));
    return ty::kError;
  }
  const ast::ExprId first = argument(site, 0);
  uint16_t layers = 0;
  site.self = structure(inference_.strip_references(infer(first), layers), first);
  return site.self == ty::kError ? abandon(site) : call_associated(site);
}

Ty BodyChecker::call_default(const CallSite& site, Ty type) {
  if (!check_count(site, 0, {})) return abandon(site);
  default_calls_.push_back(site.expr);
  return type;
}

Ty BodyChecker::convert(CallSite& site, Ty target) {
  const ast::ExprId value = argument(site, 0);
  if (!type_of(value)) infer(value);
  site.is_method = false;
  site.self = {};
  site.result = target;
  require({Conversion{site}, tree_.span(site.expr)});
  return target;
}

Ty BodyChecker::abandon(const CallSite& site) {
  poison();
  for (const ast::ExprId value : tree_[site.arguments]) {
    if (!type_of(value)) infer(value);
  }
  return ty::kError;
}

bool BodyChecker::check_count(const CallSite& site, uint32_t expected, Span definition) {
  if (site.arguments.size == expected) return true;
  Diagnostic& wrong = error(
      Code::wrong_argument_count, site.name.name.span,
      fmt::format("`{}` takes {} argument{}, but {} given", tree_[site.name.name], expected,
                  expected == 1 ? "" : "s",
                  site.arguments.size == 1 ? "1 is" : fmt::format("{} are", site.arguments.size)));
  if (definition && !checker_.cx.sources.file_of(definition).is_library()) {
    wrong.label(definition, "declared here");
  } else if (!site.candidates.empty()) {
    for (const DefId id : candidates_[site.candidates]) wrong.note("it is " + signature_of(id));
  }
  return false;
}

// ---- Methods ----

Ty BodyChecker::infer_node(ast::ExprId id, const ast::MethodCall& node, Ty) {
  if (tree_.is<ast::Range>(node.receiver)) return call_range_method(id, node);
  infer(node.receiver);
  return call_method(id, node);
}

Ty BodyChecker::call_method(ast::ExprId id, const ast::MethodCall& node) {
  CallSite site{.expr = id,
                .name = tree_[node.method],
                .self = auto_deref(node.receiver),
                .receiver = node.receiver,
                .arguments = node.arguments,
                .is_method = true};
  const ast::Name name = site.name.name;
  if (site.self == ty::kError) return abandon(site);
  site.candidates = find_members(site.self, name);
  if (site.candidates.empty()) {
    if (const Ty result = call_built_in_method(site)) return result;
    report_unknown_member(site.self, name, true);
    return abandon(site);
  }
  const Def& first = names_[candidates_[site.candidates].front()];
  if (first.kind == DefKind::Error) return abandon(site);
  if (first.kind != DefKind::Function || !tree_.get<ast::Function>(first.item).has_self) {
    error(Code::wrong_kind_of_name, name.span,
          fmt::format("`{}` takes no `self`, so it is not a method", tree_[name]))
        .help(fmt::format("write `{}::{}`", inference_.name(site.self), tree_[name]));
    return abandon(site);
  }
  return call(site);
}

Ty BodyChecker::call_built_in_method(CallSite& site) {
  const std::string_view name = tree_[site.name.name];
  const auto swizzle = swizzle_of(site.self, name);
  if (!swizzle && name != "clone" && name != "into") return {};
  if (!check_count(site, 0, {}) || !reader(environment_).refuse_arguments(site.name))
    return abandon(site);
  if (name == "into") return convert(site, inference_.fresh());
  if (!swizzle) {
    set_meaning(site.expr, meaning::Identity{});
    return site.self;
  }
  set_meaning(site.expr, *swizzle);
  if (name.size() == 3 && inference_.is(site.self, ty::kVec3A)) return ty::kVec3A;
  return types_.vector(inference_.shape(site.self).element.id(), name.size());
}

std::optional<meaning::Swizzle> BodyChecker::swizzle_of(Ty type, std::string_view name) {
  const Shape shape = inference_.shape(type);
  meaning::Swizzle swizzle{};
  if (shape.kind != TypeKind::Vector || name.size() < 2 ||
      name.size() > swizzle.components.size()) {
    return std::nullopt;
  }
  for (size_t i = 0; i < name.size(); ++i) {
    const size_t component = std::string_view("xyzw").find(name[i]);
    if (component >= shape.count) return std::nullopt;
    swizzle.components[i] = component;
  }
  return swizzle;
}

Ty BodyChecker::call_range_method(ast::ExprId id, const ast::MethodCall& node) {
  const CallSite site{.expr = id, .name = tree_[node.method], .arguments = node.arguments};
  const Ty element = check_range(node.receiver, sets::kNumbers);
  if (tree_[site.name.name] != "contains") {
    report_iterator(site.name.name.span);
    return abandon(site);
  }
  if (!check_count(site, 1, {})) return abandon(site);
  const ast::ExprId value = argument(site, 0);
  check(value, inference_.reference(element, false));
  ++body_.exprs.at(value).adjustment.derefs;
  set_meaning(id, meaning::Contains{});
  return ty::kBool;
}

}  // namespace gpuc::sema
