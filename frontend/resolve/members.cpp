// The members of traits and `impl`s, and which traits a place can use without naming them.

#include <algorithm>
#include <set>

#include "frontend/resolve/names.h"

namespace gpuc::sema {

void Names::define_members(DefId owner, List<ast::ItemId> items) {
  const bool is_trait = (*this)[owner].kind == DefKind::Trait;
  for (const ast::ItemId item : tree_[items]) {
    const DefId id = define(item, (*this)[owner].scope, owner);
    const Def& def = (*this)[id];
    if (!def.name || def.name.symbol == sym::kUnderscore) continue;
    for (const Namespace space : {Namespace::Types, Namespace::Values}) {
      const bool is_type = def.kind == DefKind::Alias;
      if (def.kind != DefKind::Error && is_type != (space == Namespace::Types)) continue;
      const auto [first, is_new] = members_.try_emplace(key(owner, def.name.symbol, space), id);
      if (is_new && is_trait && space == Namespace::Values) {
        declared_trait_members_[def.name.symbol].push_back(id);
      } else if (!is_new && def.kind != DefKind::Error &&
                 (*this)[first->second].kind != DefKind::Error) {
        report_duplicate(def.name, (*this)[first->second].name.span);
      }
    }
  }
}

DefId Names::member(DefId owner, Symbol name, Namespace space) {
  const uint64_t slot = key(owner, name, space);
  if (const auto found = members_.find(slot); found != members_.end()) return found->second;
  const EntryId header = (*this)[owner].entry;
  if (!header) return {};
  const Library::Kind kind = space == Namespace::Types ? Library::Kind::Type : Library::Kind::Value;
  EntryId id = first_entry(name);
  while (id && (Library::entry(id).owner != header || Library::entry(id).kind != kind)) {
    id = Library::entry(id).next;
  }
  const DefId def = id ? define_entry(id, owner) : DefId();
  in_turn([=, this] { members_[slot] = def; });
  return def;
}

std::vector<DefId> Names::members(DefId owner) {
  std::vector<DefId> all;
  if (const EntryId header = (*this)[owner].entry) {
    for (const Library::Entry& entry : Library::entries().subspan(header.index + 1)) {
      if (entry.owner != header) break;
      all.push_back(
          member(owner, program_.symbols.intern(entry.name()),
                 entry.kind == Library::Kind::Type ? Namespace::Types : Namespace::Values));
    }
  } else {
    // The members were defined right after their owner.
    for (DefId id(owner.index + 1); id.index < size() && (*this)[id].parent == owner; ++id.index) {
      all.push_back(id);
    }
  }
  return all;
}

std::span<const DefId> Names::declared_trait_members(Symbol name) const {
  const auto found = declared_trait_members_.find(name);
  return found == declared_trait_members_.end() ? std::span<const DefId>() : found->second;
}

std::span<const DefId> Names::library_trait_members(Symbol name, Namespace space) {
  if (!first_entry(name)) return {};
  const uint64_t slot = key(DefId(0), name, space);
  const auto found = library_trait_members_.find(slot);
  if (found != library_trait_members_.end()) return found->second;
  std::vector<DefId>& all = entry_for(library_trait_members_, slot);
  for (EntryId id = first_entry(name); id; id = Library::entry(id).next) {
    const EntryId owner = Library::entry(id).owner;
    if (!owner || Library::entry(owner).kind != Library::Kind::Trait) continue;
    const DefId trait = library_type(Library::entry(owner).name());
    if (const DefId def = member(trait, name, space)) all.push_back(def);
  }
  return all;
}

bool Names::is_in_scope(DefId trait, ScopeId from) const {
  if ((*this)[trait].entry && tree_.find(tree_[(*this)[trait].item].attrs, "prelude")) return true;
  return visit_traits(from, [&](const Binding& binding) { return binding.def == trait; }, trait);
}

std::vector<DefId> Names::declared_traits_in_scope(ScopeId from) const {
  std::vector<DefId> traits;
  visit_traits(from, [&](const Binding& binding) {
    const Def& def = (*this)[binding.def];
    if (def.kind == DefKind::Trait && !def.entry) traits.push_back(binding.def);
    return false;
  });
  return traits;
}

bool Names::visit_traits(ScopeId from, const std::function<bool(const Binding&)>& visit,
                         DefId exported) const {
  /// A scope, and the position of the one whose `*` leads to it, if any.
  struct Step {
    ScopeId scope;
    /// The scope around `from` that the way began in. Those hide nothing from each other.
    ScopeId origin;
    std::optional<size_t> importer;
  };
  std::vector<Step> steps;
  for (ScopeId scope = from;; scope = scopes_[scope].parent) {
    steps.push_back({scope, scope});
    if (scopes_[scope].owner) break;
  }
  // A `*` does not bring in a trait whose name its scope gives to something else.
  const auto is_hidden = [&](DefId trait, Symbol name, std::optional<size_t> at) {
    for (; at; at = steps[*at].importer) {
      const Binding* own = bound(steps[*at].scope, name, Namespace::Types);
      if (own != nullptr && own->def != trait) return true;
    }
    return false;
  };
  std::set<std::pair<ScopeId, ScopeId>> imported;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Scope& scope = scopes_[steps[i].scope];
    for (const Binding& binding : scope.traits) {
      if (!can_see(binding.visible_in, from)) continue;
      if (!is_hidden(binding.def, binding.name, steps[i].importer) && visit(binding)) return true;
    }
    for (const Glob glob : scope.globs) {
      if (!can_see(glob.visible_in, from)) continue;
      if (scopes_[glob.source].is_indexed) {
        const bool has_it = exported && exports(glob.source, exported);
        if (has_it && !is_hidden(exported, (*this)[exported].name.symbol, i)) return true;
      } else if (imported.emplace(glob.source, steps[i].origin).second) {
        steps.push_back({glob.source, steps[i].origin, i});
      }
    }
  }
  return false;
}

}  // namespace gpuc::sema
