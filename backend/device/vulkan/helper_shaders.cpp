#include "backend/device/vulkan/helper_shaders.h"

#include <fmt/format.h>

#include <bit>
#include <string>

#include "backend/spirv/tools/spirv_tools.h"

namespace gpuc::vulkan {
namespace {

using run::Words;

std::string_view scalar_type(run::Number number) {
  return number == run::Number::Float ? "float" : number == run::Number::Int ? "int" : "uint";
}

constexpr std::string_view kCommonTypes = R"(
  %void = OpTypeVoid
  %function = OpTypeFunction %void
  %float1 = OpTypeFloat 32
  %int1 = OpTypeInt 32 1
  %uint1 = OpTypeInt 32 0
  %float2 = OpTypeVector %float1 2
  %float3 = OpTypeVector %float1 3
  %float4 = OpTypeVector %float1 4
  %int2 = OpTypeVector %int1 2
  %int3 = OpTypeVector %int1 3
  %int4 = OpTypeVector %int1 4
  %uint2 = OpTypeVector %uint1 2
  %uint3 = OpTypeVector %uint1 3
  %uint4 = OpTypeVector %uint1 4
)";

/// Each output component is one of three constants, chosen by the vertex index.
class PlaneShader {
 public:
  using Corners = std::array<uint32_t, 3>;

  void add_output(std::string_view decoration, run::Number number,
                  const std::vector<Corners>& components) {
    const std::string name = fmt::format("%out{}", outputs_++);
    const std::string type = fmt::format("%{}{}", scalar_type(number), components.size());
    interface_ += " " + name;
    decorations_ += fmt::format(fmt::runtime(decoration), name);
    globals_ +=
        fmt::format("{0}p = OpTypePointer Output {1}\n{0} = OpVariable {0}p Output\n", name, type);
    std::string parts;
    for (size_t c = 0; c < components.size(); ++c) {
      const std::string part = fmt::format("{}_{}", name, c);
      for (size_t corner = 0; corner < 3; ++corner) {
        globals_ +=
            fmt::format("{}_{} = OpConstant %uint1 {}\n", part, corner, components[c][corner]);
      }
      globals_ += fmt::format("{0}all = OpConstantComposite %uint3 {0}_0 {0}_1 {0}_2\n", part);
      code_ += fmt::format("{0} = OpVectorExtractDynamic %uint1 {0}all %vertex\n", part);
      parts += " " + part;
    }
    code_ += fmt::format("{}bits = {} %uint{}{}\n", name,
                         components.size() == 1 ? "OpCopyObject" : "OpCompositeConstruct",
                         components.size(), parts);
    code_ += fmt::format("{0}value = OpBitcast {1} {0}bits\nOpStore {0} {0}value\n", name, type);
  }

  Words finish() const {
    const std::string text = fmt::format(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint Vertex %main "main" %index{}
      OpDecorate %index BuiltIn VertexIndex
      {}{}
      %input = OpTypePointer Input %uint1
      %index = OpVariable %input Input
      {}
      %main = OpFunction %void None %function
      %start = OpLabel
      %vertex = OpLoad %uint1 %index
      {}
      OpReturn
      OpFunctionEnd)",
                                         interface_, decorations_, kCommonTypes, globals_, code_);
    return spirv::assemble("plane shader", text, TargetEnv::Vulkan11);
  }

 private:
  uint32_t outputs_ = 0;
  std::string interface_;
  std::string decorations_;
  std::string globals_;
  std::string code_;
};

PlaneShader::Corners corners(float first, float below, float right) {
  return std::bit_cast<PlaneShader::Corners>(std::array{first, below, right});
}

/// It has a `{0}` for the variable.
std::string place_decorations(const run::Varying& varying) {
  return fmt::format("OpDecorate {{0}} Location {}\nOpDecorate {{0}} Component {}\n",
                     varying.location, varying.component);
}

}  // namespace

Words plane_shader(const run::Interface& fragment, const run::Job& job) {
  // The corners are at the pixels (0, 0), (0, 2 * height) and (2 * width, 0): a front face.
  PlaneShader shader;
  const float depth = job.depth;
  shader.add_output(
      "OpDecorate {0} BuiltIn Position\n", run::Number::Float,
      {corners(-1, -1, 3), corners(-1, 3, -1), corners(depth, depth, depth), corners(1, 1, 1)});
  for (const run::Varying& input : fragment.inputs) {
    const auto given = job.fragment_inputs.find(input.location);
    const run::Plane plane = given == job.fragment_inputs.end() ? run::Plane{} : given->second;
    std::vector<PlaneShader::Corners> components;
    for (uint32_t c = input.component; c < input.component + input.count; ++c) {
      const uint32_t bits = plane.origin.at(c);
      const auto origin = std::bit_cast<float>(bits);
      components.push_back(input.flat || input.scalar.number != run::Number::Float
                               ? PlaneShader::Corners{bits, bits, bits}
                               : corners(origin, origin + 2 * job.height * plane.per_y[c],
                                         origin + 2 * job.width * plane.per_x[c]));
    }
    shader.add_output(place_decorations(input), input.scalar.number, components);
  }
  return shader.finish();
}

Words feeding_shader(const run::Interface& fragment) {
  PlaneShader shader;
  float next = 0;
  const auto unlike_others = [&](uint32_t count) {
    std::vector<PlaneShader::Corners> components(count);
    for (PlaneShader::Corners& each : components) {
      each = corners(next + 1, next + 2, next + 3);
      next += 3;
    }
    return components;
  };
  shader.add_output("OpDecorate {0} BuiltIn Position\n", run::Number::Float, unlike_others(4));
  for (const run::Varying& input : fragment.inputs)
    shader.add_output(place_decorations(input), input.scalar.number, unlike_others(input.count));
  return shader.finish();
}

