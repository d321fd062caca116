#include "frontend/resolve/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "frontend/base/error.h"
#include "frontend/base/limits.h"
#include "frontend/resolve/prelude.h"

namespace gpuc::sema {
namespace {

constexpr std::string_view kOtherCrates =
    "a file is added with `mod`, and a crate in `Cargo.toml` or with `--extern NAME=PATH`";

Namespace other_than(Namespace space) {
  return space == Namespace::Types ? Namespace::Values : Namespace::Types;
}

DefKind kind_of(const ast::Item& item) {
  return std::visit(Overloaded{
                        [](const ast::Function&) { return DefKind::Function; },
                        [](const ast::Const&) { return DefKind::Const; },
                        [](const ast::Struct&) { return DefKind::Struct; },
                        [](const ast::Enum&) { return DefKind::Enum; },
                        [](const ast::TypeAlias&) { return DefKind::Alias; },
                        [](const ast::Trait&) { return DefKind::Trait; },
                        [](const ast::Impl&) { return DefKind::Impl; },
                        [](const ast::Module&) { return DefKind::Module; },
                        [](const ast::Use&) { return DefKind::Error; },
                        [](const ast::ExternCrate&) { return DefKind::Error; },
                        [](const ast::Error&) { return DefKind::Error; },
                    },
                    item.kind);
}

bool names_built_in_type(std::string_view name) {
  const PreludeName* known = find_in_prelude(name);
  return known != nullptr && known->kind == PreludeName::Kind::Type;
}

}  // namespace

std::string_view describe(DefKind kind) {
  constexpr std::string_view kWords[] = {"item",       "module",   "struct",   "enum", "variant",
                                         "type alias", "function", "constant", "impl", "type",
                                         "type",       "trait",    "macro"};
  return kWords[static_cast<size_t>(kind)];
}

void suggest(Diagnostic& diagnostic, const Suggester& suggester, Span written) {
  const std::string_view name = suggester.best();
  if (name.empty()) return;
  diagnostic.help(fmt::format("did you mean `{}`?", name))
      .fix(fmt::format("change it to `{}`", name), written, std::string(name));
}

bool offer_our_name(Diagnostic& diagnostic, std::string_view foreign) {
  const std::string_view ours = our_name_for(foreign);
  if (!ours.empty()) diagnostic.help(fmt::format("here it is written `{}`", ours));
  return !ours.empty();
}

Names::Names(ast::Program& program, Context& cx, Mentions& mentions, std::vector<NameUse>* uses)
    : program_(program),
      tree_(program),
      cx_(cx),
      library_(cx.sources),
      skipped_(program),
      mentions_(mentions),
      uses_(uses) {
  error_ = add({});
  scopes_.add({.owner = add({.kind = DefKind::Module, .inner = kLibrary}), .is_library = true});
  scopes_.add({.owner = add({.kind = DefKind::Module, .inner = kCrates})});
}

// ---- Declaring ----

DefId Names::add(const Def& def) {
  need_turn();
  defs_.push_back(def);
  return DefId(defs_.size() - 1);
}

ScopeId Names::add_scope(ScopeId parent, DefId owner) {
  need_turn();
  // Only the root of the crate that is being declared has no parent.
  const ast::CrateId crate = parent ? crate_of(parent) : ast::CrateId(crates_.size() - 1);
  return scopes_.add(
      {.parent = parent, .owner = owner, .crate = crate, .is_library = is_library(parent)});
}

ScopeId Names::module_of(ScopeId scope) const {
  while (scope && !scopes_[scope].owner) scope = scopes_[scope].parent;
  return scope;
}

void Names::declare_blocks(DefId owner) {
  const Def& def = (*this)[owner];
  if ((def.kind != DefKind::Function && def.kind != DefKind::Const) || !def.item) return;
  if (is_library(def.scope)) return;
  const auto position = [&](uint32_t id) {
    const std::vector<ast::ExprId>& all = program_.blocks_with_items;
    return std::ranges::lower_bound(all, ast::ExprId(id)) - all.begin();
  };
  const ast::IdSlice<ast::ExprId> exprs = tree_[def.item].exprs;
  // A block comes after those inside it. Those inside its items are declared with those items.
  std::vector<std::pair<Span, ScopeId>> around;
  std::set<ast::ExprId> of_inner_items;
  for (auto i = position(exprs.end); i-- > position(exprs.first);) {
    const ast::ExprId block = program_.blocks_with_items[i];
    if (of_inner_items.contains(block) || !tree_.is<ast::Block>(block)) continue;
    while (!around.empty() && !around.back().first.contains(tree_.span(block))) around.pop_back();
    const ScopeId outer = around.empty() ? def.scope : around.back().second;
    around.emplace_back(tree_.span(block), declare_block(block, outer));
    if (around.back().second != outer) scopes_[around.back().second].holder = owner;
    for (const ast::Stmt statement : tree_[tree_.get<ast::Block>(block).statements]) {
      const auto* inner = std::get_if<ast::ItemStmt>(&statement.kind);
      if (inner == nullptr) continue;
      const ast::IdSlice<ast::ExprId> inside = tree_[inner->item].exprs;
      of_inner_items.insert(program_.blocks_with_items.begin() + position(inside.first),
                            program_.blocks_with_items.begin() + position(inside.end));
    }
  }
}

ScopeId Names::declare_block(ast::ExprId block, ScopeId outer) {
  ScopeId scope;
  for (const ast::Stmt statement : tree_[tree_.get<ast::Block>(block).statements]) {
    const auto* item = std::get_if<ast::ItemStmt>(&statement.kind);
    if (item == nullptr) continue;
    if (!scope) {
      ScopeId& known = entry_for(blocks_, block);
      if (known) return known;
      scope = known = add_scope(outer, {});
    }
    declare(item->item, scope);
  }
  if (!scope) return outer;
  resolve_imports();
  return scope;
}

/// Makes the definition of an item, and of what is inside it, without giving it its name.
DefId Names::define(ast::ItemId id, ScopeId scope, DefId parent) {
  const ast::Item item = tree_[id];
  const DefId def = add({.kind = kind_of(item),
                         .name = item.name,
                         .item = id,
                         .scope = scope,
                         .visible_in = visibility(item.visibility, scope),
                         .parent = parent});
  if (std::holds_alternative<ast::Module>(item.kind)) declare_module(def);
  if (std::holds_alternative<ast::Enum>(item.kind)) declare_variants(def);
  if (const auto* trait = std::get_if<ast::Trait>(&item.kind)) define_members(def, trait->items);
  if (const auto* impl = std::get_if<ast::Impl>(&item.kind)) define_members(def, impl->items);
  return def;
}

void Names::declare(ast::ItemId id, ScopeId scope, EntryId entry) {
  const ast::Item item = tree_[id];
  const ScopeId visible_in = visibility(item.visibility, scope);
  if (const auto* use = std::get_if<ast::Use>(&item.kind)) {
    for (const ast::Import import : tree_[use->imports]) {
      if (!is_library(scope)) {
        imports_.push_back({import, scope, visible_in});
        continue;
      }
      // The library's imports wait for no other, and may be met in the midst of the shader's.
      const bool had_met_awaited = met_awaited_;
      try_import({import, scope, visible_in}, Attempt::Last);
      met_awaited_ = had_met_awaited;
    }
    return;
  }
  if (const auto* crate = std::get_if<ast::ExternCrate>(&item.kind)) {
    std::vector<ast::Name> path{crate->crate};
    if (crate->crate.symbol != sym::kSelfValue) {
      path.insert(path.begin(), {sym::kCrates, crate->crate.span});
    }
    imports_.push_back({{program_.pool<ast::Name>().add(path), item.name}, scope, visible_in});
    if (!scopes_[scope].parent && item.name.symbol != crate->crate.symbol) {
      crates_[crate_of(scope)].renamed.push_back(item.name.symbol);
    }
    return;
  }
  const DefId def = define(id, scope);
  defs_[def.index].entry = entry;
  const DefKind kind = (*this)[def].kind;
  if (kind == DefKind::Error && !item.name) scopes_[scope].gaps.push_back(item.span);
  if (!item.name) return;
  const auto* structure = std::get_if<ast::Struct>(&item.kind);
  const bool is_value = kind == DefKind::Function || kind == DefKind::Const;
  const bool is_both =
      kind == DefKind::Error || (structure != nullptr && structure->form != ast::StructForm::Named);
  if (is_value || is_both) bind(scope, item.name, Namespace::Values, def, visible_in);
  if (!is_value) bind(scope, item.name, Namespace::Types, def, visible_in);
}

void Names::declare_module(DefId id) {
  Def& def = defs_[id.index];
  def.inner = add_scope(def.scope, id);
  for (const ast::ItemId item : tree_[tree_.get<ast::Module>(def.item).items]) {
    declare(item, def.inner);
  }
  scopes_[def.inner].is_cut_short = tree_[def.item].has_gaps && scopes_[def.inner].gaps.empty();
}

void Names::declare_variants(DefId id) {
  Def& def = defs_[id.index];
  def.inner = add_scope(def.scope, id);
  scopes_[def.inner].is_cut_short = tree_[def.item].has_gaps;
  uint32_t index = 0;
  for (const ast::Variant variant : tree_[tree_.get<ast::Enum>(def.item).variants]) {
    const DefId added = add({.kind = DefKind::Variant,
                             .name = variant.name,
                             .item = def.item,
                             .scope = def.scope,
                             .parent = id,
                             .index = index++});
    bind(def.inner, variant.name, Namespace::Values, added, {});
  }
}

void Names::bind(ScopeId scope, ast::Name name, Namespace space, DefId def, ScopeId visible_in) {
  need_turn();
  const Binding binding{def, visible_in, name.span, name.symbol};
  const bool is_trait = (*this)[def].kind == DefKind::Trait || (*this)[def].may_be_trait;
  if (is_trait && scope != kLibrary) scopes_[scope].traits.push_back(binding);
  if (name.symbol == sym::kUnderscore) return;
  const auto [entry, is_new] = bindings_.try_emplace(key(scope, name.symbol, space), binding);
  if (is_new) {
    scopes_[scope].names.push_back(name.symbol);
    if (name.symbol.index >= binders_.size()) binders_.resize(program_.symbols.size());
    if (scope != kLibrary) binders_[name.symbol] |= bit_of(scope);
    return;
  }
  const auto gives_way = [&](DefId id) {
    return (*this)[id].kind == DefKind::Error || (*this)[id].kind == DefKind::Macro;
  };
  const DefId first = entry->second.def;
  if (gives_way(def) || first == def) return;
  if (gives_way(first)) {
    entry->second = binding;
  } else if (name.span < entry->second.span) {
    report_duplicate({name.symbol, entry->second.span}, name.span);
  } else {
    report_duplicate(name, entry->second.span);
  }
}

// ---- The standard library ----

Names::Loaded& Names::loaded(Symbol name) {
  need_turn();
  if (name.index >= loaded_.size()) loaded_.resize(program_.symbols.size());
  return loaded_[name];
}

EntryId Names::first_entry(Symbol name) {
  if (name.index < loaded_.size()) {
    if (const std::optional<EntryId> known = loaded_[name].first) return *known;
  }
  const EntryId first = Library::first(tree_[name]);
  in_turn([=, this] { loaded(name).first = first; });
  return first;
}

DefId Names::define_entry(EntryId id, DefId parent) {
  const DefId def = define(parse_entry(id), kLibrary, parent);
  defs_[def.index].entry = id;
  if (parent && (*this)[parent].kind == DefKind::Trait) defs_[def.index].visible_in = {};
  return def;
}

void Names::load(Symbol name) {
  if (!first_entry(name) || (name.index < loaded_.size() && loaded_[name].items)) return;
  loaded(name).items = true;
  for (EntryId id = first_entry(name); id; id = Library::entry(id).next) {
    const Library::Entry& entry = Library::entry(id);
    if (entry.owner || entry.kind == Library::Kind::TraitImpl) continue;
    // The module `f32` is reached through the type of that name.
    if (entry.is_module() && names_built_in_type(entry.name())) continue;
    load_entry(id, kLibrary);
  }
}

DefId Names::define_built_in(Symbol name) {
  const PreludeName* known = find_in_prelude(tree_[name]);
  if (known == nullptr) return {};
  Def def{.kind = DefKind::Macro, .name = {name, {}}};
  if (known->kind == PreludeName::Kind::Type) {
    def.kind = DefKind::BuiltIn;
    def.type = known->type(cx_.types);
  } else if (known->kind == PreludeName::Kind::Wrapper) {
    def.kind = DefKind::Wrapper;
    def.index = static_cast<uint32_t>(known->wrapper);
  }
  const DefId id = add(def);
  bindings_[key(kLibrary, name, Namespace::Types)] = {id, def.visible_in};
  return id;
}

DefId Names::find_in_library(Symbol name, Namespace space, ScopeId from) {
  const Binding* binding = bound(kLibrary, name, space);
  if (binding == nullptr) {
    if (space != Namespace::Types || !define_built_in(name)) load(name);
    binding = bound(kLibrary, name, space);
  }
  return binding != nullptr && can_see(binding->visible_in, from) ? binding->def : DefId();
}

DefId Names::library_type(std::string_view name) {
  const DefId id = find_in_library(program_.symbols.intern(name), Namespace::Types, kLibrary);
  if (!id) throw InternalError(fmt::format("the library has no `{}`", name));
  return id;
}

ScopeId Names::inside(DefId id) {
  Def& def = defs_[id.index];
  if (def.kind != DefKind::BuiltIn || def.inner || !Types::is_scalar(def.type)) return def.inner;
  // `f32` is a module as well as a type, which holds `consts`.
  EntryId entry = first_entry(def.name.symbol);
  while (entry && (Library::entry(entry).owner || !Library::entry(entry).is_module())) {
    entry = Library::entry(entry).next;
  }
  open_library_module(id, entry);
  return def.inner;
}

// ---- Looking up ----

const Names::Binding* Names::bound(ScopeId scope, Symbol name, Namespace space) const {
  if (scope != kLibrary && (binders_of(name) & bit_of(scope)) == 0) return nullptr;
  const auto found = bindings_.find(key(scope, name, space));
  return found == bindings_.end() ? nullptr : &found->second;
}

Names::Binding Names::search(ScopeId scope, ast::Name name, Namespace space) {
  Searches& own = *searches_;
  ++own.count;
  own.visits.resize(scopes_.size());
  const Binding found = search_globs(scope, name, space, 0);
  own.met_modules.clear();
  if (own.visits[scope].search == own.count) own.met_modules = own.visits[scope].met_modules;
  return found;
}

ScopeId Names::narrowed(ScopeId visible_in, Glob glob) const {
  return glob.visible_in && can_see(visible_in, glob.visible_in) ? glob.visible_in : visible_in;
}

void Names::meet(std::vector<Glob>& met, Glob module) const {
  const auto known = std::ranges::find(met, module.source, &Glob::source);
  if (known == met.end()) {
    met.push_back(module);
  } else if (can_see(module.visible_in, known->visible_in)) {
    *known = module;
  }
}

Names::Binding Names::search_globs(ScopeId scope, ast::Name name, Namespace space, uint32_t depth) {
  if (const Binding* binding = bound(scope, name.symbol, space)) return *binding;
  if (!awaited_.empty() && awaited_.contains(key(scope, name.symbol, Namespace::Types))) {
    met_awaited_ = true;
  }
  // Globs may form cycles and diamonds, so a search enters each scope once.
  Searches& own = *searches_;
  Searches::Visit& visit = own.visits[scope];
  if (visit.search == own.count) return visit.found;
  visit.search = own.count;
  visit.found = {};
  visit.met_modules.clear();
  if (own.glob_steps > limits::kGlobSteps && !scopes_[scope].globs.empty()) return {error_};
  if (depth > limits::kNesting) {
    return refuse_globs(name, fmt::format("`*` imports lead through more than {} modules in a row",
                                          limits::kNesting));
  }
  own.glob_steps += scopes_[scope].globs.size();
  if (own.glob_steps > limits::kGlobSteps && !scopes_[scope].globs.empty()) {
    return refuse_globs(name,
                        fmt::format("finding names through `*` imports takes more than {} steps",
                                    limits::kGlobSteps));
  }
  Binding result;
  for (const Glob glob : scopes_[scope].globs) {
    // The library comes after the shader's own items, as it has more than any one release of a
    // crate.
    if (scopes_[glob.source].is_indexed) {
      meet(visit.met_modules, glob);
      continue;
    }
    const Binding found = search_globs(glob.source, name, space, depth + 1);
    if (const Searches::Visit& inner = own.visits[glob.source];
        inner.search == own.count && glob.source != scope) {
      for (const Glob module : inner.met_modules) {
        if (!can_see(module.visible_in, scope)) continue;
        meet(visit.met_modules, {module.source, narrowed(module.visible_in, glob)});
      }
    }
    if (!found.def || !can_see(found.visible_in, scope)) continue;
    if (result.def && result.def != found.def) {
      // What could not be imported may be in the other namespace, or the same item.
      if ((*this)[found.def].kind == DefKind::Error) continue;
      if ((*this)[result.def].kind == DefKind::Error) result = {};
    }
    if (result.def && result.def != found.def) {
      cx_.diagnostics
          .report(Code::ambiguous_name, name.span, fmt::format("`{}` is ambiguous", tree_[name]))
          .label(result.span, "one `*` brings in this")
          .label(found.span, "another brings in this")
          .help("import the one that you mean by its name");
      return {error_};
    }
    const ScopeId visible_in = narrowed(found.visible_in, glob);
    if (!result.def || can_see(visible_in, result.visible_in)) {
      result = {found.def, visible_in, found.span};
    }
  }
  return visit.found = result;
}

/// From here on, every name that is looked for behind a `*` is an error that has been reported.
Names::Binding Names::refuse_globs(ast::Name name, std::string message) {
  cx_.diagnostics.report(Code::limit_exceeded, name.span, std::move(message))
      .help("import what is needed by name");
  glob_steps() = size_t{limits::kGlobSteps} + 1;
  return {error_};
}

DefId Names::find_keyword(ScopeId from, Symbol name) const {
  ScopeId module = module_of(from);
  if (name == sym::kCrate) module = is_library(from) ? kLibrary : crates_[crate_of(from)].root;
  if (name == sym::kSuper) module = module_of(scopes_[module].parent);
  return module ? scopes_[module].owner : DefId();
}

DefId Names::find_declared(ScopeId from, ast::Name name, Namespace space, ScopeId stop) {
  if (space == Namespace::Types && (name.symbol == sym::kSelfValue || name.symbol == sym::kSuper ||
                                    name.symbol == sym::kCrate)) {
    return find_keyword(from, name.symbol);
  }
  if (name.symbol == sym::kCrates) return scopes_[kCrates].owner;
  return may_be_declared(name.symbol) ? find_around(from, name, space, stop) : DefId();
}

DefId Names::find_around(ScopeId from, ast::Name name, Namespace space, ScopeId stop) {
  for (ScopeId scope = from; scope != stop && scope != kLibrary; scope = scopes_[scope].parent) {
    if (scopes_[scope].is_indexed) return find_in_module(scope, name, space);
    if (const DefId def = search(scope, name, space).def) return def;
    // As in Rust, the module `glam::f32` does not hide the type.
    const DefId def = find_in_met_modules(name, space, from);
    if (def && ((*this)[def].kind != DefKind::Module || !names_built_in_type(tree_[name]))) {
      return def;
    }
    if (scopes_[scope].owner) break;
  }
  return {};
}

DefId Names::find(ScopeId from, ast::Name name, Namespace space) {
  if (const DefId def = find_declared(from, name, space)) return with_mention(name, def);
  const auto crate = space == Namespace::Types ? find_other_crate(name, from) : std::nullopt;
  if (crate) return with_mention(name, *crate);
  // Inside a module of the library, its own items may not have been loaded yet.
  if (from != kLibrary && is_library(from) && first_entry(name.symbol)) {
    if (const DefId def = find_around(from, name, space, {})) return def;
  }
  return find_in_library(name.symbol, space, from);
}

/// Variants are bound as values alone, so that one may share its name with a type of the library's.
DefId Names::find_variant_for_braces(ScopeId from, ast::Name name) {
  const auto variant = [&](DefId id) {
    return id && (*this)[id].kind == DefKind::Variant ? id : DefId();
  };
  for (ScopeId scope = from; scope != kLibrary; scope = scopes_[scope].parent) {
    const ScopeId outer = scopes_[scope].parent;
    if (const DefId type = find_declared(scope, name, Namespace::Types, outer)) {
      if (bound(scope, name.symbol, Namespace::Types) != nullptr) return {};
      // It came by a `*`.
      const Binding* value = bound(scope, name.symbol, Namespace::Values);
      if (value != nullptr) return variant(value->def);
      if ((*this)[type].scope && !is_library((*this)[type].scope)) return {};
      return variant(find_declared(scope, name, Namespace::Values, outer));
    }
    if (const DefId id = variant(find_declared(scope, name, Namespace::Values, outer))) return id;
    if (scopes_[scope].owner) break;
  }
  return variant(find(from, name, Namespace::Values));
}

DefId Names::with_mention(ast::Name name, DefId found) {
  if (found && (*this)[found].kind == DefKind::Error) mention(name.span, (*this)[found].name.span);
  return found;
}

DefId Names::find_in(ScopeId inside, ast::Name name, Namespace space, ScopeId from) {
  if (inside == kLibrary) return find_in_library(name.symbol, space, from);
  if (inside == kCrates) return with_mention(name, find_crate(name, space, from));
  if (name.symbol == sym::kSuper) return find_keyword(inside, name.symbol);
  if (scopes_[inside].is_indexed) {
    const DefId def = find_in_module(inside, name, space);
    return def && can_see((*this)[def].visible_in, from) ? def : DefId();
  }
  const Binding found = search(inside, name, space);
  if (!found.def) return find_in_met_modules(name, space, from);
  if ((*this)[found.def].kind != DefKind::Error && !can_see(found.visible_in, from)) {
    report_private(describe((*this)[found.def].kind), name, found.span);
  }
  return with_mention(name, found.def);
}

ScopeId Names::visibility(ast::Visibility written, ScopeId scope) const {
  const ScopeId module = module_of(scope);
  switch (written) {
    case ast::Visibility::Private: return is_library(module) ? kLibrary : module;
    case ast::Visibility::Super: return module_of(scopes_[module].parent);
    case ast::Visibility::Crate:
      return is_library(module) ? kLibrary : crates_[crate_of(module)].root;
    case ast::Visibility::Public: break;
  }
  return {};
}

bool Names::can_see(ScopeId visible_in, ScopeId from) const {
  if (!visible_in) return true;
  while (from && from != visible_in) from = scopes_[from].parent;
  return static_cast<bool>(from);
}

std::string Names::path_of(DefId id) const {
  const Def& def = (*this)[id];
  std::string name(tree_[def.name]);
  const DefId module = def.scope ? scopes_[module_of(def.scope)].owner : DefId();
  return module && (*this)[module].name ? path_of(module) + "::" + name : name;
}

void Names::record(const NameUse& use) {
  if (use.definition) mention(use.span, use.definition);
  if (uses_ != nullptr && !cx_.sources.file_of(use.span).is_library()) {
    in_turn([=, this] { uses_->push_back(use); });
  }
}

void Names::record(Span use, DefId def, TypeId type) {
  record({use, (*this)[def].name.span, (*this)[def].item, type});
}

// ---- Errors ----

void Names::report_private(std::string_view kind, ast::Name use, Span definition) {
  Diagnostic& error = cx_.diagnostics.report(Code::private_item, use.span,
                                             fmt::format("{} `{}` is private", kind, tree_[use]));
  if (definition && !cx_.sources.file_of(definition).is_library()) {
    error.label(definition, "declared here").help("put `pub` before its declaration");
  }
}

void Names::report_duplicate(ast::Name second, Span first) {
  cx_.diagnostics
      .report(Code::duplicate_definition, second.span,
              fmt::format("`{}` is defined twice", tree_[second]))
      .here("defined again here")
      .label(first, "first defined here");
}

bool Names::report_unsupported(ast::Name name) {
  const std::string_view feature = missing_feature(tree_[name]);
  if (feature.empty()) return false;
  cx_.diagnostics.report(Code::unsupported, name.span, fmt::format("{} are not supported", feature))
      .here(fmt::format("`{}` needs them", tree_[name]));
  return true;
}

void Names::consider_names(Suggester& suggester, ScopeId scope, Namespace space,
                           ScopeId from) const {
  if (scope == kLibrary) {
    const bool wants_type = space == Namespace::Types;
    for (const PreludeName& known : prelude_names()) {
      if (wants_type) suggester.consider(known.name);
    }
    for (const Library::Entry& entry : Library::entries()) {
      const bool is_type = entry.kind != Library::Kind::Value;
      if (entry.is_public && !entry.owner && is_type == wants_type) {
        suggester.consider(entry.name());
      }
    }
    return;
  }
  const auto consider_own = [&](ScopeId source) {
    if (const EntryId module = scopes_[source].entry) {
      for (const Library::Entry& entry : Library::entries()) {
        if (entry.owner == module && entry.is_public) suggester.consider(entry.name());
      }
      return;
    }
    for (const Symbol name : scopes_[source].names) {
      const Binding* binding = bound(source, name, space);
      if (binding != nullptr && can_see(binding->visible_in, from)) suggester.consider(tree_[name]);
    }
  };
  consider_own(scope);
  for (const Glob glob : scopes_[scope].globs) consider_own(glob.source);
}

/// A declared item of this name that some `use` would bring in, with its path. Empty if none.
std::string Names::path_to_import(Symbol name, Namespace space, ScopeId from) const {
  for (const ScopeId scope : scopes_.ids()) {
    const Binding* binding = scopes_[scope].owner ? bound(scope, name, space) : nullptr;
    if (binding == nullptr || is_library(scope)) continue;
    const Def& def = (*this)[binding->def];
    if (!def.item || is_library(def.scope)) continue;
    if (!def.scope || (crate_of(scope) != crate_of(from) && def.visible_in)) continue;
    const bool is_variant = def.kind == DefKind::Variant;
    const std::string path = path_from(from, is_variant ? def.parent : binding->def);
    if (!path.empty()) return is_variant ? fmt::format("{}::{}", path, tree_[name]) : path;
  }
  return {};
}

void Names::report_unknown_crate(Code code, ast::Name name, ScopeId from) {
  if (report_unsupported(name) || report_absent_crate(name, from, true)) return;
  const ScopeId root = crates_[crate_of(from)].root;
  Diagnostic& error =
      cx_.diagnostics.report(code, name.span, fmt::format("cannot find crate `{}`", tree_[name]));
  if (bound(root, name.symbol, Namespace::Types) || bound(root, name.symbol, Namespace::Values)) {
    error.help(fmt::format("this shader's own is `crate::{}`", tree_[name]));
  } else {
    error.note(std::string(kOtherCrates));
  }
}

void Names::report_unknown(Code code, ast::Name name, Namespace space, ScopeId inside, ScopeId from,
                           Suggester others) {
  if (inside == kCrates) return report_unknown_crate(code, name, from);
  const bool starts_path = !inside && space == Namespace::Types;
  if (starts_path && report_absent_crate(name, from, false)) return;
  std::vector<ScopeId> searched{inside ? inside : from};
  while (!scopes_[searched.back()].owner) searched.push_back(scopes_[searched.back()].parent);
  if (!inside) searched.push_back(kLibrary);
  const std::string_view text = tree_[name];
  const bool is_import = code == Code::unresolved_import;
  const ast::Name module = inside ? (*this)[scopes_[inside].owner].name : ast::Name();
  // A `*` from the library stands for one from glam or `std`, which have more types than it has.
  search(searched.front(), name, space);
  for (size_t i = 1; i < searched.size() && searches_->met_modules.empty(); ++i)
    search(searched[i], name, space);
  const bool met_library = !searches_->met_modules.empty();
  const bool is_capital = std::isupper(static_cast<unsigned char>(text[0])) != 0;
  const bool may_be_of_library = is_library(inside) || (met_library && (inside || is_capital));
  if (guess_gaps(name, searched)) return;
  if ((is_library(searched.back()) || met_library) && report_unsupported(name)) return;
  if (is_library(inside) && module && report_unsupported({module.symbol, name.span})) return;
  if (starts_path && code != Code::unknown_type && report_absent_crate(name, from, true)) return;

  const std::string_view wanted = is_import                   ? "module"
                                  : space == Namespace::Types ? "type"
                                                              : "value";
  if (name.symbol != sym::kSelfValue) {
    const Namespace other = other_than(space);
    const DefId def = inside ? find_in(inside, name, other, from) : find(from, name, other);
    if (def && (*this)[def].item && !is_library((*this)[def].scope)) {
      return report_wrong_kind(fmt::format("a {}", wanted), name, def);
    }
  }
  std::string_view nearest_own = others.best();
  if (suggests()) {
    for (const ScopeId scope : searched) {
      if (scope == kLibrary) nearest_own = others.best();
      consider_names(others, scope, space, from);
      if (is_import) consider_names(others, scope, other_than(space), from);
    }
  }
  std::string place = inside ? "the standard library" : "this scope";
  if (inside && inside != kLibrary)
    place = module                               ? fmt::format("`{}`", tree_[module])
            : crate_of(inside) == crate_of(from) ? "`crate`"
                                                 : "that crate";
  const std::string import = inside || !suggests() ? "" : path_to_import(name.symbol, space, from);
  const std::string elsewhere = !inside || is_library(inside) ? library_path(text, inside) : "";

  Diagnostic& error =
      cx_.diagnostics.report(code, name.span,
                             fmt::format("cannot find {}`{}` in {}",
                                         code == Code::unknown_type ? "type " : "", text, place));
  if (may_be_of_library) cx_.diagnostics.doubt(error);
  EntryId entry = inside ? EntryId() : Library::first(text);
  const auto is_of_type = [](const Library::Entry& each) {
    return each.is_public && each.kind == Library::Kind::Value && each.owner &&
           !Library::entry(each.owner).is_module();
  };
  while (entry && !is_of_type(Library::entry(entry))) entry = Library::entry(entry).next;
  if (!import.empty()) {
    error.help(fmt::format("bring it in with `use {};`", import));
  } else if (!our_name_for(text).empty() && (!inside || elsewhere.empty())) {
    offer_our_name(error, text);
  } else if (space == Namespace::Values && names_built_in_type(text) &&
             find_in_prelude(text)->rows == 1 && find_in_prelude(text)->scalar) {
    error.help(fmt::format("a conversion is written `value as {}`", text));
  } else if (space == Namespace::Values && entry && text.size() > 1 &&
             (nearest_own.empty() || edit_distance(nearest_own, text) > 1)) {
    error.help(fmt::format("`{0}` belongs to a type: write `value.{0}(...)` or `Type::{0}`", text));
  } else if (!elsewhere.empty() && (inside || !find(from, name, other_than(space)))) {
    error.help(fmt::format("there is `{}`", elsewhere));
  } else {
    suggest(error, others, name.span);
    if (is_import && !inside) {
      error.note(std::string(kOtherCrates));
    }
  }
}

void Names::report_wrong_kind(std::string_view wanted, ast::Name name, DefId found) {
  const Def& def = (*this)[found];
  if (def.kind == DefKind::Error) return;
  Diagnostic& error = cx_.diagnostics.report(
      Code::wrong_kind_of_name, name.span,
      fmt::format("expected {}, found {} `{}`", wanted, describe(def.kind), tree_[name]));
  if (def.scope && !is_library(def.scope)) error.label(def.name.span, "declared here");
}

}  // namespace gpuc::sema
