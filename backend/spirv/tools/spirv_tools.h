// SPIRV-Tools' validator, assembler and disassembler, in our terms.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/base/target.h"

namespace gpuc::spirv {

/// Vulkan features that relax the rules for offsets and strides.
struct LayoutFeatures {
  bool uniform_buffer_standard_layout = false;
  bool scalar_block_layout = false;
};

/// An older SPIRV-Tools lacks vulkan1.4, whose SPIR-V is that of vulkan1.3.
TargetEnv nearest_known(TargetEnv env);
/// It lacks SPV_KHR_maximal_reconvergence too, so it validates a module as if without that.
bool tools_know_maximal_reconvergence();
bool tools_know_cooperative_matrices();
/// A copy of the same length in which a mode that every version knows stands for that extension's.
std::vector<uint32_t> for_any_parser(std::span<const uint32_t> words);
/// Undoes `for_any_parser` in a module of our own making.
void restore_maximal_modes(std::span<uint32_t> words);

/// The validator's complaint, or nothing if the module is valid. Ids in it are plain numbers.
std::optional<std::string> validate(std::span<const uint32_t> words, TargetEnv env,
                                    LayoutFeatures features = {});

/// Throws a `Failure` that gives `path`, line and column.
std::vector<uint32_t> assemble(std::string_view path, std::string_view text, TargetEnv env);

std::string disassemble(std::span<const uint32_t> words, bool friendly_names = true);

}  // namespace gpuc::spirv
