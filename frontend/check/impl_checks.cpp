#include "frontend/check/impl_checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/resolve/prelude.h"
#include "frontend/traits/unmet_bound.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {
namespace {

/// Adds the generic parameters that follow from a type. A projection's arguments do not.
void add_constrained(Types& types, TypeId type, std::vector<TypeId>& found) {
  const auto rule = [&](TypeId part, auto& rewriter) -> TypeId {
    if (types.kind(part) == TypeKind::Parameter) found.push_back(part);
    if (types.kind(part) == TypeKind::Projection) return part;
    for (const TypeId argument : types.arguments(part)) rewriter(argument);
    return part;
  };
  Rewriter(types, kParameters, rule)(type);
}

class ImplChecker {
 public:
  ImplChecker(Checker& checker, DefId impl)
      : checker_(checker),
        items_(checker.items),
        names_(checker.names),
        types_(checker.cx.types),
        tree_(checker.tree),
        impl_(impl),
        written_(tree_.get<ast::Impl>(names_[impl].item)),
        header_(tree_.span(names_[impl].item).to(tree_.span(written_.type))),
        self_(items_.type_of(impl, {})),
        bound_(items_.trait_of(impl)) {}

  void run();

 private:
  Diagnostic& error(Code code, Span span, std::string message) {
    return checker_.cx.diagnostics.report(code, span, std::move(message));
  }
  /// A label's span, or nowhere if it lies in the library.
  Span own_place(DefId id) const { return items_.is_library(id) ? Span() : names_[id].name.span; }
  bool is_in_this_crate(DefId id) const {
    return names_.crate_of(names_[id].scope) == names_.crate_of(names_[impl_].scope);
  }
  bool is_local(TypeId type) const;
  bool overlaps(DefId other);

  void mention_destructor();
  void check_inherent();
  void check_parameters();
  bool check_owner();
  void check_conflicts();
  void check_missing();
  void check_member(DefId member);
  bool check_function(DefId member, DefId declared);
  bool check_generics(DefId member, DefId declared);
  bool check_type(Solver& solver, Inference& inference, TypeId found, TypeId wanted, Span span,
                  DefId declared);
  bool prove(Solver& solver, Inference& inference, std::span<const Predicate> goals, Span span,
             DefId required_by);

