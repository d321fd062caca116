// Parsing all of the standard library would cost more than compiling a usual shader, so it is only
// indexed by name, and an item is parsed when something first asks for it.
//
// The index looks at the start of each line and no further. It relies on the layout that rustfmt
// gives: an item starts in the first column, and a member of an `impl` in the fifth.
#pragma once

#include <array>
#include <string_view>

#include "frontend/context.h"
#include "frontend/syntax/ast.h"

namespace gpuc::sema {

using EntryId = Id<struct EntryTag>;

class Library {
 public:
  /// An item, a member of an `impl`, or the header of an `impl`, which has no name.
  struct Entry {
    std::string_view name;
    const SourceFile* file;
    Span span;       ///< with its comments and attributes
    EntryId header;  ///< of a member
    EntryId next_in_bucket;
    bool is_public = false;
    bool is_type = false;
  };

  /// Adds the library's files to `sources`.
  explicit Library(SourceMap& sources);

  const Store<EntryId, Entry>& entries() const { return entries_; }
  /// The entries of one name, in the order written.
  EntryId first(std::string_view name) const;
  EntryId next(EntryId id) const;

  /// Each call parses it anew.
  ast::ItemId parse(EntryId id, ast::Program& program, Diagnostics& diagnostics) const;

 private:
  static constexpr size_t kBuckets = 1024;
  static size_t bucket_of(std::string_view name);
  EntryId find_from(EntryId id, std::string_view name) const;
  void index(const SourceFile& file);

  Store<EntryId, Entry> entries_;
  std::array<EntryId, kBuckets> buckets_;
};

}  // namespace gpuc::sema
