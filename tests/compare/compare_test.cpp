// `gpuc compare` passes true twins, and fails each twin that one edit has spoiled.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <string>

#include "tests/compare/reports.h"
#include "tests/support/device/device.h"

namespace gpuc::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPort = R"(pub struct Params { tint: [f32; 3], _pad: f32, gain: f32 }
#[spirv(compute(threads(16)))]
pub fn main(
    #[spirv(local_invocation_index)] i: u32,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] keys: &[i32],
    #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] sums: &mut [i32],
    #[spirv(storage_buffer, descriptor_set = 0, binding = 2)] shades: &mut [f32],
    #[spirv(push_constant)] params: &Params,
    #[spirv(spec_constant(id = 0, default = 0x3F000000))] bias: u32,
) {
    let key = keys[i as usize];
    #[spirv(maximal_reconvergence)]
    loop {
        if subgroup_broadcast_first(key) == key {
            sums[i as usize] = subgroup_i_add(1i32) + key % 7;
            break;
        }
    }
    shades[i as usize] = params.tint[2] * params.gain * 0.3 + f32::from_bits(bias);
}
)";

constexpr std::string_view kOriginal = R"(#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Keys { int keys[]; };
layout(binding = 1) buffer Sums { int sums[]; };
layout(binding = 2) buffer Shades { float shades[]; };
layout(push_constant) uniform Params { vec3 tint; layout(offset = 16) float gain; };
layout(constant_id = 0) const float bias = 0.5;
void main() {
  uint i = gl_LocalInvocationIndex;
  int key = keys[i];
  for (;;) {
    if (subgroupBroadcastFirst(key) == key) {
      sums[i] = subgroupAdd(1) + (key - key / 7 * 7); break; } }
  shades[i] = tint.z * (gain * 0.3) + bias;
}
)";

struct Twins : Workspace {
  run::ProcessResult compare(const std::vector<Edit>& edits,
                             const std::string& options = "") const {
    write("a.gpu", kPort);
    write("b.comp", edited(kOriginal, edits));
    return gpuc("compare a.gpu b.comp --runs 300 " + options);
  }
};

TEST_CASE_FIXTURE(Workspace, "each example passes against its twin") {
  fs::create_directory_symlink(source_dir() / "examples", path() / "examples");
  for (const char* stage : {".comp", ".vert", ".frag"}) {
    for (const fs::path& twin : files_under("examples", stage)) {
      if (twin.parent_path().filename() != "examples") continue;
      if (!can_build_matrices_in(read_file(twin), twin.filename().string())) continue;
      if (read_file(twin).find("maximally_reconverges") != std::string::npos &&
          !have_maximal_reconvergence_for(twin.filename().string())) {
        continue;
      }
      check_report(gpuc(fmt::format("compare examples/{0}.gpu examples/{0}{1} --runs 100",
                                    twin.stem().string(), stage)),
                   0, {"interface: matches", "result: no difference in ", "100%"});
    }
  }
}

TEST_CASE_FIXTURE(Twins, "padding, an array for a vector and a u32 for a float all match") {
  const run::ProcessResult result = compare({}, "--strict");
  check_report(result, 0,
               {"interface: matches", "structure: the same", "4, 8, 16, 32, 64, 128 lanes"});
  CHECK(result.output.find("equivalent") == std::string::npos);
}

TEST_CASE_FIXTURE(Twins, "one edit is enough to fail a twin") {
  const struct {
    std::vector<Edit> edits;
    std::vector<const char*> parts;
  } spoiled[] = {
      {{{"0.3", "0.301"}},
       {"interface: matches", "`shades[", "in invocation (", "a.gpu:19: shades",
        "b.comp:16: shades"}},
      {{{"offset = 16", "offset = 20"}},
       {"differs: push constants: B uses the f32 `gain` at offset 20"}},
      {{{"binding = 0", "binding = 9"},
        {"binding = 1", "binding = 0"},
        {"binding = 9", "binding = 1"}},
       {"differs: binding 0:0: only read in A, and written in B"}},
      {{{"key - key / 7 * 7", "key % 7"}}, {"`sums[", "`%` has a negative operand at b.comp:15"}},
      {{{"sums[i] = subgroupAdd(1) + (key - key / 7 * 7); break; } }",
         "break; } } sums[i] = subgroupAdd(1) + (key - key / 7 * 7);"}},
       {"structure: differs", "behaviour: differs", "`sums["}},
      {{{"local_size_x = 16", "local_size_x = 8"}},
       {"workgroup size: 16x1x1 in A, and 8x1x1 in B"}},
      {{{"bias = 0.5", "bias = 0.25"}}, {"differs: specialisation constant 0"}},
      {{{"+ bias", "+ bias + (key == 12345 ? 1 : 0)"}}, {"behaviour: differs"}},
      {{{"+ bias", "+ bias + (gl_SubgroupSize == 128 ? 1 : 0)"}}, {"with 128 lanes a subgroup"}},
  };
  for (const auto& twin : spoiled) {
    INFO(std::string(twin.edits[0].to));
    check_report(compare(twin.edits), 1, twin.parts);
  }
}

