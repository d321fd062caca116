// The modules of the built-in crates, such as `core::ops`. Between them they name hundreds of
// items, so none is parsed: a module's scope gets a name from the library's index when it is asked
// for it.

#include <algorithm>

#include "frontend/resolve/names.h"

namespace gpuc::sema {
namespace {

/// Whether Rust's module of a number has this constant of the type. `core::u32` lacks `BITS`.
bool is_in_number_module(TypeId number, std::string_view name) {
  static constexpr std::string_view kOfFloats[] = {
      "DIGITS",       "EPSILON", "INFINITY",     "MANTISSA_DIGITS",
      "MAX_10_EXP",   "MAX_EXP", "MIN_10_EXP",   "MIN_EXP",
      "MIN_POSITIVE", "NAN",     "NEG_INFINITY", "RADIX"};
  return name == "MIN" || name == "MAX" ||
         (Types::is_float(number) && std::ranges::count(kOfFloats, name) != 0);
}

}  // namespace

void Names::load_entry(EntryId id, ScopeId scope) {
  const Library::Entry& entry = Library::entry(id);
  if (entry.kind != Library::Kind::Export && !entry.is_module()) {
    return declare(parse_entry(id), scope, id);
  }
  const ast::Name name{program_.symbols.intern(entry.name()), library_.span(id)};
  if (entry.is_module()) {
    const DefId module = add({.kind = DefKind::Module, .name = name, .scope = scope, .entry = id});
    open_library_module(module, id);
    return bind(scope, name, Namespace::Types, module, {});
  }
  for (const Namespace space : {Namespace::Types, Namespace::Values}) {
    if (const DefId def = follow_export(entry.detail(), space)) bind(scope, name, space, def, {});
  }
}

void Names::open_library_module(DefId id, EntryId entry) {
  const ScopeId outer = (*this)[id].scope;
  const ScopeId inner = defs_[id.index].inner = add_scope(outer ? outer : kLibrary, id);
  scopes_[inner].is_indexed = true;
  scopes_[inner].entry = entry;
}

DefId Names::follow_export(std::string_view path, Namespace space) {
  ScopeId scope = kLibrary;
  for (size_t end = path.find(' '); end != std::string_view::npos; end = path.find(' ')) {
    const ast::Name step{program_.symbols.intern(path.substr(0, end))};
    scope = inside(find_in(scope, step, Namespace::Types, kLibrary));
    path.remove_prefix(end + 1);
  }
  // What only the library may name is not passed on, which the view from `kCrates` sees to.
  return find_in(scope, {program_.symbols.intern(path)}, space, kCrates);
}

DefId Names::find_in_module(ScopeId module, ast::Name name, Namespace space) {
  const EntryId owner = scopes_[module].entry;
  const uint64_t slot = key(module, name.symbol, Namespace::Types);
  if (owner && first_entry(name.symbol) && !loaded_in_modules_.contains(slot)) {
    need_turn();
    loaded_in_modules_.insert(slot);
    for (EntryId id = first_entry(name.symbol); id; id = Library::entry(id).next) {
      if (Library::entry(id).owner == owner) load_entry(id, module);
    }
  }
  if (const Binding* binding = bound(module, name.symbol, space)) return binding->def;
  return space == Namespace::Values ? find_number_constant(module, name) : DefId();
}

/// `core::u32::MAX` is another name for the constant of the type.
DefId Names::find_number_constant(ScopeId module, ast::Name name) {
  const TypeId number = (*this)[scopes_[module].owner].type;
  for (EntryId id = number ? first_entry(name.symbol) : EntryId(); id;
       id = Library::entry(id).next) {
    const EntryId owner = Library::entry(id).owner;
    if (!owner || Library::entry(owner).kind != Library::Kind::InherentImpl) continue;
    if (!tree_.is<ast::Const>(parse_entry(id))) continue;
    const DefId def = add({.kind = DefKind::Const, .name = {name.symbol, {}}, .type = number});
    bind(module, {name.symbol, {}}, Namespace::Values, def, {});
    return def;
  }
  return {};
}

DefId Names::find_in_met_modules(ast::Name name, Namespace space, ScopeId from) {
  for (const Glob module : std::exchange(searches_->met_modules, {})) {
    if (!can_see(module.visible_in, from)) continue;
    const DefId def = find_in_module(module.source, name, space);
    if (!def || !can_see((*this)[def].visible_in, from)) continue;
    const bool is_of_number = (*this)[def].kind == DefKind::Const && !(*this)[def].item;
    if (!is_of_number || is_in_number_module((*this)[def].type, tree_[name])) return def;
  }
  return {};
}

bool Names::exports(ScopeId module, DefId def) const {
  const EntryId owner = scopes_[module].entry;
  if (!owner || !(*this)[def].entry) return false;
  const std::string_view name = tree_[(*this)[def].name];
  for (EntryId id = Library::first(name); id; id = Library::entry(id).next) {
    if (Library::entry(id).owner == owner && Library::entry(id).detail() == name) return true;
  }
  return false;
}

std::string Names::library_path(std::string_view name, ScopeId near) {
  EntryId crate = near ? scopes_[near].entry : EntryId();
  while (crate && Library::entry(crate).owner) crate = Library::entry(crate).owner;
  std::string best;
  for (EntryId id = Library::first(name); id; id = Library::entry(id).next) {
    const EntryId owner = Library::entry(id).owner;
    if (!owner || !Library::entry(owner).is_module() || !Library::entry(id).is_public) continue;
    std::string path(name);
    EntryId root = id;
    while (Library::entry(root).owner) {
      root = Library::entry(root).owner;
      path.insert(0, "::").insert(0, Library::entry(root).name());
    }
    if (root == crate) return path;
    if (best.empty() && Library::entry(root).kind == Library::Kind::Crate) best = std::move(path);
  }
  return best;
}

}  // namespace gpuc::sema
