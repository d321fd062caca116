// Values that a variable cannot simply hold, and the project's own shaders with their merges
// removed.
#include <doctest/doctest.h>

#include "backend/spirv/structurize/structurize.h"
#include "frontend/base/files.h"
#include "tests/structurize/modules.h"
#include "tests/support/case_options.h"
#include "tests/support/device/device.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

spirv::Structurized rebuilt(const Words& words) {
  spirv::Structurized result = spirv::structurize(read(spirv::strip_merges(read(words))));
  CHECK(complaint(result.words) == "");
  return result;
}

// %made no longer dominates %used once that stands after the loop, behind a test.
constexpr std::string_view kAwkwardValues = R"(
OpCapability Shader
OpCapability ShaderNonUniform
OpCapability Int64
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %images %sampler %buffer %color
OpExecutionMode %main OriginUpperLeft
OpName %dead_value "dead_value"
OpDecorate %dead_value RelaxedPrecision
OpDecorate %images DescriptorSet 0
OpDecorate %images Binding 0
OpDecorate %sampler DescriptorSet 0
OpDecorate %sampler Binding 1
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 2
OpDecorate %color Location 0
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpMemberDecorate %Item 0 Offset 0
OpDecorate %pair ArrayStride 4
OpDecorate %image NonUniform
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%ulong = OpTypeInt 64 0
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%zero = OpConstant %uint 0
%two = OpConstant %uint 2
%wide = OpConstant %ulong 5
%true = OpConstantTrue %bool
%origin = OpConstantNull %vec2
%pair = OpTypeArray %uint %two
%Item = OpTypeStruct %pair
%Buffer = OpTypeStruct %Item
%Image = OpTypeImage %float 2D 0 0 0 1 Unknown
%Images = OpTypeArray %Image %two
%Sampler = OpTypeSampler
%Sampled = OpTypeSampledImage %Image
%to_images = OpTypePointer UniformConstant %Images
%to_image = OpTypePointer UniformConstant %Image
%to_sampler = OpTypePointer UniformConstant %Sampler
%to_buffer = OpTypePointer StorageBuffer %Buffer
%to_item = OpTypePointer StorageBuffer %Item
%to_color = OpTypePointer Output %vec4
%images = OpVariable %to_images UniformConstant
%sampler = OpVariable %to_sampler UniformConstant
%buffer = OpVariable %to_buffer StorageBuffer
%color = OpVariable %to_color Output
%main = OpFunction %void None %fn
%entry = OpLabel
OpBranch %header
%header = OpLabel
OpSwitch %wide %made 0x100000005 %end
%made = OpLabel
%item_pointer = OpAccessChain %to_item %buffer %zero
%item = OpLoad %Item %item_pointer
%index = OpCompositeExtract %uint %item 0 0
%image_pointer = OpAccessChain %to_image %images %index
%image = OpLoad %Image %image_pointer
%state = OpLoad %Sampler %sampler
OpBranchConditional %true %used %header
%used = OpLabel
%both = OpSampledImage %Sampled %image %state
%texel = OpImageSampleImplicitLod %vec4 %both %origin
OpStore %color %texel
OpStore %item_pointer %item
OpBranch %end
%dead = OpLabel
%dead_value = OpIAdd %uint %zero %zero
OpBranch %end
%end = OpLabel
OpReturn
OpFunctionEnd
)";

}  // namespace

TEST_CASE("images and pointers are computed again, and a laid-out struct is converted") {
  const spirv::Module output =
      read(spirv::structurize(assemble(std::string(kAwkwardValues))).words);
  CHECK(complaint(output.words()) == "");
  CHECK(count(output, spv::OpAccessChain) == 4);
  CHECK(count(output, spv::OpCopyLogical) == 2);
  for (const spirv::Instruction& in : output.instructions) {
    if (in.opcode == spv::OpSampledImage)
      CHECK(output.decoration(in.operand(0), spv::DecorationNonUniform));
    if (in.opcode == spv::OpSwitch) CHECK(output.cases_of(in).at(0).value == 0x100000005);
  }
}

TEST_CASE("the cases compute the same without their merges, unless a guess is reported") {
  size_t ran = 0;
  size_t guessed = 0;
  for (const CaseFile& file : all_cases()) {
    if (file.is_module || file.is_rejected() || !file.expect) continue;
    CAPTURE(file.name);
    const Words original = compile_gpu(file.text, {.target = options_of(file).target}, file.path);
    const spirv::Structurized result = rebuilt(original);
    if (!result.guesses.empty()) {
      // Its words may differ, but only an operation across lanes can be the reason.
      CHECK(read(original).has_capability(spv::CapabilityGroupNonUniform));
      ++guessed;
      continue;
    }
    Words input = file.input;
    input.resize(file.expect->size());
    const sim::Options options{.allowed = options_of(file).allowed};
    CHECK(run_in_simulator(result.words, compute_job({input}), options).buffers.at({}) ==
          *file.expect);
    ++ran;
  }
  CHECK(ran > 10);
  CHECK(guessed < ran / 5);
}

TEST_CASE("the examples, from both compilers, get back as many loops as they had") {
  size_t shaders = 0;
  for (const char* extension : {".gpu", ".comp", ".frag"}) {
    for (const std::filesystem::path& path : files_under("examples", extension)) {
      const bool needs_extension = read_file(path).find("maximal") != std::string::npos;
      if (path.string().find("examples/lessons/") != std::string::npos ||
          (needs_extension && !have_maximal_reconvergence_for(path.filename().string())))
        continue;
      if (!can_build_matrices_in(read_file(path), path.filename().string())) continue;
      CAPTURE(path.string());
      const Words original = compile_file(path);
      CHECK(count(read(rebuilt(original).words), spv::OpLoopMerge) ==
            count(read(original), spv::OpLoopMerge));
      ++shaders;
    }
  }
  CHECK(shaders > 10);
}

}  // namespace gpuc::test