TEST_CASE_FIXTURE(Twins, "the command that a difference shows finds it again") {
  const std::string report = compare({{"key - key / 7 * 7", "key % 7"}}, "--seed 100").output;
  const auto between = [&](std::string_view first, std::string_view last) {
    const size_t begin = report.find(first);
    return report.substr(begin, report.find(last, begin) - begin);
  };
  check_report(gpuc(between("compare a.gpu", "\n")), 1,
               {"differs in run 1,", between("`sums[", "repeat it").c_str()});
}

TEST_CASE_FIXTURE(Twins, "the tolerance can be widened or taken away") {
  CHECK(compare({{"0.3", "0.3001"}}).status == 1);
  CHECK(compare({{"0.3", "0.3001"}}, "--tolerance 0.5").status == 0);
  CHECK(compare({}, "--tolerance 0").status == 1);
  CHECK(compare({}, "--tolerance -1").status == 2);
}

TEST_CASE_FIXTURE(Workspace, "a hash of floats that rounds otherwise is no difference") {
  constexpr std::string_view kNoise = R"(#version 450
    layout(location = 0) in vec2 p;
    layout(location = 0) out vec2 colour;
    void main() { colour = vec2(fract(sin(p.x * 12.9898 + p.y * 78.233) * 43758.5), p.x * 0.5); })";
  const Edit regrouped = {"p.x * 12.9898 + p.y * 78.233",
                          "(p.x + p.y) * 12.9898 + p.y * (78.233 - 12.9898)"};
  write("a.frag", kNoise);
  write("b.frag", edited(kNoise, {regrouped}));
  check_report(gpuc("compare a.frag b.frag --runs 200"), 0, {"left out as decided by rounding"});
  write("b.frag", edited(kNoise, {regrouped, {"p.x * 0.5", "p.x * 0.51"}}));
  check_report(gpuc("compare a.frag b.frag"), 1, {"`colour.y`"});
}

TEST_CASE_FIXTURE(Twins, "structure fails only under --strict") {
  const std::vector<Edit> edits = {
      {"#version 450", "#version 450\n#extension GL_EXT_control_flow_attributes : require"},
      {"for (;;)", "[[dont_unroll]] for (;;)"}};
  check_report(compare(edits), 0, {"structure: differs, which fails only under --strict"});
  check_report(compare(edits, "--strict"), 1, {"structure: differs\n", "loop [dont_unroll]"});
}

TEST_CASE_FIXTURE(Twins, "runs that all fault judge nothing, until inputs are given") {
  write("far.comp",
        "#version 450\nlayout(binding = 0) buffer B { uint words[]; };\n"
        "void main() { words[words[0] & 7 | 1 << 21] = 1; }\n");
  check_report(gpuc("compare far.comp far.comp --runs 50"), 3,
               {"could not be judged", "far.comp:3", "give `words` (--buffer 0:0=VALUES)"});
  check_report(gpuc("compare far.comp far.comp --buffer 0:0=zeros:2100000 --runs 2"), 0,
               {"no difference in 2 runs"});
}

TEST_CASE_FIXTURE(Twins, "a fault of the port alone is a difference") {
  write("a.gpu", edited(kPort, {{"key % 7", "key % 7 + 0 / key"}}));
  write("b.comp", kOriginal);
  check_report(gpuc("compare a.gpu b.comp"), 1, {"A: division by zero", "a.gpu:15", "B: no fault"});
}

