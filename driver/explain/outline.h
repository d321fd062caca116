// A module's structure as indented pseudo-code, which the terminal and the page both show.
#pragma once

#include <string>
#include <vector>

#include "backend/spirv/read/structure.h"
#include "driver/explain/subject.h"

namespace gpuc::explain {

struct OutlineRow {
  uint32_t depth = 0;
  /// "loop {", "%7: subgroup IAdd", "break".
  std::string code;
  /// "merge %9, continue target %8".
  std::string note;
  LineId line;
  /// The label of the block that it is about, if any.
  uint32_t block = 0;
  bool is_early_exit = false;
};

/// A statement is cut to `columns`, and a condition to a few more.
std::vector<OutlineRow> outline(const spirv::Module& module, const spirv::Function& function,
                                const spirv::Structure& structure, const Source& source,
                                size_t columns);

/// For each block, what the merge instructions make it: "loop header", "merge of if %7".
Store<spirv::BlockId, std::vector<std::string>> roles_of(const spirv::Module& module,
                                                         const spirv::Function& function);

/// "loop", "if" or "switch".
std::string_view construct_word(const spirv::Block& header);

/// Such as "break", "kill" or "terminate ray", for a block whose terminator is `end`.
std::string exit_word(const spirv::Module& module, spirv::ExitKind kind,
                      const spirv::Instruction& end);

/// The sites of a block that are worth a reader's notice, in order: all but a kill, which is
/// shown as its exit.
std::vector<const spirv::Instruction*> notable_sites(const spirv::Block& block);

/// "%7" or "%name", safe to print.
std::string block_name(const spirv::Module& module, uint32_t label);

}  // namespace gpuc::explain
