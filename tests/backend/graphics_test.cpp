// What an entry point shares with a graphics pipeline: structs of parameters, places within a
// location, interpolation, precision and the clock.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kSharedVaryings = R"(
    #[derive(Clone, Copy)]
    pub struct Surface { uv: Vec2, #[spirv(flat)] slot: u32 }
    #[derive(Clone, Copy)]
    pub struct Varyings {
        #[spirv(position, invariant)] clip: Vec4,
        surface: Surface,
        #[cfg(fog)] fog: f32,
        #[spirv(location = 5, no_perspective)] shade: f32,
    }
    fn darken(v: &mut Varyings) { v.shade *= 0.5; }
    #[spirv(vertex)] pub fn vs(#[spirv(vertex_index)] i: u32, #[spirv(location = 1)] out: &mut Varyings) {
        out.shade = 3.0;
        darken(out);
        if i == 2 { return; }
        *out = Varyings { clip: Vec4::W, surface: Surface { uv: vec2(i as f32, 2.0), slot: 7 }, ..*out };
    }
    #[spirv(fragment)] pub fn fs(#[spirv(location = 1)] v: Varyings, #[cfg(fog)] more: f32, color: &mut Vec4) {
        *color = vec4(v.clip.x, v.surface.uv.y, v.surface.slot as f32, v.shade);
    })";

nlohmann::json reflection_of(std::string_view text) {
  const CompileResult result = compile("test.gpu", std::string(text), {.emit = Emit::Reflect});
  REQUIRE(result.ok());
  return nlohmann::json::parse(result.text);
}

size_t count_decorations(const Words& words, spv::Decoration kind) {
  return std::ranges::count_if(read_module(words).instructions, [&](const spirv::Instruction& in) {
    return in.opcode == spv::OpDecorate && in.operand(1) == kind;
  });
}

TEST_CASE("one struct of varyings serves both stages") {
  for (const bool optimize : {false, true}) {
    on_both(compile_gpu(std::string(kSharedVaryings), {.optimize = optimize}), {.entry = "vs"},
            [](const run::Outputs& out) {
              CHECK(out.locations.at(1)[1] == texel(1, 2));
              CHECK(out.locations.at(2)[1][0] == 7);
              CHECK(out.locations.at(2)[2][0] == 0);
              CHECK(as_float(out.locations.at(5)[2][0]) == 1.5F);
              CHECK(as_float(out.built_ins.at(spv::BuiltInPosition)[3]) == 1);
            });
  }
  run::Job job{.entry = "fs", .width = 2, .height = 2};
  job.fragment_inputs = {{1, {texel(0, 4)}}, {2, {{9}}}, {5, {texel(6)}}};
  on_both(compile_gpu(std::string(kSharedVaryings)), job,
          [](const run::Outputs& out) { CHECK(out.locations.at(0)[1] == texel(1.5F, 4, 9, 6)); });
  CHECK(codes_of(std::string(kSharedVaryings)).empty());
  const auto inputs = reflection_of(kSharedVaryings)["entry_points"][1]["inputs"];
  CHECK(inputs[0]["builtin"] == "frag_coord");
  CHECK(inputs[2] == nlohmann::json{{"name", "v.surface.slot"}, {"type", "u32"}, {"location", 2}});
}

TEST_CASE("each field of an array of structs is an array of its own") {
  const Words module = compile_gpu(R"(
      pub struct Pair { #[spirv(location = 0)] a: f32, #[spirv(flat)] b: u32 }
      #[spirv(vertex)] pub fn main(#[spirv(vertex_index)] i: u32, #[spirv(position)] p: &mut Vec4, out: &mut [Pair; 2]) {
          *out = [Pair { a: 1.0, b: 2 }, Pair { a: 3.0, b: 4 }];
          out[i as usize % 2].b += 10;
      })");
  on_both(module, {}, [](const run::Outputs& out) {
    CHECK(as_float(out.locations.at(1)[0][0]) == 3);
    CHECK(out.locations.at(2)[0][0] == 12);
    CHECK(out.locations.at(3)[1][0] == 14);
  });
}

TEST_CASE("inputs and outputs share a location by components") {
  const std::string text = R"(#[spirv(fragment)] pub fn main(
      #[spirv(location = 1, component = 1)] a: Vec2, #[spirv(location = 1, component = 3)] b: f32,
      #[spirv(location = 0)] color: &mut Vec3, #[spirv(location = 0, component = 3)] alpha: &mut f32,
      ) { *color = a.extend(0.0); *alpha = b; })";
  run::Job job{.width = 2, .height = 2, .fragment_inputs = {{1, {texel(1, 2, 3, 4)}}}};
  on_both(compile_gpu(text), job,
          [](const run::Outputs& out) { CHECK(out.locations.at(0)[0] == texel(2, 3, 0, 4)); });
  CHECK(reflection_of(text)["entry_points"][0]["inputs"][1]["component"] == 3);
}

