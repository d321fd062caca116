// What counts as a difference, what does not, and when the runs say too little.
#include <fmt/format.h>

#include "tests/compare/reports.h"

namespace gpuc::test {
namespace {

/// Each invocation turns `x`, `y` and `n` into `r` by one statement.
std::string one_statement(std::string_view statement, std::string_view type = "float") {
  return fmt::format(R"(#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer In {{ {1} xs[]; }};
layout(binding = 1) readonly buffer Numbers {{ uint ns[]; }};
layout(binding = 2) buffer Out {{ {1} rs[]; }};
void main() {{
  uint i = gl_GlobalInvocationID.x, n = ns[i];
  {1} x = xs[2 * i], y = xs[2 * i + 1], r;
  {0};
  rs[i] = r;
}})",
                     statement, type);
}

struct Rewrite {
  std::string_view original;
  std::string_view port;
  std::string_view type = "float";
};

TEST_CASE_FIXTURE(Workspace, "each pair of tests/compare/ports gets the status that it names") {
  const std::filesystem::path folder = source_dir() / "tests/compare/ports";
  int pairs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().stem().extension() == ".port") continue;
    std::filesystem::path port = folder / (entry.path().stem().string() + ".port.gpu");
    if (!exists(port)) port.replace_extension(entry.path().extension());
    const std::string text = read_file(port);
    const size_t begin = text.find("//@ compare:");
    const std::string wanted = text.substr(begin, text.find('\n', begin) - begin);
    const run::ProcessResult result =
        run_here({binary_dir() / "gpuc", "compare", port, entry.path(), "--runs", "300"});
    INFO(port.string(), "\n", result.output, result.errors);
    CHECK(wanted.find(fmt::format(" {}", result.status)) != std::string::npos);
    ++pairs;
  }
  CHECK(pairs >= 20);
}

TEST_CASE_FIXTURE(Edited, "values that a loose verdict would pass are differences") {
  for (const auto& [original, port, type] : {
           Rewrite{"r = uintBitsToFloat(n & 0xffff | 0x10000)",
                   "r = uintBitsToFloat((n & 0xffff | 0x10000) + 1)"},
           {"r = uintBitsToFloat(n >> 9 | 0x3f800000)", "r = uintBitsToFloat(n >> 9 | 0x3f800001)"},
           {"r = 1 / x", "r = x == 0 ? 0 : 1 / x"},
           {"r = x / y; if (isnan(r)) r = 1", "r = x / y"},
           {"r = 0", "if (n > 1000) r = 0"},
           {"r = x * 1.0lf / 3", "r = x * 0.3333333lf", "double"},
           {"r = x * 1.5hf", "r = x * 1.53hf", "float16_t"},
           {"r = x + y", "r = x | y", "uint8_t"},
       }) {
    INFO(std::string(port));
    check_report(compare("comp", one_statement(original, type), {{original, port}}), 1,
                 {"behaviour: differs"});
  }
}

TEST_CASE_FIXTURE(Edited, "rounding, and what the original leaves open, are no difference") {
  for (const auto& [original, port, type] : {
           Rewrite{"r = x * x - y * y", "r = (x - y) * (x + y)"},
           {"r = floor(x / 7) + y", "r = floor(x * (1.0 / 7)) + y"},
           {"r = x - 0.3", "r = x - 0.30000004"},
           {"r = exp(x) / exp(y)", "r = exp(x - y)"},
           {"r = pow(x, 2)", "r = x * x"},
           {"r = max(sqrt(x), 0.5)", "r = x < 0 ? 7 : max(sqrt(x), 0.5)"},
           {"if (n > 1) r = x", "r = x"},
           {"r = (x + y) + 0.1hf - x", "r = y + 0.1hf", "float16_t"},
       }) {
    INFO(std::string(port));
    check_report(compare("comp", one_statement(original, type), {{original, port}}), 0, {});
  }
}

