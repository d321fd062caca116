// Calls a function: fills in its generic arguments, and where the library has several of one name,
// probes each until the types leave only one.

#include <fmt/format.h>

#include "frontend/check/body.h"

namespace gpuc::sema {

uint32_t BodyChecker::argument_count(const CallSite& site) const {
  return site.arguments.size + (site.receiver ? 1 : 0);
}

ast::ExprId BodyChecker::argument(const CallSite& site, uint32_t index) const {
  if (!site.receiver) return tree_[site.arguments][index];
  return index == 0 ? site.receiver : tree_[site.arguments][index - 1];
}

Ty BodyChecker::call(CallSite& site) {
  const auto function_of = [&](DefId id) { return tree_.get<ast::Function>(names_[id].item); };
  const DefId first = candidates_[site.candidates].front();
  scratch_defs_.clear();
  for (const DefId id : candidates_[site.candidates]) {
    if (function_of(id).params.size == argument_count(site)) scratch_defs_.push_back(id);
  }
  if (scratch_defs_.empty()) {
    check_count(site, function_of(first).params.size - (site.receiver ? 1 : 0),
                names_[first].name.span);
    return abandon(site);
  }
  if (scratch_defs_.size() == 1) return apply(site, scratch_defs_.front());

  site.candidates = candidates_.add(scratch_defs_);
  for (const ast::ExprId value : tree_[site.arguments]) {
    if (!type_of(value)) infer(value);
  }
  solve(tree_.span(site.expr));
  site.result = inference_.fresh();
  if (!try_overloads(site, false)) require({site, tree_.span(site.expr)});
  return site.result;
}

// ---- One function ----

Ty BodyChecker::apply(const CallSite& site, DefId function) {
  const Def& def = names_[function];
  const auto written = tree_.get<ast::Function>(def.item);
  const Span span = site.name.name.span;
  names_.record(span, function);
  if (is_const_ && !written.is_const && !names_.is_library(def.scope)) {
    error(
        Code::not_constant, span,
        fmt::format("`{}` is not a `const fn`, so it cannot run at compile time", tree_[def.name]))
        .label(def.name.span, "declared here")
        .help("put `const` before its `fn`");
  }
  std::optional<Environment> environment = instantiate(site, function, false);
  if (!environment) return abandon(site);
  if (make_known(*environment)) {
    const FunctionId id = checker_.instance(function, *environment, span);
    if (!id) return abandon(site);
    set_meaning(site.expr, id);
    const TypedFunction& instance = checker_.typed[id];
    for (uint32_t i = 0; const ast::Param parameter : tree_[written.params]) {
      pass(site, i, parameter, instance.parameters[i]);
      ++i;
    }
    return instance.result;
  }
  for (uint32_t i = 0; const ast::Param parameter : tree_[written.params]) {
    const Ty type = reader(*environment).read(parameter.type);
    solve(tree_.span(argument(site, i)));
    pass(site, i++, parameter, type);
  }
  const Ty result = written.result ? reader(*environment).read(written.result) : ty::kUnit;
  solve(tree_.span(site.expr));
  if (make_known(*environment)) {
    close_call({site.expr, function, *environment});
  } else {
    open_calls_.push_back({site.expr, function, *environment});
  }
  return result;
}

void BodyChecker::pass(const CallSite& site, uint32_t index, const ast::Param& written,
                       Ty parameter) {
  const ast::ExprId value = argument(site, index);
  const Reason reason{written.span, "the parameter is declared here"};
  if (index == 0 && site.is_method) {
    const Shape shape = inference_.shape(parameter);
    if (shape.kind != TypeKind::Reference) return;
    body_.exprs.at(value).adjustment.borrow =
        shape.is_mutable ? Adjustment::Borrow::Mutable : Adjustment::Borrow::Shared;
  } else if (value == site.receiver) {
    inference_.unify(argument_type(site, index), parameter);
  } else if (is_of_image(site) && inference_.is(parameter, types_.vector(ty::kF32, 3))) {
    const Ty given = type_of(value) ? type_of(value) : infer(value, parameter);
    solve(tree_.span(value));
    const bool unpads = inference_.is(given, ty::kVec3A);
    body_.exprs.at(value).adjustment.unpads = unpads;
    if (!unpads) coerce(value, given, parameter, reason);
  } else if (type_of(value)) {
    coerce(value, type_of(value), parameter, reason);
  } else {
    check(value, parameter, reason);
  }
}

/// An image's method takes a `Vec3A` where it asks for a `Vec3`.
bool BodyChecker::is_of_image(const CallSite& site) {
  const TypeId self = site.self ? inference_.known(site.self) : TypeId();
  return self && types_.is_opaque(self);
}

Ty BodyChecker::argument_type(const CallSite& site, uint32_t index) {
  const ast::ExprId value = argument(site, index);
  uint16_t layers = 0;
  return value == site.receiver ? inference_.strip_references(type_of(value), layers)
                                : type_of(value);
}

/// Nothing if the generic arguments that are written do not suit it.
std::optional<Environment> BodyChecker::instantiate(const CallSite& site, DefId function,
                                                    bool is_probe) {
  Environment environment = checker_.environment_of(function, inference_);
  if (site.self && !match_self(environment, site.self, inference_)) return std::nullopt;
  const Nodes<ast::GenericParam> parameters =
      tree_[tree_.get<ast::Function>(names_[function].item).generics];
  const Nodes<ast::GenericArg> given = tree_[site.name.arguments];
  const auto refuse = [&](const auto& message) {
    if (!is_probe) {
      const std::string signature = signature_of(function);
      error(Code::wrong_generic_arguments, site.name.name.span, message())
          .note("it is " + signature);
    }
    return std::nullopt;
  };
  const std::string_view name = tree_[site.name.name];
  if (given.size() > parameters.size()) {
    return refuse([&] { return fmt::format("`{}` is given too many generic arguments", name); });
  }
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    const ast::GenericParam parameter = parameters[i];
    Environment::Generic generic{parameter.name.symbol};
    if (parameter.const_type) {
      if (i >= given.size() && !parameter.default_value) {
        return refuse([&] {
          return fmt::format("`{}` needs a constant for `{}`", name, tree_[parameter.name]);
        });
      }
      const TypeId type = checker_.read_type(parameter.const_type, environment);
      generic.value = i < given.size()
                          ? read_constant_argument(given[i], type)
                          : checker_.evaluate(parameter.default_value, type, environment);
      if (!generic.value) return std::nullopt;
    } else {
      generic.type = inference_.fresh(checker_.bound_of(parameter));
      const ast::GenericArg argument = i < given.size() ? given[i] : ast::TypeId();
      const auto* type = std::get_if<ast::TypeId>(&argument);
      if (type == nullptr || (*type && !inference_.unify(generic.type, read_type(*type)))) {
        return refuse([&] {
          return fmt::format(
              "`{}` of `{}` must be {}", tree_[parameter.name], name,
              parameter.bounds.empty() ? "a type" : inference_.describe(generic.type));
        });
      }
      if (parameter.default_type && !is_probe) {
        generic_defaults_.emplace_back(generic.type,
                                       reader(environment).read(parameter.default_type));
      }
    }
    environment.add(generic);
  }
  return environment;
}

