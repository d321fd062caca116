// The lines of the user's files, and those of them that some instructions came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backend/spirv/read/module.h"
#include "frontend/base/id.h"

namespace gpuc::explain {

struct SourceLine;
/// What ties the panes, the graph and the timeline together.
using LineId = Id<SourceLine>;

struct SourceLine {
  /// A place in `Source::files`.
  uint32_t file = 0;
  uint32_t number = 0;
  /// Safe to print.
  std::string text;
};

/// This is what to show for some instructions, and the line that they came from.
struct Quote {
  LineId line;
  std::string text;
};

/// The user's files, one after another. For bare SPIR-V it is the assembly.
struct Source {
  struct File {
    std::string path;
    LineId first;
    uint32_t lines = 0;
  };
  std::vector<File> files;
  Store<LineId, SourceLine> lines;
  bool is_assembly = false;

  void add(std::string path, std::string_view text);
  /// None for a line of some other file, such as the library's.
  LineId find(std::string_view path, uint32_t number) const;
  LineId line_of(const spirv::Module& module, const spirv::Instruction& instruction) const;
  /// The lines that a run of instructions came from, each once, in the order in which they appear.
  std::vector<LineId> lines_of(const spirv::Module& module,
                               std::span<const spirv::Instruction> instructions) const;
  /// Those of them that say what the instructions do: no lone brace, no parameter, and not the head
  /// of a loop that they only branch to.
  std::vector<LineId> telling_lines(const spirv::Module& module,
                                    std::span<const spirv::Instruction> instructions) const;
  /// These are the texts of those lines. Once a module is rebuilt, its assembly no longer says what
  /// the instructions are, and `spelling` must have each one's own text.
  std::vector<Quote> quotes(const spirv::Module& module,
                            std::span<const spirv::Instruction> instructions,
                            std::span<const std::string> spelling) const;
  /// Without its indentation, and cut to this many columns.
  std::string excerpt(LineId line, size_t columns) const;
  /// "a.gpu:7".
  std::string place(LineId line) const;
};

/// The text, cut with an ellipsis if it takes more columns than this.
std::string shortened(std::string_view text, size_t columns);

}  // namespace gpuc::explain
