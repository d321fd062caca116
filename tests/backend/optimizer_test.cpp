// What `-O` must keep, and what a stock `spirv-opt -O` must not be led to break.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "frontend/base/process.h"
#include "tests/backend/harness.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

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
  for (const Reconvergence mode :
       {Reconvergence::Auto, Reconvergence::Maximal, Reconvergence::Portable}) {
    if (mode != Reconvergence::Portable && !have_maximal_reconvergence_for("a mode")) continue;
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
      compile_gpu(repeated("fn f{0}(x: u32) -> u32 { f{1}(f{1}(x)) }", 60) +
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

TEST_CASE("-O leaves a call that may kill out of the continue construct when it inlines nothing") {
  const spirv::Module module =
      read_module(compile_gpu(repeated("fn f{0}(x: f32) -> f32 { f{1}(f{1}(x)) }", 30) + R"(
      fn f30(x: f32) -> f32 { if x > 9.0 { kill() } x + 1.0 }
      #[spirv(fragment)] pub fn main(x: f32, out: &mut f32) { while *out < x { *out = f0(*out); } })",
                              {.optimize = true}));
  size_t loops = 0;
  for (const spirv::Instruction& inst : module.instructions) {
    if (inst.opcode != spv::OpLoopMerge) continue;
    ++loops;
    CHECK((&module.def(inst.operand(1)) + 1)->opcode == spv::OpBranch);
  }
  CHECK(loops == 1);
}

/// The variable that a pointer leads into.
uint32_t variable_behind(const spirv::Module& module, uint32_t pointer) {
  while (module.def(pointer).opcode == spv::OpAccessChain) pointer = module.def(pointer).operand(0);
  return pointer;
}

TEST_CASE("-O keeps NonUniform on every access through a varying descriptor") {
  const std::string items = R"(
      struct Inner { a: u32, list: [UVec4; 2] }
      struct Table { inner: Inner, more: [Inner; 2], m: Mat2 }
      fn first(inner: Inner) -> u32 { inner.a }
      fn copy(table: &Table) -> Inner { table.inner })";
  for (const std::string_view storage : {"storage_buffer", "uniform"}) {
    for (const std::string_view value :
         {"{ let x = tables[i].inner; x.a }", "{ let x = tables[i]; x.more[1].list[0].y }",
          "{ let x = tables[i].more; x[1].a + x[0].a }", "first(tables[i].inner)",
          "copy(&tables[i]).list[1].x", "(tables[i].inner == tables[i].more[i]) as u32",
          "{ let x = tables[i].m; x.y_axis.x as u32 }"}) {
      for (const TargetEnv target : known_targets()) {
        INFO(value, " from a ", storage, " for ", name_of(target));
        const spirv::Module module = read_module(compile_gpu(
            items + kernel(fmt::format("let i = lane as usize % 2; data[i] = {};", value),
                           fmt::format("#[spirv({}, descriptor_set = 0, binding = 1)] tables: "
                                       "&RuntimeArray<Table>",
                                       storage),
                           kLanes),
            {.target = target, .optimize = true}));
        size_t loads = 0;
        for (const spirv::Instruction& inst : module.instructions) {
          if (inst.opcode != spv::OpLoad ||
              module.decoration(variable_behind(module, inst.operand(0)), spv::DecorationBinding) !=
                  1)
            continue;
          ++loads;
          CHECK(module.decoration(inst.operand(0), spv::DecorationNonUniform).has_value());
        }
        CHECK(loads > 0);
      }
    }
  }
}

TEST_CASE("if the optimiser goes wrong, -O writes the plain module and warns") {
  const Workspace folder;
  folder.write("a.gpu", kernel("data[0] = lane;"));
  std::filesystem::copy(binary_dir() / "gpuc", folder.path());
  REQUIRE(folder.gpuc("build a.gpu -o plain.spv").status == 0);
  const auto check = [&](const std::string& fault, std::string_view reason) {
    const run::ProcessResult result = folder.run_here(
        {"GPUC_FAULT=" + fault, "./gpuc", "build", "-O", "a.gpu", "-o", fault + ".spv"});
    INFO(result.errors);
    REQUIRE(result.status == 0);
    CHECK(result.errors.find("warning[not_optimized]") != std::string::npos);
    CHECK(result.errors.find(reason) != std::string::npos);
    CHECK(folder.read(fault + ".spv") == folder.read("plain.spv"));
  };
  check("missing", "cannot be loaded");
  folder.write("lib/gpuc/optimizer.so", read_file(GPUC_FAULTY_OPTIMIZER));
  check("crash", "it crashed");
  check("error", "it gave up");
  check("invalid", "its module is invalid");
}

Words after_stock_optimizer(const Words& module) {
  const run::ProcessResult result = run::run_process(
      {GPUC_SPIRV_OPT, "-O", "--target-env=vulkan1.2", "-", "-o", "-"},
      {reinterpret_cast<const char*>(module.data()), module.size() * sizeof(uint32_t)});
  REQUIRE_MESSAGE(result.status == 0, result.errors);
  Words words(result.output.size() / sizeof(uint32_t));
  std::memcpy(words.data(), result.output.data(), result.output.size());
  return words;
}

TEST_CASE("no optimiser is given the forms that SPIRV-Tools gets wrong") {
  struct Row {
    std::string_view body;
    int32_t expected;
  };
  for (const auto& [body, expected] : {
           Row{"data[0] = -(data[1] as i32 / same(i32::MIN)) as u32;", -1},
           {"data[0] = -(same(i32::MIN) / data[0] as i32) as u32;", 1 << 30},
           {"let mut t = (1, [0; 2]); t.1[1] = same(7); data[0] = (t.1[0] + t.1[1]) as u32;", 7},
           {"let mut a = *pairs; a[1].x = 5; *pairs = a; data[0] = pairs[data[2] as usize].x;", 5},
           {"let mut a = *pairs; let mut v = a[0]; v.y = 6; a[1] = v; *pairs = a;"
            "data[0] = pairs[data[2] as usize].y;",
            6},
       }) {
    CAPTURE(body);
    const std::string text =
        "fn same(x: i32) -> i32 { x }" +
        kernel(body,
               "#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] pairs: &mut [UVec2; 2]");
    for (const Words& module :
         {compile_gpu(text, {.optimize = true}), after_stock_optimizer(compile_gpu(text))}) {
      const run::Outputs out = run_in_simulator(module, compute_job({{2, 1U << 31, 1}, Words(4)}));
      CHECK(static_cast<int32_t>(out.buffers.at({})[0]) == expected);
    }
  }
}

}  // namespace
}  // namespace gpuc::test
