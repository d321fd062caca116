// What reflection and the C header say that a device must have.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

nlohmann::json needs_of(const std::string& text, const std::string& entry = "") {
  const CompileResult result = compile("test.gpu", text, {.emit = Emit::Reflect, .entry = entry});
  REQUIRE(result.ok());
  return nlohmann::json::parse(result.text);
}

TEST_CASE("an extension is listed with the one that it depends on") {
  const std::string text = kernel("atomic_f_min(x, 1.0);", "#[spirv(workgroup)] x: &mut f32");
  CHECK(needs_of(text)["extensions"] ==
        nlohmann::json{"VK_EXT_shader_atomic_float", "VK_EXT_shader_atomic_float2"});
  const std::string header = compile("test.gpu", text, {.emit = Emit::CHeader}).text;
  CHECK(header.find(R"(test_extensions[] = {"VK_EXT_shader_atomic_float", )"
                    R"("VK_EXT_shader_atomic_float2", NULL};)") != std::string::npos);
  CHECK(header.find("test_maxComputeWorkGroupSize_0 = 1;") != std::string::npos);
}

TEST_CASE("the stages that reach a subgroup operation are listed") {
  const std::string text = R"(
      fn swap(x: f32) -> f32 { subgroup_quad_swap_horizontal(x) }
      #[spirv(vertex)] pub fn v(x: f32, #[spirv(position)] p: &mut Vec4) { *p = Vec4::splat(swap(x)); }
      #[spirv(fragment)] pub fn f(x: f32, out: &mut f32) { *out = swap(x); }
      #[spirv(compute(threads(1)))] pub fn idle() {}
      #[spirv(compute(threads(8), entry_point_name = "waits"))] pub fn waits() { subgroup_barrier() })";
  CHECK(needs_of(text)["subgroup_stages"] == nlohmann::json{"VK_SHADER_STAGE_COMPUTE_BIT",
                                                            "VK_SHADER_STAGE_FRAGMENT_BIT",
                                                            "VK_SHADER_STAGE_VERTEX_BIT"});
  CHECK(needs_of(text, "idle")["subgroup_stages"].empty());
  CHECK(needs_of(text, "v")["limits"]["subgroupQuadOperationsInAllStages"] == 1);
  CHECK(!needs_of(text, "f")["limits"].contains("subgroupQuadOperationsInAllStages"));
}

TEST_CASE("the limits are the most that any entry point needs") {
  CHECK(needs_of(R"(
      #[repr(C)] struct Cell { live: bool, at: Vec3 }
      #[spirv(compute(threads(64, 2)))]
      pub fn c(#[spirv(workgroup)] n: &mut u32, #[spirv(workgroup)] _cells: &mut [Cell; 10],
               #[spirv(push_constant)] _push: &Mat4) { *n = subgroup_clustered_i_add::<16, u32>(1); }
      #[spirv(vertex)]
      pub fn v(_a: Mat4, #[spirv(position)] p: &mut Vec4, #[spirv(location = 5)] _b: &mut Vec2,
               #[spirv(clip_distance)] _clip: &mut [f32; 3], #[spirv(cull_distance)] _cull: &mut [f32; 2]) {
          *p = Vec4::ONE;
      }
      #[spirv(fragment)]
      pub fn f(#[spirv(location = 5)] uv: Vec2, #[spirv(location = 2)] out: &mut Vec4,
               #[spirv(descriptor_set = 3, binding = 0)] t: &SampledImage<Image2d>,
               #[spirv(descriptor_set = 0, binding = 0)] _s: &[StorageImage2d; 4]) {
          *out = t.sample_offset(uv, ivec2(12, -1)) + t.sample_offset(uv, ivec2(3, -2))
              + t.gather_offset(uv, 0, ivec2(-20, 0));
      })")["limits"] == nlohmann::json::parse(R"({
      "maxBoundDescriptorSets": 4, "maxPushConstantsSize": 64, "subgroupSize": 16,
      "maxComputeSharedMemorySize": 336, "maxComputeWorkGroupInvocations": 128,
      "maxComputeWorkGroupSize[0]": 64, "maxComputeWorkGroupSize[1]": 2, "maxComputeWorkGroupSize[2]": 1,
      "maxVertexInputAttributes": 4, "maxVertexOutputComponents": 33,
      "maxClipDistances": 3, "maxCullDistances": 2, "maxCombinedClipAndCullDistances": 5,
      "maxFragmentInputComponents": 24, "maxFragmentOutputAttachments": 3,
      "maxFragmentCombinedOutputResources": 5,
      "maxTexelOffset": 12, "minTexelOffset": -2, "minTexelGatherOffset": -20})"));
}

TEST_CASE("a sampled image of a buffer is a texel buffer") {
  const nlohmann::json needs =
      needs_of(kernel("data[0] = texels[data.len() - 1].fetch(0).x;",
                      "#[spirv(descriptor_set = 0, binding = 1)] texels: "
                      "&[SampledImage<Image!(buffer, type=u32, sampled)>; 2]"));
  CHECK(needs["entry_points"][0]["bindings"][1]["descriptor_type"] == "uniform_texel_buffer");
  CHECK(needs["features"] == nlohmann::json{"shaderUniformTexelBufferArrayDynamicIndexing"});
}

}  // namespace
}  // namespace gpuc::test
