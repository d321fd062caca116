// Memory, constants and the instructions that glslang does not emit, with answers worked by hand.
#include <doctest/doctest.h>

#include <cmath>

#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

/// Runs instructions that compute `%result` from `%input`.
Words each_word(const std::string& body, const Words& inputs, std::string_view declarations = "") {
  return Simulation(assembly(declarations, body + "\nOpStore %word %result\nOpReturn"), inputs)
      .words();
}

Words floats(std::initializer_list<float> numbers) {
  Words words;
  for (const float number : numbers) words.push_back(bits(number));
  return words;
}

/// Runs an instruction on floats, in which `%x` is the input and `%two` is 2.
Words each_float(const std::string& instruction, std::initializer_list<float> inputs) {
  return each_word(
      "%x = OpBitcast %float %input\n%y = " + instruction + "\n%result = OpBitcast %uint %y",
      floats(inputs), "%two = OpConstant %float 2");
}

TEST_CASE("remainders, halves and the NaN-aware minimum") {
  CHECK(each_word("%result = OpSRem %uint %input %u3", {0, 4, 5, 6}) == Words{0, 1, 2, 0});
  CHECK(each_float("OpFRem %float %x %two", {5.5, -5.5, 1, 4}) == floats({1.5, -1.5, 1, 0}));
  CHECK(each_float("OpFMod %float %x %two", {5.5, -5.5, 1, 4}) == floats({1.5, 0.5, 1, 0}));
  CHECK(each_float("OpQuantizeToF16 %float %x", {2049, 1e6, -1e-6, 0.5}) ==
        floats({2048, INFINITY, -0.0, 0.5}));
  CHECK(each_float("OpExtInst %float %glsl NMin %x %two", {NAN, 1, 3, -INFINITY}) ==
        floats({2, 1, 2, -INFINITY}));
  CHECK(each_float("OpExtInst %float %glsl NMax %two %x", {NAN, 1, 3, -INFINITY}) ==
        floats({2, 2, 3, 2}));
  CHECK(each_float("OpExtInst %float %glsl RoundEven %x", {0.5, 1.5, -2.5, 2.51}) ==
        floats({0, 2, -2, 3}));
}

TEST_CASE("infinity and NaN are told apart, and only NaN is unordered") {
  const auto compare = [](const std::string& opcode) {
    return each_word("%x = OpBitcast %float %input\n%b = " + opcode +
                         " %bool %x %two\n%result = OpSelect %uint %b %u1 %u0",
                     floats({1, 2, 3, NAN}), "%two = OpConstant %float 2");
  };
  const auto test = [](const std::string& opcode) {
    return each_word("%x = OpBitcast %float %input\n%b = " + opcode +
                         " %bool %x\n%result = OpSelect %uint %b %u1 %u0",
                     floats({1, INFINITY, -INFINITY, NAN}));
  };
  CHECK(test("OpIsInf") == Words{0, 1, 1, 0});
  CHECK(test("OpIsNan") == Words{0, 0, 0, 1});
  const std::pair<std::string, Words> relations[] = {
      {"Equal", {0, 1, 0}},         {"NotEqual", {1, 0, 1}},    {"LessThan", {1, 0, 0}},
      {"LessThanEqual", {1, 1, 0}}, {"GreaterThan", {0, 0, 1}}, {"GreaterThanEqual", {0, 1, 1}}};
  for (const auto& [name, holds] : relations) {
    CHECK(compare("OpFOrd" + name) == Words{holds[0], holds[1], holds[2], 0});
    CHECK(compare("OpFUnord" + name) == Words{holds[0], holds[1], holds[2], 1});
  }
}

TEST_CASE("an undefined composite can be filled in part by part") {
  const std::string fill = R"(
    %half = OpCompositeInsert %uvec2 %input %nothing 1
    %mixed = OpVectorShuffle %uvec4 %half %half 3 0xffffffff 0 1
    %whole = OpVectorInsertDynamic %uvec4 %mixed %u4 %id
    %result = OpVectorExtractDynamic %uint %whole )";
  const std::string_view undefined = "%nothing = OpUndef %uvec2";
  CHECK(each_word(fill + "%u3", {7, 8, 9, 10}, undefined) == Words{7, 8, 9, 4});
  CHECK_THROWS_WITH(each_word(fill + "%u2", Words(4), undefined),
                    doctest::Contains("before it is set"));
}

TEST_CASE("pointers pass to functions, and memory is copied through them") {
  const Words module = assembly(R"(
    %pair = OpTypeArray %uint %u2
    %twin = OpTypeArray %uint %u2
    %to_pair = OpTypePointer Function %pair
    %to_part = OpTypePointer Function %uint
    %start = OpConstantComposite %pair %u3 %u4
    %maker = OpTypeFunction %uint %uint
    %adder = OpTypeFunction %void %to_pair %uint)",
                                R"(
    %result = OpFunctionCall %uint %make %id
    %again = OpFunctionCall %uint %make %u0
    %sum = OpIAdd %uint %result %again
    OpStore %word %sum
    OpReturn)",
                                "", R"(
    %make = OpFunction %uint None %maker
    %n = OpFunctionParameter %uint
    %make_entry = OpLabel
    %a = OpVariable %to_pair Function %start
    %b = OpVariable %to_pair Function
    %none = OpFunctionCall %void %add %a %n
    OpCopyMemory %b %a
    %loaded = OpLoad %pair %b
    %copy = OpCopyLogical %twin %loaded
    %second = OpCompositeExtract %uint %copy 1
    OpReturnValue %second
    OpFunctionEnd
    %add = OpFunction %void None %adder
    %target = OpFunctionParameter %to_pair
    %amount = OpFunctionParameter %uint
    %add_entry = OpLabel
    %which = OpBitwiseAnd %uint %amount %u1
    %part = OpAccessChain %to_part %target %which
    %old = OpLoad %uint %part
    %new = OpIAdd %uint %old %amount
    OpStore %part %new
    OpReturn
    OpFunctionEnd)");
  CHECK(Simulation(module, Words(4)).words() == Words{8, 9, 8, 11});
}

