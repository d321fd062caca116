// The bounds of items, and the associated types that are reached through them.
//
// `T::Output` may stand inside the very bounds that say what it means, so it is found from the
// names of their traits alone, and only a bound that has such a type is then read.

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"
#include "frontend/items/type_reader.h"
#include "frontend/types/rewrite.h"

namespace gpuc::sema {
namespace {

Predicate substituted(Types& types, const Predicate& predicate, std::span<const TypeId> arguments) {
  return {substitute(types, predicate.subject, arguments),
          predicate.equals ? substitute(types, predicate.equals, arguments) : TypeId(),
          predicate.span};
}

}  // namespace

const std::vector<Predicate>& Items::predicates(DefId id) {
  if (!id || !names[id].item) return no_predicates_;
  const Def& def = names[id];
  if (generics(id).size() == 0 && program[def.item].requirements.empty()) {
    return predicates(def.parent);
  }
  return remember(bounds(id).predicates, id, def.name.span, no_predicates_,
                  [&] { return read_predicates(id); });
}

std::vector<Predicate> Items::read_predicates(DefId id) {
  const Def& def = names[id];
  const Generics& own = generics(id);
  std::vector<Predicate> all = predicates(def.parent);
  if (def.kind == DefKind::Variant) return all;
  if (def.kind == DefKind::Trait) all.push_back({instance(id, own.identity), {}, def.name.span});
  TypeReader reader(*this, environment(id));
  for (const GenericParameter& parameter : std::span(own.parameters).subspan(own.inherited)) {
    reader.read_bounds(parameter.written.bounds, parameter.type, all);
  }
  for (const ast::Requirement requirement : tree[tree[def.item].requirements]) {
    reader.read_bounds(requirement.bounds, reader.read(requirement.type), all);
  }
  return all;
}

std::vector<ast::TypeId> Items::required_of(Symbol name, DefId id) const {
  std::vector<ast::TypeId> found;
  for (const ast::Requirement& requirement : program[program[names[id].item].requirements]) {
    const auto path = tree.as<ast::Path>(requirement.type);
    if (!name || !path || tree.lone_name(*path).symbol != name) continue;
    std::ranges::copy(program[requirement.bounds], std::back_inserter(found));
  }
  return found;
}

// ---- Supertraits ----

const std::vector<Items::Supertrait>& Items::supertraits(DefId trait) {
  const Def& def = names[trait];
  return remember(bounds(trait).supertraits, trait, def.name.span, no_supertraits_, [&] {
    std::vector<ast::TypeId> written = required_of(sym::kSelfType, trait);
    for (const ast::TypeId bound : tree[tree.get<ast::Trait>(def.item).supertraits]) {
      written.push_back(bound);
    }
    std::vector<Supertrait> direct;
    std::vector<DefId> all;
    for (const ast::TypeId bound : written) {
      const DefId super = TypeReader(*this, environment(trait)).trait_named(bound);
      if (!super) continue;
      if (bounds(super).supertraits.progress == Progress::UnderWay) {
        cx.diagnostics
            .report(Code::cyclic_definition, tree.span(bound),
                    fmt::format("the trait `{}` is its own supertrait", tree[names[super].name]))
            .label(names[super].name.span, "the cycle starts here");
        continue;
      }
      std::vector<DefId> more = ancestors(super);
      more.push_back(super);
      std::erase_if(more, [&](DefId id) { return std::ranges::count(all, id) != 0; });
      if (all.size() + more.size() > limits::kNesting) {
        cx.diagnostics.report(
            Code::limit_exceeded, tree.span(bound),
            fmt::format("a trait may have {} supertraits, with theirs", limits::kNesting));
        break;
      }
      direct.push_back({bound, super});
      all.insert(all.end(), more.begin(), more.end());
    }
    bounds(trait).ancestors = std::move(all);
    return direct;
  });
}

const std::vector<DefId>& Items::ancestors(DefId trait) {
  supertraits(trait);
  return bounds(trait).ancestors;
}

void Items::add_implied(Predicate bound, std::vector<Predicate>& out) {
  if (cx.types.kind(bound.subject) != TypeKind::Item) return;
  const DefId trait = definition(bound.subject);
  const auto read = [&] {
    std::vector<Predicate> all;
    for (const Supertrait& super : supertraits(trait)) {
      TypeReader(*this, environment(trait)).read_bound(super.written, self_type(trait, {}), all);
    }
    return all;
  };
  for (const Predicate& general :
       remember(bounds(trait).implied, trait, bound.span, no_predicates_, read)) {
    const Predicate implied = substituted(cx.types, general, cx.types.arguments(bound.subject));
    const auto is_same = [&](const Predicate& known) {
      return known.subject == implied.subject && known.equals == implied.equals;
    };
    // `trait A: B<X: A>` implies bounds on `X`, on `X::X` and so on, which `promises` finds.
    if (out.size() > limits::kAssumptions || std::ranges::any_of(out, is_same)) continue;
    out.push_back(implied);
    if (implied.subject != ty::kError &&
        cx.types.arguments(implied.subject)[0] == cx.types.arguments(bound.subject)[0]) {
      add_implied(implied, out);
    }
  }
}

std::vector<Predicate> Items::promises(TypeId type) {
  std::vector<Predicate> general;
  if (cx.types.kind(type) == TypeKind::Hidden) {
    const DefId function = function_hiding(type);
    const ast::TypeId written(cx.types.tag(type));
    TypeReader(*this, environment(function))
        .read_bounds(tree.get<ast::ImplType>(written).bounds, hidden_type(function, written),
                     general);
  } else {
    const DefId id = definition(type);
    const DefId trait = names[id].parent;
    general = remember(bounds(id).implied, id, names[id].name.span, no_predicates_, [&] {
      std::vector<Predicate> all = predicates(trait);
      add_implied(all.empty() ? Predicate{ty::kError} : all.front(), all);
      std::erase_if(all, [&](const Predicate& each) {
        return each.subject == ty::kError ||
               cx.types.kind(cx.types.arguments(each.subject)[0]) != TypeKind::Projection;
      });
      TypeReader(*this, environment(id))
          .read_bounds(tree.get<ast::TypeAlias>(names[id].item).bounds,
                       projection(id, generics(trait).identity), all);
      return all;
    });
  }
  std::vector<Predicate> result;
  for (const Predicate& each : general) {
    result.push_back(substituted(cx.types, each, cx.types.arguments(type)));
    add_implied(result.back(), result);
  }
  return result;
}

// ---- Associated types ----

bool Items::has_associated(DefId trait, Symbol name) {
  const auto declares = [&](DefId id) { return !!names.member(id, name, Namespace::Types); };
  return trait && (declares(trait) || std::ranges::any_of(ancestors(trait), declares));
}

void Items::find_associated(TypeId bound, ast::Name name, std::vector<TypeId>& found) {
  const Demand demand(depth(), name.span, cx.diagnostics);
  if (!demand || bound == ty::kError) return found.push_back(ty::kError);
  const DefId trait = definition(bound);
  const std::span<const TypeId> arguments = cx.types.arguments(bound);
  if (const DefId own = names.member(trait, name.symbol, Namespace::Types)) {
    const TypeId type = names[own].kind == DefKind::Error ? ty::kError : projection(own, arguments);
    if (std::ranges::count(found, type) == 0) found.push_back(type);
    return;
  }
  for (const Supertrait& super : supertraits(trait)) {
    if (!found.empty() || !has_associated(super.trait, name.symbol)) continue;
    const TypeId general =
        TypeReader(*this, environment(trait)).read_trait(super.written, self_type(trait, {}));
    find_associated(substitute(cx.types, general, arguments), name, found);
  }
}

void Items::find_associated(TypeId parameter, DefId owner, ast::Name name,
                            std::vector<TypeId>& found) {
  // The path of a trait cannot lead through such a type, and `T: T::a::B` would never end.
  if (reading->is_naming_bound) return;
  const Generics& all = generics(owner);
  if (cx.types[parameter].count >= all.size()) return found.push_back(ty::kError);
  const GenericParameter& declared = all.parameters[cx.types[parameter].count];
  const bool is_self = !declared.written.name && !declared.anonymous;
  if (is_self)
    find_associated(instance(declared.owner, generics(declared.owner).identity), name, found);

  const auto consider = [&](ast::TypeId written, DefId holder) {
    TypeReader reader(*this, environment(holder));
    reading->is_naming_bound = true;
    const DefId trait = reader.trait_named(written);
    reading->is_naming_bound = false;
    if (!has_associated(trait, name.symbol)) return;
    if (std::ranges::count(reading->bounds, written) != 0) {
      cx.diagnostics
          .report(Code::cyclic_definition, name.span,
                  fmt::format("`{}` is needed to read the bound that gives it", tree[name]))
          .help("name its trait: `<T as Trait>::Name`");
      return found.push_back(ty::kError);
    }
    reading->bounds.push_back(written);
    const TypeId bound = reader.read_trait(written, parameter);
    reading->bounds.pop_back();
    std::vector<TypeId> more;
    find_associated(bound, name, more);
    for (const TypeId type : more) {
      if (std::ranges::count(found, type) == 0) found.push_back(type);
    }
  };
  for (const ast::TypeId written : tree[declared.written.bounds]) consider(written, declared.owner);
  for (DefId holder = owner; holder; holder = names[holder].parent) {
    const Symbol spelled = is_self ? sym::kSelfType : declared.written.name.symbol;
    for (const ast::TypeId written : required_of(spelled, holder)) consider(written, holder);
  }
}

}  // namespace gpuc::sema
