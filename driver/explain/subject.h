// The shader that is being explained, in whatever language it came: its source, its SPIR-V with a
// source line for each instruction, the stages between, and what is wrong with it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/spirv/read/module.h"
#include "driver/explain/file_names.h"
#include "driver/run/load.h"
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
  /// Without its indentation, and cut to this many columns.
  std::string excerpt(LineId line, size_t columns) const;
  /// "a.gpu:7".
  std::string place(LineId line) const;
};

/// A line of the THIR, the MIR or the disassembly.
struct StageLine {
  std::string text;
  LineId origin;
  /// The label of its block, in the disassembly.
  uint32_t block = 0;
};

/// Between two labels.
using Edge = std::pair<uint32_t, uint32_t>;

/// A diagnostic of the compiler, or a rule of structured control flow that the module breaks.
struct Problem {
  bool is_error = true;
  std::string code;
  /// As the terminal shows it.
  std::string text;
  LineId line;
  /// What to mark on the graph: the label of the block at fault, those of others, and edges.
  uint32_t block = 0;
  std::vector<uint32_t> related;
  std::vector<Edge> edges;
};

struct Subject {
  /// This is the name to show, as are those in `source` and in `module`.
  std::string path;
  /// These are the paths by which the shader's files were read.
  std::vector<std::string> files;
  run::Language language = run::Language::Spirv;
  Source source;
  std::vector<StageLine> thir;
  std::vector<StageLine> mir;
  spirv::Module module;
  /// False if the module breaks rules of structured control flow, which `problems` then lists.
  bool is_structured = true;
  std::vector<Problem> problems;

  bool is_rejected() const;
};

/// Prints a `.gpu` file's diagnostics, and gives nothing if they left no module to explain. Throws
/// a `Failure` for a module that is invalid for some reason other than its control flow.
std::optional<Subject> load_subject(const std::string& path, const run::LoadOptions& options,
                                    Naming naming);

/// The text, cut with an ellipsis if it takes more columns than this.
std::string shortened(std::string_view text, size_t columns);

/// Less the instructions that only carry source text and lines.
std::vector<StageLine> disassembly(const spirv::Module& module, const Source& source);

}  // namespace gpuc::explain
