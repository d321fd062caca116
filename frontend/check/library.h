// Parsing all of the standard library would cost more than compiling a usual shader, so an item is
// parsed when something first asks for it. stdlib/embed.cpp indexes the items while gpuc is built.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "frontend/context.h"
#include "frontend/syntax/ast.h"

namespace gpuc::sema {

using EntryId = Id<struct EntryTag>;

class Library {
 public:
  /// An item, a member of an `impl`, or the header of an `impl`, which has no name. It holds no
  /// pointer, so the loader has nothing to relocate.
  struct Entry {
    uint32_t file;
    uint32_t begin;  ///< in its file, with its comments and attributes
    uint32_t end;
    EntryId header;  ///< of a member
    EntryId next;    ///< of the same name, in the order written
    uint32_t name_begin;
    uint16_t name_size;
    bool is_public;
    bool is_type;

    std::string_view name() const;
  };

  /// Adds the library's files to `sources`.
  explicit Library(SourceMap& sources);

  static std::span<const Entry> entries();
  static const Entry& entry(EntryId id) { return entries()[id.index]; }
  static EntryId first(std::string_view name);

  /// Each call parses it anew.
  ast::ItemId parse(EntryId id, ast::Program& program, Diagnostics& diagnostics) const;

 private:
  std::vector<const SourceFile*> files_;
};

}  // namespace gpuc::sema
