// The module as a whole: what each target declares, debug information and limits.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "backend/spirv/tools/spirv_tools.h"
#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

TEST_CASE("each target has its version, its way to kill, and only the extensions that it lacks") {
  const std::string text =
      "#[spirv(fragment)] pub fn main(x: f32) { if x > 0.0 { kill() } "
      "demote_to_helper_invocation() }";
  for (const TargetEnv target : known_targets()) {
    const Words words = compile_gpu(text, {.target = target});
    const spirv::Module module = read_module(words);
    const bool is_new = target >= TargetEnv::Vulkan13;
    CHECK(module.version() == (is_new                          ? 0x10600
                               : target == TargetEnv::Vulkan12 ? 0x10500
                                                               : 0x10300));
    CHECK(count(words, is_new ? spv::OpTerminateInvocation : spv::OpKill) == 1);
    CHECK(count(words, spv::OpDemoteToHelperInvocation) == 1);
    CHECK(module.extensions.size() == (is_new ? 0 : 1));
    CHECK(module.capabilities.size() == 2);
    CHECK(words == compile_gpu(text, {.target = target}));
  }
}

TEST_CASE("every built-in is valid on every target") {
  struct Row {
    std::string_view name, type, inputs, outputs;
  };
  constexpr Row kRows[] = {
#define GPUC_BUILTIN(name, spirv, capability, type, inputs, outputs, same) \
  {#name, #type, inputs, outputs},
#include "frontend/interface/builtins.def"
#undef GPUC_BUILTIN
  };
  const std::map<std::string_view, std::string_view> spelled = {{"Int", "u32"},
                                                                {"F32", "f32"},
                                                                {"Bool", "bool"},
                                                                {"F32Array", "[f32; 2]"},
                                                                {"IntArray", "[i32; 1]"}};
  std::string text;
  for (const std::string_view stage : {"compute(threads(2))", "vertex", "fragment"}) {
    text += fmt::format("#[spirv({})] pub fn {}(", stage, stage[0]);
    for (const Row& row : kRows) {
      const std::string_view type = spelled.contains(row.type) ? spelled.at(row.type) : row.type;
      if (row.inputs.find(stage[0]) != std::string_view::npos)
        text += fmt::format("#[spirv({0})] _in_{0}: {1},", row.name, type);
      if (row.outputs.find(stage[0]) != std::string_view::npos)
        text += fmt::format("#[spirv({0})] _out_{0}: &mut {1},", row.name, type);
    }
    text += ") {}\n";
  }
  for (const TargetEnv target : known_targets()) CHECK(codes_of(text, {.target = target}).empty());
}

std::vector<Words> loop_controls(const Words& words) {
  std::vector<Words> controls;
  const spirv::Module module = read_module(words);
  for (const spirv::Instruction& inst : module.instructions) {
    if (inst.opcode == spv::OpLoopMerge)
      controls.emplace_back(inst.operands.begin() + 2, inst.operands.end());
  }
  return controls;
}

TEST_CASE("each loop keeps its own unroll control, with -O too") {
  const std::string text = kernel(R"(
      #[spirv(unroll)] for i in 0..4 { for j in 0..lane { data[i] += j; } }
      #[spirv(dont_unroll)] for i in 0..4 { data[i] *= 3; }
      #[spirv(unroll(2))] for i in 0..4 { data[i] += 1; })");
  const std::vector<Words> expected = {{spv::LoopControlUnrollMask},
                                       {0},
                                       {spv::LoopControlDontUnrollMask},
                                       {spv::LoopControlPartialCountMask, 2}};
  CHECK(loop_controls(compile_gpu(text)) == expected);
  CHECK(loop_controls(compile_gpu(text, {.optimize = true})) == expected);
  CHECK(loop_controls(compile_gpu(text, {.target = TargetEnv::Vulkan11})).back() == Words{0});
}

TEST_CASE("-g holds the whole text, and each instruction's line") {
  const std::string text =
      "// " + repeated("é{0}", 70000) + "\n" + kernel("let sum = lane + 1;\ndata[0] = sum * 3;");
  const spirv::Module module = read_module(compile_gpu(text, {.debug_info = true}));
  REQUIRE(module.sources.size() == 1);
  CHECK(module.sources[0].path == "test.gpu");
  CHECK((module.sources[0].text == text));
  const auto first = [&](spv::Op opcode) {
    return *std::ranges::find(module.instructions, opcode, &spirv::Instruction::opcode);
  };
  CHECK(first(spv::OpIAdd).line.line == 7);
  CHECK(first(spv::OpIMul).line.line == 8);
  CHECK(module.name(first(spv::OpIAdd).result) == "sum");

  const Words plain = compile_gpu(text);
  CHECK(count(plain, spv::OpLine) + count(plain, spv::OpSource) == 0);
  CHECK(count(plain, spv::OpName) == 3);
}

TEST_CASE("the extension and the newest target are written whatever the tools know") {
  const std::string text =
      kernel("#[spirv(maximal_reconvergence)] loop { if subgroup_elect() { break; } }");
  CHECK(codes_of(text).empty());
  const Words words = compile_gpu(text, {.target = TargetEnv::Vulkan14});
  CHECK(words == compile_gpu(text, {.target = TargetEnv::Vulkan13, .validate = false}));
  CHECK(read_module(words).extensions.size() == 1);
  CHECK(spirv::disassemble(words).find("%main MaximallyReconvergesKHR\n") != std::string::npos);
}

TEST_CASE("what is at a limit of SPIR-V is valid, and what is past it is refused") {
  const auto check_limit = [](size_t limit, const std::function<std::string(size_t)>& program) {
    CHECK(codes_of(program(limit)).empty());
    CHECK(codes_of(program(limit + 1)) == "limit_exceeded");
  };
  check_limit(255, [](size_t n) {
    return "fn f(" + repeated("_p{0}: u32,", n) + ") -> u32 { _p0 }" +
           kernel("data[0] = f(" + repeated("lane,", n) + ");");
  });
  check_limit(16383, [](size_t n) {
    return "struct S {" + repeated("f{0}: u32,", n) + "}" +
           kernel("s.f0 = 1;", "#[spirv(workgroup)] s: &mut S");
  });
  check_limit(65532, [](size_t n) {
    return kernel(
        "*big = [lane; " + std::to_string(n) + "];",
        fmt::format("#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] big: &mut [u32; {}]",
                    n));
  });
  CHECK(codes_of(repeated("struct S{0}(S{1});", 254) + "struct S254(u32);" +
                 kernel("", "#[spirv(workgroup)] s: &mut S0")) == "limit_exceeded");
}

}  // namespace
}  // namespace gpuc::test
