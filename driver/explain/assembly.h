// Assembling forgets what a reader needs most: the names of the ids, and the line of each
// instruction. This finds both in the text again, and writes them into the module.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backend/spirv/read/module.h"

namespace gpuc::explain {

/// An instruction as it is written.
struct Statement {
  uint32_t line = 0;
  /// Its result, less the `%`.
  std::string_view result;
};

std::vector<Statement> statements_of(std::string_view assembly);

std::vector<std::string_view> lines_of(std::string_view text);

/// The module with an `OpName` for each id that has a name only in `assembly`. That text gave
/// `written`, from which the module was made.
std::vector<uint32_t> with_names(const spirv::Module& module, const spirv::Module& written,
                                 std::string_view assembly);

/// The module with an `OpLine` before each instruction of its blocks, in place of any that it had.
std::vector<uint32_t> with_lines(const spirv::Module& module, std::string_view assembly,
                                 std::string_view path);

/// The module that `assembly` gave, with both its lines and its names.
spirv::Module annotated(const spirv::Module& written, std::string_view assembly,
                        std::string_view path);

}  // namespace gpuc::explain
