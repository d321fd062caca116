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

std::string_view Library::Entry::name() const { return kEntryNames.substr(name_begin, name_size); }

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

ast::ItemId Library::item(EntryId id, ast::Program& program, Diagnostics& diagnostics) {
  ast::ItemId& parsed = parsed_[id];
  if (parsed) return parsed;
  const SourceFile& file = *files_[entry(id).file];
  const Span span{file.base() + entry(id).begin, file.base() + entry(id).end};
  const ast::ItemId root = parse_part(file, span, program, diagnostics);
  const auto items = program[std::get<ast::Module>(program[root].kind).items];
  if (items.size() != 1) {
    throw InternalError(fmt::format("{}:{}: the index of the standard library has no one item here",
                                    file.path(), file.line_of(span.begin)));
  }
  return parsed = items.front();
}

}  // namespace gpuc::sema
