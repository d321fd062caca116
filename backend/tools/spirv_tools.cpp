#include "backend/tools/spirv_tools.h"

#include <fmt/format.h>
#include <spirv-tools/libspirv.h>

#include <memory>

#include "frontend/base/error.h"

namespace gpuc::spirv {
namespace {

template <auto destroy>
struct Destroy {
  void operator()(auto* object) const { destroy(object); }
};
using Context = std::unique_ptr<spv_context_t, Destroy<spvContextDestroy>>;
using Complaint = std::unique_ptr<spv_diagnostic_t, Destroy<spvDiagnosticDestroy>>;

// By name, because older headers lack the newer enumerators.
std::optional<spv_target_env> tools_env(TargetEnv env) {
  spv_target_env parsed{};
  if (!spvParseTargetEnv(std::string(name_of(env)).c_str(), &parsed)) return std::nullopt;
  return parsed;
}

Context context_for(TargetEnv env) {
  const auto known = tools_env(env);
  if (!known) {
    throw Failure(
        fmt::format("SPIRV-Tools {} does not know {}", spvSoftwareVersionString(), name_of(env)));
  }
  return Context(spvContextCreate(*known));
}

}  // namespace

bool tools_know(TargetEnv env) { return tools_env(env).has_value(); }

bool tools_know_maximal_reconvergence() {
  try {
    assemble("", "OpExecutionMode %1 MaximallyReconvergesKHR", TargetEnv::Vulkan12);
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
  spvBinaryToText(context.get(), words.data(), words.size(), options, &raw_text, &raw);
  const Complaint complaint(raw);
  const std::unique_ptr<spv_text_t, Destroy<spvTextDestroy>> text(raw_text);
  if (!text) throw Failure(complaint ? complaint->error : "the module cannot be disassembled");
  return {text->str, text->length};
}

}  // namespace gpuc::spirv
