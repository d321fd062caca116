// Layouts of random structs, judged by glslang, rustc, the validator and the C compilers; and
// reflection.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/base/process.h"
#include "tests/backend/harness.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

using nlohmann::json;

struct Leaf {
  std::string_view gpu;
  std::string_view glsl;
  /// glam's own representation, on a host with SSE2 or NEON.
  std::string_view rust;
};
constexpr Leaf kLeaves[] = {
    {"f32", "float", "f32"},
    {"u32", "uint", "u32"},
    {"f64", "double", "f64"},
    {"Vec2", "vec2", "[f32; 2]"},
    {"Vec3", "vec3", "[f32; 3]"},
    {"Vec4", "vec4", "Simd"},
    {"IVec2", "ivec2", "[i32; 2]"},
    {"UVec4", "uvec4", "[u32; 4]"},
    {"DVec3", "dvec3", "[f64; 3]"},
    {"Mat2", "mat2", "Simd"},
    {"Mat3", "mat3", "[[f32; 3]; 3]"},
    {"Mat4", "mat4", "[Simd; 4]"},
    {"u8", "uint8_t", "u8"},
    {"i16", "int16_t", "i16"},
    {"f16", "float16_t", "u16"},
    {"U8Vec3", "u8vec3", "[u8; 3]"},
    {"I8Vec4", "i8vec4", "[i8; 4]"},
    {"U16Vec2", "u16vec2", "[u16; 2]"},
    {"F16Vec3", "f16vec3", "[u16; 3]"},
    {"F16Vec4", "f16vec4", "[u16; 4]"},
    {"I64Vec2", "i64vec2", "[i64; 2]"},
};

/// Structs `S0`, `S1`, ... with fields `f0`, `f1`, ..., in three languages.
struct RandomStructs {
  RandomStructs(uint32_t seed, uint32_t count, bool repr_c) {
    std::mt19937 random(seed);
    for (uint32_t i = 0; i < count; ++i) {
      const bool aligned = random() % 4 == 0;
      const std::string head = fmt::format("{} struct S{} {{",
                                           !repr_c   ? ""
                                           : aligned ? "#[repr(C, align(16))]"
                                                     : "#[repr(C)]",
                                           i);
      gpu += head;
      rust += head;
      glsl += fmt::format("struct S{} {{", i);
      field_counts.push_back(1 + random() % 4);
      for (uint32_t field = 0; field < field_counts.back(); ++field) add_field(random, i, field);
      gpu += "}\n";
      rust += "}\n";
      glsl += "};\n";
    }
  }

  void add_field(std::mt19937& random, uint32_t earlier, uint32_t field) {
    const std::string inner = fmt::format("S{}", random() % std::max(earlier, 1U));
    const Leaf leaf = earlier != 0 && random() % 5 == 0 ? Leaf{inner, inner, inner}
                                                        : kLeaves[random() % std::size(kLeaves)];
    std::string before;
    std::string after;
    std::string lengths;
    while (random() % 4 == 0) {
      const uint32_t length = 1 + random() % 3;
      before += '[';
      after += fmt::format("; {}]", length);
      lengths.insert(0, fmt::format("[{}]", length));
    }
    gpu += fmt::format("f{}: {}{}{},", field, before, leaf.gpu, after);
    rust += fmt::format("f{}: {}{}{},", field, before, leaf.rust, after);
    glsl += fmt::format("{} f{}{};", leaf.glsl, field, lengths);
  }

  /// An entry point with a buffer of each of the structs from `first`, in an array of two.
  std::string shader(std::string_view storage, size_t first = 0) const {
    std::string text = gpu + "#[spirv(compute(threads(1)))] pub fn main(";
    for (size_t i = first; i < field_counts.size(); ++i) {
      text += fmt::format("#[spirv({0}, descriptor_set = 0, binding = {1})] _b{1}: &[S{1}; 2],",
                          storage, i);
    }
    return text + ") {}";
  }

  std::string gpu;
  std::string glsl;
  std::string rust;
  std::vector<uint32_t> field_counts;
};

