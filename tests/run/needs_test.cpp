// The Vulkan runner must refuse, by name, what a device cannot do. The shaders here ask for more
// than any device has, or else for what lavapipe lacks.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/device/device.h"

namespace gpuc::test {
namespace {

/// What the device is said to lack, or nothing if it ran the shader.
std::string lack_for(const Words& module, const run::Job& job = compute_job({Words(64)})) {
  try {
    run_on_device(module, job);
    return "";
  } catch (const vulkan::Lack& lack) {
    CHECK(lack.what() == doctest::Contains(test_device().name().c_str()));
    return lack.what();
  }
}

Words glsl_with(std::string_view extension, std::string_view text,
                std::string_view stage = "comp") {
  return compile_glsl(fmt::format("#version 450\n#extension {} : enable\n{}", extension, text),
                      stage);
}

TEST_CASE("each limit that a shader passes is named") {
  const struct {
    const char* stage;
    const char* text;
    const char* message;
  } shaders[] = {
      {"comp", "shared uint s[65536]; void main() { s[w[0]] = 1; barrier(); w[1] = s[w[2]]; }",
       "262144 bytes of workgroup memory: its maxComputeSharedMemorySize"},
      {"comp",
       "struct S { bool b; vec3 v; }; shared uint n; shared S s[8192];"
       "void main() { n = 1; s[w[0]].b = true; barrier(); w[1] = uint(s[w[2]].v.x) + n; }",
       "262160 bytes of workgroup memory"},
      {"comp", "layout(local_size_x = 1024, local_size_y = 64) in; void main() { w[0] = 1; }",
       "65536 invocations in a workgroup: its maxComputeWorkGroupInvocations"},
      {"comp", "layout(push_constant) uniform P { uint p[2000]; }; void main() { w[0] = p[1]; }",
       "8000 bytes of push constants: its maxPushConstantsSize"},
      {"comp", "layout(set = 60, binding = 0) buffer C { uint c; }; void main() { c = 1; }",
       "61 descriptor sets: its maxBoundDescriptorSets"},
      {"vert", "layout(location = 40) out vec4 o; void main() { o = vec4(1); }",
       "its maxVertexOutputComponents"},
      {"vert", "layout(location = 70) in vec4 i; void main() { gl_Position = i; }",
       "71 locations of vertex inputs: its maxVertexInputAttributes"},
      {"frag", "layout(location = 40) in vec4 i; void main() { gl_FragDepth = i.x; }",
       "its maxFragmentInputComponents"},
      {"frag", "layout(location = 20) out vec4 o; void main() { o = vec4(1); }",
       "21 locations of fragment outputs: its maxFragmentOutputAttachments"},
  };
  for (const auto& [stage, text, message] : shaders) {
    const Words module = compile_glsl(
        std::string("#version 450\nlayout(binding = 0) buffer B { uint w[]; };") + text, stage);
    CHECK(lack_for(module).c_str() == doctest::Contains(message));
  }
  CHECK(lack_for(compile_gpu(R"(#[spirv(vertex)]
      pub fn main(#[spirv(clip_distance)] planes: &mut [f32; 12], #[spirv(position)] at: &mut Vec4) {
          *planes = [1.0; 12];
          *at = Vec4::ONE;
      })"))
            .c_str() == doctest::Contains("12 clip distances: its maxClipDistances"));
}

TEST_CASE("workgroup memory is measured as the job specialises it") {
  const Words module = compile_glsl(R"(#version 450
      layout(constant_id = 0) const uint n = 4;
      layout(binding = 0) buffer B { uint w[]; };
      shared uint s[2 * n];
      void main() { s[w[0]] = 1; barrier(); w[1] = s[w[2]]; })");
  run::Job job = compute_job({Words(3)});
  CHECK(lack_for(module, job) == "");
  job.spec_constants[0] = 1 << 16;
  CHECK(lack_for(module, job).c_str() == doctest::Contains("524288 bytes of workgroup memory"));
}

TEST_CASE("what lavapipe lacks is named") {
  if (!has_or_skips(test_device().name().starts_with("llvmpipe"), "lavapipe")) return;
  const auto f64_atomic = [](std::string_view place) {
    return lack_for(
        glsl_with("GL_EXT_shader_atomic_float",
                  fmt::format("layout(binding = 0) buffer B {{ double d; }}; shared double s;"
                              "void main() {{ atomicAdd({}, 1.0lf); }}",
                              place)));
  };
  // An older lavapipe lacks the whole extension.
  const bool has_floats = test_device().supports("SPV_EXT_shader_atomic_float_add");
  CHECK(f64_atomic("d").ends_with(has_floats ? "shaderBufferFloat64AtomicAdd" : "add needs"));
  CHECK(f64_atomic("s").ends_with(has_floats ? "shaderSharedFloat64AtomicAdd" : "add needs"));

  CHECK(lack_for(glsl_with("GL_KHR_shader_subgroup_arithmetic",
                           "void main() { gl_Position = vec4(subgroupAdd(gl_VertexIndex)); }",
                           "vert"))
            .c_str() == doctest::Contains("in a vertex shader: its subgroupSupportedStages"));

  run::Job sized = compute_job({Words(1)});
  sized.subgroup_size = device_lanes();
  CHECK(
      lack_for(compile_glsl("#version 450\nlayout(local_size_x = 1024) in; void main() {}"), sized)
          .c_str() == doctest::Contains("its maxComputeWorkgroupSubgroups"));

  CHECK(lack_for(compile_gpu(R"(#[spirv(fragment)]
      pub fn main(#[spirv(descriptor_set = 0, binding = 1)] image: &SampledImage<Image2d>, out: &mut Vec4) {
          *out = image.sample_offset(Vec2::ZERO, ivec2(-100, 0));
      })"))
            .c_str() == doctest::Contains("a texel offset of -100: its minTexelOffset"));
}

}  // namespace
}  // namespace gpuc::test