TEST_CASE("specialisation constants size arrays and feed other constants") {
  const Words module = kernel(
      1, "uint a[twice]; w[0] = a.length(); w[1] = on ? 1 : 0; w[2] = uint(wide >> 32); w[3] = p;",
      R"(layout(constant_id = 0) const int n = 2;
                                 layout(constant_id = 1) const bool on = false;
                                 layout(constant_id = 2) const uint64_t wide = 0;
                                 const int twice = n > 3 ? n * 2 : 1;
                                 uint p = 7;)");
  run::Job job = compute_job({Words(4)});
  CHECK(Simulation(module, job).words() == Words{1, 0, 0, 7});
  job.spec_constants = {{0, 5}, {1, 1}, {2, uint64_t{9} << 32}};
  CHECK(Simulation(module, job).words() == Words{10, 1, 9, 7});
}

TEST_CASE("offsets, strides and the order of matrices are honoured") {
  const Words module = kernel(1, R"(
    w[0] = uint(columns[1][2]); w[1] = uint(rows[1][2]); w[2] = uint(spaced[w[15] + 1]);
    w[3] = tail.length(); w[4] = tail[1].y;
    mat2x3 whole = rows; vec3 column = rows[w[15]];
    w[5] = uint(whole[0].y); w[6] = uint(column.z);)",
                              R"(layout(binding = 1, std140) buffer Laid {
                                   mat2x3 columns; layout(row_major) mat2x3 rows; float spaced[2]; uvec3 tail[];
                                 };)");
  Words laid(39);
  for (uint32_t at = 0; at < laid.size(); ++at) laid[at] = at < 28 ? bits(at) : at;
  Words result = Simulation(module, compute_job({Words(16), laid})).words();
  result.resize(7);
  CHECK(result == Words{6, 17, 24, 2, 33, 12, 16});
}

TEST_CASE("each lane can pick its own descriptor") {
  const Words module =
      kernel(3, "w[id] = parts[nonuniformEXT(id)].x[0] + parts[nonuniformEXT(id)].x.length();",
             "layout(binding = 1) buffer Part { uint x[]; } parts[];");
  run::Job job = compute_job({Words(3)});
  job.buffers[{0, 1, 0}] = {10};
  job.buffers[{0, 1, 1}] = {20, 0};
  CHECK(Simulation(module, job).fault() == "index_out_of_range at line 1 in invocation (2, 0, 0)");
  job.buffers[{0, 1, 2}] = {30, 0, 0};
  CHECK(Simulation(module, job).words() == Words{11, 22, 33});
}

TEST_CASE("atomics give the old value, from the lowest lane up") {
  const Words module =
      kernel(4, R"(
    w[id] = atomicAdd(w[4], id + 1);
    atomicMin(w[5], id + 2); atomicMax(least, -int(id)); atomicOr(w[6], 1 << id); atomicXor(w[7], 3 * id);
    atomicAnd(w[8], ~id); atomicCompSwap(w[9], id, id + 2); atomicExchange(w[10], id);
    atomicAdd(wide, 1ul << 31); atomicAdd(real, 0.5);)",
             "layout(binding = 1) buffer More { uint64_t wide; int least; float real; };");
  const Simulation run(module, compute_job({{0, 0, 0, 0, 0, 9, 0, 0, 15, 0, 0}, {0, 0, ~8U, 0}}));
  CHECK(run.words() == Words{0, 1, 3, 6, 10, 2, 15, 12, 12, 4, 3});
  CHECK(run.outcome.outputs.buffers.at({0, 1}) == Words{0, 2, 0, bits(2)});
}

TEST_CASE("a texel outside an image is a fault once it is used, and a write there is dropped") {
  const auto run = [](std::string_view body) {
    run::Job job = compute_job({Words(3)});
    job.images[{0, 1}] = {.extent = {2, 1, 1}, .levels = {{run::Texel{5}, run::Texel{6}}}};
    return Simulation(kernel(3, body, "layout(binding = 1, r32ui) uniform uimage2D image;"), job);
  };
  CHECK(run("w[id] = imageLoad(image, ivec2(id, 0)).x;").fault() ==
        "index_out_of_range at line 1 in invocation (2, 0, 0)");
  CHECK(run("uint x = imageLoad(image, ivec2(id, 0)).x; w[id] = id < 2 ? x : 0;").words() ==
        Words{5, 6, 0});
  CHECK(run("w[id] = imageAtomicAdd(image, ivec2(1, 0), 10);").words() == Words{6, 16, 26});
  CHECK(run("imageStore(image, ivec2(id + 1, 0), uvec4(id));")
            .outcome.outputs.images.at({0, 1})
            .levels[0][1][0] == 0);
}

}  // namespace
}  // namespace gpuc::test
