#include "driver/lsp/catalogue.h"

#include <algorithm>

#include "driver/lsp/queries.h"
#include "driver/lsp/text.h"
#include "frontend/resolve/library.h"
#include "frontend/resolve/prelude.h"
#include "frontend/syntax/parse.h"

namespace gpuc::lsp {
namespace {

Completion completion_of(const Declaration& declaration) {
  return {declaration.name, declaration.kind, declaration.signature, declaration.doc};
}

/// Files each member of an inherent `impl` under every type that it is for. The checker says which
/// traits a type has.
class LibraryCataloguer {
 public:
  LibraryCataloguer(const ast::Program& program, const SourceMap& sources, Catalogue& catalogue)
      : program_(program), sources_(sources), catalogue_(catalogue) {}

  void add(const std::vector<Declaration>& items);

 private:
  void add_public(const std::vector<Declaration>& items, const std::string& owner);
  void add_exports();
  /// Whether it stands for all the swizzles of one length.
  bool is_pattern(const Declaration& item) const {
    return item.item && program_.find(program_[item.item].attrs, "swizzles") != nullptr;
  }
  std::vector<std::string> types_of(const Declaration& impl) const;
  void expand_bound(std::string_view name, std::vector<std::string>& keys) const;

  const ast::Program& program_;
  const SourceMap& sources_;
  Catalogue& catalogue_;
  std::map<std::string_view, List<ast::TypeId>> bounds_;
};

void LibraryCataloguer::add(const std::vector<Declaration>& items) {
  for (const Declaration& item : items) {
    const auto* alias = std::get_if<ast::TypeAlias>(&program_[item.item].kind);
    const auto* tuple = alias ? std::get_if<ast::TupleType>(&program_[alias->type].kind) : nullptr;
    if (tuple != nullptr) bounds_.emplace(item.name, tuple->elements);
  }
  add_public(items, "");
  add_exports();
}

/// Files what each `pub use` names under its module too.
void LibraryCataloguer::add_exports() {
  using sema::Library;
  for (const Library::Entry& entry : Library::entries()) {
    if (entry.kind != Library::Kind::Export) continue;
    std::string_view path = entry.detail();
    const std::string_view name = last_word(path);
    path.remove_suffix(std::min(name.size() + 1, path.size()));
    const auto [first, end] = catalogue_.equal_range(last_word(path));
    const auto found =
        std::find_if(first, end, [&](const auto& filed) { return filed.second.label == name; });
    if (found == end) continue;
    Completion exported = found->second;
    exported.label = entry.name();
    catalogue_.emplace(entry.owner ? Library::entry(entry.owner).name() : "", std::move(exported));
  }
}

void LibraryCataloguer::add_public(const std::vector<Declaration>& items,
                                   const std::string& owner) {
  for (const Declaration& item : items) {
    if (item.kind == Kind::Impl) {
      if (std::get<ast::Impl>(program_[item.item].kind).trait) continue;
      for (const std::string& type : types_of(item)) add_public(item.children, type);
    } else if (item.is_public && !is_pattern(item)) {
      catalogue_.emplace(owner, completion_of(item));
      if (item.kind == Kind::Module || item.kind == Kind::Enum)
        add_public(item.children, item.name);
    }
  }
}

std::vector<std::string> LibraryCataloguer::types_of(const Declaration& impl) const {
  std::vector<std::string> keys;
  const ast::Item& item = program_[impl.item];
  if (const ast::Attr* each = program_.find(item.attrs, "each")) {
    for (const ast::Attr& variable : program_[each->arguments]) {
      if (program_[variable.name] != impl.name) continue;
      expand_bound(program_[std::get<ast::Word>(variable.value).text], keys);
    }
  }
  // The one `impl` for a bare parameter is that of all images.
  const auto generics = program_[item.generics];
  if (!generics.empty() && program_[generics[0].name] == impl.name) keys.emplace_back("Image");
  if (keys.empty() && !key_of(impl.name).empty()) keys.push_back(key_of(impl.name));
  return keys;
}

void LibraryCataloguer::expand_bound(std::string_view name, std::vector<std::string>& keys) const {
  const auto bound = bounds_.find(name);
  if (bound == bounds_.end()) {
    keys.push_back(key_of(name));
    return;
  }
  for (const ast::TypeId type : program_[bound->second]) {
    expand_bound(sources_.text(program_[type].span), keys);
  }
}

class UserCataloguer {
 public:
  UserCataloguer(const Compilation& shader, uint32_t cursor) : shader_(shader), cursor_(cursor) {}

  Catalogue run() &&;

 private:
  /// `is_inside` says whether the cursor is in the module that has these items, and so sees the
  /// private ones.
  void add_members(const std::vector<Declaration>& items, const std::string& owner, bool is_inside);
  void add_scope(ast::ItemId module, const std::vector<Declaration>& items);
  void add_nested(const std::vector<Declaration>& items);
  void add_imports(const ast::Use& use);
  void add_all(const std::vector<Declaration>& items, const std::string& owner);
  bool is_module_around(const Declaration& item) const;

