#include "backend/spirv/tools/spirv_tools.h"

#include <fmt/format.h>
#include <spirv-tools/libspirv.h>

#include <memory>
#include <ranges>
#include <spirv/unified1/spirv.hpp>

#include "backend/spirv/tools/words.h"
#include "frontend/base/error.h"

namespace gpuc::spirv {
namespace {

template <auto destroy>
struct Destroy {
  void operator()(auto* object) const { destroy(object); }
};
using Context = std::unique_ptr<spv_context_t, Destroy<spvContextDestroy>>;
using Complaint = std::unique_ptr<spv_diagnostic_t, Destroy<spvDiagnosticDestroy>>;

/// By name, because older headers lack the newer enumerators.
Context context_for(TargetEnv env) {
  spv_target_env parsed{};
  spvParseTargetEnv(std::string(name_of(nearest_known(env))).c_str(), &parsed);
  return Context(spvContextCreate(parsed));
}

/// By number, for the same reason.
constexpr uint32_t kMaximallyReconvergesMode = 6023;
/// No Vulkan module has this mode, and it has no operands either.
constexpr uint32_t kStandIn = spv::ExecutionModeContractionOff;
constexpr uint32_t kBareModeWords = 3;

/// Where each `OpExecutionMode` of a mode without operands starts.
std::vector<size_t> find_modes(std::span<const uint32_t> words, uint32_t mode) {
  std::vector<size_t> found;
  for_each_instruction(words, [&](spv::Op op, std::span<const uint32_t> inst) {
    if (op == spv::OpExecutionMode && inst.size() == kBareModeWords && inst[2] == mode)
      found.push_back(inst.data() - words.data());
  });
  return found;
}

}  // namespace

TargetEnv nearest_known(TargetEnv env) {
  spv_target_env parsed{};
  const bool is_known = spvParseTargetEnv(std::string(name_of(env)).c_str(), &parsed);
  return is_known ? env : TargetEnv::Vulkan13;
}

std::vector<uint32_t> for_any_parser(std::span<const uint32_t> words) {
  std::vector<uint32_t> copy(words.begin(), words.end());
  for (const size_t at : find_modes(words, kMaximallyReconvergesMode)) copy[at + 2] = kStandIn;
  return copy;
}

void restore_maximal_modes(std::span<uint32_t> words) {
  for (const size_t at : find_modes(words, kStandIn)) words[at + 2] = kMaximallyReconvergesMode;
}

bool tools_know_maximal_reconvergence() {
  try {
    assemble("", "OpExecutionMode %1 MaximallyReconvergesKHR", TargetEnv::Vulkan12);
    return true;
  } catch (const Failure&) {
    return false;
  }
}

bool tools_know_cooperative_matrices() {
  try {
    assemble("", "OpCapability CooperativeMatrixKHR", TargetEnv::Vulkan12);
    return true;
  } catch (const Failure&) {
    return false;
  }
}

std::optional<std::string> validate(std::span<const uint32_t> words, TargetEnv env,
                                    LayoutFeatures features) {
  const std::unique_ptr<spv_validator_options_t, Destroy<spvValidatorOptionsDestroy>> options(
      spvValidatorOptionsCreate());
  // Friendly names take time that grows faster than the module.
  spvValidatorOptionsSetFriendlyNames(options.get(), false);
  spvValidatorOptionsSetUniformBufferStandardLayout(options.get(),
                                                    features.uniform_buffer_standard_layout);
  spvValidatorOptionsSetScalarBlockLayout(options.get(), features.scalar_block_layout);
  // Before Vulkan 1.3 this takes `maintenance4`, which the module's needs then name.
  spvValidatorOptionsSetAllowLocalSizeId(options.get(), true);
  std::vector<uint32_t> known;
  if (const auto modes = find_modes(words, kMaximallyReconvergesMode);
      !modes.empty() && !tools_know_maximal_reconvergence()) {
    known.assign(words.begin(), words.end());
    for (const size_t at : std::views::reverse(modes)) {
      const auto mode = known.begin() + static_cast<ptrdiff_t>(at);
      known.erase(mode, mode + kBareModeWords);
    }
    words = known;
  }
  spv_const_binary_t binary{words.data(), words.size()};
  spv_diagnostic raw = nullptr;
  const spv_result_t result =
      spvValidateWithOptions(context_for(env).get(), options.get(), &binary, &raw);
  const Complaint complaint(raw);
  if (result == SPV_SUCCESS) return std::nullopt;
  return complaint && *complaint->error != 0 ? complaint->error : "the module is invalid";
}

std::vector<uint32_t> assemble(std::string_view path, std::string_view text, TargetEnv env) {
  spv_binary raw_binary = nullptr;
  spv_diagnostic raw = nullptr;
  spvTextToBinaryWithOptions(context_for(env).get(), text.data(), text.size(),
                             SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS, &raw_binary, &raw);
  const Complaint complaint(raw);
  const std::unique_ptr<spv_binary_t, Destroy<spvBinaryDestroy>> binary(raw_binary);
  if (binary) return {binary->code, binary->code + binary->wordCount};
  if (!complaint) throw Failure(fmt::format("{}: not SPIR-V assembly", path));
  throw Failure(fmt::format("{}:{}:{}: {}", path, complaint->position.line + 1,
                            complaint->position.column + 1, complaint->error));
}

std::string disassemble(std::span<const uint32_t> words, bool friendly_names) {
  const Context context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  uint32_t options = SPV_BINARY_TO_TEXT_OPTION_INDENT;
  if (friendly_names) options |= SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  spv_text raw_text = nullptr;
  spv_diagnostic raw = nullptr;
  spvBinaryToText(context.get(), for_any_parser(words).data(), words.size(), options, &raw_text,
                  &raw);
  const Complaint complaint(raw);
  const std::unique_ptr<spv_text_t, Destroy<spvTextDestroy>> text(raw_text);
  if (!text) throw Failure(complaint ? complaint->error : "the module cannot be disassembled");
  // The modes come before any of the user's text.
  std::string result(text->str, text->length);
  constexpr std::string_view kStandInName = " ContractionOff\n";
  for (size_t left = find_modes(words, kMaximallyReconvergesMode).size(); left != 0; --left) {
    result.replace(result.find(kStandInName), kStandInName.size(), " MaximallyReconvergesKHR\n");
  }
  return result;
}

}  // namespace gpuc::spirv
