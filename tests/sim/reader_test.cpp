// Reading SPIR-V back, whole and damaged.
#include <doctest/doctest.h>

#include <random>

#include "backend/spirv/tools/spirv_tools.h"
#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

using doctest::Contains;
using spirv::BlockId;

/// Its loop has no merge, which the validator would reject.
Words unstructured() {
  return spirv::assemble("test", R"(
    OpCapability Shader
    OpCapability Int64
    OpExtension "SPV_KHR_storage_buffer_storage_class"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %1 "main"
    OpExecutionMode %1 LocalSize 8 1 1
    %2 = OpString "a.comp"
    OpSource GLSL 450 %2 "void "
    OpSourceContinued "main"
    OpName %3 "Pair"
    OpMemberName %3 1 "second"
    OpMemberDecorate %3 1 Offset 8
    OpDecorate %3 Block
    %void = OpTypeVoid
    %long = OpTypeInt 64 0
    %3 = OpTypeStruct %long %long
    %4 = OpConstant %long 0x100000002
    %action = OpTypeFunction %void
    %1 = OpFunction %void None %action
    %10 = OpLabel
    OpBranch %11
    %11 = OpLabel
    OpLine %2 7 3
    OpSelectionMerge %12 None
    OpSwitch %4 %12 0x100000002 %11 5 %11
    %12 = OpLabel
    OpReturn
    OpFunctionEnd)",
                         TargetEnv::Vulkan12);
}

TEST_CASE("a module's declarations and blocks are read, though its control flow is invalid") {
  const spirv::Module module = read_module(unstructured());
  CHECK(module.has_capability(spv::CapabilityInt64));
  CHECK(module.has_extension("SPV_KHR_storage_buffer_storage_class"));
  CHECK(module.entry_points.at(0).name == "main");
  CHECK(module.entry_points[0].find_mode(spv::ExecutionModeLocalSize)->operands[0] == 8);
  CHECK(module.sources.at(0).text == "void main");
  CHECK(module.name(3) == "Pair");
  CHECK(module.member_name(3, 1) == "second");
  CHECK(module.member_decoration(3, 1, spv::DecorationOffset) == 8U);
  CHECK(!module.decoration(3, spv::DecorationOffset));
  CHECK(module.constant(4) == 0x100000002U);

  const spirv::Function& function = module.function(1);
  const spirv::Block& block = function.blocks[module.block_id(11)];
  CHECK(block.merge_block == BlockId(2));
  CHECK(block.successors == std::vector{BlockId(2), BlockId(1)});
  CHECK(module.cases_of(block.terminator()).at(0).value == 0x100000002U);
  CHECK(module.cases_of(block.terminator()).at(1).label == 11);
  CHECK(sim::describe_place(module, block.terminator().index) == "a.comp:7");
  CHECK(!function.blocks[BlockId(2)].terminator().line);
}

TEST_CASE("a file that is no module is refused with the reason") {
  const auto changed = [](size_t at, uint32_t word) {
    Words words = unstructured();
    words[at] = word;
    return words;
  };
  CHECK_THROWS_WITH(read_module({}), Contains("empty"));
  CHECK_THROWS_WITH(read_module(changed(0, 0x474e5089)), Contains("magic number"));
  CHECK_THROWS_WITH(read_module(changed(0, 0x03022307)), Contains("big-endian"));
  CHECK_THROWS_WITH(read_module(changed(3, UINT32_MAX)), Contains("id bound"));
  CHECK_THROWS_WITH(read_module(changed(3, 2)), Contains("id bound"));
  CHECK_THROWS_WITH(read_module(changed(5, 0)), Contains("no length"));
  CHECK_THROWS_WITH(spirv::words_from_bytes("a.spv", "\x03\x02\x23\x07\x01"),
                    Contains("cut short"));
}

TEST_CASE("a module that is cut short after its entry point is refused") {
  const Words whole = unstructured();
  const spirv::Module module = read_module(whole);
  const spirv::Instruction& entry_point = module.instructions[4];
  REQUIRE(entry_point.opcode == spv::OpEntryPoint);
  for (size_t size = entry_point.offset + 1; size < whole.size(); ++size) {
    CAPTURE(size);
    CHECK_THROWS_WITH(read_module(Words(whole.begin(), whole.begin() + size)),
                      Contains("cut short"));
  }
}

TEST_CASE("a damaged module is refused, or else is safe to simulate if it is valid") {
  const Words whole = kernel(8, R"(
    uint a[3] = uint[](1, 2, 3);
    s[id] = w[id];
    barrier();
    for (uint i = 0; i < 3; ++i) {
      switch (s[7 - id] & 3) { case 0: continue; case 1: a[i] = subgroupAdd(id) / 2; }
    }
    w[id] = a[id % 3] + uint(length(vec2(id, 1)));)",
                             "shared uint s[8];");
  std::mt19937 random(1);
  run::Job job = compute_job({{0, 1, 2, 3, 4, 5, 6, 7}});
  job.max_steps = 1000;
  int refused = 0;
  int simulated = 0;
  for (int round = 0; round < 1500; ++round) {
    Words words = whole;
    uint32_t& word = words[random() % words.size()];
    word = round % 3 == 0 ? random() : round % 3 == 1 ? word ^ 1U << random() % 32 : random() % 100;
    try {
      const spirv::Module module = read_module(words);
      if (spirv::validate(words, TargetEnv::Vulkan12)) continue;
      sim::simulate(module, job);
      ++simulated;
    } catch (const Failure&) {
      ++refused;
    }
  }
  CHECK(refused > 100);
  CHECK(simulated > 100);
}

}  // namespace
}  // namespace gpuc::test
