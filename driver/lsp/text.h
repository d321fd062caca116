// An editor names a file by URI, and a place by its line and a count of UTF-16 units. The compiler
// has paths and byte offsets.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuc::lsp {

/// Both count from 0.
struct Position {
  uint32_t line = 0;
  uint32_t character = 0;
  auto operator<=>(const Position&) const = default;
};

struct Range {
  Position start;
  Position end;
};

/// The text must outlive it. A line ends with "\n", "\r\n" or "\r".
class LineIndex {
 public:
  explicit LineIndex(std::string_view text);

  Position position(size_t offset) const;
  /// A position past the end of its line, or of the text, is at that end.
  size_t offset(Position position) const;

 private:
  std::string_view text_;
  std::vector<uint32_t> starts_;
  /// For each line: its bytes are its characters.
  std::vector<bool> is_ascii_;
};

void apply_edit(std::string& text, Range range, std::string_view replacement);

/// An editor's text may hold half of a surrogate pair, or bytes that are not UTF-8, and a JSON
/// parser refuses both. This puts U+FFFD for each, so that the editor's positions still hold.
std::string with_whole_characters(std::string_view json);

bool is_word_character(char c);
/// The name or number with which the text ends, if any.
std::string_view last_word(std::string_view text);

/// A URI of another scheme than `file`, as an unsaved document has, serves as its own path.
std::string path_of_uri(std::string_view uri);
std::string uri_of_path(std::string_view path);
/// With no `.` or `..` in it, so that one file has one spelling.
std::string normal_path(const std::string& path);

}  // namespace gpuc::lsp
