// Small changes to a module, of the kinds that a slip of one token makes. A search that finds them
// would probably find a real slip nearby.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/compare/code/flow.h"

namespace gpuc::compare {

struct Change {
  spirv::InstructionId instruction;
  /// "`<` to `<=`".
  std::string text;
  /// Which word of the module changes, and what it becomes.
  uint32_t offset = 0;
  uint32_t word = 0;
  /// If this is set, the word becomes the id of a new constant of this type, with `word` as bits.
  uint32_t constant_type = 0;
};

/// In the order of the module.
std::vector<Change> possible_changes(const Flow& flow);

/// The words of a module that is as valid as this one.
std::vector<uint32_t> changed(const spirv::Module& module, const Change& change);

}  // namespace gpuc::compare
