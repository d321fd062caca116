#include "frontend/traits/lookup.h"

#include <algorithm>

#include "frontend/base/limits.h"

namespace gpuc::sema {
namespace {

void add_candidate(Pick& pick, DefId member, TypeId self) {
  if (!pick.member) {
    pick.member = member;
    pick.self = self;
  } else if (member != pick.member) {
    pick.rival = member;
  }
}

}  // namespace

Pick Lookup::method(TypeId receiver, Symbol name, Reach reach) {
  TypeId type = inference_.shallow(receiver);
  for (uint16_t derefs = 0; type && derefs <= limits::kNesting; ++derefs) {
    if (type == ty::kError || inference_.is_unknown(type)) break;
    const Type outer = types_[type];
    const auto adjusted = [&](Pick found, uint16_t more, Receiver how) {
      found.derefs = derefs + more;
      found.is_borrowed = how != Receiver::Value;
      found.is_mutable = how == Receiver::Mutable;
      return found;
    };
    if (outer.kind == TypeKind::Reference) {
      const Receiver how = outer.is_mutable ? Receiver::Mutable : Receiver::Shared;
      const Probe probes[] = {{inference_.shallow(outer.element), how}, {type, Receiver::Value}};
      if (const Pick found = pick(probes, name, reach)) {
        return found.self == type ? adjusted(found, 0, Receiver::Value) : adjusted(found, 1, how);
      }
    } else if (outer.kind != TypeKind::Slice) {
      if (const Pick found = pick({{{type, Receiver::Value}}}, name, reach))
        return adjusted(found, 0, Receiver::Value);
    }
    for (const Receiver how : {Receiver::Shared, Receiver::Mutable}) {
      const Probe probes[] = {{type, how},
                              {types_.reference(type, how == Receiver::Mutable), Receiver::Value}};
      if (const Pick found = pick(probes, name, reach)) return adjusted(found, 0, how);
    }
    // The last step from an array is to a slice, which needs no adjustment.
    if (outer.kind == TypeKind::Array) {
      type = types_.slice(outer.element);
      --derefs;
    } else {
      type = dereference(type);
    }
  }
  return {};
}

Pick Lookup::associated(TypeId type, Symbol name, Reach reach) {
  return pick({{{inference_.shallow(type), Receiver::Any}}}, name, reach);
}

DefId Lookup::inherent(TypeId type, Symbol name) {
  Pick found;
  add_inherent({type, Receiver::Any}, name, Reach::Library, found);
  return found.member;
}

Pick Lookup::pick(std::span<const Probe> probes, Symbol name, Reach reach) {
  Pick found;
  for (const Probe probe : probes) add_inherent(probe, name, reach, found);
  if (found) return found;
  for (const Probe probe : probes) add_assumed(probe, name, found);
  if (found) return found;
  const std::vector<DefId> declared = declared_members(name, reach);
  for (const Probe probe : probes) add_of_traits(probe, declared, reach, found);
  const bool is_declared = static_cast<bool>(found);
  for (const Probe probe : probes) {
    add_of_traits(probe, names_.library_trait_members(name, Namespace::Values), reach, found);
  }
  // Where two of the library's traits have a name, it means the same in both.
  // The shader's own comes before one that some releases of a crate lack.
  if (!is_declared ||
      (found.rival && names_[found.rival].entry &&
       !items_.tree.find(items_.tree[names_[names_[found.rival].parent].item].attrs, "prelude"))) {
    found.rival = {};
  }
  return found;
}

Lookup::Receiver Lookup::receiver_of(DefId member) const {
  const ast::Program& program = items_.program;
  const auto* function = std::get_if<ast::Function>(&program[names_[member].item].kind);
  if (function == nullptr || !function->has_self) return Receiver::None;
  const auto* reference =
      std::get_if<ast::RefType>(&program[program[function->params][0].type].kind);
  if (reference == nullptr) return Receiver::Value;
  return reference->is_mut ? Receiver::Mutable : Receiver::Shared;
}

bool Lookup::takes(DefId member, Receiver receiver) const {
  return receiver == Receiver::Any || names_[member].kind == DefKind::Error ||
         receiver_of(member) == receiver;
}

/// Some of the library's inherent methods are not so in Rust, where a trait's may take their place:
///
///     #[extension]         never, or with `(List)`, not for those types
///     #[since(29)]         a vector's, before glam 0.29
///     #[in_std]            a float's, in a `no_std` crate
bool Lookup::is_extension(DefId member, TypeId self) {
  const Tree& tree = items_.tree;
  for (const DefId id : {member, names_[member].parent}) {
    const auto mark = tree.find(tree[names_[id].item].attrs, "extension");
    if (mark && (mark->arguments.empty() ||
                 std::ranges::count(impls_.list(tree[mark->arguments][0].name), self) != 0)) {
      return true;
    }
  }
  // A trait's method that passes the call on cannot mean itself.
  if (environment_.owner && names_[environment_.owner].name.symbol == names_[member].name.symbol) {
    return false;
  }
  if (!Types::is_scalar(self))
    return is_in_older_glam(tree.find(tree[names_[member].item].attrs, "since"));
  const ast::CrateId crate = names_.crate_of(environment_.scope);
  return crate && tree.find(tree[items_.program.crates[crate].root].attrs, "no_std") &&
         (tree.find(tree[names_[member].item].attrs, "in_std") ||
          tree.find(tree[names_[names_[member].parent].item].attrs, "in_std"));
}

/// Whether the manifests ask for a glam before the one that such an attribute names.
bool Lookup::is_in_older_glam(const std::optional<ast::Attr>& release) const {
  const std::optional<uint32_t> wanted = items_.program.glam_release;
  return wanted && release &&
         *wanted < std::get<ast::IntLit>(items_.tree[release->arguments][0].value).value;
}

/// `#[before(27, other)]` marks a vector's method that meant `other` before glam 0.27.
DefId Lookup::as_in_this_glam(DefId member, TypeId self) {
  if (!items_.program.glam_release || Types::is_scalar(self) || !names_[member].entry ||
      names_.is_library(environment_.scope)) {
    return member;
  }
  const Tree& tree = items_.tree;
  const auto mark = tree.find(tree[names_[member].item].attrs, "before");
  if (!is_in_older_glam(mark)) return member;
  return impls_.inherent(self, tree[mark->arguments][1].name.symbol).front();
}

void Lookup::add_inherent(Probe probe, Symbol name, Reach reach, Pick& pick) {
  const TypeKind kind = types_.kind(probe.self);
  if (kind == TypeKind::Variable || kind == TypeKind::Reference) return;
  for (size_t i = 0; i < impls_.inherent(probe.self, name).size(); ++i) {
    const DefId member = impls_.inherent(probe.self, name)[i];
    const Def& def = names_[member];
    if (!takes(member, probe.receiver)) continue;
    if (def.kind != DefKind::Error && !names_.can_see(def.visible_in, environment_.scope) &&
        (reach != Reach::Everywhere || def.entry)) {
      continue;
    }
    if (reach == Reach::Rust && def.entry && !names_.is_library(environment_.scope) &&
        !names_.declared_trait_members(name).empty() && is_extension(member, probe.self)) {
      continue;
    }
    const bool applies =
        (items_.generics(def.parent).size() == 0 && items_.type_of(def.parent, {}) == probe.self) ||
        solver_.may_apply(def.parent, probe.self);
    // Two for one type are a duplicate, which has been reported.
    if (applies && (!pick || types_.holds(inference_.resolve(probe.self), kVariables))) {
      add_candidate(pick, as_in_this_glam(member, probe.self), probe.self);
    }
  }
}

/// A trait that a bound gives to a generic type need not be imported.
void Lookup::add_assumed(Probe probe, Symbol name, Pick& pick) {
  if (!types_.is_abstract(probe.self) || types_.kind(probe.self) == TypeKind::Variable) return;
  const TypeId self = inference_.resolve(probe.self);
  for (const Predicate& assumption : solver_.assumptions_about(self)) {
    if (types_.kind(assumption.subject) != TypeKind::Item) continue;
    if (types_.arguments(assumption.subject)[0] != self) continue;
    const DefId member =
        names_.member(items_.definition(assumption.subject), name, Namespace::Values);
    if (member && takes(member, probe.receiver)) add_candidate(pick, member, probe.self);
  }
}

DefId Lookup::trait_around() {
  DefId item = environment_.owner;
  while (item && !names_[item].parent) item = names_.holder_of(item);
  const DefId around = item ? names_[item].parent : DefId();
  if (!around || names_[around].kind != DefKind::Impl) return {};
  return items_.definition(items_.trait_of(around));
}

bool Lookup::is_in_scope(DefId trait) {
  return trait_around() == trait || names_.is_in_scope(trait, environment_.scope);
}

/// The candidates in the shader's own traits. They are sought from the traits in scope, as every
/// crate may have a trait with a member of this name.
std::vector<DefId> Lookup::declared_members(Symbol name, Reach reach) {
  const std::span<const DefId> all = names_.declared_trait_members(name);
  if (all.empty() || names_.is_library(environment_.scope)) return {};
  if (reach == Reach::Everywhere) return {all.begin(), all.end()};
  std::vector<DefId> traits = names_.declared_traits_in_scope(environment_.scope);
  if (const DefId trait = trait_around(); trait && !names_[trait].entry) traits.push_back(trait);
  std::vector<DefId> members;
  for (const DefId trait : traits) {
    if (const DefId member = names_.member(trait, name, Namespace::Values))
      members.push_back(member);
  }
  std::ranges::sort(members);
  return members;
}

void Lookup::add_of_traits(Probe probe, std::span<const DefId> members, Reach reach, Pick& pick) {
  for (const DefId member : std::vector(members.begin(), members.end())) {
    const DefId trait = names_[member].parent;
    const bool is_free =
        reach == Reach::Everywhere || (reach == Reach::Library && names_[trait].entry);
    if (!takes(member, probe.receiver) || !(is_free || is_in_scope(trait))) continue;
    const Derives derives = reach == Reach::Rust ? Derives::Written : Derives::Implied;
    const bool applies =
        inference_.probe([&] { return solver_.may_hold({bound_for(trait, probe.self)}, derives); });
    if (applies) add_candidate(pick, member, probe.self);
  }
}

TypeId Lookup::bound_for(DefId trait, TypeId self) {
  std::vector<TypeId> arguments{self};
  while (arguments.size() < items_.generics(trait).size()) arguments.push_back(inference_.fresh());
  return items_.instance(trait, arguments);
}

TypeId Lookup::dereference(TypeId type) {
  type = inference_.shallow(type);
  const Type outer = types_[type];
  if (outer.kind == TypeKind::Reference) return inference_.shallow(outer.element);
  const bool may_have_impl =
      outer.kind == TypeKind::Struct || outer.kind == TypeKind::Enum
          ? impls_.is_written(Lang::Deref) || items_.is_library(items_.definition(type))
          : types_.is_abstract(type) && outer.kind != TypeKind::Variable;
  if (!may_have_impl) return {};
  const TypeId target = items_.projection(items_.member(Lang::DerefTarget), {&type, 1});
  if (!solver_.may_hold({items_.trait_around(target)})) return {};
  std::vector<Predicate> pending;
  const TypeId result = inference_.shallow(solver_.normalize(target, pending));
  return inference_.is_unknown(result) ? TypeId() : result;
}

std::vector<DefId> Lookup::trait_members(TypeId type) {
  std::vector<DefId> traits;
  for (uint32_t i = 0; i < names_.size(); ++i) {
    const Def& def = names_[DefId(i)];
    if (def.kind == DefKind::Trait && !def.entry) traits.emplace_back(i);
  }
  for (const Library::Entry& entry : Library::entries()) {
    if (entry.kind == Library::Kind::Trait && entry.is_public) {
      traits.push_back(names_.library_type(entry.name()));
    }
  }
  std::vector<DefId> all;
  for (const DefId trait : traits) {
    if (!inference_.probe([&] { return solver_.may_hold({bound_for(trait, type)}); })) continue;
    for (const DefId member : names_.members(trait)) {
      // The library keeps the names that start so for itself.
      const ast::Name name = names_[member].name;
      if (name && !items_.tree[name].starts_with("__")) all.push_back(member);
    }
  }
  return all;
}

}  // namespace gpuc::sema