Words consuming_shader(const run::Interface& vertex) {
  std::string interface;
  std::string decorations;
  std::string globals;
  std::string code;
  size_t sums = 0;
  for (const run::Varying& output : vertex.outputs) {
    const std::string name = fmt::format("%in{}_{}", output.location, output.component);
    const std::string type = fmt::format("%{}{}", scalar_type(output.scalar.number), output.count);
    interface += " " + name;
    decorations += fmt::format(fmt::runtime(place_decorations(output)), name);
    if (output.scalar.number != run::Number::Float)
      decorations += fmt::format("OpDecorate {} Flat\n", name);
    globals +=
        fmt::format("{0}p = OpTypePointer Input {1}\n{0} = OpVariable {0}p Input\n", name, type);
    code += fmt::format("{0}value = OpLoad {1} {0}\n{0}bits = OpBitcast %uint{2} {0}value\n", name,
                        type, output.count);
    for (uint32_t c = 0; c < output.count; ++c, ++sums) {
      code += output.count == 1
                  ? fmt::format("%part{} = OpCopyObject %uint1 {}bits\n", sums, name)
                  : fmt::format("%part{} = OpCompositeExtract %uint1 {}bits {}\n", sums, name, c);
      code += fmt::format("%sum{0} = OpBitwiseXor %uint1 %sum{1} %part{1}\n", sums + 1, sums);
    }
  }
  const std::string text = fmt::format(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %out{}
    OpExecutionMode %main OriginUpperLeft
    OpDecorate %out Location 0
    {}{}
    %output = OpTypePointer Output %uint1
    %out = OpVariable %output Output
    %sum0 = OpConstant %uint1 0
    {}
    %main = OpFunction %void None %function
    %start = OpLabel
    {}
    OpStore %out %sum{}
    OpReturn
    OpFunctionEnd)",
                                       interface, decorations, kCommonTypes, globals, code, sums);
  return spirv::assemble("consuming shader", text, TargetEnv::Vulkan11);
}

Words empty_shader() {
  return spirv::assemble("empty shader",
                         fmt::format(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    {}
    %main = OpFunction %void None %function
    %start = OpLabel
    OpReturn
    OpFunctionEnd)",
                                     kCommonTypes),
                         TargetEnv::Vulkan11);
}

Words sample_copy_shader(run::Number texel, const run::Image& image, bool to_image) {
  const std::string_view type = scalar_type(texel);
  const std::string copy = to_image ? fmt::format(
                                          "%texel = OpLoad %{}4 %place\n"
                                          "OpImageWrite %handle %at %texel Sample %sample",
                                          type)
                                    : fmt::format(
                                          "%texel = OpImageRead %{}4 %handle %at Sample %sample\n"
                                          "OpStore %place %texel",
                                          type);
  const std::string text =
      fmt::format(R"(
    OpCapability Shader
    OpCapability StorageImageMultisample
    OpCapability ImageMSArray
    OpCapability StorageImage{direction}WithoutFormat
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %group %lane
    OpExecutionMode %main LocalSize {samples} 1 1
    OpDecorate %group BuiltIn WorkgroupId
    OpDecorate %lane BuiltIn LocalInvocationIndex
    OpDecorate %texels ArrayStride 16
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    OpDecorate %image DescriptorSet 0
    OpDecorate %image Binding 1
    {types}
    %texels = OpTypeRuntimeArray %{type}4
    %block = OpTypeStruct %texels
    %picture = OpTypeImage %{type}1 2D 0 1 1 2 Unknown
    %to_block = OpTypePointer StorageBuffer %block
    %to_texel = OpTypePointer StorageBuffer %{type}4
    %to_picture = OpTypePointer UniformConstant %picture
    %to_group = OpTypePointer Input %uint3
    %to_lane = OpTypePointer Input %uint1
    %buffer = OpVariable %to_block StorageBuffer
    %image = OpVariable %to_picture UniformConstant
    %group = OpVariable %to_group Input
    %lane = OpVariable %to_lane Input
    %zero = OpConstant %uint1 0
    %per_x = OpConstant %uint1 {samples}
    %per_y = OpConstant %uint1 {row}
    %per_layer = OpConstant %uint1 {layer}
    %strides = OpConstantComposite %uint3 %per_x %per_y %per_layer
    %main = OpFunction %void None %function
    %start = OpLabel
    %at = OpLoad %uint3 %group
    %sample = OpLoad %uint1 %lane
    %handle = OpLoad %picture %image
    %scaled = OpIMul %uint3 %at %strides
    %x = OpCompositeExtract %uint1 %scaled 0
    %y = OpCompositeExtract %uint1 %scaled 1
    %z = OpCompositeExtract %uint1 %scaled 2
    %xy = OpIAdd %uint1 %x %y
    %xyz = OpIAdd %uint1 %xy %z
    %index = OpIAdd %uint1 %xyz %sample
    %place = OpAccessChain %to_texel %buffer %zero %index
    {copy}
    OpReturn
    OpFunctionEnd)",
                  fmt::arg("direction", to_image ? "Write" : "Read"),
                  fmt::arg("types", kCommonTypes), fmt::arg("type", type),
                  fmt::arg("samples", image.samples), fmt::arg("row", image.index(0, {0, 1, 0})),
                  fmt::arg("layer", image.index(0, {}, 1)), fmt::arg("copy", copy));
  return spirv::assemble("sample copy shader", text, TargetEnv::Vulkan11);
}

}  // namespace gpuc::vulkan
