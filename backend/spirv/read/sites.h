// The instructions whose place in the control flow matters, because what they do depends on which
// lanes run them together, and the functions that reach such instructions through calls.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/spirv/read/module.h"

namespace gpuc::spirv {

enum class SiteKind : uint8_t {
  Subgroup,
  /// A control barrier. A memory barrier waits for nobody.
  Barrier,
  /// A derivative, or a sample whose level of detail comes from one.
  Derivative,
  /// Any end of the invocation but a return.
  Kill,
  Demote,
  /// It emits a vertex, counts a mesh's outputs, calls another shader or moves a ray query on.
  Pipeline,
  Call,
};

std::optional<SiteKind> site_kind(spv::Op opcode);

/// "subgroup IAdd", "barrier", "kill" or "call helper": the same from any compiler.
std::string describe_site(const Module& module, const Instruction& instruction);

/// "%7", or "%name" if it has one.
std::string id_name(const Module& module, uint32_t id);

/// Its name, less the parameter types that glslang adds, or "%7" if it has none.
std::string function_name(const Module& module, uint32_t id);

/// Finds sites of some kinds, also behind calls.
class SiteFinder {
 public:
  SiteFinder(const Module& module, std::vector<SiteKind> kinds);

  /// The instruction itself if it is such a site, or one that the function it calls reaches.
  /// Otherwise null.
  const Instruction* behind(const Instruction& instruction) const;

 private:
  bool is_sought(const Instruction& instruction) const;

  const Module& module_;
  std::vector<SiteKind> kinds_;
  Store<FunctionId, const Instruction*> reached_;
};

}  // namespace gpuc::spirv