ConstId BodyChecker::read_constant_argument(const ast::GenericArg& argument, TypeId type) {
  if (const auto* value = std::get_if<ast::ExprId>(&argument)) {
    return checker_.evaluate(*value, type, environment_);
  }
  // The parser cannot tell a constant's name from a type's.
  const ast::Type written = tree_[std::get<ast::TypeId>(argument)];
  if (const auto* path = std::get_if<ast::Path>(&written.kind)) {
    return checker_.evaluate(checker_.program.exprs.add({written.span, *path}), type, environment_);
  }
  error(Code::wrong_generic_arguments, written.span, "expected a constant, found a type");
  return {};
}

void BodyChecker::close_call(const OpenCall& call) {
  const Span span = tree_.span(call.expr);
  const bool is_valid = std::ranges::all_of(call.environment.bound(), [&](const auto& generic) {
    return !generic.type || checker_.validate_value(generic.type.id(), span);
  });
  const FunctionId id =
      is_valid ? checker_.instance(call.function, call.environment, span) : FunctionId();
  if (id) {
    set_meaning(call.expr, id);
  } else {
    poison();
  }
}

// ---- Several functions ----

Ty BodyChecker::fit(const CallSite& site, DefId function) {
  if (!function) return inference_.unify(argument_type(site, 0), site.self) ? site.self : Ty();
  const size_t first_projection = inference_.projections.size();
  const std::optional<Environment> environment = instantiate(site, function, true);
  if (!environment) return {};
  const auto written = tree_.get<ast::Function>(names_[function].item);
  for (uint32_t i = site.is_method ? 1 : 0; i < written.params.size; ++i) {
    uint16_t derefs = 0;
    const Ty parameter = reader(*environment).read(tree_[written.params][i].type);
    Ty given = argument_type(site, i);
    if (inference_.is(given, ty::kVec3A) && is_of_image(site)) given = types_.vector(ty::kF32, 3);
    if (!try_coerce(given, parameter, derefs)) return {};
  }
  const Ty result = written.result ? reader(*environment).read(written.result) : ty::kUnit;
  for (const Projection& projection : std::span(inference_.projections).subspan(first_projection)) {
    const TypeId base = inference_.known(projection.base);
    const TypeId projected = base ? associated_type(base, projection.name, types_) : TypeId();
    if (base && (!projected || !inference_.unify(projected, projection.result))) return {};
  }
  return result;
}