TEST_CASE_FIXTURE(Twins, "between two .gpu shaders, a panic that one lacks is a difference") {
  write("none.gpu", kPort);
  write("some.gpu", edited(kPort, {{"key % 7", "key % 7 + 0 / (key & 1)"}}));
  check_report(gpuc("compare some.gpu none.gpu"), 1, {"A: division by zero", "B: no fault"});
  check_report(gpuc("compare none.gpu some.gpu"), 1, {"A: no fault", "B: division by zero"});

  write("one.gpu", edited(kPort, {{"key % 7", "key % 7 + 0 / (i as i32 & 15)"}}));
  write("two.gpu", edited(kPort, {{"key % 7", "key % 7 + 0 / (i as i32 & 7)"}}));
  check_report(gpuc("compare one.gpu two.gpu"), 1, {"how many invocations panic"});
  check_report(gpuc("compare two.gpu two.gpu --runs 50"), 3, {"could not be judged"});
}

TEST_CASE_FIXTURE(Twins, "JSON is one line with the verdict and the difference") {
  const run::ProcessResult result = compare({{"0.3", "0.4"}}, "--format json");
  check_report(
      result, 1,
      {R"({"a":"a.gpu","b":"b.comp","verdict":"different")", R"("file":"b.comp","line":16)",
       R"("repeat":"gpuc compare a.gpu b.comp --replay seed=)"});
  CHECK(result.output.find('\n') == result.output.size() - 1);
}

TEST_CASE_FIXTURE(Workspace,
                  "an image and a sampler on one binding match a sampler2D, and kills count") {
  write("a.gpu", R"(#[spirv(fragment)]
    pub fn main(uv: Vec2, #[spirv(descriptor_set = 0, binding = 1)] image: &Image2d,
                #[spirv(descriptor_set = 0, binding = 1)] sampler: &Sampler, colour: &mut Vec4) {
        *colour = image.sample(*sampler, uv);
        if colour.w < 0.4 { kill(); }
    })");
  constexpr std::string_view kFragment = R"(#version 450
    layout(binding = 1) uniform sampler2D image;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 colour;
    void main() { colour = texture(image, uv); if (colour.a < 0.4) discard; })";
  write("b.frag", kFragment);
  check_report(gpuc("compare a.gpu b.frag"), 0, {"interface: matches\nstructure: the same"});
  write("b.frag", edited(kFragment, {{"0.4", "0.5"}}));
  check_report(gpuc("compare a.gpu b.frag"), 1,
               {"whether the pixel is killed", "A: kept", "B: killed"});
  write("b.frag", edited(kFragment, {{"texture(image, uv)", "textureLod(image, uv, 0)"}}));
  check_report(gpuc("compare a.gpu b.frag"), 1, {"`image` has mip levels"});
  write("b.comp", kOriginal);
  check_report(gpuc("compare a.gpu b.comp"), 1, {"B's `main` (compute) has no twin"});
}

TEST_CASE_FIXTURE(Workspace, "a port may fill in what its original leaves undefined, and no more") {
  write("a.gpu", R"(#[spirv(vertex)]
    pub fn main(x: f32, #[spirv(instance_index)] instance: u32,
                #[spirv(spec_constant(id = 0, default = 0))] mode: u32, shade: &mut f32) {
        *shade = if mode == 0 { x } else { 7.0 } * 2.0 + instance as f32;
    })");
  constexpr std::string_view kVertex = R"(#version 450
    layout(constant_id = 0) const uint mode = 0;
    layout(location = 0) in float x;
    layout(location = 0) out float shade;
    void main() { if (mode == 0) shade = x; shade = shade * 2 + gl_InstanceIndex; })";
  write("b.vert", kVertex);
  check_report(gpuc("compare a.gpu b.vert"), 0, {"left out as undefined"});
  CHECK(gpuc("run b.vert --spec 0=1").errors.c_str() ==
        doctest::Contains("reads an output that has not been written"));
  write("b.vert", edited(kVertex, {{"mode == 0", "mode < 2"}}));
  check_report(gpuc("compare a.gpu b.vert"), 1,
               {"in this run, specialisation constant 0 (`mode`) is 1"});
  write("b.vert", edited(kVertex, {{" + gl_InstanceIndex", ""}}));
  check_report(gpuc("compare a.gpu b.vert"), 1, {"in this run, `instance_index` is "});
}

}  // namespace
}  // namespace gpuc::test
