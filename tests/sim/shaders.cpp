#include "tests/sim/shaders.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/spirv/tools/spirv_tools.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kPreamble = R"(#version 460
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_shader_subgroup_extended_types_int64 : enable
#extension GL_EXT_shader_atomic_int64 : enable
#extension GL_EXT_shader_atomic_float : enable
#extension GL_EXT_demote_to_helper_invocation : enable
#extension GL_EXT_nonuniform_qualifier : enable
#line 1
)";

constexpr std::string_view kAssembly = R"(
OpCapability Shader
OpCapability Int16
OpCapability Int64
OpCapability GroupNonUniformArithmetic
OpCapability GroupNonUniformBallot
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index %buffer
OpExecutionMode %main LocalSize 4 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
{}
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%uvec2 = OpTypeVector %uint 2
%uvec4 = OpTypeVector %uint 4
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
%u4 = OpConstant %uint 4
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%to_block = OpTypePointer StorageBuffer %block
%to_word = OpTypePointer StorageBuffer %uint
%to_index = OpTypePointer Input %uint
%buffer = OpVariable %to_block StorageBuffer
%index = OpVariable %to_index Input
%action = OpTypeFunction %void
{}
%main = OpFunction %void None %action
%entry = OpLabel
%id = OpLoad %uint %index
%word = OpAccessChain %to_word %buffer %u0 %id
%input = OpLoad %uint %word
{}
OpFunctionEnd
{}
)";

run::Job job_with(const Words& buffer) {
  run::Job job = compute_job({buffer});
  job.subgroup_size = kLanes;
  return job;
}

/// The words of every buffer, storage image and location, less those of killed pixels.
Words all_words(const run::Outputs& outputs) {
  Words all;
  for (const auto& [slot, words] : outputs.buffers)
    all.insert(all.end(), words.begin(), words.end());
  for (const auto& [slot, image] : outputs.images) {
    for (const run::Texel& texel : image.levels[0])
      all.insert(all.end(), texel.begin(), texel.end());
  }
  for (const auto& [location, texels] : outputs.locations) {
    for (size_t at = 0; at < texels.size(); ++at) {
      if (at < outputs.killed.size() && outputs.killed[at]) continue;
      all.insert(all.end(), texels[at].begin(), texels[at].end());
    }
  }
  return all;
}

}  // namespace

Words glsl(std::string_view text, std::string_view stage) {
  return compile_glsl(fmt::format("{}{}\n", kPreamble, text), stage);
}

Words kernel(uint32_t threads, std::string_view body, std::string_view declarations) {
  return glsl(fmt::format(R"(layout(local_size_x = {}) in;
                             layout(binding = 0) buffer Words {{ uint w[]; }};
                             {}
                             void main() {{
                             const uint id = gl_GlobalInvocationID.x;
                             #line 1
                             {}
                             }})",
                          threads, declarations, body));
}

Words assembly(std::string_view declarations, std::string_view body, std::string_view decorations,
               std::string_view functions) {
  Words words =
      spirv::assemble("test", fmt::format(kAssembly, decorations, declarations, body, functions),
                      TargetEnv::Vulkan12);
  if (const auto complaint = spirv::validate(words, TargetEnv::Vulkan12)) throw Failure(*complaint);
  return words;
}

Simulation::Simulation(const Words& words, const run::Job& job, const sim::Options& options)
    : module(read_module(words)), outcome(sim::simulate(module, job, options)) {}

Simulation::Simulation(const Words& words, const Words& buffer, const sim::Options& options)
    : Simulation(words, job_with(buffer), options) {}

const Words& Simulation::words() const {
  if (outcome.fault) throw Failure(sim::describe(module, *outcome.fault));
  return outcome.outputs.buffers.at({});
}

uint32_t Simulation::line_of(spirv::InstructionId instruction) const {
  return module.instructions.at(instruction.index).line.line;
}

std::string Simulation::fault() const {
  if (!outcome.fault) return "no fault";
  return fmt::format("{} at line {} in {}", info(outcome.fault->code).name,
                     line_of(outcome.fault->instruction), sim::describe(outcome.fault->invocation));
}

void where_supported(const std::function<void()>& work) {
  try {
    unless_lacking("", work);
  } catch (const Failure& failure) {
    const std::string_view message = failure.what();
    if (message.find("extension not supported") == std::string_view::npos) throw;
    skip("glslang lacks an extension");
  }
}

void check_agreement(const Words& module, const run::Job& job, std::optional<double> tolerance) {
  run::Job sized = job;
  if (read_module(module).entry_points[0].model == spv::ExecutionModelGLCompute) {
    sized.subgroup_size = device_lanes();
  }
  const run::Outputs theirs = run_on_device(module, sized);
  const run::Outputs ours = run_in_simulator(module, sized);
  REQUIRE(ours.killed == theirs.killed);
  const Words expected = all_words(theirs);
  const Words actual = all_words(ours);
  REQUIRE(actual.size() == expected.size());
  std::string differences;
  for (size_t at = 0; at < actual.size() && differences.size() < 1000; ++at) {
    const double got = as_float(actual[at]);
    const double want = as_float(expected[at]);
    if (actual[at] == expected[at]) continue;
    if (!tolerance) {
      differences += fmt::format("\nword {}: {:#x}, not {:#x}", at, actual[at], expected[at]);
    } else if (!(std::abs(got - want) <= *tolerance * std::max(1.0, std::abs(want)))) {
      differences += fmt::format("\nword {}: {:.6}, not {:.6}", at, got, want);
    }
  }
  CHECK_MESSAGE(differences.empty(), differences);
}

}  // namespace gpuc::test