/// The offsets and strides in a SPIR-V type, all the way down.
std::string describe(const spirv::Module& module, uint32_t id) {
  const spirv::Instruction& type = module.def(id);
  if (type.opcode == spv::OpTypeArray) {
    return fmt::format("[{} by {}]", describe(module, type.operand(0)),
                       *module.decoration(id, spv::DecorationArrayStride));
  }
  std::string text;
  for (uint32_t i = 0; type.opcode == spv::OpTypeStruct && i < type.operands.size(); ++i) {
    text += fmt::format("({}/{}{})", *module.member_decoration(id, i, spv::DecorationOffset),
                        module.member_decoration(id, i, spv::DecorationMatrixStride).value_or(0),
                        describe(module, type.operand(i)));
  }
  return text;
}

std::map<uint32_t, std::string> describe_buffers(const Words& words) {
  const spirv::Module module = read_module(words);
  std::map<uint32_t, std::string> buffers;
  for (const spirv::Instruction& inst : module.instructions) {
    if (inst.opcode != spv::OpVariable) continue;
    buffers[*module.decoration(inst.result, spv::DecorationBinding)] =
        describe(module, module.def(inst.type).operand(1));
  }
  return buffers;
}

json reflect(const std::string& text, CompileOptions options = {}) {
  options.emit = Emit::Reflect;
  const CompileResult result = compile("test.gpu", text, options);
  REQUIRE(result.ok());
  return json::parse(result.text);
}

TEST_CASE("a plain struct lies as glslang lays it") {
  constexpr uint32_t kCount = 80;
  const RandomStructs structs(1, kCount, false);
  for (const auto& [storage, block] :
       {std::pair{"uniform", "std140) uniform"}, {"storage_buffer", "std430) buffer"}}) {
    std::string glsl =
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n" +
        structs.glsl;
    for (uint32_t i = 0; i < kCount; ++i)
      glsl += fmt::format("layout(binding = {0}, {1} B{0} {{ S{0} b{0}[2]; }};\n", i, block);
    auto ours = describe_buffers(compile_gpu(structs.shader(storage)));
    const auto theirs = describe_buffers(compile_glsl(glsl + "void main() {}"));
    REQUIRE(theirs.size() == kCount);
    for (const auto& [binding, layout] : theirs) CHECK(ours[binding] == layout);
    CHECK(codes_of(structs.shader(storage)).empty());
  }
}

TEST_CASE("a repr(C) struct lies as rustc lays it" * doctest::skip(!is_on_path("rustc"))) {
  const RandomStructs structs(2, 80, true);
  const json bindings = reflect(structs.shader("uniform"))["entry_points"][0]["bindings"];
  std::string rust = "#![allow(dead_code)]\n#[repr(C, align(16))] struct Simd([f32; 4]);\n" +
                     structs.rust + "fn main() {";
  std::string ours;
  for (size_t i = 0; i < bindings.size(); ++i) {
    rust += fmt::format(
        "let s = std::mem::MaybeUninit::<S{0}>::uninit(); print!(\"{{}}:\", "
        "std::mem::size_of::<S{0}>());",
        i);
    ours += bindings[i]["array_stride"].dump() + ':';
    for (const json& member : bindings[i]["element"]["members"]) {
      rust += fmt::format(
          "print!(\"{{}} \", unsafe {{ std::ptr::addr_of!((*s.as_ptr()).{}) }} as usize - "
          "s.as_ptr() as usize);",
          member["name"].get<std::string>());
      ours += member["offset"].dump() + ' ';
    }
  }
  const ScratchDir folder;
  const std::string program = folder.path() / "offsets";
  const run::ProcessResult built =
      run::run_process({"rustc", folder.write("offsets.rs", rust + "}"), "-o", program});
  REQUIRE_MESSAGE(built.status == 0, built.errors);
  CHECK(ours == run::run_process({program}).output);
}

