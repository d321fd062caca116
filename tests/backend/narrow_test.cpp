// Numbers of 8 and 16 bits: the features that they ask for, and the places that hold them.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kNarrowBuffer = R"(
    struct Narrow { byte: u8, signed: i8, short: u16, half: f16, halves: F16Vec4, bytes: I8Vec4 })";

std::string narrow_kernel(std::string_view body) {
  return kernel(body, "#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] n: &mut Narrow") +
         std::string(kNarrowBuffer);
}

/// The features, with a space between them. The module is validated for every target, with `-O`,
/// and with `-g`.
std::string features_of(const std::string& text) {
  for (const TargetEnv target : known_targets()) {
    for (const bool optimize : {false, true}) {
      CHECK(codes_of(text, {.target = target, .optimize = optimize}).empty());
    }
  }
  CompileOptions named;
  named.debug_info = true;
  CHECK(codes_of(text, named).empty());
  const CompileResult result = compile("test.gpu", text, {.emit = Emit::Reflect});
  REQUIRE(result.ok());
  const std::vector<std::string> names = nlohmann::json::parse(result.text)["features"];
  return fmt::format("{}", fmt::join(names, " "));
}

std::set<uint32_t> capabilities_of(const Words& words) {
  std::set<uint32_t> all;
  for (const spirv::Instruction& inst : read_module(words).instructions) {
    if (inst.opcode == spv::OpCapability) all.insert(inst.operand(0));
  }
  return all;
}

TEST_CASE("loading, widening and storing narrow numbers needs only the storage features") {
  for (const char* body :
       {"data[0] = n.byte as u32 + n.short as u32 + n.signed as u32;",
        "data[0] = (n.byte as f32 * n.half as f32) as u32 + n.half as u32;",
        "n.byte = data[0] as u8; n.signed = data[1] as i8; n.half = data[2] as f16;",
        "n.signed = n.byte as i8; n.short = n.signed as u16; n.byte = n.half as u8;",
        "n.halves = (n.halves.as_vec4() * n.bytes.as_vec4()).as_f16vec4();",
        "n.half = n.halves.y; n.byte = (data[0] > 1) as u8;",
        "let (h, b) = (n.halves, n.bytes); data[0] = (h.w as f32 * b.zy().x as f32) as u32;",
        "let h = data[0] as f16; n.half = h; let b = n.bytes; n.bytes = b;",
        "n.byte = 7; n.signed = -1; n.half = 0.5; n.bytes = I8Vec4::ZERO;",
        "if data[0] != 0 { n.half = f16::from_f32(n.half.to_f32().exp()); }"}) {
    CAPTURE(body);
    CHECK(features_of(narrow_kernel(body)) == "storageBuffer16BitAccess storageBuffer8BitAccess");
  }
}

TEST_CASE("an address of narrow numbers needs only the storage features") {
  for (const char* body :
       {"data[0] = to.read() as u32;", "data[0] = to.cast::<[u16]>().with_len(2)[1] as u32;",
        "DevicePtr::<f16>::from_uvec2(uvec2(data[0], 0)).write(to.read());"}) {
    CAPTURE(body);
    for (const char* memory : {"push_constant", "uniform, descriptor_set = 0, binding = 1"}) {
      CHECK(features_of(kernel(body, fmt::format("#[spirv({})] to: &DevicePtr<f16>", memory))) ==
            "bufferDeviceAddress storageBuffer16BitAccess");
    }
  }
}

TEST_CASE("the checks of an index do not make a slice of narrow numbers need more") {
  const std::string_view buffers = R"(
      #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] halves: &mut [f16],
      #[spirv(storage_buffer, descriptor_set = 0, binding = 2)] bytes: &mut [I8Vec4])";
  const std::string text = kernel(R"(
      let (i, j) = (data[0] as usize, data[1] as usize);
      let four = bytes[j];
      data[2] = (halves[i] as f32 * (four.zw().as_vec2().element_sum() + four.y as f32 + 1.0)) as u32;
      halves[j] = halves[i + 1];
      bytes[i] = bytes[j];
      halves[i] = halves[i + 4];
      data[3] = 1;)",
                                  buffers);
  CHECK(features_of(text) == "storageBuffer16BitAccess storageBuffer8BitAccess");
  // The copy keeps a NaN's bits, and the last read is out of range.
  const run::Job job = compute_job({{0, 1, 0, 0}, {0x7d014000, 0}, {0, 0xff030201}});
  const Words module = compile_gpu(text);
  const run::Outputs outputs = run_on_device(module, job);
  CHECK(outputs.buffers.at({0, 0}) == Words{0, 1, 10, 0});
  CHECK(outputs.buffers.at({0, 1}) == Words{0x7d014000, 0});
  CHECK(outputs.buffers.at({0, 2}) == Words{0xff030201, 0xff030201});

  const Words swaps =
      compile_gpu(kernel("halves.swap(data[0] as usize, data[1] as usize);", buffers));
  on_both(swaps, job,
          [](const run::Outputs& each) { CHECK(each.buffers.at({0, 1})[0] == 0x40007d01); });
}