bool BodyChecker::try_overloads(CallSite& site, bool is_forced) {
  for (uint32_t i = 0; i < argument_count(site); ++i) {
    if (inference_.known(argument_type(site, i)) == ty::kError)
      return inference_.unify(site.result, poison());
  }
  const auto keep = [&](bool heeds_result) {
    std::vector<DefId> kept;
    for (uint32_t i = 0; i < site.candidates.size; ++i) {
      const DefId id = candidates_[site.candidates][i];
      const bool fits = inference_.probe([&] {
        const Ty result = fit(site, id);
        return result && (!heeds_result || inference_.unify(result, site.result));
      });
      if (fits) kept.push_back(id);
    }
    return kept;
  };
  std::vector<DefId> fitting = keep(true);
  // If only the result is wrong, that is the plainer thing to say.
  if (fitting.empty()) is_forced = !(fitting = keep(false)).empty();
  if (fitting.empty()) {
    report_no_overload(site);
    return inference_.unify(site.result, ty::kError);
  }
  if (fitting.size() != site.candidates.size) site.candidates = candidates_.add(fitting);
  scratch_types_.clear();
  collect_variables(site, scratch_types_);
  if (fitting.size() > 1 && !is_forced && !scratch_types_.empty()) {
    share_result(site);
    return false;
  }
  const DefId chosen = fitting.size() == 1 ? fitting.front() : prefer(site);
  if (!chosen) set_meaning(site.expr, meaning::Identity{});
  const Ty result = chosen ? apply(site, chosen) : fit(site, chosen);
  if (!inference_.unify(result, site.result)) report_mismatch(site.expr, result, site.result, {});
  return true;
}

/// The first that fits once literals have their usual types, or else the first.
DefId BodyChecker::prefer(const CallSite& site) {
  std::vector<Ty> variables;
  collect_variables(site, variables);
  for (uint32_t i = 0; i < site.candidates.size; ++i) {
    const DefId id = candidates_[site.candidates][i];
    const bool fits = inference_.probe([&] {
      for (const Ty variable : variables) inference_.fall_back(variable);
      const Ty result = fit(site, id);
      return result && inference_.unify(result, site.result);
    });
    if (fits) return id;
  }
  return candidates_[site.candidates].front();
}