// Debian 12's validator accepts some layouts that newer ones reject.
TEST_CASE("a layout feature is asked for exactly when the validator needs it" *
          doctest::skip(!spirv::tools_know_maximal_reconvergence())) {
  std::map<std::string, int> seen;
  for (uint32_t seed = 0; seed < 150; ++seed) {
    const std::string text =
        RandomStructs(seed, 3, true).shader(seed % 2 == 0 ? "uniform" : "storage_buffer", 2);
    const Words words = compile_gpu(text);
    const std::string needed =
        !spirv::validate(words, TargetEnv::Vulkan12) ? ""
        : !spirv::validate(words, TargetEnv::Vulkan12, {.uniform_buffer_standard_layout = true})
            ? "uniformBufferStandardLayout"
            : "scalarBlockLayout";
    json features = json::array();
    const json reflection = reflect(text);
    for (const json& feature : reflection["features"]) {
      if (feature.get<std::string>().ends_with("Layout")) features.push_back(feature);
    }
    CAPTURE(text);
    // SPIRV-Tools 2026.4 overlooks an array's stride that is no multiple of Vulkan's alignment,
    // and a field in the padding of a struct that holds a `DVec3`.
    if (needed != "scalarBlockLayout" && !features.empty() && features[0] == "scalarBlockLayout") {
      const std::vector<Diagnostic> diagnostics = compile("test.gpu", text).diagnostics;
      const std::string& message = diagnostics.at(0).message;
      CHECK((message.find("has a stride of") != std::string::npos ||
             message.find("in the padding") != std::string::npos));
      continue;
    }
    CHECK((features.empty() ? "" : features[0].get<std::string>()) == needed);
    CHECK(codes_of(text) == (needed.empty() ? "" : "layout_needs_feature"));
    ++seen[needed];
  }
  CHECK(seen.size() == 3);
}

TEST_CASE("reflection lists what the host must bind") {
  const json found = reflect(R"(
      struct Push { scale: f32, turn: Mat3 }
      #[spirv(compute(threads(8, 4)))]
      pub fn sum(
          #[spirv(storage_buffer, descriptor_set = 1, binding = 2)] data: &mut [Vec3],
          #[spirv(push_constant)] _push: &Push,
          #[spirv(spec_constant(id = 7, default = -2))] n: i32,
          #[spirv(workgroup)] total: &mut u64,
      ) { atomic_i_add(total, subgroup_i_add(n) as u64); data[0].x = 1.0; }
      #[spirv(fragment)]
      pub fn shade(
          #[spirv(descriptor_set = 0, binding = 0)] _sampler: &Sampler,
          #[spirv(descriptor_set = 0, binding = 0)] _image: &Image2d,
          #[spirv(descriptor_set = 0, binding = 1)] _many: &RuntimeArray<StorageImage2d>,
          #[spirv(frag_coord)] _at: Vec4,
          #[spirv(location = 3)] _colour: &mut Vec4,
      ) {})",
                             {.target = TargetEnv::Vulkan11});
  CHECK(found == json::parse(R"json({
      "target_env": "vulkan1.1",
      "features": ["runtimeDescriptorArray", "shaderInt64", "shaderSharedInt64Atomics"],
      "extensions": ["VK_EXT_descriptor_indexing", "VK_KHR_shader_atomic_int64"],
      "subgroup_operations": ["VK_SUBGROUP_FEATURE_ARITHMETIC_BIT", "VK_SUBGROUP_FEATURE_BASIC_BIT"],
      "subgroup_stages": ["VK_SHADER_STAGE_COMPUTE_BIT"],
      "limits": {"maxBoundDescriptorSets": 2, "maxComputeSharedMemorySize": 8,
        "maxComputeWorkGroupInvocations": 32, "maxComputeWorkGroupSize[0]": 8,
        "maxComputeWorkGroupSize[1]": 4, "maxComputeWorkGroupSize[2]": 1, "maxPushConstantsSize": 64,
        "maxFragmentCombinedOutputResources": 2, "maxFragmentOutputAttachments": 4},
      "spirv_extensions": ["SPV_EXT_descriptor_indexing"],
      "entry_points": [
        {"name": "sum", "stage": "compute", "workgroup_size": [8, 4, 1], "maximal_reconvergence": false,
         "bindings": [{"name": "data", "type": "[Vec3]", "set": 1, "binding": 2, "count": 1,
           "descriptor_type": "storage_buffer", "writable": true, "layout": "std430", "size": 0,
           "length": null, "array_stride": 16, "element": {"type": "Vec3", "size": 12}}],
         "push_constants": [{"name": "_push", "type": "Push", "layout": "std430", "size": 64, "members": [
           {"name": "scale", "offset": 0, "type": "f32", "size": 4},
           {"name": "turn", "offset": 16, "type": "Mat3", "size": 48, "matrix_stride": 16}]}],
         "spec_constants": [{"name": "n", "type": "i32", "id": 7, "size": 4, "default": -2}],
         "inputs": [], "outputs": [], "workgroup_memory": [{"name": "total", "type": "u64"}]},
        {"name": "shade", "stage": "fragment", "maximal_reconvergence": false,
         "bindings": [
           {"name": "_image", "sampler": "_sampler", "type": "Image!(2D, type=f32, sampled)", "set": 0,
            "binding": 0, "count": 1, "descriptor_type": "combined_image_sampler",
            "image": {"dimension": "2D", "format": null, "component_type": "f32", "sampled": true,
              "arrayed": false, "multisampled": false, "depth": false}},
           {"name": "_many", "type": "Image!(2D, type=f32, sampled=false)", "set": 0, "binding": 1,
            "count": null, "descriptor_type": "storage_image",
            "image": {"dimension": "2D", "format": null, "component_type": "f32", "sampled": false,
              "arrayed": false, "multisampled": false, "depth": false}}],
         "push_constants": [], "spec_constants": [], "workgroup_memory": [],
         "inputs": [{"name": "_at", "type": "Vec4", "builtin": "frag_coord"}],
         "outputs": [{"name": "_colour", "type": "Vec4", "location": 3}]}]})json"));
}

