// Runs while gpuc is built: `embed OUTPUT FILES...` parses the library, and writes its text and an
// index of its items as C++ tables, so that a compilation starts at the same speed however large
// the library is.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <map>

#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/resolve/library.h"
#include "frontend/syntax/parse.h"

namespace gpuc::sema {
namespace {

using Kind = Library::Kind;

class Indexer {
 public:
  void parse(const std::filesystem::path& path);
  void index();
  std::string tables();

 private:
  struct Row {
    Library::Entry entry;
    std::string name;
    std::string detail;
  };
  struct File {
    const SourceFile* source;
    std::string stem;
    ast::ItemId root;
  };

  std::span<const ast::ItemId> items_of(ast::ItemId module) const {
    return program_[std::get<ast::Module>(program_[module].kind).items];
  }
  [[noreturn]] void fail(Span span, std::string_view message) const;

  EntryId add(Row row);
  void add_item(ast::ItemId id, uint32_t file, EntryId owner);
  void add_swizzles(const ast::Attr& pattern, const Row& row);
  void add_export(const ast::Import& import, EntryId owner);
  void add_export(std::string name, std::string target, EntryId owner);
  /// The file, or the module at a path from `crate`, whose items a `*` takes.
  ast::ItemId source_of_glob(std::span<const ast::Name> path) const;
  /// Where the item's comments and attributes start.
  uint32_t start_of(const ast::Item& item, const SourceFile& file) const;
  /// The `Entry::detail` of an `impl`.
  std::string heads_of(const ast::Item& item, const ast::Impl& impl) const;
  /// Appends the names in a list of types. It is false if one is an alias, which may be anything.
  bool add_heads(std::string_view name, std::string& heads) const;