TEST_CASE_FIXTURE(Edited, "losing a qualifier is a difference, and gaining it is a note") {
  constexpr std::string_view kCompute = R"(layout(binding = 0) /*q*/ buffer B { float b[3]; };
    void main() { /*p*/ float sum = b[0] * b[1] + b[2]; b[0] = sum; })";
  constexpr std::string_view kVertex = R"(layout(location = 0) in vec4 p; /*i*/
    void main() { gl_Position = p; })";
  constexpr std::string_view kFragment = R"(layout(location = 0) /*c*/ in float x; /*t*/
    layout(location = 0) out float y;
    void main() { y = x; /*d*/ })";
  const struct {
    std::string_view stage;
    std::string text;
    Edit edit;
    const char* message;
  } qualifiers[] = {
      {"comp", std::string(kCompute), {"/*q*/", "coherent"}, "has `coherent`"},
      {"comp", std::string(kCompute), {"/*q*/", "volatile"}, "has `volatile`"},
      {"comp", std::string(kCompute), {"/*p*/", "precise"}, "has `precise` arithmetic"},
      {"vert", std::string(kVertex), {"/*i*/", "invariant gl_Position;"}, "has `invariant`"},
      {"frag",
       std::string(kFragment),
       {"/*t*/", "layout(early_fragment_tests) in;"},
       "has early tests"},
      {"frag",
       edited(kFragment, {{"/*d*/", "gl_FragDepth = x;"}}),
       {"/*t*/", "layout(depth_greater) out float gl_FragDepth;"},
       "has `depth_greater`"},
  };
  for (const auto& [stage, text, edit, message] : qualifiers) {
    check_report(compare(stage, edited(text, {edit}), {{edit.to, ""}}, "--runs 9"), 1,
                 {"differs: ", message});
    check_report(compare(stage, text, {edit}, "--runs 9"), 0, {"note: ", message});
  }
  check_report(compare("frag", kFragment, {{"/*c*/", "centroid"}}, "--runs 9"), 1,
               {"at the centroid in A"});
}

TEST_CASE_FIXTURE(
    Workspace, "a .gpu port keeps `precise` only by saying so, and is the port in either place") {
  constexpr std::string_view kSum = R"(/*p*/ #[spirv(compute(threads(1)))]
    pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] b: &mut [f32; 3]) {
        b[0] = b[0] * b[1] + b[2];
    })";
  write("b.comp", R"(#version 450
    layout(binding = 0) buffer B { float b[3]; };
    void main() { precise float sum = b[0] * b[1] + b[2]; b[0] = sum; })");
  write("a.gpu", kSum);
  check_report(gpuc("compare a.gpu b.comp --runs 9"), 1, {"B has `precise` arithmetic"});
  check_report(gpuc("compare b.comp a.gpu --runs 9"), 1, {"A has `precise` arithmetic"});
  write("a.gpu", edited(kSum, {{"/*p*/", "#[spirv(precise)]"}}));
  check_report(gpuc("compare a.gpu b.comp --runs 9"), 0, {"interface: matches\nstructure"});
}

TEST_CASE_FIXTURE(Edited, "a port may drop an input that its original reads in vain") {
  constexpr std::string_view kShader = R"(layout(location = 0) in float x;
layout(location = 0) out float y;
void main() { float z = 2 * x; y = 1; })";
  const std::vector<Edit> dropped = {{"layout(location = 0) in float x;", ""}, {"2 * x", "1"}};
  check_report(compare("frag", kShader, dropped, "--runs 9"), 0, {"note: input location 0"});
  check_report(compare("frag", edited(kShader, {{"y = 1", "y = z"}}), dropped), 1, {"`y`"});
}

TEST_CASE_FIXTURE(Edited, "a port that needs another feature gets a note") {
  check_report(compare("comp", one_statement("r = x"), {{"r = x", "r = float(double(x))"}}), 0,
               {"A needs the capability `Float64`"});
}

