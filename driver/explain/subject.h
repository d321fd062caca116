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
#include "driver/explain/source.h"
#include "driver/explain/variables.h"
#include "driver/run/load.h"

namespace gpuc::explain {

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
  /// This is false if the variables are whatever `module` names.
  bool has_source_variables = false;
  std::optional<Twin> twin;

  bool is_rejected() const;
};

/// What the subject is loaded for.
enum class Medium : uint8_t { Terminal, Picture, Page };

/// Prints a `.gpu` file's diagnostics, and gives nothing if they left no module to explain. Throws
/// a `Failure` for a module that is invalid for some reason other than its control flow.
std::optional<Subject> load_subject(const std::string& path, const run::LoadOptions& options,
                                    Medium medium);

/// This is the text of each instruction.
std::vector<std::string> spelling_of(const spirv::Module& module);

/// Less the instructions that only carry source text and lines.
std::vector<StageLine> disassembly(const spirv::Module& module, const Source& source);

}  // namespace gpuc::explain
