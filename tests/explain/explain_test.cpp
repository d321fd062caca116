// `gpuc explain` and `gpuc structurize`, as a user runs them. The course shows more of their
// output.
#include <doctest/doctest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "frontend/base/files.h"
#include "tests/explain/program.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

using doctest::Contains;
using doctest::String;

constexpr std::string_view kGlsl = R"(#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
uint count() { return subgroupAdd(1u); }
void main() {
  uint lane = gl_LocalInvocationIndex;
  for (uint turn = 0;; ++turn) {
    if (data[lane] == turn) { data[lane] = count(); break; }
  }
}
)";

}  // namespace

TEST_CASE("GLSL is explained through its calls, on the inputs given") {
  const ScratchDir dir;
  const std::string path = dir.write("a.comp", kGlsl);
  const Run run = gpuc({"explain", path, "--buffer", "0:0=u32:0,0,0,0,0,0,0,0,1,0,1,1,2,0,0,0",
                        "--subgroup", "1", "--forget-merges"});
  CHECK(run.status == 0);
  CHECK(run.output == Contains("call count"));
  CHECK(run.output == Contains("early-exit path of loop"));
  CHECK(run.output == Contains("subgroup IAdd saw lanes 1, 5-7 and gave 4"));
  CHECK(run.output == Contains("subgroup IAdd saw lanes 0, 2-3 and gave 3"));
  CHECK(run.output == Contains("subgroup IAdd saw lanes 0-7 and gave 8"));
  CHECK(run.output == Contains("data[8] is 8, not 3"));
  CHECK(gpuc({"explain", path, "--subgroup", "2"}).output ==
        Contains("subgroup 2 is not in this run"));
  CHECK(gpuc({"explain", path, "--steps", "3"}).output == Contains("The run goes on"));
}

TEST_CASE("a run that faults or never ends is shown as far as it came") {
  const ScratchDir dir;
  const std::string path = dir.write("a.comp", kGlsl);
  const Run faulty = gpuc({"explain", path, "--buffer", "0:0=u32:1"});
  CHECK(faulty.status == 0);
  CHECK(faulty.output == Contains("the run stopped"));
  const Run endless =
      gpuc({"explain", path, "--buffer", "0:0=u32:4000000000,zeros:15", "--max-steps", "9000"});
  CHECK(endless.status == 0);
  CHECK(endless.output == Contains("The run goes on"));
}

TEST_CASE("a made-up array is as long as the shader needs") {
  const ScratchDir dir;
  const Run run = gpuc({"explain", dir.write("a.comp", kGlsl), "--groups", "20"});
  CHECK(run.output == Contains("r returned"));
  CHECK(run.output != Contains("the run stopped"));
}

TEST_CASE("a rejected shader is explained, with its error on the graph") {
  const ScratchDir dir;
  const std::string page = dir.path() / "a.html";
  const Run run = gpuc({"explain", lesson("4_early_exit.gpu"), "-o", page});
  CHECK(run.status == 0);
  CHECK(run.errors == Contains("subgroup_op_in_early_exit"));
  const String html = read_file(page).c_str();
  CHECK(html == Contains("block early has-error"));
  CHECK(html == Contains("edge break bad"));
  CHECK(html == Contains("1 subgroup operation left its loop"));
}

TEST_CASE("what cannot be explained fails, and leaves an earlier page whole") {
  const ScratchDir dir;
  const std::string page = dir.write("a.html", "earlier");
  CHECK(gpuc({"explain", dir.write("a.gpu", "fn f() -> u32 { 1.0 }"), "-o", page}).status == 1);
  CHECK(gpuc({"explain", dir.write("b.gpu", "fn f() {}"), "-o", page}).errors ==
        Contains("no entry point"));
  CHECK(gpuc({"explain", dir.write("c.spv", "not SPIR-V"), "-o", page}).status == 1);
  const Run no_dot =
      gpuc({"explain", lesson("1_lanes.gpu"), "-o", page, "--dot", dir.path() / "none"});
  CHECK(no_dot.status == 1);
  CHECK(no_dot.errors == Contains("Graphviz"));
  CHECK(read_file(page) == "earlier");
}

TEST_CASE("a binary with no source is explained by its disassembly, and mended") {
  const ScratchDir dir;
  const std::string guessed = dir.path() / "guessed.spv";
  const std::vector<std::string> forget = {"structurize", dir.write("a.comp", kGlsl),
                                           "--forget-merges", "-o", guessed};
  CHECK(gpuc(forget).errors == Contains("`call count` (it runs `subgroup IAdd`)"));

  const std::string mended = dir.path() / "mended.spv";
  const std::string again = dir.path() / "again.spv";
  CHECK(gpuc({"structurize", lesson("2_selection.spvasm"), "-o", mended}).status == 0);
  CHECK(gpuc({"structurize", mended, "-o", again}).status == 0);
  CHECK(read_file(again) == read_file(mended));
  CHECK(gpuc({"explain", mended}).output == Contains("OpStore"));
}

