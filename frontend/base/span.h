#pragma once

#include <compare>
#include <cstdint>

namespace gpuc {

/// The bytes `[begin, end)` of a `SourceMap`, in which each file has its own range of offsets.
/// No file holds offset 0, so a default span is nowhere, and is false.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;

  explicit operator bool() const { return begin != 0; }
  Span to(Span last) const { return {begin, last.end}; }
  /// The closing brace, or whichever byte comes last.
  Span last() const { return end > begin ? Span{end - 1, end} : *this; }
  bool contains(Span inner) const { return begin <= inner.begin && inner.end <= end; }
  auto operator<=>(const Span&) const = default;
};

}  // namespace gpuc
