// What an editor is told of the names in a shader.
#pragma once

#include "frontend/syntax/ast.h"
#include "frontend/types/type.h"

namespace gpuc {

namespace sema {
using DefId = Id<struct DefTag>;
}

/// A name in the user's text that is no local variable, and what it names.
struct NameUse {
  Span span;
  /// The name where it is declared. It is nowhere for what is built in.
  Span definition;
  /// Optional: the item that it names, or the struct or enum of its field or variant.
  ast::ItemId item;
  /// Optional: the type that it names, or that of the field, variant or constant.
  TypeId type;
};

/// The code at `use` needs the item that has the offset `target` in it.
struct Mention {
  Span use;
  uint32_t target;
  /// The name at `use` was not found, and the target is text that might have declared it.
  bool is_guess = false;
};

/// What `Reachability` follows.
struct Mentions {
  std::vector<Mention> all;
  /// The name at which each import failed. Its error counts only if the import is used.
  std::vector<Span> failed_imports;
};

}  // namespace gpuc
