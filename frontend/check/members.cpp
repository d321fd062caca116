// Finds the `impl`s that apply to a type: the user's by that type, and the library's, which may be
// generic, by trying to unify their headers with it.

#include <fmt/format.h>

#include "frontend/base/error.h"
#include "frontend/check/checker.h"
#include "frontend/check/type_reader.h"

namespace gpuc::sema {

void Checker::index_impls() {
  while (next_impl_ < names.size()) {
    const DefId id(next_impl_++);
    if (names[id].kind == DefKind::Impl && names[id].scope != Names::kLibrary) index_impl(id);
  }
}

void Checker::index_impl(DefId impl) {
  const Def& def = names[impl];
  const auto written = tree.get<ast::Impl>(def.item);
  const TypeId type = impl_type(impl);
  if (written.of_trait || tree[def.item].has_gaps) types_with_gaps_.insert(type);
  // The members were defined right after their `impl`.
  for (uint32_t i = 1; i <= written.items.size; ++i) {
    const DefId member(impl.index + i);
    const ast::Name name = names[member].name;
    if (!name) continue;
    std::vector<DefId>& same_name = declared_members_[pair_key(type, name.symbol)];
    if (same_name.empty()) {
      same_name.push_back(member);
    } else if (type != ty::kError && names[member].kind != DefKind::Error &&
               names[same_name[0]].kind != DefKind::Error) {
      names.report_duplicate(name, names[same_name[0]].name.span);
    }
  }
}

/// Of an `impl` that has no generics.
TypeId Checker::impl_type(DefId impl) {
  const auto [entry, is_new] = impl_types_.try_emplace(impl, ty::kError);
  TypeId& type = entry->second;
  if (!is_new) return type;
  const Def& def = names[impl];
  const auto written = tree.get<ast::Impl>(def.item);
  type = read_type(written.type, {def.scope});
  const DefId owner = definition_of(type);
  if (type != ty::kError && !written.of_trait && !names.is_library(def.scope) &&
      (!owner || names.is_library(names[owner].scope))) {
    cx.diagnostics
        .report(Code::invalid_impl, tree.span(written.type),
                fmt::format("an `impl` cannot add to `{}`, which is not declared in this shader",
                            cx.types.name(type)))
        .help("write a free function, or wrap the type in a struct");
  }
  return type;
}

std::span<const DefId> Checker::members(TypeId type, Symbol name) {
  index_impls();
  const auto declared = declared_members_.find(pair_key(type, name));
  if (declared != declared_members_.end()) return declared->second;
  const DefId owner = definition_of(type);
  if (owner && !names.is_library(names[owner].scope)) return {};

  const auto [entry, is_new] = library_members_.try_emplace(pair_key(type, name));
  std::vector<DefId>& found = entry->second;
  if (!is_new) return found;
  for (DefId id = names.library_members(name); id; id = names[id].next) {
    const bool applies = no_inference_.probe(
        [&] { return match_self(environment_of(id, no_inference_), type, no_inference_); });
    if (applies) found.push_back(id);
  }
  return found;
}

bool match_self(const Environment& environment, Ty type, Inference& inference) {
  const Shape wanted = inference.shape(environment.self);
  const Shape given = inference.shape(type);
  if (wanted.kind == TypeKind::Slice && given.kind == TypeKind::Array) {
    return inference.unify(wanted.element, given.element);
  }
  return inference.unify(environment.self, type);
}

void Checker::consider_members(Suggester& suggester, std::string_view written, TypeId type) {
  for (uint32_t i = 0; i < names.size(); ++i) {
    const Def& def = names[DefId(i)];
    if (!def.name || !def.parent || names.is_library(def.scope)) continue;
    const bool is_variant = def.kind == DefKind::Variant;
    if (is_variant ? def.parent == definition_of(type) : impl_type(def.parent) == type) {
      suggester.consider(tree[def.name]);
    }
  }
  for (const Library::Entry& entry : Library::entries()) {
    if (!entry.header || !entry.is_public) continue;
    // Only a name that is close is worth parsing.
    Suggester alone(written);
    alone.consider(entry.name());
    if (alone.best().empty()) continue;
    const auto is_public = [&](DefId id) { return !names[id].visible_in; };
    if (std::ranges::any_of(members(type, program.symbols.intern(entry.name())), is_public)) {
      suggester.consider(entry.name());
    }
  }
}

Environment Checker::environment_of(DefId id, Inference& inference) {
  const Def& def = names[id];
  Environment environment{def.scope};
  if (!def.parent) return environment;
  const auto impl = tree.get<ast::Impl>(names[def.parent].item);
  if (impl.generics.empty()) {
    environment.self = impl_type(def.parent);
    return environment;
  }
  for (const ast::GenericParam parameter : tree[impl.generics]) {
    environment.add({parameter.name.symbol, inference.fresh(bound_of(parameter))});
  }
  environment.self = TypeReader(*this, environment, inference).read(impl.type);
  return environment;
}

TypeSet Checker::bound_of(const ast::GenericParam& parameter) {
  TypeSet allowed = sets::kAll;
  for (const ast::Name bound : tree[parameter.bounds]) allowed &= read_bound(bound);
  return allowed;
}

/// A bound is an alias of a tuple of types and other bounds.
TypeSet Checker::read_bound(ast::Name name) {
  if (const auto found = bounds_.find(name.symbol); found != bounds_.end()) return found->second;
  if (tree[name] == "AnyImage") return sets::kImages;
  const DefId id = names.find(Names::kLibrary, name, Namespace::Types);
  if (!id) throw InternalError(fmt::format("the library has no bound `{}`", tree[name]));
  const Def& def = names[id];
  const auto alias = def.item ? tree.as<ast::TypeAlias>(def.item) : std::nullopt;
  const auto tuple = alias ? tree.as<ast::TupleType>(alias->type) : std::nullopt;
  TypeSet allowed = 0;
  if (tuple) {
    for (const ast::TypeId member : tree[tuple->elements]) {
      allowed |= read_bound(tree.lone_name(tree.get<ast::Path>(member)));
    }
  } else {
    allowed = sets::containing(type_of(id, name.span), cx.types);
  }
  return bounds_[name.symbol] = allowed;
}

}  // namespace gpuc::sema
