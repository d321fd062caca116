// The search gets past the guards of real kernels, and its report says where and how it did.
#include <fmt/format.h>

#include <sstream>

#include "tests/compare/reports.h"
#include "tests/support/device/device.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kRows = R"(layout(local_size_x = 32) in;
layout(push_constant) uniform P { uint rows; uint cols; uint stride; uint mode; } p;
layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };
void main() {
  uint row = gl_WorkGroupID.x;
  if (row >= p.rows) return;
  uint first = row * p.stride;
  float sum = 0;
  for (uint i = gl_LocalInvocationID.x; i < p.cols; i += 32)
    sum += src[first + i];
  if (p.mode * 3 + 5 == 3008) sum = -sum;
  dst[gl_GlobalInvocationID.x] = sum;
})";

TEST_CASE_FIXTURE(Workspace, "a difference that only a very long run shows is found") {
  std::string kernel = R"(#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Weights { float weights[]; };
layout(binding = 1) writeonly buffer Totals { float totals[]; };
layout(push_constant) uniform Push { uint count; };
void main() {
  float total = 0.0;
  for (uint i = 0; i < min(count, 2048u); i++) total += weights[i];
  totals[gl_GlobalInvocationID.x] = total;
}
)";
  write("original.comp", kernel);
  write("port.comp", kernel.replace(kernel.find("2048"), 4, "1024"));
  const run::ProcessResult result = gpuc("compare port.comp original.comp");
  CHECK(result.status == 1);
  CHECK(result.output.find("`totals[0]`") != std::string::npos);
}

TEST_CASE_FIXTURE(Workspace, "each bug of tests/compare/planted is caught, and no rewrite") {
  for (const std::filesystem::path& edits : files_under("tests/compare/planted", ".edits")) {
    const std::string original = read_file(std::filesystem::path(edits).replace_extension(".comp"));
    write("original.comp", original);
    std::istringstream lines(read_file(edits));
    for (std::string line; std::getline(lines, line);) {
      std::istringstream fields(line);
      std::array<std::string, 3> field;
      for (std::string& each : field) std::getline(fields, each, '\t');
      if (field[0] == "inputs") continue;
      INFO(line);
      write("port.comp", edited(original, {{field[1], field[2]}}));
      const bool is_bug = field[0] == "bug";
      check_report(gpuc(is_bug ? "compare port.comp original.comp"
                               : "compare port.comp original.comp --runs 300"),
                   is_bug ? 1 : 0, {});
    }
  }
}

TEST_CASE_FIXTURE(Edited, "a difference comes shrunk, with the lines where the values part") {
  check_report(compare("comp", kRows, {{"row * p.stride", "row * p.cols"}}, ""), 1,
               {"the values first part at\n    A: port.comp:9: uint first", "B: original.comp:9",
                "the number of workgroups along x is 2", "`p.rows` is 2"});
  check_report(compare("comp", kRows, {{"i < p.cols", "i < min(p.cols, 3000)"}}, ""), 1,
               {"`p.cols` is 3001\n", "--replay seed=0,push+4=3001\n"});
  check_report(compare("comp", kRows, {{"sum = -sum", "sum = -2 * sum"}}, ""), 1,
               {"`p.mode` is 1001"});
}

TEST_CASE_FIXTURE(Edited, "the same seed gives the same report, on one core too") {
  const run::ProcessResult first = compare("comp", kRows, {}, "--runs 200 --seed 5");
  CHECK(run_here({"taskset", "-c", "0", binary_dir() / "gpuc", "compare", "port.comp",
                  "original.comp", "--runs", "200", "--seed", "5"})
            .output == first.output);
  CHECK(compare("comp", kRows, {}, "--runs 200 --seed 6").output != first.output);
}

TEST_CASE_FIXTURE(Edited, "--replay refuses what names no input") {
  CHECK(compare("comp", kRows, {}, "--replay push+64=1").status == 2);
  CHECK(gpuc("compare port.comp original.comp --replay groups.x=0").status == 2);
  CHECK(gpuc("compare port.comp original.comp --replay 0:0+0.style=99").status == 2);
}

TEST_CASE_FIXTURE(Edited, "a buffer's length, a built-in and a device address are inputs too") {
  constexpr std::string_view kLength = R"(layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint b[]; };
void main() { uint i = gl_GlobalInvocationID.x; if (i < b.length()) b[i] += 1; })";
  check_report(compare("comp", kLength, {{"i < b", "i <= b"}}), 1, {"whether the run faults"});
  check_report(
      compare("vert", "void main() { gl_Position = vec4(gl_InstanceIndex - gl_BaseInstance); }",
              {{" - gl_BaseInstance", ""}}),
      1, {"`base_instance` is 1"});
  constexpr std::string_view kAddresses = R"(#extension GL_EXT_buffer_reference : require
layout(local_size_x = 8) in;
layout(buffer_reference) buffer Floats { float f[]; };
layout(push_constant) uniform P { Floats from; Floats to; uint offset; };
void main() { uint i = gl_GlobalInvocationID.x; to.f[i] = from.f[i + offset + 5000]; })";
  check_report(compare("comp", kAddresses, {}, "--runs 30"), 0, {});
  check_report(compare("comp", kAddresses, {{"+ offset", "+ 1"}}), 1, {"behind a device address"});
}

TEST_CASE_FIXTURE(Edited, "--self-check lists the changes that would pass") {
  constexpr std::string_view kShader = R"(layout(location = 0) in float x;
layout(location = 0) out float y;
void main() {
  float unused = x + 1;
  y = x * 3;
})";
  const run::ProcessResult result = compare("frag", kShader, {}, "--runs 50 --self-check");
  check_report(result, 0,
               {"self-check: 2 of 4 planted changes would pass", "port.frag:5: `+` to `-`"});
  CHECK(result.output.find("port.frag:6") == std::string::npos);
}

TEST_CASE_FIXTURE(Edited, "--device vulkan repeats the inputs that were kept") {
  const std::string options = "--runs 12 --gpu " + device_choice();
  check_report(
      compare("comp", edited(kRows, {{"== 3008", "== 8"}}), {{"first + i", "i + first"}}, options),
      0, {"on the device `"});
  CHECK(compare("comp", kRows, {}, "--runs 2 --gpu no-such-device").status == 1);
}

}  // namespace
}  // namespace gpuc::test
