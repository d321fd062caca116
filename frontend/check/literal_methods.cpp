// `2.0.sqrt() * x` calls a method on a number whose type only a later use decides, which Rust
// refuses. The call is checked against what that method's signatures have in common for every
// number of the kind, and the method itself is chosen when the type is known.

#include <fmt/format.h>

#include <algorithm>

#include "frontend/check/body.h"

namespace gpuc::sema {

const TypedFunction* Calls::method_of_number(TypeId number, ast::Name name) {
  const DefId id = walk_.lookup.inherent(number, name.symbol);
  if (!id || names_[id].kind != DefKind::Function) return nullptr;
  const TypedFunction* function = checker_.declared_function(id, name.span);
  const bool is_method = function != nullptr && !function->is_generic &&
                         tree_.get<ast::Function>(function->item).has_self;
  return is_method && function->parameters[0] == number ? function : nullptr;
}

/// The most exact type that covers `types[i]` for each `selves[i]`.
TypeId Calls::generalize(std::span<const TypeId> types, std::span<const TypeId> selves,
                         TypeId literal) {
  const auto all = [&](auto test) { return std::ranges::all_of(types, test); };
  if (std::ranges::equal(types, selves)) return literal;
  if (all([&](TypeId type) { return type == types[0]; })) return types[0];
  if (all(Types::is_integer)) return inference_.fresh(VariableKind::Integer);
  if (!all([&](TypeId type) { return types_.have_same_head(type, types[0]); })) {
    return inference_.fresh();
  }
  std::vector<TypeId> arguments;
  for (size_t i = 0; i < types_.arguments(types[0]).size(); ++i) {
    std::vector<TypeId> parts;
    for (const TypeId type : types) parts.push_back(types_.arguments(type)[i]);
    arguments.push_back(generalize(parts, selves, literal));
  }
  return types_.with_arguments(types[0], arguments);
}

TypeId Calls::call_on_literal(const CallSite& site, TypeId literal) {
  const ast::Name name = site.name.name;
  // A signature is taken as one tuple: the parameters, and then the result.
  const auto signature_of = [this](const TypedFunction& function) {
    std::vector<TypeId> parts = function.parameters;
    parts.push_back(function.result);
    return types_.tuple(parts);
  };
  std::vector<TypeId> selves;
  std::vector<TypeId> signatures;
  DefId example;
  for (TypeId number = ty::kU8; number <= ty::kF64; ++number.index) {
    if (Types::is_float(number) != inference_.is_float(literal)) continue;
    const TypedFunction* function = method_of_number(number, name);
    if (function == nullptr) continue;
    selves.push_back(number);
    signatures.push_back(signature_of(*function));
    example = function->def;
  }
  if (selves.empty()) return {};
  if (selves.size() == 1) inference_.unify(literal, selves[0]);
  const TypeId general = generalize(signatures, selves, literal);
  const std::span<const TypeId> parts = types_.arguments(general);
  if (!check_count(site, parts.size() - 2, example) || !reader().refuse_arguments(site.name)) {
    return abandon(site);
  }
  inference_.strip_references(type_of(site.receiver),
                              body_.exprs.at(site.receiver).adjustment.derefs);
  for (uint32_t i = 1; const ast::ExprId value : tree_[site.arguments]) check(value, parts[i++]);

  const auto is_possible = [=, this] {
    if (inference_.is_variable(literal)) return true;
    const TypedFunction* function = method_of_number(inference_.shallow(literal), name);
    return function != nullptr && inference_.can_unify(signature_of(*function), general);
  };
  const auto attempt = [=, this] {
    if (inference_.is_variable(literal)) return false;
    const TypedFunction* function =
        is_error(literal) ? nullptr : method_of_number(inference_.shallow(literal), name);
    if (is_error(literal)) {
      poison();
    } else if (function == nullptr) {
      error(Code::unknown_method, name.span,
            fmt::format("{} has no method `{}`", inference_.describe(literal), tree_[name]));
    } else if (!inference_.unify(signature_of(*function), general)) {
      const std::string heading = items_.heading(function->def);
      error(Code::type_mismatch, name.span,
            fmt::format("the types here are not those of `{}::{}`", inference_.name(literal),
                        tree_[name]))
          .note(fmt::format("it is `{}`", heading));
    } else {
      names_.record(name.span, function->def);
      set_meaning(site.expr, meaning::Instance{items_.instance(function->def, {})});
    }
    return true;
  };
  if (!attempt())
    walk_.agenda.add({.watched = {general}, .attempt = attempt, .is_possible = is_possible});
  return parts.back();
}

}  // namespace gpuc::sema
