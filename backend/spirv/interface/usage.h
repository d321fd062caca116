// What an entry point's code does with a variable: which parts it picks out, and whether it writes.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backend/spirv/interface/interface.h"
#include "backend/spirv/read/module.h"

namespace gpuc::run {

struct VariableUse {
  bool written = false;
  bool compared = false;
  bool samples_integers = false;
};

class Usage {
 public:
  Usage(const spirv::Module& module, const spirv::EntryPoint& entry);

  /// Whether the entry point depends on this variable, constant or type, however indirectly.
  bool reaches(uint32_t id) const { return reached_.contains(id); }

  /// Follows the variable through pointers, values and calls, and marks the parts of `type` that
  /// are accessed. `type` is the pointee's, or null for an image or sampler.
  VariableUse follow(uint32_t variable, DataType* type) const;

 private:
  /// Whether it points into a function's own variable.
  bool is_local(uint32_t id) const;
  DataType* descend(DataType* type, std::span<const uint32_t> indices, bool literal) const;

  const spirv::Module& module_;
  std::unordered_set<uint32_t> reached_;
  std::unordered_map<uint32_t, std::vector<const spirv::Instruction*>> users_;
};

}  // namespace gpuc::run