/// Learns the result early if all the candidates agree on it, as those of `a.max(b)` do.
void BodyChecker::share_result(const CallSite& site) {
  if (!inference_.is_variable(site.result)) return;
  struct Outcome {
    TypeId known;
    bool is_self;
  };
  std::optional<Outcome> shared;
  for (uint32_t i = 0; i < site.candidates.size; ++i) {
    const Outcome outcome = inference_.probe([&] {
      const Ty result = inference_.shallow(fit(site, candidates_[site.candidates][i]));
      return Outcome{inference_.known(result), result == inference_.shallow(site.self)};
    });
    if (!shared) shared = outcome;
    if (shared->known != outcome.known) shared->known = {};
    shared->is_self &= outcome.is_self;
  }
  if (shared->is_self || shared->known) {
    inference_.unify(site.result, shared->is_self ? site.self : shared->known);
  }
}

bool BodyChecker::try_conversion(CallSite& site, bool is_forced) {
  if (!site.self) {
    const Ty source = argument_type(site, 0);
    const bool is_vague = inference_.is_variable(site.result);
    if (is_error(source) || is_error(site.result)) return inference_.unify(source, site.result);
    if (is_vague && !is_forced) return false;
    if (is_vague) inference_.unify(source, site.result);
    site.self = site.result;
    const List<DefId> written =
        find_members(site.self, {checker_.program.symbols.intern("from"), site.name.name.span});
    std::vector<DefId> all{DefId()};
    for (const DefId id : candidates_[written]) {
      const auto function = tree_.as<ast::Function>(names_[id].item);
      if (!function) return inference_.unify(site.result, poison());
      if (function->params.size == 1) all.push_back(id);
    }
    site.candidates = candidates_.add(all);
  }
  return try_overloads(site, is_forced);
}

void BodyChecker::collect_variables(const CallSite& site, std::vector<Ty>& found) {
  for (uint32_t i = 0; i < argument_count(site); ++i) {
    inference_.collect_variables(argument_type(site, i), found);
  }
  inference_.collect_variables(site.result, found);
}

/// As it is declared, on one line and in backquotes.
std::string BodyChecker::signature_of(DefId function) const {
  const ast::Item item = tree_[names_[function].item];
  const ast::ExprId body = std::get<ast::Function>(item.kind).body;
  const Span span{item.name.span.begin, body ? tree_.span(body).begin : item.span.end - 1};
  std::string line;
  for (const char c : checker_.cx.sources.text(span)) {
    const bool is_space = c == ' ' || c == '\n' || c == '\r' || c == '\t';
    if (c == ')' && line.ends_with(", ")) line.resize(line.size() - 2);
    if (!is_space || !(line.ends_with(' ') || line.ends_with('('))) line += is_space ? ' ' : c;
  }
  if (line.ends_with(' ')) line.pop_back();
  return fmt::format("`fn {}`", line);
}

void BodyChecker::report_no_overload(const CallSite& site) {
  poison();
  if (checker_.has_gaps(site.self.id())) return;
  std::string given;
  for (uint32_t i = site.is_method ? 1 : 0; i < argument_count(site); ++i) {
    given +=
        fmt::format("{}{}", given.empty() ? "" : ", ", inference_.name(argument_type(site, i)));
  }
  const std::string_view name = tree_[site.name.name];
  const bool is_conversion = name == "from" || name == "into";
  Diagnostic& wrong =
      error(Code::no_matching_function, site.name.name.span,
            is_conversion ? fmt::format("there is no conversion from `{}` to {}", given,
                                        inference_.describe(site.self))
                          : fmt::format("no form of `{}` takes `({})`", name, given));
  if (is_conversion && inference_.is_within(site.self, sets::kNumbers) &&
      inference_.is_within(argument_type(site, 0), sets::kNumbers)) {
    wrong.help("a conversion that may lose something is written with `as`");
    return;
  }
  for (const DefId id : candidates_[site.candidates]) {
    if (id) wrong.note("there is " + signature_of(id));
  }
}

}  // namespace gpuc::sema
