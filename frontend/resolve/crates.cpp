// The crates of a shader: what each calls the others, and what to say of one that is not there.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "frontend/resolve/names.h"

namespace gpuc::sema {

void Names::declare_crates() {
  for (const ast::CrateId crate : program_.crates.ids()) {
    const DefId id = add({.kind = DefKind::Module, .item = program_.crates[crate].root});
    crates_.add({.root = ScopeId(scopes_.size())});
    declare_module(id);
    // A crate's imports are settled before any other looks into it.
    resolve_imports();
  }
  // An `impl` in a function's body serves the whole shader.
  for (uint32_t i = 0; i < size() && !program_.blocks_with_items.empty(); ++i) {
    declare_blocks(DefId(i));
  }
}

std::vector<ast::ItemId> Names::linked_crates() const {
  Store<ast::CrateId, bool> is_linked(crates_.size(), false);
  is_linked[program_.root_crate()] = true;
  std::vector<ast::ItemId> roots;
  for (ast::CrateId id = program_.root_crate(); id; --id.index) {
    if (!is_linked[id]) continue;
    roots.push_back(program_.crates[id].root);
    for (const ast::CrateId named : crates_[id].named) is_linked[named] = true;
  }
  return roots;
}

const ast::CrateLink* Names::link_named(Symbol name, ScopeId from) const {
  const ast::CrateId crate = crate_of(from);
  if (!crate) return nullptr;
  const std::vector<ast::CrateLink>& links = program_.crates[crate].links;
  const auto found = std::ranges::find(links, name, &ast::CrateLink::name);
  return found == links.end() ? nullptr : &*found;
}

std::optional<DefId> Names::find_other_crate(ast::Name name, ScopeId from) {
  if (!crate_of(from)) return std::nullopt;
  Crate& user = crates_[crate_of(from)];
  if (std::ranges::count(user.renamed, name.symbol) != 0) {
    if (const DefId def = search(user.root, name, Namespace::Types).def) return def;
  }
  const ast::CrateLink* link = link_named(name.symbol, from);
  if (link == nullptr) return std::nullopt;
  switch (link->kind) {
    case ast::CrateLink::Kind::Crate:
      in_turn([&user, link] { user.named.insert(link->crate); });
      return scopes_[crates_[link->crate].root].owner;
    case ast::CrateLink::Kind::BuiltIn:
      return find_in_library(link->package, Namespace::Types, from);
    case ast::CrateLink::Kind::Absent:
    case ast::CrateLink::Kind::ProceduralMacros: break;
  }
  return DefId();
}

DefId Names::find_crate(ast::Name name, Namespace space, ScopeId from) {
  if (space == Namespace::Types) {
    if (const auto other = find_other_crate(name, from)) return *other;
    const DefId id = find_in_library(name.symbol, space, from);
    if (id && (*this)[id].entry && Library::entry((*this)[id].entry).kind == Library::Kind::Crate) {
      return id;
    }
  }
  return is_of_2015(from) ? search(crates_[crate_of(from)].root, name, space).def : DefId();
}

std::string Names::path_from(ScopeId from, DefId id) const {
  const ast::CrateId home = crate_of((*this)[id].scope);
  if (home == crate_of(from) || !crate_of(from)) return "crate::" + path_of(id);
  for (const ast::CrateLink& link : program_.crates[crate_of(from)].links) {
    if (link.crate == home) return fmt::format("{}::{}", tree_[link.name], path_of(id));
  }
  return {};
}

bool Names::report_absent_crate(ast::Name name, ScopeId from, bool may_be_crate) {
  const std::string_view text = tree_[name];
  const ast::CrateLink* link = link_named(name.symbol, from);
  if (link != nullptr && link->kind == ast::CrateLink::Kind::ProceduralMacros) {
    cx_.diagnostics
        .report(Code::unsupported, name.span,
                fmt::format("the crate `{}` has procedural macros, which are not supported", text))
        .help("write out the code that the macro would make");
    return true;
  }
  // A `.rs` file on its own has no manifest to tell a crate from a slip of the pen.
  const bool is_unlisted = link == nullptr && may_be_crate && cx_.diagnostics.holds_doubts() &&
                           crate_of(from) && !program_.crates[crate_of(from)].has_manifest &&
                           std::islower(static_cast<unsigned char>(text[0])) != 0 &&
                           path_to_import(name.symbol, Namespace::Types, from).empty();
  if (link == nullptr ? !is_unlisted : link->kind == ast::CrateLink::Kind::Crate) return false;
  Diagnostic& error =
      cx_.diagnostics
          .report(Code::unsupported, name.span, fmt::format("the crate `{}` is not here", text))
          .help(fmt::format("give its folder with `--extern {}=PATH`", text));
  if (link != nullptr) {
    error.note("gpuc downloads nothing; a `path` in the manifest or in a `[patch]` would do too");
  } else {
    error.help("to build with the crates of a `Cargo.toml`, give that file or its folder");
  }
  return true;
}

}  // namespace gpuc::sema
