// GLSL as its users have it: written for glslc, with includes, pragmas, aliased bindings, device
// addresses and printing.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

using doctest::Contains;

constexpr std::string_view kPointers = R"(#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 2) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer One { uint value; };
layout(push_constant) uniform Push { Floats source; uint64_t counts; };
layout(binding = 0) buffer Results { float results[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  results[i] = source.at[i] * 2;
  One(counts + 4 * i).value += i + 1;
}
)";

struct GlslFolder : Workspace {
  GlslFolder() {
    test_device();
    std::filesystem::copy(source_dir() / "tests/cases/glsl", path());
  }

  /// Says whether glslang took the shader, and skips if it is too old to.
  static bool is_known(const run::ProcessResult& result) {
    return has_or_skips(result.errors.find("extension not supported") == std::string::npos &&
                            result.errors.find("unrecognized command-line") == std::string::npos,
                        "a newer glslang");
  }

  /// The same for the driver.
  static bool is_supported(const run::ProcessResult& result) {
    return has_or_skips(result.errors.find("` lacks ") == std::string::npos, "a newer driver");
  }

  void check_output(const std::string& arguments, std::string_view expected) const {
    const run::ProcessResult result = gpuc(arguments);
    INFO(arguments, "\n", result.errors);
    if (is_known(result)) CHECK(result.output == expected);
  }

  /// The driver's output begins with its name.
  void check_on_both(const std::string& arguments, std::string_view expected) const {
    check_output("run " + arguments, expected);
    const run::ProcessResult result =
        gpuc(fmt::format("run --gpu {} {}", device_choice(), arguments));
    INFO(arguments, "\n", result.errors);
    if (is_known(result) && is_supported(result)) {
      CHECK(result.output == fmt::format("device {}\n{}", test_device().name(), expected));
    }
  }
};

TEST_CASE_FIXTURE(GlslFolder, "each case of GLSL runs") {
  check_on_both("include.comp --buffer 0:0=zeros:1", "buffer 0:0\n  d = [7]\n");
  check_on_both("integer_dot.comp --buffer 0:0=i32:0,0x01ff0203,0x04050607",
                "buffer 0:0\n  d = [32, 33489411, 67438087]\n");
  check_on_both("cooperative_matrices.comp --buffer 0:0=zeros:64",
                fmt::format("buffer 0:0\n  d = [{}]\n",
                            fmt::join(std::vector<std::string>(64, "1.0"), ", ")));
  check_output("run printf.comp --buffer 0:0=zeros:2",
               "hello 0\nhello 1\nbuffer 0:0\n  d = [7, 7]\n");
}

TEST_CASE_FIXTURE(GlslFolder, "each source of a blend shows its own value") {
  write("blend.frag", R"(#version 450
layout(location = 0, index = 0) out float first;
layout(location = 0, index = 1) out float second;
void main() { first = 2; second = 0.5; }
)");
  check_on_both("blend.frag --size 1x1", "pixel (0, 0)\n  first = 2.0\n  second = 0.5\n");
}

TEST_CASE_FIXTURE(GlslFolder, "messages keep out of raw output, and are a field of JSON") {
  const run::ProcessResult raw = gpuc("run printf.comp --buffer 0:0=zeros:2 --format raw");
  CHECK(raw.output.size() == 8);
  CHECK(raw.errors == "hello 0\nhello 1\n");
  const run::ProcessResult json = gpuc(
      fmt::format("run printf.comp --buffer 0:0=zeros:2 --format json --gpu {}", device_choice()));
  if (!is_supported(json)) return;
  CHECK(nlohmann::json::parse(json.output)["messages"].get<std::set<std::string>>() ==
        std::set<std::string>{"hello 0", "hello 1"});
}

