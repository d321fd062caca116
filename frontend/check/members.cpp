// What to say when a type has no member of a name, or several.

#include <fmt/format.h>

#include <algorithm>

#include "frontend/check/body.h"
#include "frontend/traits/unmet_bound.h"

namespace gpuc::sema {

Pick Paths::find_member(TypeId type, ast::Name name, bool is_method,
                        const std::function<Pick(Reach)>& find) {
  Pick pick = find(Reach::Rust);
  if (!pick) pick = find(Reach::Library);
  if (pick && !pick.rival && names_[pick.member].kind != DefKind::Error) return pick;
  poison();
  if (pick.rival) report_ambiguous(pick, name);
  if (pick && !pick.rival) names_.mention(name.span, names_[pick.member].name.span);
  if (pick) return {};
  record_members(type, name);
  pick = find(Reach::Everywhere);
  if (pick) {
    report_unreachable(pick, type, name);
  } else {
    report_unknown_member(type, name, is_method);
  }
  return pick && names_[pick.member].kind != DefKind::Error ? pick : Pick();
}

void Paths::record_members(TypeId type, ast::Name name) {
  if (!checker_.options.record_names || tree_[name] != kNameBeingTyped) return;
  if (inference_.is_unknown(type)) return;
  need_turn();
  for (const DefId member : walk_.lookup.trait_members(type)) {
    checker_.checked.members.push_back(names_[member].item);
  }
}

void Paths::report_ambiguous(const Pick& pick, ast::Name name) {
  if (names_[pick.member].kind == DefKind::Error || names_[pick.rival].kind == DefKind::Error)
    return;
  const std::string self = inference_.name(pick.self);
  Diagnostic& wrong = error(Code::ambiguous_method, name.span,
                            fmt::format("`{}` has more than one `{}`", self, tree_[name]));
  for (const DefId member : {pick.member, pick.rival}) {
    const Def& owner = names_[names_[member].parent];
    if (!items_.is_library(member)) {
      wrong.label(names_[member].name.span,
                  owner.name ? fmt::format("`{}` has this one", tree_[owner.name]) : "this is one");
    }
    if (owner.name) {
      wrong.help(fmt::format("to choose one, write `<{} as {}>::{}`", self, tree_[owner.name],
                             tree_[name]));
    }
  }
  if (wrong.helps.empty()) wrong.help("write the type's generic arguments");
}

void Paths::report_unreachable(const Pick& pick, TypeId type, ast::Name name) {
  const Def& def = names_[pick.member];
  if (names_[def.parent].kind != DefKind::Trait) {
    return names_.report_private(describe(def.kind), name, def.name.span);
  }
  const std::string path = names_.path_from(walk_.environment.scope, def.parent);
  error(Code::unknown_method, name.span,
        fmt::format("{} has `{}` from the trait `{}`, which is not in scope",
                    inference_.describe(type), tree_[name], tree_[names_[def.parent].name]))
      .label(def.name.span, "declared here")
      .help(fmt::format("bring it in with `use {};`", path));
}

std::string Paths::missing_trait(TypeId type, ast::Name name) {
  const bool is_generic = types_.is_abstract(type) && !inference_.is_variable(type);
  std::span<const DefId> members = names_.declared_trait_members(name.symbol);
  const bool is_declared = !members.empty();
  if (!is_declared) members = names_.library_trait_members(name.symbol, Namespace::Values);
  const DefId owner = is_generic ? DefId() : items_.definition(type);
  if (!members.empty()) {
    const Def& trait = names_[names_[members.front()].parent];
    const std::string_view text = tree_[trait.name];
    const bool is_list =
        types_.kind(type) == TypeKind::Array || types_.kind(type) == TypeKind::Slice;
    if (is_list && !is_declared && text == "Iterator") return "call `.iter()` first";
    if (is_generic) return fmt::format("add the bound `{}: {}`", inference_.name(type), text);
    if (owner && !items_.is_library(owner) && !is_declared &&
        tree_.find(tree_[trait.item].attrs, "derivable") &&
        !items_.derives(owner, names_[members.front()].parent)) {
      return fmt::format("put `#[derive({})]` on `{}`", text, tree_[names_[owner].name]);
    }
    if (is_declared || (owner && items_.derives(owner, names_[members.front()].parent))) {
      const Predicate goal{walk_.lookup.bound_for(names_[members.front()].parent, type)};
      walk_.solver.prove(goal);
      const std::vector<Predicate>& failures = walk_.solver.failures();
      const std::string cause =
          failures.size() > 1 && !failures.front().equals
              ? fmt::format(", for want of `{}`",
                            items_.text({inference_.resolve(failures.front().subject)}))
              : "";
      return fmt::format("the trait `{}` has one, but `{}` does not implement it{}", text,
                         inference_.name(type), cause);
    }
  }
  const std::span<const DefId> inherent = checker_.impls.inherent(type, name.symbol);
  if (!owner || inherent.empty() || items_.is_library(inherent.front())) return {};
  const DefId impl = names_[inherent.front()].parent;
  std::string text = fmt::format("there is one in `{}`", items_.heading(impl));
  return items_.predicates(impl).empty() ? text : text + ", whose bounds must hold";
}

void Paths::consider_members(Suggester& suggester, std::string_view written, TypeId type) {
  // Only a name that is close is worth a search.
  const auto consider = [&](std::string_view candidate) {
    Suggester alone(written);
    alone.consider(candidate);
    if (alone.best().empty() || candidate.starts_with("__")) return;
    const Symbol name = checker_.program.symbols.intern(candidate);
    const bool is_found = walk_.lookup.associated(type, name, Reach::Library) ||
                          walk_.lookup.method(type, name, Reach::Library);
    if (is_found) suggester.consider(candidate);
  };
  for (uint32_t i = 0; i < names_.size(); ++i) {
    const Def& def = names_[DefId(i)];
    if (!def.name || !def.parent || names_.is_library(def.scope)) continue;
    if (def.kind != DefKind::Variant) {
      consider(tree_[def.name]);
    } else if (def.parent == items_.definition(type)) {
      suggester.consider(tree_[def.name]);
    }
  }
  for (const Library::Entry& entry : Library::entries()) {
    if (entry.owner && entry.kind == Library::Kind::Value) consider(entry.name());
  }
}

void Paths::report_unknown_member(TypeId type, ast::Name name, bool is_method) {
  const std::string_view text = tree_[name];
  const TypeKind kind = types_.kind(type);
  Validity& validity = checker_.validity;
  if (validity.has_gaps(type) || checker_.impls.may_be_lost(type, name) ||
      (types_.is_abstract(type) && walk_.solver.has_broken_assumption())) {
    return;
  }
  if (is_method && walk_.lookup.associated(type, name.symbol, Reach::Everywhere)) {
    error(Code::wrong_kind_of_name, name.span,
          fmt::format("`{}` takes no `self`, so it is not a method", text))
        .help(fmt::format("write `{}::{}`", inference_.name(type), text));
    return;
  }
  const DefId owner = kind == TypeKind::Projection ? DefId() : items_.definition(type);
  const bool is_own = owner && !items_.is_library(owner);
  // The traits of `std` give these to types that do not declare them.
  const bool is_of_any_type = text == "to_string" || text == "to_owned" || text == "fmt";
  if (names_.declared_trait_members(name.symbol).empty()) {
    if ((!is_own || is_of_any_type) && names_.report_unsupported(name)) return;
    if (is_own && items_.report_unknown_derive(owner, name.span, {})) return;
    if (names_.guess_absent_trait(name, walk_.environment.scope)) return;
  }
  // For suggestions, a literal is taken for the type that it is most often.
  TypeId known = type;
  if (kind == TypeKind::Variable) known = inference_.is_float(type) ? ty::kF32 : ty::kI32;
  Suggester suggester(text);
  const std::string trait = names_.suggests() ? missing_trait(type, name) : "";
  if (trait.empty() && names_.suggests()) consider_members(suggester, text, known);
  const bool is_field = is_method && validity.find_field(type, name.symbol);
  const char* what = is_method              ? "method"
                     : types_.is_enum(type) ? "variant, function or constant"
                                            : "function or constant";
  Diagnostic& unknown =
      error(Code::unknown_method, name.span,
            fmt::format("{} has no {} `{}`", inference_.describe(type), what, text));
  if (!is_own || !names_.library_trait_members(name.symbol, Namespace::Values).empty()) {
    checker_.cx.diagnostics.doubt(unknown);
  }
  if (is_field) {
    unknown.help(fmt::format("`{}` is a field: leave out the parentheses", text));
  } else if (!trait.empty()) {
    unknown.help(trait);
  } else if (owner || !offer_our_name(unknown, text)) {
    suggest(unknown, suggester, name.span);
  }
}

}  // namespace gpuc::sema