  Checker& checker_;
  Items& items_;
  Names& names_;
  Types& types_;
  Tree tree_;
  DefId impl_;
  ast::Impl written_;
  Span header_;
  TypeId self_;
  TypeId bound_;
};

/// A destructor runs with no mention of it, so whatever needs the type needs the `impl`.
void ImplChecker::mention_destructor() {
  const auto path = written_.trait ? tree_.as<ast::Path>(written_.trait) : std::nullopt;
  const DefId owner = types_.is_abstract(self_) ? DefId() : items_.definition(self_);
  if (owner && path && tree_[tree_[path->segments].back().name] == "Drop") {
    names_.mention(names_[owner].name.span, header_);
  }
}

void ImplChecker::run() {
  mention_destructor();
  if (self_ == ty::kError || (bound_ && types_.holds(bound_, kErrors))) return;
  check_parameters();
  if (!bound_) return check_inherent();
  if (check_owner()) check_conflicts();
  check_missing();
  for (const DefId member : names_.members(impl_)) check_member(member);

  const DefId trait = items_.definition(bound_);
  Inference inference(types_);
  Solver solver(items_, checker_.impls, inference, impl_, checker_.answers);
  std::vector<Predicate> goals;
  items_.add_implied({bound_}, goals);
  for (const Predicate& goal : items_.predicates(trait)) {
    goals.push_back(solver.substituted(goal, types_.arguments(bound_)));
  }
  std::erase_if(goals, [&](const Predicate& goal) { return goal.subject == bound_; });
  prove(solver, inference, goals, tree_.span(written_.trait), trait);
}

bool ImplChecker::is_local(TypeId type) const {
  while (types_.kind(type) == TypeKind::Reference) type = types_[type].element;
  const DefId owner = types_.is_abstract(type) ? DefId() : items_.definition(type);
  return owner && is_in_this_crate(owner);
}

/// Whether some choice of both `impl`s' arguments makes them apply to the same types.
bool ImplChecker::overlaps(DefId other) {
  const TypeId own = bound_ ? bound_ : self_;
  const TypeId theirs = bound_ ? items_.trait_of(other) : items_.type_of(other, {});
  if (types_.holds(theirs, kErrors)) return false;
  constexpr Contents kOpen = kParameters | kProjections;
  if (!types_.holds(own, kOpen) && !types_.holds(theirs, kOpen)) return own == theirs;
  Inference inference(types_);
  Solver solver(items_, checker_.impls, inference, {}, checker_.answers);
  std::vector<TypeId> own_arguments(items_.generics(impl_).size());
  for (TypeId& argument : own_arguments) argument = inference.fresh();
  std::vector<Predicate> goals;
  std::vector<TypeId> arguments;
  const TypeId header = solver.normalize(substitute(types_, own, own_arguments), goals);
  if (!solver.match(other, header, arguments, goals)) return false;
  for (const Predicate& goal : items_.predicates(impl_)) {
    goals.push_back(solver.substituted(goal, own_arguments));
  }
  for (const Predicate& goal : items_.predicates(other)) {
    goals.push_back(solver.substituted(goal, arguments));
  }
  return solver.prove_all(std::move(goals)) <= Answer::Maybe && !inference.met_error();
}

void ImplChecker::check_inherent() {
  if (!is_local(self_) || types_.kind(self_) == TypeKind::Reference) {
    error(Code::invalid_impl, tree_.span(written_.type),
          fmt::format("an `impl` cannot add to `{}`, which is not declared in this shader",
                      types_.name(self_)))
        .help("declare a trait with these functions, and implement that");
    return;
  }
  for (const DefId member : names_.members(impl_)) {
    const Def& def = names_[member];
    if (def.kind == DefKind::Alias) {
      error(Code::invalid_impl, def.name.span, "only an `impl` of a trait can have a `type`");
    }
    if (def.kind != DefKind::Function && def.kind != DefKind::Const) continue;
    const std::span<const DefId> found = checker_.impls.inherent(self_, def.name.symbol);
    for (size_t i = 0; i < found.size() && found[i] < member; ++i) {
      const Def& earlier = names_[found[i]];
      if (earlier.parent == impl_ || earlier.kind == DefKind::Error) continue;
      if (!overlaps(earlier.parent)) continue;
      names_.report_duplicate(def.name, earlier.name.span);
      break;
    }
  }
}

void ImplChecker::check_parameters() {
  std::vector<TypeId> constrained;
  add_constrained(types_, bound_ ? bound_ : self_, constrained);
  for (const Predicate& predicate : items_.predicates(impl_)) {
    if (predicate.subject == ty::kError) return;
    if (predicate.equals) add_constrained(types_, predicate.equals, constrained);
  }
  for (const GenericParameter& parameter : items_.generics(impl_).parameters) {
    if (std::ranges::count(constrained, parameter.type) != 0) continue;
    error(Code::invalid_impl, parameter.written.name.span,
          fmt::format("nothing decides what `{}` is", tree_[parameter.written.name]))
        .note("a parameter of an `impl` must stand in its type or its trait")
        .help("move it to the function that needs it");
  }
}

/// This is Rust's orphan rule.
bool ImplChecker::check_owner() {
  const DefId trait = items_.definition(bound_);
  if (is_in_this_crate(trait)) return true;
  if (tree_.find(tree_[names_[trait].item].attrs, "sealed")) {
    checker_.cx.diagnostics.doubt(
        error(Code::invalid_impl, header_,
              fmt::format("only the standard library implements `{}`", tree_[names_[trait].name])));
    return false;
  }
  for (const TypeId argument : types_.arguments(bound_)) {
    if (is_local(argument)) return true;
    if (types_.kind(argument) == TypeKind::Parameter) break;
  }
  error(Code::invalid_impl, header_,
        fmt::format("neither `{}` nor `{}` is declared in this shader", items_.trait_name(bound_),
                    types_.name(self_)))
      .help("wrap the type in a struct, or declare a trait of your own");
  return false;
}

void ImplChecker::check_conflicts() {
  const DefId trait = items_.definition(bound_);
  // A shader has no threads, so here every type has these, and a host's `unsafe impl` adds nothing.
  const std::string_view name = tree_[names_[trait].name];
  if (items_.is_library(trait) && (name == "Send" || name == "Sync")) return;
  const auto report = [&]() -> Diagnostic& {
    return error(
        Code::conflicting_impls, header_,
        fmt::format("`{}` has two `impl`s of `{}`", types_.name(self_), items_.trait_name(bound_)));
  };
  const DefId owner = types_.is_abstract(self_) ? DefId() : items_.definition(self_);
  if (owner && items_.derives(owner, trait) && types_.arguments(bound_).back() == self_) {
    report().label(own_place(owner), "this has one by its `derive`");
    return;
  }
  Impls& impls = checker_.impls;
  for (const DefId other :
       types_.is_abstract(self_) ? impls.all_of(trait) : impls.of_trait(trait, self_)) {
    const bool is_library = items_.is_library(other);
    if ((!is_library && other >= impl_) || !overlaps(other)) continue;
    if (is_library) {
      const std::string theirs = items_.text({items_.trait_of(other)});
      report().note(fmt::format("the standard library has one for `{}`", theirs));
    } else {
      const ast::ItemId item = names_[other].item;
      report().label(tree_.span(item).to(tree_.span(tree_.get<ast::Impl>(item).type)),
                     "the first is here");
    }
    return;
  }
}

// ---- Members ----

void ImplChecker::check_missing() {
  const DefId trait = items_.definition(bound_);
  std::vector<std::string_view> missing;
  std::vector<std::string> helps;
  for (const DefId declared : names_.members(trait)) {
    const Def& def = names_[declared];
    const Namespace space = def.kind == DefKind::Alias ? Namespace::Types : Namespace::Values;
    if (def.kind == DefKind::Error || checker_.validity.has_body(declared)) continue;
    if (names_.member(impl_, def.name.symbol, space)) continue;
    missing.push_back(tree_[def.name]);
    constexpr size_t kMostShown = 5;
    if (helps.size() < kMostShown)
      helps.push_back(fmt::format("add `{}`", items_.heading(declared)));
  }
  const auto is_lacking = [&](DefId member) {
    const ast::Name name = names_[member].name;
    return name && items_.is_library(trait) && !missing_feature(tree_[name]).empty();
  };
  if (missing.empty() || tree_[names_[impl_].item].has_gaps ||
      std::ranges::any_of(names_.members(impl_), is_lacking)) {
    return;
  }
  error(Code::missing_trait_item, header_,
        fmt::format("this `impl` of `{}` lacks `{}`", items_.trait_name(bound_),
                    fmt::join(missing, "`, `")))
      .helps = std::move(helps);
}

void ImplChecker::check_member(DefId member) {
  const Def& def = names_[member];
  if (def.kind == DefKind::Error) return;
  const DefId trait = items_.definition(bound_);
  const Namespace space = def.kind == DefKind::Alias ? Namespace::Types : Namespace::Values;
  const DefId declared = names_.member(trait, def.name.symbol, space);
  if (!declared) {
    if (tree_[names_[trait].item].has_gaps) return;
    if (items_.is_library(trait) && names_.report_unsupported(def.name)) return;
    Suggester suggester(tree_[def.name]);
    for (const DefId known : names_.members(trait)) {
      if (names_[known].name) suggester.consider(tree_[names_[known].name]);
    }
    Diagnostic& unknown = error(Code::invalid_impl, def.name.span,
                                fmt::format("`{}` is not a member of the trait `{}`",
                                            tree_[def.name], tree_[names_[trait].name]));
    suggest(unknown, suggester, def.name.span);
    if (items_.is_library(trait)) checker_.cx.diagnostics.doubt(unknown);
    return;
  }
  if (names_[declared].kind == DefKind::Error) return;
  names_.record(def.name.span, declared);
  if (names_[declared].kind != def.kind) {
    error(
        Code::invalid_impl, def.name.span,
        fmt::format("`{}` is a {} in its trait", tree_[def.name], describe(names_[declared].kind)))
        .label(own_place(declared), "declared here");
    return;
  }
  if (def.kind == DefKind::Function) {
    if (!check_function(member, declared)) checker_.validity.mark_unsuited(member);
    return;
  }
  Inference inference(types_);
  Solver solver(items_, checker_.impls, inference, impl_, checker_.answers);
  const std::span<const TypeId> arguments = types_.arguments(bound_);
  if (def.kind == DefKind::Const) {
    const TypeId wanted = substitute(types_, items_.type_of(declared, def.name.span), arguments);
    const Span span = tree_.span(tree_.get<ast::Const>(def.item).type);
    if (!check_type(solver, inference, items_.type_of(member, span), wanted, span, declared)) {
      checker_.validity.mark_unsuited(member);
    }
  } else if (items_.generics(member).size() != items_.generics(member).inherited) {
    error(Code::unsupported, def.name.span, "generic associated types are not supported");
  } else {
    prove(solver, inference, items_.promises(items_.projection(declared, arguments)), def.name.span,
          declared);
  }
}

bool ImplChecker::check_generics(DefId member, DefId declared) {
  const auto own_of = [&](DefId id) {
    return std::span(items_.generics(id).parameters).subspan(items_.generics(id).inherited);
  };
  const auto written = tree_.get<ast::Function>(names_[member].item);
  const auto wanted = tree_.get<ast::Function>(names_[declared].item);
  const auto value_type = &GenericParameter::value_type;
  const bool has_same_generics =
      std::ranges::equal(own_of(member), own_of(declared), {}, value_type, value_type);
  if (has_same_generics && written.params.size == wanted.params.size &&
      written.has_self == wanted.has_self) {
    return true;
  }
  const ast::Name name = names_[member].name;
  const std::string heading = items_.heading(declared);
  error(Code::invalid_impl, name.span,
        fmt::format("`{}` must have the {} that its trait gives it", tree_[name],
                    has_same_generics ? "parameters" : "generic parameters"))
      .note(fmt::format("it is `{}`", heading));
  return false;
}

bool ImplChecker::check_function(DefId member, DefId declared) {
  if (!check_generics(member, declared)) return false;
  const Generics& generics = items_.generics(member);
  std::vector<TypeId> arguments(types_.arguments(bound_).begin(), types_.arguments(bound_).end());
  arguments.insert(arguments.end(), generics.identity.begin() + generics.inherited,
                   generics.identity.end());
  const auto own_predicates = [&](DefId id) {
    const size_t inherited = items_.predicates(names_[id].parent).size();
    const std::span<const Predicate> all = items_.predicates(id);
    return all.subspan(std::min(inherited, all.size()));
  };
  Inference inference(types_);
  Solver solver(items_, checker_.impls, inference, impl_, checker_.answers);
  std::vector<Predicate> given;
  for (const Predicate& each : own_predicates(declared)) {
    given.push_back(solver.substituted(each, arguments));
  }
  solver.assume(given);

  const Span name = names_[member].name.span;
  const auto written = tree_.get<ast::Function>(names_[member].item);
  const Signature& found = items_.signature(member, name);
  const Signature& wanted = items_.signature(declared, name);
  const auto fits = [&](TypeId own, TypeId theirs, Span span) {
    return check_type(solver, inference, own, substitute(types_, theirs, arguments), span,
                      declared);
  };
  bool is_suited = found.parameters.size() == wanted.parameters.size();
  for (uint32_t i = 0; is_suited && i < found.parameters.size(); ++i) {
    is_suited =
        fits(found.parameters[i], wanted.parameters[i], tree_.span(tree_[written.params][i].type));
  }
  if (!is_suited ||
      !fits(found.result, wanted.result, written.result ? tree_.span(written.result) : name)) {
    return false;
  }
  for (const Predicate& goal : own_predicates(member)) {
    if (solver.may_hold(goal) || solver.has_broken_assumption()) continue;
    const std::string text = items_.text(goal);
    error(Code::unsatisfied_bound, goal.span,
          fmt::format("this asks for `{}`, which the trait's method does not", text))
        .label(own_place(declared), "the trait's is declared here");
    return false;
  }
  return true;
}

bool ImplChecker::check_type(Solver& solver, Inference& inference, TypeId found, TypeId wanted,
                             Span span, DefId declared) {
  found = solver.normalize(found);
  wanted = solver.normalize(wanted);
  // A projection that has no `impl` is reported where it is written.
  if (!found || !wanted || found == ty::kError || wanted == ty::kError) return false;
  if (found == wanted) return true;
  const std::string heading = items_.heading(declared);
  error(Code::type_mismatch, span,
        fmt::format("expected {}, found {}", inference.describe(wanted), inference.describe(found)))
      .note(fmt::format("the trait declares `{}`", heading));
  return false;
}

bool ImplChecker::prove(Solver& solver, Inference& inference, std::span<const Predicate> goals,
                        Span span, DefId required_by) {
  for (const Predicate& goal : goals) {
    const Answer answer = solver.prove(goal);
    if (answer < Answer::No || solver.has_broken_assumption()) continue;
    BoundReporter(items_, checker_.impls, solver, inference)
        .report(goal, answer, span, required_by);
    return false;
  }
  return true;
}

}  // namespace

void check_trait(Checker& checker, DefId trait) {
  Items& items = checker.items;
  const Generics& generics = items.generics(trait);
  std::vector<Predicate> implied;
  items.add_implied({items.instance(trait, generics.identity)}, implied);
  for (const DefId member : checker.names.members(trait)) {
    const Def& def = checker.names[member];
    if (def.kind != DefKind::Alias) continue;
    if (items.generics(member).size() != generics.size()) {
      checker.cx.diagnostics.report(Code::unsupported, def.name.span,
                                    "generic associated types are not supported");
    } else if (checker.validity.has_body(member)) {
      checker.cx.diagnostics.report(Code::unsupported, def.name.span,
                                    "defaults of associated types are not supported");
    }
    items.promises(items.projection(member, generics.identity));
  }
}

void check_impl(Checker& checker, DefId impl) { ImplChecker(checker, impl).run(); }

}  // namespace gpuc::sema
