#include "frontend/resolve/library.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/error.h"
#include "frontend/syntax/parse.h"

namespace gpuc::sema {
namespace {

using namespace std::string_view_literals;

struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};
#include "stdlib/files.inc"

}  // namespace

std::string_view Library::Entry::name() const {
  return {kEntryWords.data() + name_words.begin, name_words.size};
}

std::string_view Library::Entry::detail() const {
  return {kEntryWords.data() + detail_words.begin, detail_words.size};
}

Library::Library(SourceMap& sources) {
  files_.reserve(std::size(kFiles));
  for (const EmbeddedFile& file : kFiles) {
    files_.push_back(&sources.add_library(std::string(file.path), file.text));
  }
}

std::span<const Library::Entry> Library::entries() { return kEntries; }

EntryId Library::first(std::string_view name) {
  const auto name_of = [](EntryId id) { return entry(id).name(); };
  const EntryId* found = std::ranges::lower_bound(kFirstEntriesByName, name, {}, name_of);
  return found != std::end(kFirstEntriesByName) && name_of(*found) == name ? *found : EntryId();
}

Span Library::span(EntryId id) const {
  const uint32_t base = files_[entry(id).file]->base();
  return {base + entry(id).begin, base + entry(id).end};
}

ast::ItemId Library::item(EntryId id, ast::Program& program, Diagnostics& diagnostics) {
  ast::ItemId& parsed = entry_for(parsed_, id);
  if (parsed) return parsed;
  const SourceFile& file = *files_[entry(id).file];
  const ast::ItemId root = parse_part(file, span(id), program, diagnostics);
  const auto items = program[std::get<ast::Module>(program[root].kind).items];
  if (items.size() != 1) {
    throw InternalError(fmt::format("{}:{}: the index of the standard library has no one item here",
                                    file.path(), file.line_of(span(id).begin)));
  }
  // One declaration stands for many swizzles, each of which has its name from the index.
  ast::Name& name = program.items[items.front()].name;
  if (name && program[name] != entry(id).name()) {
    name.symbol = program.symbols.intern(entry(id).name());
  }
  return parsed = items.front();
}

}  // namespace gpuc::sema
