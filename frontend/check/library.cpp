#include "frontend/check/library.h"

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
constexpr EmbeddedFile kFiles[] = {
#include "stdlib/files.inc"
};

constexpr std::string_view kMemberIndent = "    ";

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// Removes the word that `line` starts with, and the space after it.
std::string_view take_word(std::string_view& line) {
  const size_t size = std::ranges::find_if_not(line, is_word_character) - line.begin();
  const std::string_view word = line.substr(0, size);
  line.remove_prefix(std::min(size + 1, line.size()));
  return word;
}

std::string_view skip_attributes(std::string_view line) {
  while (line.starts_with("#[")) {
    const size_t end = line.find("] ");
    line = end == std::string_view::npos ? "" : line.substr(end + 2);
  }
  return line;
}

/// Reads the name from the line on which an item's keyword stands.
void read_head(std::string_view line, Library::Entry& entry) {
  for (;;) {
    const std::string_view word = take_word(line);
    if (word == "pub") {
      entry.is_public = true;
    } else if (word == "type" || word == "struct" || word == "enum" || word == "mod") {
      entry.is_type = true;
    } else if (word != "fn" && word != "const" && word != "unsafe") {
      entry.name = word;
      return;
    }
  }
}

}  // namespace

Library::Library(SourceMap& sources) {
  entries_.reserve(kBuckets);
  for (const EmbeddedFile& file : kFiles) {
    index(sources.add_library(std::string(file.path), file.text));
  }
  for (uint32_t i = entries_.size(); i-- > 0;) {
    Entry& entry = entries_[EntryId(i)];
    if (entry.name.empty()) continue;
    entry.next_in_bucket = std::exchange(buckets_[bucket_of(entry.name)], EntryId(i));
  }
}

void Library::index(const SourceFile& file) {
  const std::string_view text = file.text();
  EntryId header;      // of the `impl` that the line is in
  uint32_t start = 0;  // of the comments and attributes that wait for their item
  for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    std::string_view line = text.substr(at, end - at);
    const Span span{static_cast<uint32_t>(file.base() + at),
                    static_cast<uint32_t>(file.base() + end)};
    if (header && line.starts_with('}')) {
      header = {};
      continue;
    }
    if (header && line.starts_with(kMemberIndent)) line.remove_prefix(kMemberIndent.size());
    if (line.empty() || line[0] == '\r') continue;
    if (line[0] == '/') {
      if (start == 0 && line.starts_with("///")) start = span.begin;
      continue;
    }
    if (line[0] != '#' && !is_word_character(line[0])) {
      if (!entries_.empty()) entries_[EntryId(entries_.size() - 1)].span.end = span.end;
      continue;
    }
    if (start == 0) start = span.begin;
    const std::string_view head = skip_attributes(line);
    if (head.empty()) continue;

    Entry entry{.file = &file, .span = {std::exchange(start, 0), span.end}, .header = header};
    if (head.starts_with("impl")) {
      entry.span.end = span.begin + line.rfind('{');
      header = entries_.add(entry);
    } else {
      read_head(head, entry);
      entries_.add(entry);
    }
  }
}

size_t Library::bucket_of(std::string_view name) {
  return std::hash<std::string_view>()(name) % kBuckets;
}

EntryId Library::find_from(EntryId id, std::string_view name) const {
  while (id && entries_[id].name != name) id = entries_[id].next_in_bucket;
  return id;
}

EntryId Library::first(std::string_view name) const {
  return find_from(buckets_[bucket_of(name)], name);
}

EntryId Library::next(EntryId id) const {
  return find_from(entries_[id].next_in_bucket, entries_[id].name);
}

ast::ItemId Library::parse(EntryId id, ast::Program& program, Diagnostics& diagnostics) const {
  const Entry& entry = entries_[id];
  const ast::ItemId root = parse_part(*entry.file, entry.span, program, diagnostics);
  const auto items = program[std::get<ast::Module>(program[root].kind).items];
  if (items.size() != 1) {
    throw InternalError(fmt::format("{}:{}: the index of the standard library has no one item here",
                                    entry.file->path(), entry.file->line_of(entry.span.begin)));
  }
  return items.front();
}

}  // namespace gpuc::sema
