// The items that completion can offer, by what they follow.
#pragma once

#include <map>
#include <string>

#include "driver/compile/stages.h"
#include "driver/lsp/outline.h"

namespace gpuc::lsp {

struct Completion {
  std::string label;
  Kind kind;
  std::string detail;
  std::string doc;
};

/// The key is a module's name, a type's `key_of`, or "" for the names that stand alone.
using Catalogue = std::multimap<std::string, Completion, std::less<>>;

/// What the members of a type are filed under: `Vec3`, `Image`, `RuntimeArray`, or `[`.
std::string key_of(std::string_view type);

/// Parses the whole standard library.
Catalogue library_catalogue();
/// The user's items, as they are seen from an offset.
Catalogue user_catalogue(const Compilation& shader, uint32_t cursor);

}  // namespace gpuc::lsp
