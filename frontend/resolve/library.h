// Parsing all of the standard library would cost more than compiling a usual shader, so an item is
// parsed when something first asks for it. stdlib/embed.cpp indexes the items while gpuc is built.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/syntax/ast.h"
#include "frontend/values/context.h"

namespace gpuc::sema {

using EntryId = Id<struct EntryTag>;

class Library {
 public:
  enum class Kind : uint8_t {
    Type,   ///< a struct, enum or alias
    Value,  ///< a function or constant
    Trait,
    InherentImpl,  ///< It has no name.
    TraitImpl,     ///< It has the name of its trait.
    Module,        ///< Its text is only its name.
    Crate,         ///< a module that a path may start with
    Export,        ///< a name that a `pub use` gives; it has no text
  };

  /// A slice of the one string that holds the names and details of all entries.
  struct Words {
    uint32_t begin;
    uint32_t size;
  };

  /// An item, or a member of a module, a trait or an `impl`. The text of the last two ends before
  /// their `{`. An entry holds no pointer, so the loader has nothing to relocate.
  struct Entry {
    uint32_t file;
    uint32_t begin;  ///< in its file, with its comments and attributes
    uint32_t end;
    EntryId owner;  ///< of a member; the members follow their owner
    EntryId next;   ///< of the same name, in the order written
    Words name_words;
    Words detail_words;
    Kind kind;
    bool is_public;

    std::string_view name() const;
    /// For an `Export`, this is the path of its item, as in `glam f32`. For an `impl`, it is the
    /// outermost layers of the types that it is for, as in ` Vec2 [] `, or empty if any may do.
    std::string_view detail() const;
    bool is_module() const { return kind == Kind::Module || kind == Kind::Crate; }
  };

  /// Adds the library's files to `sources`.
  explicit Library(SourceMap& sources);

  static std::span<const Entry> entries();
  static const Entry& entry(EntryId id) { return entries()[id.index]; }
  static EntryId first(std::string_view name);

  Span span(EntryId id) const;
  /// Parses the entry, unless that has been done.
  ast::ItemId item(EntryId id, ast::Program& program, Diagnostics& diagnostics);

 private:
  std::vector<const SourceFile*> files_;
  std::unordered_map<EntryId, ast::ItemId> parsed_;
};

}  // namespace gpuc::sema
