// What the compiler knows about one place in a shader. An offset is one of its `SourceMap`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/lsp/variation.h"

namespace gpuc::lsp {

struct Hover {
  Span span;
  std::string markdown;
};

/// The type or signature, the comment, and whether the value varies across lanes.
std::optional<Hover> hover(const Compilation& shader, const Variations& variations,
                           uint32_t offset);

/// Where the name at this offset is declared. Nowhere if it is built in, or is no name.
Span definition(const Compilation& shader, uint32_t offset);

/// Nothing unless the name of a type ends at this offset.
TypeId type_named_at(const Compilation& shader, uint32_t end);

struct MergeHint {
  Span loop;
  std::string label;
};

/// One for each loop of the user's functions. It belongs after the loop.
std::vector<MergeHint> merge_hints(const Compilation& shader);

/// The user's bodies that may hold this offset: that of a function or constant, and those around
/// it.
std::vector<const Body*> bodies_at(const Compilation& shader, uint32_t offset);

/// An editor's cursor is between characters, so the end of a span counts as in it.
inline bool touches(Span span, uint32_t offset) {
  return span && span.begin <= offset && offset <= span.end;
}

}  // namespace gpuc::lsp