TEST_CASE_FIXTURE(GlslFolder,
                  "glslang and glslc take includes, macros and a pragma for the stage") {
  std::filesystem::create_directory(path() / "lib");
  write("lib/stage.glsl", "// #pragma shader_stage(vertex)\r\n#pragma shader_stage( compute )\r\n");
  write("kernel.glsl", R"(#version 450
#include "stage.glsl"
#include "include.glsl"
layout(binding = 0) buffer D { uint d[]; };
void main() { d[0] = K * SCALE; }
)");
  for (const std::string compiler : {"", " --glslang glslc"}) {
    check_output("run kernel.glsl -I lib -D SCALE=3 --buffer d=zeros:1" + compiler,
                 "buffer 0:0\n  d = [21]\n");
    const run::ProcessResult fault =
        gpuc("run kernel.glsl -I lib -D SCALE=d[1] --buffer d=zeros:1" + compiler);
    if (is_known(fault)) CHECK(fault.errors == Contains("void main() { d[0] = K * SCALE; }"));
    CHECK(gpuc("run kernel.glsl" + compiler).errors == Contains("rejects it"));
  }
  write("bare.glsl", "#version 450\nvoid main() {}\n");
  CHECK(gpuc("run bare.glsl").errors == Contains("bare.glsl: cannot tell the shader's stage"));
  write("odd.glsl", "#version 450\n#pragma shader_stage(kernel)\nvoid main() {}\n");
  CHECK(gpuc("run odd.glsl").errors == Contains("`#pragma shader_stage(kernel)` names no stage"));
}

TEST_CASE_FIXTURE(GlslFolder,
                  "an id with two defaults keeps both, with a note, until it is given") {
  const std::string arguments = "one_id_two_defaults.comp --buffer 0:0=zeros:2";
  check_on_both(arguments, "buffer 0:0\n  d = [32, 1]\n");
  CHECK(gpuc("run " + arguments).errors ==
        Contains("constant 0 has two defaults, 32 as `N` and 1 as the workgroup's size"));
  const std::string given = arguments + " --spec N=1";
  check_on_both(given, "buffer 0:0\n  d = [1, 1]\n");
  CHECK(gpuc("run " + given).errors.empty());
}

TEST_CASE_FIXTURE(GlslFolder, "a buffer takes the name and the type of any of its views") {
  write("views.comp", R"(#version 450
layout(binding = 0) readonly buffer Bits { uint bits[]; };
layout(binding = 0) writeonly buffer Floats { float floats[]; };
void main() { floats[1] = float(bits[0]); }
)");
  CHECK(gpuc("run views.comp --buffer bits=u32:3,0").output == Contains(", 3.0]"));
  CHECK(gpuc("run views.comp --buffer floats=f32:0,5").output == Contains("floats = [0.0, 0.0]"));
}

TEST_CASE_FIXTURE(GlslFolder, "an address has a buffer by its name, or points into any other") {
  write("pointers.comp", kPointers);
  const std::string arguments =
      "pointers.comp --buffer results=f32:0,0,4,5 --buffer counts=u32:10,20";
  check_on_both(
      arguments + " --buffer source=f32:1,2",
      "buffer 0:0\n  results = [2.0, 4.0, 4.0, 5.0]\nbuffer pointer:0\n  source.at = [1.0, 2.0]\n"
      "buffer pointer:1\n  counts = [11, 22]\n");
  check_on_both(
      arguments + " --push address:results+8,address:pointer:1",
      "buffer 0:0\n  results = [8.0, 10.0, 4.0, 5.0]\nbuffer pointer:1\n  counts = [11, 22]\n");
  CHECK(gpuc("explain pointers.comp").output == Contains("r returned"));
  CHECK(gpuc("run " + arguments).errors == Contains("error[invalid_address]"));
  CHECK(gpuc("run " + arguments + " --push address:source,u64:0").errors ==
        Contains("`address:source` needs a --buffer source=VALUES"));
  CHECK(gpuc("run " + arguments + " --push u32:0,address:counts,u32:0").errors ==
        Contains("`address:counts` is at byte 4, where no address begins"));
}

TEST_CASE_FIXTURE(GlslFolder, "a cooperative matrix in part of a subgroup is a fault") {
  const run::ProcessResult result =
      gpuc("run cooperative_matrices.comp --buffer 0:0=zeros:64 --subgroup-size 64");
  if (is_known(result)) CHECK(result.errors == Contains("error[divergent_matrix]"));
}

}  // namespace
}  // namespace gpuc::test
