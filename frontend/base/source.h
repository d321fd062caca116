// The text of every file in one compilation, and the way from a span back to a line and column.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/base/span.h"

namespace gpuc {

/// Both count from 1, and a column counts characters, not bytes.
struct LineColumn {
  uint32_t line = 0;
  uint32_t column = 0;
};

class SourceFile {
 public:
  /// As the user spelled it, or joined to that for a module.
  const std::string& path() const { return path_; }
  /// As saved, less a byte order mark. A NUL follows the last byte, which the lexer relies on.
  std::string_view text() const { return embedded_.empty() ? owned_ : embedded_; }
  bool is_library() const { return !embedded_.empty(); }
  /// It holds the value of an option, and is on no disk.
  bool is_option() const { return is_option_; }
  /// The offset of the file's first byte.
  uint32_t base() const { return base_; }

  LineColumn position(uint32_t offset) const;
  uint32_t line_of(uint32_t offset) const;
  uint32_t line_count() const;
  /// The span of a line, less its line ending.
  Span line(uint32_t number) const;

 private:
  friend class SourceMap;
  const std::vector<uint32_t>& line_starts() const;
  uint32_t characters_before(uint32_t offset) const;

  std::string path_;
  std::string owned_;
  std::string_view embedded_;
  uint32_t base_ = 0;
  bool is_option_ = false;
  /// These two are found on first use, as a clean build needs neither.
  mutable std::vector<uint32_t> line_starts_;
  /// The characters before each chunk of bytes, so that a place in a giant line is found at once.
  mutable std::vector<uint32_t> chunk_starts_;
};

/// Files never move, so views of their text last as long as the map.
class SourceMap {
 public:
  const SourceFile& add(std::string path, std::string text);
  /// A standard library file, whose text is part of the program and is not copied.
  const SourceFile& add_library(std::string path, std::string_view text);
  const SourceFile& add_option(std::string name, std::string text);

  /// The offset that the next file will start at.
  uint32_t end() const { return next_base_; }
  const std::deque<SourceFile>& files() const { return files_; }
  const SourceFile& file_of(Span span) const;
  std::string_view text(Span span) const;
  LineColumn position(Span span) const { return file_of(span).position(span.begin); }

 private:
  const SourceFile& place(SourceFile file);

  std::deque<SourceFile> files_;
  uint32_t next_base_ = 1;
};

}  // namespace gpuc