TEST_CASE("assembly in the manner of SPIR-V 1.3 is read as that") {
  const ScratchDir dir;
  std::string text = read_file(lesson("2_selection.spvasm"));
  const auto mends = [&] {
    return gpuc({"structurize", dir.write("a.spvasm", text), "-o", dir.path() / "a.spv"}).status ==
           0;
  };
  text.replace(text.find("%index %buffer"), 14, "%index");
  CHECK(mends());
  text.replace(text.find("Block"), 5, "BufferBlock");
  while (text.find("StorageBuffer") != std::string::npos)
    text.replace(text.find("StorageBuffer"), 13, "Uniform");
  CHECK(mends());
}

TEST_CASE("help knows the codes of both commands") {
  CHECK(gpuc({"help", "shared_merge"}).output == Contains("at most one construct"));
  CHECK(gpuc({"help", "guessed_merge"}).output == Contains("OpLoopMerge"));
}

TEST_CASE("a fault that is not of control flow is not passed on") {
  const ScratchDir dir;
  std::string text = read_file(lesson("2_selection.spvasm"));
  text.replace(text.find("%slot %one"), 10, "%slot %bool");
  const Run run = gpuc({"structurize", dir.write("a.spvasm", text), "-o", dir.path() / "a.spv"});
  CHECK(run.status == 1);
  CHECK(run.errors == Contains("still invalid"));
  CHECK(!std::filesystem::exists(dir.path() / "a.spv"));
}

TEST_CASE("of several entry points, the one with the error is explained") {
  const ScratchDir dir;
  const std::string path = dir.write(
      "a.gpu", "#[spirv(vertex)] pub fn first() {}\n" + read_file(lesson("4_early_exit.gpu")));
  const Run run = gpuc({"explain", path});
  CHECK(run.output == Contains("compute shader `main`, which is rejected"));
  CHECK(run.errors == Contains("--entry chooses another: `first`"));
  CHECK(gpuc({"explain", path, "--entry", "first"}).output == Contains("vertex shader `first`"));
  CHECK(gpuc({"explain", path, "--entry", "none"}).status == 1);
}

