// Every kind of input and output of a job, with answers worked out by hand, on both devices.
#include <doctest/doctest.h>

#include <string>

#include "tests/support/device/device.h"

namespace gpuc::test {
namespace {

using run::Job;
using run::Outputs;
using run::Texel;

Words glsl(const std::string& text, std::string_view stage = "comp") {
  return compile_glsl("#version 450\n#extension GL_EXT_nonuniform_qualifier : enable\n" + text,
                      stage);
}

void on_both(const Words& module, const Job& job,
             const std::function<void(const Outputs&)>& check) {
  unless_lacking("", [&] {
    INFO("on the device");
    check(run_on_device(module, job));
  });
  INFO("in the simulator");
  check(run_in_simulator(module, job));
}

/// Each texel is (its index, its level, 0, 1).
run::Image numbered(run::Image image, uint32_t levels = 1) {
  image.levels.resize(levels);
  for (uint32_t level = 0; level < levels; ++level) {
    for (size_t index = 0; index < image.texel_count(level); ++index) {
      image.levels[level].push_back(texel(index, level, 0, 1));
    }
  }
  return image;
}

TEST_CASE("buffers, arrays of them, push and specialisation constants reach a dispatch") {
  const Words module = glsl(R"(
    layout(local_size_x_id = 2) in;
    layout(constant_id = 7) const float scale = 1.0;
    layout(push_constant) uniform Push { uint unused; uint add; };
    layout(set = 2, binding = 3) uniform U { uint base; } parts[2];
    layout(binding = 0) buffer B { uint words[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      words[i] = uint(i * scale) + add + parts[0].base + parts[1].base;
    })");
  Job job = compute_job({Words(5)});
  job.groups = {2, 1, 1};
  job.spec_constants = {{2, 2}, {7, bits(2)}};
  job.push_constants = {0, 10};
  job.buffers[{2, 3, 0}] = {100};
  job.buffers[{2, 3, 1}] = {1000};
  on_both(module, job, [](const Outputs& out) {
    CHECK(out.buffers.at({}) == Words{1110, 1112, 1114, 1116, 0});
  });
  job.buffers.erase({2, 3, 1});
  CHECK_THROWS_WITH(run_on_device(module, job), doctest::Contains("2:3[1]"));
}

TEST_CASE("textures of every shape are uploaded in the job's order") {
  const Words module = glsl(R"(
    layout(binding = 0) buffer B { float x[]; };
    layout(binding = 1) uniform sampler2DArray layers;
    layout(binding = 2) uniform sampler3D volume;
    layout(binding = 3) uniform samplerCube cube;
    layout(binding = 4) uniform samplerBuffer row;
    layout(binding = 5) uniform sampler2DMS samples;
    layout(binding = 6) uniform texture2D depth;
    layout(binding = 7) uniform samplerShadow shadow;
    layout(binding = 8) uniform usampler1D integers;
    void main() {
      x[0] = texelFetch(layers, ivec3(1, 0, 2), 1).x;
      x[1] = textureLod(layers, vec3(0.5, 0.5, 0), 0.5).y;
      x[2] = texelFetch(volume, ivec3(1, 0, 1), 0).x;
      x[3] = textureLod(cube, vec3(0, -1, 0), 0).x;
      x[4] = texelFetch(row, 2).x;
      x[5] = texelFetch(samples, ivec2(1, 1), 2).x;
      x[6] = textureLod(sampler2DShadow(depth, shadow), vec3(0.5, 0.5, 0.5), 0);
      x[7] = textureLod(integers, 0.55, 0).x;
    })");
  Job job = compute_job({Words(8)});
  job.images[{0, 1}] = numbered({.extent = {4, 4, 1}, .layers = 3}, 2);
  job.images[{0, 2}] = numbered({.extent = {2, 2, 2}});
  job.images[{0, 3}] = numbered({.layers = 6});
  job.images[{0, 4}] = numbered({.extent = {3, 1, 1}});
  job.images[{0, 5}] = numbered({.extent = {2, 2, 1}, .samples = 4});
  job.images[{0, 6}] = {.extent = {2, 1, 1}, .levels = {{texel(0.25), texel(0.75)}}};
  job.images[{0, 8}] = {.extent = {2, 1, 1}, .levels = {{Texel{10}, Texel{20}}}};
  on_both(module, job, [](const Outputs& out) {
    const std::vector<float> expected = {9, 0.5, 5, 3, 2, 14, 0.5, 20};
    for (size_t at = 0; at < expected.size(); ++at) {
      CAPTURE(at);
      CHECK(as_float(out.buffers.at({})[at]) == doctest::Approx(expected[at]).epsilon(0.01));
    }
  });
}

TEST_CASE("a storage image keeps what its format can") {
  const Words module = glsl(R"(
    layout(binding = 0, rgba8) uniform image2D bytes;
    layout(binding = 1, r16f) uniform imageBuffer halves;
    void main() {
      imageStore(bytes, ivec2(1, 0), imageLoad(bytes, ivec2(0)) + vec4(0.201, 2, -1, 0));
      imageStore(halves, 0, vec4(1.0001, 5, 5, 5));
    })");
  Job job;
  job.images[{0, 0}] =
      job.images[{0, 1}] = {.extent = {2, 1, 1}, .levels = {{texel(0, 0, 0, 1), {}}}};
  on_both(module, job, [](const Outputs& out) {
    CHECK(out.images.at({0, 0}).levels[0][1] == texel(51.0F / 255, 1, 0, 1));
    CHECK(out.images.at({0, 1}).levels[0][0] == texel(1, 0, 0, 1));
  });
}

TEST_CASE("a vertex shader alone gives each vertex's outputs") {
  const Words module = glsl(R"(
    layout(location = 2) in vec2 place;
    layout(location = 0) in int id;
    layout(location = 1) out mat2 twice;
    layout(location = 3) out Block { flat int next; float half_x; };
    void main() {
      gl_Position = vec4(place, gl_VertexIndex, 1);
      twice = mat2(place, 2 * place);
      next = id + gl_InstanceIndex;
      half_x = place.x / 2;
    })",
                            "vert");
  Job job;
  job.vertex_count = 2;
  job.instance = 1;
  job.vertex_inputs = {{2, {texel(1, 2), texel(3, 4)}}, {0, {Texel{7}, Texel{8}}}};
  on_both(module, job, [](const Outputs& out) {
    CHECK(out.built_ins.at(spv::BuiltInPosition) ==
          Words{bits(1), bits(2), 0, bits(1), bits(3), bits(4), bits(1), bits(1)});
    CHECK(out.locations.at(2)[1] == texel(6, 8));
    CHECK(out.locations.at(3)[1] == Texel{9});
    CHECK(out.locations.at(4)[0] == texel(0.5));
  });
}

TEST_CASE("a fragment shader alone sees the job's planes, and says which pixels it killed") {
  const Words module = glsl(R"(
    layout(location = 0) in vec2 uv;
    layout(location = 1) flat in uint id;
    layout(input_attachment_index = 1, binding = 0) uniform subpassInput before;
    layout(location = 0) out vec4 colour;
    layout(location = 2) out uvec2 facts;
    void main() {
      colour = vec4(uv, dFdx(uv.x), subpassLoad(before).x);
      facts = uvec2(id, gl_FrontFacing);
      gl_FragDepth = gl_FragCoord.z / 2;
      if (gl_FragCoord.x < 1 && gl_FragCoord.y > 1) discard;
    })",
                            "frag");
  Job job;
  job.width = 4;
  job.height = 2;
  job.fragment_inputs = {{0, {texel(1, 0), {0.5, 0}, {0, 2}}}, {1, {Texel{42}}}};
  job.images[{}] = numbered({.extent = {4, 2, 1}});
  on_both(module, job, [](const Outputs& out) {
    CHECK(out.locations.at(0)[7] == texel(2.75, 3, 0.5, 7));
    CHECK(out.locations.at(2)[0] == Texel{42, 1});
    CHECK(out.built_ins.at(spv::BuiltInFragDepth)[1] == bits(0.25));
    CHECK(out.killed == std::vector{false, false, false, false, true, false, false, false});
  });
  job.front_facing = false;
  job.depth = 0.25;
  on_both(module, job, [](const Outputs& out) {
    CHECK(out.locations.at(2)[0] == Texel{42, 0});
    CHECK(out.built_ins.at(spv::BuiltInFragDepth)[1] == bits(0.125));
  });
}

TEST_CASE("a draw keeps the nearest triangle") {
  const spirv::Module vertex = read_module(glsl(R"(
    layout(location = 0) in vec3 place;
    layout(location = 0) flat out int triangle;
    void main() { gl_Position = vec4(place, 1); triangle = gl_VertexIndex / 3 + 1; })",
                                                "vert"));
  const spirv::Module fragment = read_module(glsl(R"(
    layout(location = 0) flat in int triangle;
    layout(location = 0) out int colour;
    void main() { colour = triangle; })",
                                                  "frag"));
  Job job;
  job.width = 3;
  job.height = 1;
  job.vertex_count = 6;
  job.vertex_inputs[0] = {texel(-0.4, -9, 0.2), texel(-0.4, 9, 0.2), texel(-9, 0, 0.2),
                          texel(0.4, -9, 0.6),  texel(0.4, 9, 0.6),  texel(-9, 0, 0.6)};
  const Outputs tested = test_device().draw({vertex, fragment}, job);
  CHECK(tested.locations.at(0) == std::vector<Texel>{{1}, {2}, {0}});
  CHECK(tested.killed == std::vector{false, false, true});
  const Outputs painted = test_device().draw({vertex, fragment, "", "", false}, job);
  CHECK(painted.locations.at(0) == std::vector<Texel>{{2}, {2}, {0}});
}

TEST_CASE("what a device lacks is named") {
  const std::string listed = ": " + test_device().name();
  CHECK_THROWS_WITH(vulkan::Device("no such thing"), doctest::Contains(listed.c_str()));
  Job job;
  job.subgroup_size = 128;
  CHECK_THROWS_WITH(run_on_device(glsl("void main() {}"), job),
                    doctest::Contains("lacks subgroups of 128 lanes"));
}

}  // namespace
}  // namespace gpuc::test