  std::deque<std::string> texts_;
  SourceMap sources_;
  ast::Program program_;
  std::vector<File> files_;
  std::map<std::string_view, ast::ItemId> top_level_;
  std::vector<Row> rows_;
};

void Indexer::fail(Span span, std::string_view message) const {
  const SourceFile& file = sources_.file_of(span);
  throw Failure(fmt::format("{}:{}: {}", file.path(), file.line_of(span.begin), message));
}

void Indexer::parse(const std::filesystem::path& path) {
  std::string& text = texts_.emplace_back(read_file(path));
  // The C++ compiler would drop them from the literal, and so move every place.
  std::erase(text, '\r');
  const SourceFile& file = sources_.add_library("stdlib/" + path.filename().string(), text);
  Diagnostics diagnostics;
  files_.push_back({&file, path.stem().string(), parse_file(file, program_, diagnostics)});
  if (const std::vector<Diagnostic> errors = diagnostics.finish(); !errors.empty()) {
    fail(errors.front().primary.span, errors.front().message);
  }
}

void Indexer::index() {
  for (const File& file : files_) {
    for (const ast::ItemId id : items_of(file.root)) {
      if (program_[id].name) top_level_.emplace(program_[program_[id].name], id);
    }
  }
  for (uint32_t i = 0; i < files_.size(); ++i) {
    for (const ast::ItemId id : items_of(files_[i].root)) add_item(id, i, {});
  }
}

EntryId Indexer::add(Row row) {
  rows_.push_back(std::move(row));
  return EntryId(rows_.size() - 1);
}

uint32_t Indexer::start_of(const ast::Item& item, const SourceFile& file) const {
  if (item.doc) return item.doc.begin - file.base();
  if (item.attrs.empty()) return item.span.begin - file.base();
  return file.text().rfind('#', program_[item.attrs].front().span.begin - file.base());
}

void Indexer::add_item(ast::ItemId id, uint32_t file, EntryId owner) {
  const ast::Item& item = program_[id];
  if (const auto* use = std::get_if<ast::Use>(&item.kind)) {
    for (const ast::Import& import : program_[use->imports]) add_export(import, owner);
    return;
  }
  const uint32_t base = files_[file].source->base();
  const bool is_value = std::holds_alternative<ast::Function>(item.kind) ||
                        std::holds_alternative<ast::Const>(item.kind);
  Row row{{.file = file,
           .begin = start_of(item, *files_[file].source),
           .end = item.span.end - base,
           .owner = owner,
           .kind = is_value ? Kind::Value : Kind::Type,
           .is_public = item.visibility == ast::Visibility::Public},
          std::string(item.name ? program_[item.name] : "")};
  if (const ast::Attr* pattern = program_.find(item.attrs, "swizzles")) {
    return add_swizzles(*pattern, row);
  }
  List<ast::ItemId> members;
  if (const auto* trait = std::get_if<ast::Trait>(&item.kind)) {
    row.entry.kind = Kind::Trait;
    row.entry.end = trait->brace - base;
    members = trait->items;
  } else if (const auto* impl = std::get_if<ast::Impl>(&item.kind)) {
    row.entry.kind = impl->trait ? Kind::TraitImpl : Kind::InherentImpl;
    row.entry.end = impl->brace - base;
    row.detail = heads_of(item, *impl);
    members = impl->items;
    if (impl->trait) {
      row.name =
          program_[program_[std::get<ast::Path>(program_[impl->trait].kind).segments].back().name];
    }
  } else if (const auto* module = std::get_if<ast::Module>(&item.kind)) {
    row.entry.kind = program_.find(item.attrs, "built_in_crate") ? Kind::Crate : Kind::Module;
    row.entry.begin = item.name.span.begin - base;
    row.entry.end = item.name.span.end - base;
    members = module->items;
  }
  const Kind kind = row.entry.kind;
  if (owner && (kind == Kind::Trait || kind == Kind::TraitImpl || kind == Kind::InherentImpl)) {
    fail(item.span, "a trait or an `impl` must stand at the top level");
  }
  const EntryId added = add(std::move(row));
  for (const ast::ItemId member : program_[members]) add_item(member, file, added);
}

/// `#[swizzles(xyz, 2)]` gives one declaration each name of two letters out of `xyz`.
void Indexer::add_swizzles(const ast::Attr& pattern, const Row& row) {
  const std::string_view letters = program_[program_[pattern.arguments][0].name];
  std::vector<std::string> names{""};
  for (auto left = std::get<ast::IntLit>(program_[pattern.arguments][1].value).value; left-- > 0;) {
    for (const std::string& start : std::exchange(names, {})) {
      for (const char letter : letters) names.push_back(start + letter);
    }
  }
  for (const std::string& name : names) add({row.entry, name});
}

// ---- `pub use` ----

void Indexer::add_export(const ast::Import& import, EntryId owner) {
  const std::span<const ast::Name> path = program_[import.path];
  std::vector<std::string_view> steps;
  for (const ast::Name name : path.subspan(import.name && program_[path[0]] != "crate" ? 0 : 1))
    steps.push_back(program_[name]);
  std::string target = fmt::format("{}", fmt::join(steps, " "));
  if (import.name) return add_export(std::string(program_[import.name]), std::move(target), owner);
  if (!target.empty()) target += ' ';
  for (const ast::ItemId id : items_of(source_of_glob(path))) {
    const ast::Item& item = program_[id];
    if (item.visibility != ast::Visibility::Public) continue;
    if (const auto* use = std::get_if<ast::Use>(&item.kind)) {
      for (const ast::Import& inner : program_[use->imports]) add_export(inner, owner);
    } else {
      const std::string name(program_[item.name]);
      add_export(name, target + name, owner);
    }
  }
}

void Indexer::add_export(std::string name, std::string target, EntryId owner) {
  const auto is_same = [&](const Row& row) {
    return row.entry.owner == owner && row.name == name && row.detail == target;
  };
  if (std::ranges::any_of(std::span(rows_).subspan(owner ? owner.index : 0), is_same)) return;
  add({{.owner = owner, .kind = Kind::Export, .is_public = true},
       std::move(name),
       std::move(target)});
}

ast::ItemId Indexer::source_of_glob(std::span<const ast::Name> path) const {
  if (path.size() == 1) {
    const auto file = std::ranges::find(files_, program_[path[0]], &File::stem);
    if (file == files_.end())
      fail(path[0].span, "name the items that this module has in Rust, or their file");
    return file->root;
  }
  const auto top = top_level_.find(program_[path[1]]);
  if (top == top_level_.end()) fail(path[1].span, "there is no such module");
  ast::ItemId module = top->second;
  for (const ast::Name name : path.subspan(2)) {
    const std::span<const ast::ItemId> items = items_of(module);
    const auto found = std::ranges::find_if(items, [&](ast::ItemId id) {
      return program_[id].name.symbol == name.symbol &&
             std::holds_alternative<ast::Module>(program_[id].kind);
    });
    if (found == items.end()) fail(name.span, "there is no such module");
    module = *found;
  }
  return module;
}

// ---- The types that an `impl` is for ----

std::string Indexer::heads_of(const ast::Item& item, const ast::Impl& impl) const {
  const auto& type = program_[impl.type].kind;
  if (std::holds_alternative<ast::ArrayType>(type)) return " [;] ";
  if (std::holds_alternative<ast::SliceType>(type)) return " [] ";
  if (std::holds_alternative<ast::TupleType>(type)) return " () ";
  if (std::holds_alternative<ast::RefType>(type)) return " & ";
  const auto* path = std::get_if<ast::Path>(&type);
  if (path == nullptr || path->qualifier) return "";
  std::string_view name = program_[program_[path->segments].back().name];
  // An `impl` for `V::Scalar` is for numbers.
  if (path->segments.size > 1 && name == "Scalar") name = "Numbers";
  for (const ast::GenericParam& parameter : program_[item.generics]) {
    if (program_[parameter.name] == name) return "";
  }
  if (const ast::Attr* each = program_.find(item.attrs, "each")) {
    if (const ast::Attr* variable = program_.find(each->arguments, name)) {
      name = program_[std::get<ast::Word>(variable->value).text];
    }
  }
  std::string heads = " ";
  return add_heads(name, heads) ? heads : "";
}

bool Indexer::add_heads(std::string_view name, std::string& heads) const {
  const auto found = top_level_.find(name);
  const auto* alias = found == top_level_.end()
                          ? nullptr
                          : std::get_if<ast::TypeAlias>(&program_[found->second].kind);
  if (alias == nullptr) {
    heads += fmt::format("{} ", name);
    return true;
  }
  const auto* list = std::get_if<ast::TupleType>(&program_[alias->type].kind);
  return list != nullptr && std::ranges::all_of(program_[list->elements], [&](ast::TypeId member) {
           return add_heads(sources_.text(program_[member].span), heads);
         });
}

// ---- Writing ----

std::string id_text(EntryId id) { return id ? fmt::format("EntryId({})", id.index) : "EntryId()"; }

std::string Indexer::tables() {
  std::map<std::string_view, EntryId> first_of_name;
  for (size_t i = rows_.size(); i-- > 0;) {
    if (rows_[i].name.empty()) continue;
    rows_[i].entry.next = std::exchange(first_of_name[rows_[i].name], EntryId(i));
  }
  std::string out = "constexpr EmbeddedFile kFiles[] = {\n";
  for (const SourceFile& file : sources_.files()) {
    out += fmt::format("{{\"{}\"sv, R\"gpu({})gpu\"sv}},\n", file.path(), file.text());
  }
  std::string words;
  std::map<std::string_view, size_t> places;
  const auto slice_of = [&](std::string_view text) {
    const auto [place, is_new] = places.try_emplace(text, words.size());
    if (is_new) words += text;
    return fmt::format("{{{}, {}}}", place->second, text.size());
  };
  out += "};\nconstexpr Library::Entry kEntries[] = {\n";
  for (const auto& [entry, name, detail] : rows_) {
    const std::string name_slice = slice_of(name);
    out += fmt::format("{{{}, {}, {}, {}, {}, {}, {}, Library::Kind({}), {}}},\n", entry.file,
                       entry.begin, entry.end, id_text(entry.owner), id_text(entry.next),
                       name_slice, slice_of(detail), static_cast<int>(entry.kind), entry.is_public);
  }
  out += fmt::format("}};\nconstexpr std::string_view kEntryWords = \"{}\"sv;\n", words);
  out += "constexpr EntryId kFirstEntriesByName[] = {\n";
  for (const auto& [name, first] : first_of_name) out += id_text(first) + ",\n";
  return out + "};\n";
}

}  // namespace
}  // namespace gpuc::sema

int main(int argc, char** argv) try {
  if (argc < 2) throw gpuc::Failure("usage: embed OUTPUT FILES...");
  gpuc::sema::Indexer indexer;
  for (int i = 2; i < argc; ++i) indexer.parse(argv[i]);
  indexer.index();
  if (std::ofstream(argv[1]) << indexer.tables() << std::flush) return 0;
  throw gpuc::Failure(fmt::format("cannot write {}", argv[1]));
} catch (const gpuc::Failure& failure) {
  fmt::print(stderr, "embed: {}\n", failure.what());
  return 1;
}
