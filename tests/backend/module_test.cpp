// The module as a whole: what each target declares, debug information, limits and `-O`.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

TEST_CASE("-O leaves a subgroup operation the lanes that it had") {
  // The first exit is an early one only once the call is inlined and folded.
  const std::string text = R"(
      fn always() -> bool { true }
      fn peers(key: u32) -> u32 {
          #[spirv(maximal_reconvergence)]
          loop { if subgroup_broadcast_first(key) == key { return subgroup_ballot(true).x; } }
      })" + kernel(R"(let at = lane as usize * 3;
      let mut turn = 0;
      loop { if turn == lane % 2 { data[at] = subgroup_ballot(true).x; if always() { break; } } turn += 1; }
      data[at + 1] = peers(lane / 3);
      let all = subgroup_i_add(1u32);
      if lane < 2 { data[at + 2] = all * 10 + subgroup_i_add(1u32); })",
                   "", kLanes);
  Words expected;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    expected.insert(expected.end(),
                    {0x55U << lane % 2, 7U << (lane / 3 * 3) & 0xFF, lane < 2 ? 82U : 0});
  }
  for (const Reconvergence mode : {Reconvergence::Auto, Reconvergence::Portable}) {
    const Words module = compile_gpu(text, {.reconvergence = mode, .optimize = true});
    CHECK(count(module, spv::OpFunctionCall) == 0);
    check_buffer(module, Words(expected.size()), expected);
  }
}

TEST_CASE("-O does not treat floats as exact") {
  const Words module = compile_gpu("fn zero() -> f32 { 0.0 }" + kernel(R"(let [a, b, c] = [0, 1, 2];
      let (x, y) = (f32::from_bits(data[a]), f32::from_bits(data[b]));
      data[a] = (x * zero()).is_nan() as u32; data[b] = (y + 1e20 - 1e20).to_bits(); data[c] = (y / 3.0).to_bits();)"),
                                   {.optimize = true});
  // A driver may, so only the simulator can tell.
  CHECK(run_in_simulator(module, {bits(INFINITY), bits(5), 0}) == Words{1, 0, bits(5.0F / 3)});
  CHECK(read_module(module).capabilities.size() == 1);
}

TEST_CASE("-O keeps the interface and specialisation constants") {
  const Words module =
      compile_gpu(kernel("if n == 1 { data[0] = 10; } else { data[0] = 20; }",
                         "#[spirv(spec_constant(id = 3, default = 1))] n: u32, "
                         "#[spirv(spec_constant(id = 4))] _m: f32,"
                         "#[spirv(uniform, descriptor_set = 0, binding = 1)] _unused: &Vec4"),
                  {.optimize = true});
  CHECK(count(module, spv::OpSpecConstant) == 2);
  CHECK(read_module(module).entry_points[0].interface.size() == 3);
  run::Job job = compute_job({{0}, Words(4)});
  job.spec_constants[3] = 2;
  on_both(module, job, [](const run::Outputs& out) { CHECK(out.buffers.at({}) == Words{20}); });
}

TEST_CASE("-O does not inline what would grow without bound") {
  const Words module =
      compile_gpu(repeated("fn f{0}(x: u32) -> u32 {{ f{1}(f{1}(x)) }}", 60) +
                      "fn f60(x: u32) -> u32 { x * x + 1 }" + kernel("data[0] = f0(lane);"),
                  {.optimize = true});
  CHECK(count(module, spv::OpFunctionCall) == 121);
}

TEST_CASE("-O puts no kill, nor a call that may, in a continue construct") {
  const spirv::Module module = read_module(compile_gpu(R"(
      fn test(x: f32) -> bool { if x > 9.0 { kill() } x < 5.0 }
      #[spirv(fragment)] pub fn main(x: f32, out: &mut f32) {
          let mut y = x;
          while test(y) { y += 1.0; test(y * 2.0); }
          *out = y;
      })",
                                                       {.optimize = true}));
  REQUIRE(module.functions.size() == 1);
  const auto& blocks = module.functions.begin()->blocks;
  const auto header = std::ranges::find_if(blocks, &spirv::Block::is_loop_header);
  REQUIRE(header != blocks.end());
  // The construct is one block, which goes straight back.
  CHECK(blocks[header->continue_block].successors == std::vector{module.block_id(header->label)});
}

}  // namespace
}  // namespace gpuc::test
