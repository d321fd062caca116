// Runs while gpuc is built: `embed OUTPUT FILES...` parses the library, and writes its text and an
// index of its items as C++ tables, so that a compilation starts at the same speed however large
// the library is.
#include <fmt/format.h>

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

class Indexer {
 public:
  void add_file(const std::filesystem::path& path);
  std::string tables();

 private:
  void add_item(ast::ItemId id, const SourceFile& file, EntryId owner);
  /// Where the item's comments and attributes start.
  uint32_t start_of(const ast::Item& item, const SourceFile& file) const;

  std::deque<std::string> texts_;
  SourceMap sources_;
  ast::Program program_;
  std::vector<Library::Entry> entries_;
  std::vector<std::string_view> names_;
};

void Indexer::add_file(const std::filesystem::path& path) {
  std::string& text = texts_.emplace_back(read_file(path));
  // The C++ compiler would drop them from the literal, and so move every place.
  std::erase(text, '\r');
  const SourceFile& file = sources_.add_library("stdlib/" + path.filename().string(), text);
  Diagnostics diagnostics;
  const ast::ItemId root = parse_file(file, program_, diagnostics);
  if (const std::vector<Diagnostic> errors = diagnostics.finish(); !errors.empty()) {
    throw Failure(fmt::format("{}:{}: {}", path.string(),
                              file.line_of(errors.front().primary.span.begin),
                              errors.front().message));
  }
  for (const ast::ItemId item : program_[std::get<ast::Module>(program_[root].kind).items]) {
    add_item(item, file, {});
  }
}

uint32_t Indexer::start_of(const ast::Item& item, const SourceFile& file) const {
  if (item.doc) return item.doc.begin - file.base();
  if (item.attrs.empty()) return item.span.begin - file.base();
  return file.text().rfind('#', program_[item.attrs].front().span.begin - file.base());
}

void Indexer::add_item(ast::ItemId id, const SourceFile& file, EntryId owner) {
  const ast::Item& item = program_[id];
  // A `use` at the top level puts one variant in the prelude.
  const auto* use = std::get_if<ast::Use>(&item.kind);
  const bool is_value = use != nullptr || std::holds_alternative<ast::Function>(item.kind) ||
                        std::holds_alternative<ast::Const>(item.kind);
  Library::Entry entry{.file = static_cast<uint32_t>(texts_.size() - 1),
                       .begin = start_of(item, file),
                       .end = item.span.end - file.base(),
                       .owner = owner,
                       .kind = is_value ? Library::Kind::Value : Library::Kind::Type,
                       .is_public = item.visibility == ast::Visibility::Public};
  ast::Name name = use != nullptr ? program_[use->imports].front().name : item.name;
  List<ast::ItemId> members;
  if (const auto* trait = std::get_if<ast::Trait>(&item.kind)) {
    entry.kind = Library::Kind::Trait;
    entry.end = trait->brace - file.base();
    members = trait->items;
  } else if (const auto* impl = std::get_if<ast::Impl>(&item.kind)) {
    entry.kind = impl->trait ? Library::Kind::TraitImpl : Library::Kind::InherentImpl;
    entry.end = impl->brace - file.base();
    members = impl->items;
    if (impl->trait) {
      name = program_[std::get<ast::Path>(program_[impl->trait].kind).segments].back().name;
    }
  }
  const EntryId added(entries_.size());
  entries_.push_back(entry);
  names_.push_back(name ? program_[name] : "");
  for (const ast::ItemId member : program_[members]) add_item(member, file, added);
}

std::string id_text(EntryId id) { return id ? fmt::format("EntryId({})", id.index) : "EntryId()"; }

std::string Indexer::tables() {
  std::map<std::string_view, EntryId> first_of_name;
  for (size_t i = entries_.size(); i-- > 0;) {
    if (!names_[i].empty()) entries_[i].next = std::exchange(first_of_name[names_[i]], EntryId(i));
  }
  std::string out = "constexpr EmbeddedFile kFiles[] = {\n";
  for (const SourceFile& file : sources_.files()) {
    out += fmt::format("{{\"{}\"sv, R\"gpu({})gpu\"sv}},\n", file.path(), file.text());
  }
  out += "};\nconstexpr Library::Entry kEntries[] = {\n";
  std::string names;
  for (size_t i = 0; const Library::Entry& entry : entries_) {
    out +=
        fmt::format("{{{}, {}, {}, {}, {}, {}, {}, Library::Kind({}), {}}},\n", entry.file,
                    entry.begin, entry.end, id_text(entry.owner), id_text(entry.next), names.size(),
                    names_[i].size(), static_cast<int>(entry.kind), entry.is_public);
    names += names_[i++];
  }
  out += fmt::format("}};\nconstexpr std::string_view kEntryNames = \"{}\"sv;\n", names);
  out += "constexpr EntryId kFirstEntriesByName[] = {\n";
  for (const auto& [name, first] : first_of_name) out += id_text(first) + ",\n";
  return out + "};\n";
}

}  // namespace
}  // namespace gpuc::sema

int main(int argc, char** argv) try {
  if (argc < 2) throw gpuc::Failure("usage: embed OUTPUT FILES...");
  gpuc::sema::Indexer indexer;
  for (int i = 2; i < argc; ++i) indexer.add_file(argv[i]);
  if (std::ofstream(argv[1]) << indexer.tables() << std::flush) return 0;
  throw gpuc::Failure(fmt::format("cannot write {}", argv[1]));
} catch (const gpuc::Failure& failure) {
  fmt::print(stderr, "embed: {}\n", failure.what());
  return 1;
}
