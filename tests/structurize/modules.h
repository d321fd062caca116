// Small steps that the tests of this folder share.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "backend/spirv/read/module.h"
#include "backend/spirv/structurize/editor.h"
#include "backend/spirv/tools/spirv_tools.h"

namespace gpuc::test {

using spirv::Words;

inline spirv::Module read(Words words) { return spirv::Module::read("test", std::move(words)); }

inline spirv::Module assemble(const std::string& text) {
  return read(spirv::assemble("test", text, TargetEnv::Vulkan12));
}

/// What the validator says. Empty for a valid module.
inline std::string complaint(std::span<const uint32_t> words) {
  const spirv::LayoutFeatures any_layout{true, true};
  return spirv::validate(words, TargetEnv::Vulkan12, any_layout).value_or("");
}

/// A line for each block, such as "7: merge 9 continue 8 OpBranch 8", to show with a failure.
inline std::string control_flow(const spirv::Module& module) {
  std::string text;
  for (const spirv::Function& function : module.functions) {
    const auto name = [&](spirv::BlockId id) { return std::to_string(function.blocks[id].label); };
    for (const spirv::Block& block : function.blocks) {
      text += "\n" + std::to_string(block.label) + ":";
      if (block.merge_block) text += " merge " + name(block.merge_block);
      if (block.continue_block) text += " continue " + name(block.continue_block);
      text += " " + spirv::opcode_name(block.terminator().opcode);
      for (const spirv::BlockId next : block.successors) text += " " + name(next);
    }
  }
  return text;
}

inline size_t count(const spirv::Module& module, spv::Op opcode) {
  return std::ranges::count(module.instructions, opcode, &spirv::Instruction::opcode);
}

}  // namespace gpuc::test
