// Changes to the user's module, by which a run learns what Vulkan has no call for: a vertex
// shader's outputs, and whether the driver let every loop finish.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/spirv/interface/interface.h"
#include "backend/spirv/read/module.h"
#include "backend/spirv/structurize/editor.h"

namespace gpuc::vulkan {

/// Appends an instruction that has a result to `code`, and gives its id.
uint32_t append_value(spirv::ModuleEditor& editor, run::Words& code, spv::Op opcode, uint32_t type,
                      std::initializer_list<uint32_t> operands);

/// Appends what turns a scalar into 32-bit words, and gives their ids: two for 64 bits, the low one
/// first, and otherwise one, to which a narrow number is widened.
run::Words words_of_scalar(spirv::ModuleEditor& editor, run::Words& code, uint32_t id,
                           uint32_t type);

/// A storage buffer of words that is added to a module, for all its entry points.
class AddedBuffer {
 public:
  AddedBuffer(spirv::ModuleEditor& editor, run::Slot slot);

  /// These append an instruction to `code`, and give its id. `index` is an id in the first, and a
  /// number in the second, as is `operand`.
  uint32_t word(run::Words& code, uint32_t index);
  uint32_t atomic(run::Words& code, spv::Op opcode, uint32_t index, uint32_t operand);
  /// Here `operand` is an id.
  uint32_t atomic_with(run::Words& code, spv::Op opcode, uint32_t index, uint32_t operand);

 private:
  spirv::ModuleEditor& editor_;
  uint32_t to_word_ = 0;
  uint32_t variable_ = 0;
};

/// A vertex shader that writes its outputs to transform feedback buffer 0. It sets a point size,
/// without which points may not be drawn.
struct Capture {
  spirv::Module module;
  /// Words for each vertex.
  uint32_t stride = 0;
  /// Where each of the interface's `outputs` and `built_in_outputs` begins among them, if it is
  /// used.
  std::vector<uint32_t> outputs;
  std::vector<uint32_t> built_ins;
};

Capture capture_outputs(const spirv::Module& module, const run::Interface& vertex);

/// Older versions of lavapipe give a subgroup 65,535 turns for all its loops together. When those
/// are spent, each loop ends after one turn, and the shader goes on as if nothing were wrong. So
/// one more loop, as an invocation ends, shows whether any before it was cut short:
///
///     unfinished += 1;  main();  if a loop of `turns` turns takes them all { unfinished -= 1; }
///
/// The storage buffer at `slot` holds `turns` and then `unfinished`.
spirv::Module watch_loops(const spirv::Module& module, const run::Interface& entry, run::Slot slot);

}  // namespace gpuc::vulkan