TEST_CASE_FIXTURE(Edited,
                  "a store that no run reaches leaves the pair unjudged, unless it is dead") {
  constexpr std::string_view kGuarded = R"(layout(local_size_x = 8) in;
layout(push_constant) uniform P { uint key; };
layout(binding = 0) buffer B { uint b[]; };
uint mixed(uint x) { for (int i = 0; i < 3; i++) x = (x ^ x >> 15) * 0x2c1b3c6du; return x; }
void main() {
  b[gl_GlobalInvocationID.x] = key;
  if (mixed(key) == 12345)
    b[gl_GlobalInvocationID.x] = 7;
})";
  check_report(compare("comp", kGuarded, {}), 3,
               {"no judged run reached the store at original.comp:9",
                "not reached in A: port.comp:9", "give `key` (--push"});
  const std::string dead =
      edited(kGuarded, {{"mixed(key) == 12345", "(key & 7) + gl_LocalInvocationID.x > 14"}});
  check_report(compare("comp", dead, {}), 0, {"not reached in B: original.comp:9"});
}

TEST_CASE_FIXTURE(Edited, "an endless loop is not blamed on the inputs") {
  constexpr std::string_view kLoop = R"(layout(binding = 0) buffer B { uint b[2]; };
void main() { uint sum = 0; for (uint i = 0; i != 6; i += 2) sum += b[1]; b[0] = sum; })";
  const Edit endless = {"i != 6", "i != 7"};
  const run::ProcessResult both =
      compare("comp", edited(kLoop, {endless}), {}, "--runs 3 --max-steps 10000");
  check_report(both, 3, {"the loop at original.comp:3 ended in no run"});
  CHECK(both.output.find("help: give") == std::string::npos);
  check_report(compare("comp", kLoop, {endless}, "--runs 3"), 3,
               {"A may never end", "port.comp:3"});
}

TEST_CASE_FIXTURE(Edited, "a race of the port alone is a difference, unless it is allowed") {
  constexpr std::string_view kShared = R"(layout(local_size_x = 8) in;
layout(binding = 0) buffer B { uint b[8]; };
shared uint s[8];
void main() { uint i = gl_LocalInvocationIndex; s[i] = b[i]; barrier(); b[i] = s[7 - i]; })";
  check_report(compare("comp", kShared, {{"barrier();", ""}}), 1,
               {"whether the run faults", "race"});
  check_report(compare("comp", kShared, {{"barrier();", ""}}, "--runs 50 --allow data_race"), 0,
               {});
}

TEST_CASE_FIXTURE(Workspace,
                  "a constant that sizes only the original is fixed at the port's size") {
  write("b.comp", R"(#version 450
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer B { uint b[]; };
    void main() { b[gl_GlobalInvocationID.x] = gl_WorkGroupSize.x; })");
  write("a.gpu", R"(#[spirv(compute(threads(64)))]
    pub fn main(#[spirv(global_invocation_id)] id: UVec3,
                #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] b: &mut [u32]) {
        b[id.x as usize] = 64;
    })");
  check_report(gpuc("compare a.gpu b.comp --runs 1"), 0, {"sizes only B, and is fixed at 64"});
  check_report(gpuc("compare a.gpu b.comp --runs 1 --spec 0=32"), 1, {"workgroup size"});
}

TEST_CASE_FIXTURE(Workspace, "a port takes the named default of an id that sizes the workgroup") {
  const auto port = [&](int width, std::string_view value) {
    write("a.gpu", fmt::format(R"(#[spirv(spec_constant(id = 0))]
      const WIDTH: u32 = {};
      #[spirv(compute(threads(WIDTH)))]
      pub fn main(#[spirv(global_invocation_id)] id: UVec3,
                  #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] b: &mut [u32]) {{
          b[id.x as usize] = {};
      }})",
                               width, value));
    return gpuc("compare a.gpu b.comp --runs 200");
  };
  for (const char* stored : {"WIDTH", "gl_WorkGroupSize.x"}) {
    CAPTURE(stored);
    write("b.comp", fmt::format(R"(#version 450
      layout(constant_id = 0) const uint WIDTH = 32;
      layout(local_size_x_id = 0) in;
      layout(binding = 0) buffer B {{ uint b[]; }};
      void main() {{ b[gl_GlobalInvocationID.x] = {}; }})",
                                stored));
    check_report(port(32, "WIDTH"), 0, {"both start from its named default, 32"});
    check_report(port(16, "WIDTH"), 1, {"the default is 16 in A"});
    check_report(port(32, "32"), 1, {"specialisation constant 0 (`WIDTH`) is "});
  }
}

}  // namespace
}  // namespace gpuc::test
