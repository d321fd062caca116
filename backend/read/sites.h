// The instructions whose place in the control flow matters, because what they do depends on which
// lanes run them together, and the functions that reach such instructions through calls.
#pragma once

#include <optional>
#include <string>

#include "backend/read/module.h"

namespace gpuc::spirv {

enum class SiteKind : uint8_t {
  Subgroup,
  /// A control barrier. A memory barrier waits for nobody.
  Barrier,
  /// A derivative, or a sample whose level of detail comes from one.
  Derivative,
  Kill,
  Demote,
  Call,
};

std::optional<SiteKind> site_kind(spv::Op opcode);

/// "subgroup IAdd", "barrier", "kill" or "call helper": the same from any compiler.
std::string describe_site(const Module& module, const Instruction& instruction);

/// Its name, less the parameter types that glslang adds, or "%7" if it has none.
std::string function_name(const Module& module, uint32_t id);

/// Finds the subgroup operations, barriers and derivatives behind calls.
class LaneSensitivity {
 public:
  explicit LaneSensitivity(const Module& module);

  /// The instruction itself if it is such an operation, or one that the function it calls reaches.
  /// Otherwise null.
  const Instruction* operation_behind(const Instruction& instruction) const;

 private:
  const Module& module_;
  Store<FunctionId, const Instruction*> reached_;
};

}  // namespace gpuc::spirv