/// Compiles the header, with `use` after it, as C and as C++. Its own assertions judge the offsets.
void check_header(const std::string& path, const std::string& text, const std::string& use) {
  const CompileResult result = compile(path, text, {.emit = Emit::CHeader});
  REQUIRE(result.ok());
  const ScratchDir folder;
  folder.write("shader.h", result.text);
  const std::string user =
      folder.write("user.c", "#include \"shader.h\"\n#include \"shader.h\"\n" + use);
  for (const auto& [compiler, language, standard] :
       {std::tuple{GPUC_CC, "-xc", "-std=c11"}, {GPUC_CXX, "-xc++", "-std=gnu++20"}}) {
    const run::ProcessResult built =
        run::run_process({compiler, language, standard, "-fsyntax-only", "-Wall", "-Wextra",
                          "-pedantic", "-Werror", user});
    CHECK_MESSAGE(built.status == 0, built.errors);
  }
}

TEST_CASE("the C header's structs have the shader's offsets") {
  for (const bool repr_c : {false, true}) {
    for (const std::string_view storage : {"uniform", "storage_buffer"}) {
      check_header("dir/many.gpu", RandomStructs(3, 40, repr_c).shader(storage),
                   "static_assert(sizeof(many_S39) > 0 && sizeof(many_spv) > 20, \"\");");
    }
  }
}

TEST_CASE("the C header is valid whatever the names are") {
  check_header("3d * \n\"é\".gpu", R"(
      struct spv { class: u32, class_: Vec4, uint32_t: u32, größe: f32, grüße: f32, __x: u32, _X: u32,
                   NULL: u32, INT32_MAX: u32, linux: u32, _padding4: (u32, Vec2), int: [f32; 2] }
      #[spirv(compute(threads(1)))]
      pub fn main(
          #[spirv(uniform, descriptor_set = 0, binding = 0)] _a: &spv,
          #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] _b: &[spv],
          #[spirv(push_constant)] _c: &Mat3,
      ) {})",
               "static_assert(sizeof(shader_3d_spv) > 20, \"\");");
}

}  // namespace
}  // namespace gpuc::test