TEST_CASE("conditions are spelled out") {
  const ScratchDir dir;
  const Run run = gpuc({"explain", dir.write("a.frag", R"(#version 450
struct Light { float range; int kind; };
layout(binding = 0) uniform Scene { Light lights[2]; } scene;
layout(location = 0) in vec2 uv;
void main() {
  for (int i = -1; i < 1; ++i) {
    if (uv.y * 0.5 > scene.lights[i + 1].range) discard;
  }
})")});
  CHECK(run.output == Contains("if !(i < 1) {"));
  CHECK(run.output == Contains("if (uv[1] * 0.5) > scene.lights[i + 1].range {"));
}

TEST_CASE("a stage that the simulator lacks still has its structure shown") {
  const ScratchDir dir;
  const Run run = gpuc({"explain", dir.write("a.geom", R"(#version 450
layout(points) in;
layout(points, max_vertices = 2) out;
void main() { for (int i = 0; i < 2; ++i) EmitVertex(); })")});
  CHECK(run.status == 0);
  CHECK(run.output == Contains("loop {"));
  CHECK(run.output == Contains("it is not run: `main` is a geometry shader"));
}

TEST_CASE("a graph names each instruction that ends an invocation") {
  const ScratchDir dir;
  const std::pair<std::string, std::string> cases[] = {
      {"#[spirv(task_ext(threads(1)))] pub fn main() { emit_mesh_tasks_ext(1, 1, 1) }",
       ">emit mesh tasks<"},
      {"#[spirv(any_hit)] pub fn main() { terminate_ray() }", ">terminate ray<"},
      {"#[spirv(any_hit)] pub fn main() { ignore_intersection() }", ">ignore intersection<"},
      {"#[spirv(fragment)] pub fn main() { kill() }", ">kill<"}};
  for (const auto& [source, row] : cases) {
    const Run run = gpuc({"explain", dir.write("a.gpu", source), "--format", "svg"});
    CHECK_MESSAGE(run.output == Contains(row.c_str()), run.errors);
  }
}

TEST_CASE("a shader that does not compile gets the errors of `check`, and no more") {
  const ScratchDir dir;
  const std::string path = dir.write("a.gpu", "#version 450\n");
  const Run run = gpuc({"explain", path});
  CHECK(run.status == 1);
  CHECK(run.errors == gpuc({"check", path}).errors);
}

TEST_CASE("source text cannot command the terminal") {
  const ScratchDir dir;
  std::string source = read_file(lesson("1_lanes.gpu"));
  source.replace(source.find("if lane"), 0, "/*\x1b[2J*/ ");
  const Run run = gpuc({"explain", dir.write("a.gpu", source)});
  CHECK(run.output == Contains("[2J*/ if lane"));
  CHECK(run.output != Contains("\x1b"));
}

TEST_CASE("source is not overwritten") {
  const ScratchDir dir;
  const std::string path = dir.write("a.comp", kGlsl);
  CHECK(gpuc({"explain", path, "-o", path}).status == 2);
  CHECK(gpuc({"structurize", path, "-o", path}).status == 2);
  CHECK(read_file(path) == kGlsl);
}

TEST_CASE("a guess names the line and the block as they are in the assembly") {
  const ScratchDir dir;
  const std::string path = dir.write("a.spvasm", R"(OpCapability Shader
OpCapability GroupNonUniform
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 8 1 1
%void = OpTypeVoid
%function = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%subgroup = OpConstant %uint 3
%main = OpFunction %void None %function
%entry = OpLabel
OpBranch %again
%again = OpLabel
%is_first = OpGroupNonUniformElect %bool %subgroup
OpBranchConditional %is_first %leave %again
%leave = OpLabel
%alone = OpGroupNonUniformElect %bool %subgroup
OpReturn
OpFunctionEnd
)");
  const std::string out = dir.path() / "out.spvasm";
  CHECK(gpuc({"structurize", path, "-o", out, "--guess", "--deny-warnings"}).status == 1);
  CHECK(!std::filesystem::exists(out));
  const Run run = gpuc({"structurize", path, "-o", out, "--guess"});
  CHECK(run.status == 0);
  CHECK(run.errors == Contains("in block %leave is a guess: the loop at %again"));
  CHECK(run.errors == Contains("a.spvasm:18\n"));
  CHECK(String(read_file(out).c_str()) == Contains("OpLoopMerge %leave"));
}

TEST_CASE("structurize refuses to guess, and names the choices") {
  const ScratchDir dir;
  const Run run = gpuc({"structurize", source_dir() / "tests/cases/driver/ambiguous_merge.spvasm",
                        "-o", dir.path() / "a.spv"});
  CHECK(run.status == 1);
  for (const char* part : {"error[guessed_merge]", "ambiguous_merge.spvasm:53",
                           "run it after the loop", "run it inside the loop", "--guess"}) {
    CHECK(run.errors == Contains(part));
  }
  CHECK(std::filesystem::is_empty(dir.path()));
  CHECK(gpuc({"explain", source_dir() / "tests/cases/driver/ambiguous_merge.spvasm"}).output ==
        Contains("warning[guessed_merge]"));
}

TEST_CASE("only -g puts source or its path into what structurize writes") {
  const ScratchDir dir;
  const std::string gpu =
      dir.write("private/a.gpu", read_file(lesson("1_lanes.gpu")) + "// private");
  const std::string glsl = dir.write("private/a.comp", std::string(kGlsl) + "// private");
  const std::string out = dir.path() / "a.spv";
  for (const std::string& path : {glsl, gpu}) {
    REQUIRE(gpuc({"structurize", path, "-o", out, "-g"}).status == 0);
    CHECK(read_file(out).find("// private") != std::string::npos);
    REQUIRE(gpuc({"structurize", path, "-o", out}).status == 0);
    CHECK(read_file(out).find("private") == std::string::npos);
  }
  REQUIRE(gpuc({"build", gpu, "-o", dir.path() / "built.spv"}).status == 0);
  CHECK(read_file(out) == read_file(dir.path() / "built.spv"));
}

TEST_CASE("a page or picture names files from the shader's folder") {
  const ScratchDir dir;
  dir.write("private/lib/part.gpu", "pub fn f(x: u32) -> u32 { let unused = 1; 7 / x }");
  dir.write("private/lib/part.h", "uint f(uint x) { return 7 / x; }\n");
  const std::string gpu = dir.write("private/a.gpu", R"(#[path = "lib/part.gpu"] mod part;
#[spirv(compute(threads(2)))]
pub fn main(#[spirv(local_invocation_index)] i: u32,
            #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] out: &mut u32) {
    *out = part::f(i);
})");
  const std::string glsl = dir.write("private/a.comp", R"(#version 450
#extension GL_GOOGLE_include_directive : require
#include "lib/part.h"
layout(binding = 0) buffer B { uint result; };
void main() { result = f(gl_LocalInvocationIndex); })");
  const std::string binary = dir.path() / "built.spv";
  REQUIRE(gpuc({"build", gpu, "-g", "-o", binary}).status == 0);
  const std::string broken = dir.write("private/a.spvasm", read_file(lesson("2_selection.spvasm")));
  for (const std::string& path : {gpu, glsl, binary, broken}) {
    for (const char* name : {"out.svg", "out.html"}) {
      INFO(path, " to ", std::string(name));
      REQUIRE(gpuc({"explain", path, "-o", dir.path() / name}).status == 0);
      const std::string written = read_file(dir.path() / name);
      CHECK(written.find("private/") == std::string::npos);
      CHECK(written.find(dir.path().filename()) == std::string::npos);
    }
    if (path != broken)
      CHECK(read_file(dir.path() / "out.html").find("\"lib/part.") != std::string::npos);
  }
}

}  // namespace gpuc::test