TEST_CASE("an input is interpolated anew, also through a reference to its struct") {
  const Words module = compile_gpu(R"(
      pub struct Varyings { #[spirv(location = 0)] uv: Vec2 }
      fn moved(v: &Varyings) -> f32 { interpolate_at_offset(&v.uv.x, vec2(0.25, -0.25)) }
      #[spirv(fragment)] pub fn main(v: Varyings, color: &mut Vec4) {
          *color = vec4(v.uv.x, moved(&v), interpolate_at_centroid(&v.uv).x, interpolate_at_sample(&v.uv, 0).x);
      })");
  run::Job job{.width = 2, .height = 2, .fragment_inputs = {{0, {texel(1), {8}, {16}}}}};
  CHECK(run_in_simulator(module, job).locations.at(0)[0] == texel(13, 11, 13, 13));
}

TEST_CASE("the barycentric weights of the corners give the interpolated value") {
  const Words module = compile_gpu(R"(#[spirv(fragment)] pub fn main(
      #[spirv(per_vertex)] corners: [f32; 3], #[spirv(bary_coord)] weights: Vec3, color: &mut Vec4,
      ) { *color = weights.extend(weights.dot(corners.into())); })");
  run::Job job{.width = 2, .height = 2, .fragment_inputs = {{0, {texel(1), {8}, {16}}}}};
  CHECK(run_in_simulator(module, job).locations.at(0)[1] == texel(0.5F, 0.125F, 0.375F, 21));
}

TEST_CASE("relaxed precision covers what it stands on, and nothing precise") {
  const auto relaxed = [](std::string_view attribute, std::string_view body) {
    const std::string text =
        fmt::format("#[spirv(fragment{})] pub fn main(a: f32, out: &mut f32) {{ {} *out = c; }}",
                    attribute, body);
    return count_decorations(compile_gpu(text), spv::DecorationRelaxedPrecision);
  };
  CHECK(relaxed("", "let b = a / 3.0; let c = b.sqrt();") == 0);
  CHECK(relaxed("", "let b = a / 3.0; #[spirv(relaxed_precision)] let c = b.sqrt();") == 1);
  CHECK(relaxed(", relaxed_precision", "let b = a / 3.0; let c = b.sqrt();") == 2);
  CHECK(relaxed(", relaxed_precision", "#[spirv(precise)] let b = a / 3.0; let c = b.sqrt();") ==
        1);
  CHECK(relaxed(", relaxed_precision", "let c = (a as i32 + 1) as f32;") == 0);
}

TEST_CASE("the clock does not go back, and a wait for it ends") {
  const Words module = compile_gpu(kernel(R"(
      let start = read_clock_khr::<{ Scope::Subgroup as u32 }>() as u32;
      loop {
          data[0] = read_clock_uvec2_khr::<UVec2, { Scope::Subgroup as u32 }>().x - start;
          if data[0] >= 5000 { break; }
      }
      data[0] = (read_clock_khr::<{ Scope::Subgroup as u32 }>() as u32 - start >= data[0]) as u32;)"));
  check_buffer(module, {0}, {1});
}

TEST_CASE("reflection describes an image, and names what a second source needs") {
  const auto json = reflection_of(R"(#[spirv(fragment)] pub fn main(
      #[spirv(descriptor_set = 0, binding = 0)] a: &[SampledImage<Image!(cube, type=f32, sampled, arrayed, depth)>; 2],
      #[spirv(descriptor_set = 0, binding = 1)] b: &Image!(2D, format=rg16ui, sampled=false, multisampled),
      #[spirv(descriptor_set = 0, binding = 2)] c: &Sampler,
      #[spirv(location = 0, index = 1)] factor: &mut Vec4) {})");
  const auto& bindings = json["entry_points"][0]["bindings"];
  CHECK(bindings[0]["image"] == nlohmann::json::parse(R"({"dimension": "cube", "format": null,
      "component_type": "f32", "sampled": true, "arrayed": true, "multisampled": false, "depth": true})"));
  CHECK(bindings[1]["image"] == nlohmann::json::parse(R"({"dimension": "2D", "format": "rg16ui",
      "component_type": "u32", "sampled": false, "arrayed": false, "multisampled": true, "depth": false})"));
  CHECK(!bindings[2].contains("image"));
  CHECK(json["entry_points"][0]["outputs"][0]["index"] == 1);
  CHECK(std::ranges::count(json["features"], "dualSrcBlend") == 1);
}

}  // namespace
}  // namespace gpuc::test