  const Compilation& shader_;
  const uint32_t cursor_;
  Catalogue catalogue_;
};

Catalogue UserCataloguer::run() && {
  const std::vector<Declaration> items = outline(shader_.root, shader_.ast, *shader_.sources);
  add_members(items, "crate", true);
  for (const ast::CrateLink& link : shader_.ast.crates[shader_.ast.root_crate()].links) {
    if (!link.crate) continue;
    const std::string name(shader_.ast[link.name]);
    catalogue_.emplace("", Completion{name, Kind::Module, "extern crate " + name});
    add_members(outline(shader_.ast.crates[link.crate].root, shader_.ast, *shader_.sources), name,
                false);
  }
  add_scope(shader_.root, items);
  return std::move(catalogue_);
}

bool UserCataloguer::is_module_around(const Declaration& item) const {
  const auto* module = item.item ? std::get_if<ast::Module>(&shader_.ast[item.item].kind) : nullptr;
  return module != nullptr && (touches(module->contents, cursor_) ||
                               std::ranges::any_of(item.children, [&](const Declaration& inner) {
                                 return is_module_around(inner);
                               }));
}

void UserCataloguer::add_members(const std::vector<Declaration>& items, const std::string& owner,
                                 bool is_inside) {
  for (const Declaration& item : items) {
    if (item.kind == Kind::Impl) {
      add_members(item.children, key_of(item.name), is_inside);
      continue;
    }
    if (is_inside || item.is_public) catalogue_.emplace(owner, completion_of(item));
    if (item.kind == Kind::Module || item.kind == Kind::Enum) {
      add_members(item.children, item.name, is_module_around(item));
    }
  }
}

/// Finds the innermost module around the cursor, whose items stand alone.
void UserCataloguer::add_scope(ast::ItemId module, const std::vector<Declaration>& items) {
  const auto inner =
      std::ranges::find_if(items, [&](const Declaration& each) { return is_module_around(each); });
  if (inner != items.end()) {
    catalogue_.erase("super");
    add_all(items, "super");
    return add_scope(inner->item, inner->children);
  }
  add_nested(items);
  add_all(items, "");
  add_all(items, "self");
  for (const ast::ItemId item :
       shader_.ast[std::get<ast::Module>(shader_.ast[module].kind).items]) {
    if (const auto* use = std::get_if<ast::Use>(&shader_.ast[item].kind)) add_imports(*use);
  }
}

/// The items in the bodies of the functions around the cursor.
void UserCataloguer::add_nested(const std::vector<Declaration>& items) {
  for (const Declaration& item : items) {
    if (!touches(item.span, cursor_)) continue;
    add_nested(item.children);
    if (item.kind == Kind::Impl) catalogue_.emplace("", Completion{"Self", Kind::Alias, item.name});
    if (item.kind == Kind::Function || item.kind == Kind::Method) {
      add_members(item.children, "", true);
    }
  }
}

void UserCataloguer::add_imports(const ast::Use& use) {
  for (const ast::Import& import : shader_.ast[use.imports]) {
    auto path = shader_.ast[import.path];
    if (path.size() < (import.name ? 2 : 1)) continue;
    const std::string_view original = shader_.ast[path.back()];
    if (import.name) path = path.first(path.size() - 1);
    std::vector<Completion> imported;
    for (auto [at, end] = catalogue_.equal_range(shader_.ast[path.back()]); at != end; ++at) {
      if (!import.name || at->second.label == original) imported.push_back(at->second);
    }
    for (Completion& each : imported) {
      if (import.name) each.label = shader_.ast[import.name];
      catalogue_.emplace("", std::move(each));
    }
  }
}

void UserCataloguer::add_all(const std::vector<Declaration>& items, const std::string& owner) {
  for (const Declaration& item : items) {
    if (item.kind != Kind::Impl) catalogue_.emplace(owner, completion_of(item));
  }
}

}  // namespace

std::string key_of(std::string_view type) {
  if (type.starts_with('[')) return "[";
  return std::string(last_word(type.substr(0, type.find_first_of("<!"))));
}

Catalogue library_catalogue() {
  Catalogue catalogue;
  SourceMap sources;
  const sema::Library library(sources);
  ast::Program program;
  Diagnostics diagnostics;
  std::vector<Declaration> items;
  for (const SourceFile& file : sources.files()) {
    const ast::ItemId root = parse_file(file, program, diagnostics);
    std::ranges::move(outline(root, program, sources), std::back_inserter(items));
  }
  for (const sema::PreludeName& name : sema::prelude_names()) {
    using enum sema::PreludeName::Kind;
    if (name.kind == Macro) continue;
    catalogue.emplace("", Completion{std::string(name.name), Kind::Struct, "built-in type"});
  }
  LibraryCataloguer(program, sources, catalogue).add(items);
  return catalogue;
}

Catalogue user_catalogue(const Compilation& shader, uint32_t cursor) {
  return UserCataloguer(shader, cursor).run();
}

}  // namespace gpuc::lsp