TEST_CASE("computing with a narrow number needs the feature of that type alone") {
  const std::pair<const char*, const char*> cases[] = {
      {"n.byte += 1;", "shaderInt8"},
      {"data[0] = (n.signed < 0) as u32;", "shaderInt8"},
      {"data[0] = match n.byte { 0 => 5, 1 => 7, 2 => 8, _ => 9 };", "shaderInt8"},
      {"data[0] = n.short.pow(2) as u32;", "shaderInt16"},
      {"n.half = if data[0] == 0 { n.half } else { n.halves.x };", "shaderFloat16"},
      {"n.half = n.half % 3.0 + n.half.sin().clamp(0.0, 1.0);", "shaderFloat16"},
      {"n.half = f16::NAN;", "shaderFloat16"},
      {"let all = *n; *n = all;", "shaderFloat16 shaderInt16 shaderInt8"},
      {"n.half = subgroup_f_add(n.half);", "shaderFloat16 shaderSubgroupExtendedTypes"},
      {"data[0] = n.bytes.widening_dot(n.bytes) as u32;", "shaderInt8 shaderIntegerDotProduct"},
      {"data[0] = dot4_u8_packed(data[0], data[1]);", "shaderIntegerDotProduct"},
      {"atomic_f_add(&mut n.half, 1.0);", "shaderBufferFloat16AtomicAdd shaderFloat16"}};
  for (const auto& [body, features] : cases) {
    CAPTURE(body);
    CHECK(features_of(narrow_kernel(body)) ==
          fmt::format("{} storageBuffer16BitAccess storageBuffer8BitAccess", features));
  }
}

TEST_CASE("each kind of memory asks for what it does in GLSL") {
  const std::string text = R"(
      struct Pair { a: u8, b: f16 }
      #[spirv(fragment)]
      pub fn main(#[spirv(uniform, descriptor_set = 0, binding = 0)] u: &Pair,
                  #[spirv(push_constant)] p: &Pair, given: F16Vec2, out: &mut F16Vec2) {
          let sum = u.a as f32 + u.b as f32 + p.a as f32 + p.b as f32;
          *out = (given.as_vec2() * sum).as_f16vec2();
      })";
  CHECK(features_of(text) ==
        "storageInputOutput16 storagePushConstant16 storagePushConstant8 "
        "uniformAndStorageBuffer16BitAccess uniformAndStorageBuffer8BitAccess");
  const Words twin = compile_glsl(R"(#version 450
      #extension GL_EXT_shader_8bit_storage : require
      #extension GL_EXT_shader_16bit_storage : require
      #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
      layout(binding = 0) uniform U { uint8_t a; float16_t b; } u;
      layout(push_constant) uniform P { uint8_t a; float16_t b; } p;
      layout(location = 0) in f16vec2 given;
      layout(location = 0) out f16vec2 result;
      void main() {
        result = f16vec2(vec2(given) * (uint(u.a) + float(u.b) + uint(p.a) + float(p.b)));
      })",
                                  "frag");
  CHECK(capabilities_of(compile_gpu(text)) == capabilities_of(twin));

  CHECK(features_of(kernel("x[0] = data[0] as u8; data[1] = x[1] as u32;",
                           "#[spirv(workgroup)] x: &mut [u8; 3]")) == "shaderInt8");
}

TEST_CASE("Vulkan 1.1 is told the extensions of narrow numbers") {
  const CompileResult result =
      compile("test.gpu", narrow_kernel("n.byte += dot4_u8_packed(data[0], data[1]) as u8;"),
              {.emit = Emit::Reflect, .target = TargetEnv::Vulkan11});
  CHECK(nlohmann::json::parse(result.text)["extensions"] ==
        nlohmann::json{"VK_KHR_8bit_storage", "VK_KHR_shader_float16_int8",
                       "VK_KHR_shader_integer_dot_product"});
}

TEST_CASE("narrow numbers are read from and written to their own bytes") {
  const std::string text =
      kernel(R"(
      let i = lane as usize;
      data[i] = bytes[i] as u32 + push.step as u32 + (push.scale * 4.0) as u32 + bias as u32;
      bytes[i + 1 + 8] = -(lane as i8);)",
             R"(#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] bytes: &mut [i8],
         #[spirv(push_constant)] push: &Push,
         #[spirv(spec_constant(id = 0, default = -2))] bias: i16)",
             3) +
      "struct Push { step: u8, scale: f16 }";
  run::Job job = compute_job({Words(3), {0x00ff0201, 0, 0x11111111, 0x22222222}});
  job.push_constants = {0x3e000010};
  for (const bool optimize : {false, true}) {
    on_both(compile_gpu(text, {.optimize = optimize}), job, [](const run::Outputs& outputs) {
      CHECK(outputs.buffers.at({0, 0}) == Words{21, 22, 19});
      CHECK(outputs.buffers.at({0, 1}) == Words{0x00ff0201, 0, 0xfeff0011, 0x22222222});
    });
  }
}

TEST_CASE("a slice of bytes may be longer than one of words") {
  const std::string text =
      kernel("assert!(items.len() <= 1 << 30);",
             "#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] items: &[ITEM]");
  const auto comparisons = [&](std::string_view item) {
    const Words module =
        compile_gpu(fmt::format("type ITEM = {};\n{}", item, text), {.reports_panics = true});
    return count(module, spv::OpULessThanEqual);
  };
  CHECK(comparisons("u32") == 0);
  CHECK(comparisons("u8") == 1);
}

TEST_CASE("the simulator passes 16-bit inputs and outputs as whole words") {
  const Words module = compile_gpu(R"(
      #[spirv(vertex)]
      pub fn main(half: f16, short: i16, doubled: &mut f16, negated: &mut i16, #[spirv(position)] at: &mut Vec4) {
          (*doubled, *negated, *at) = (half * 2.0, -short, Vec4::ONE);
      })");
  run::Job job;
  job.vertex_count = 1;
  job.vertex_inputs = {{0, {texel(2049)}}, {1, {run::Texel{0x10005}}}};
  const run::Outputs outputs = run_in_simulator(module, job);
  CHECK(outputs.locations.at(0)[0][0] == bits(4096));
  CHECK(outputs.locations.at(1)[0][0] == static_cast<uint32_t>(-5));
}

}  // namespace
}  // namespace gpuc::test
