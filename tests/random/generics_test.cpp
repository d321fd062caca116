// Generic programs, with rustc as the judge of what they compute and of which are valid.
#include "tests/random/generics.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "driver/render/render.h"
#include "frontend/base/process.h"
#include "tests/random/batch.h"
#include "tests/support/device/device.h"
#include "tests/support/paths.h"

namespace gpuc::random {
namespace {

constexpr std::string_view kGenericEntryPoint = R"(
#[spirv(compute(threads(4)))]
pub fn main(
    #[spirv(local_invocation_index)] lane: u32,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],
) {
    data[lane as usize] = run(data[lane as usize]);
}
)";

bool rustc_accepts(const std::string& program) {
  const test::ScratchDir scratch;
  const std::vector<std::string> command = {
      "rustc",           "-",          "--edition=2021", "--crate-type=lib",
      "--emit=metadata", "-Awarnings", "--out-dir",      scratch.path()};
  return run::run_process(command, program).status == 0;
}

}  // namespace

TEST_CASE("generic programs compute what rustc's do" * doctest::skip(!test::is_on_path("rustc"))) {
  const uint64_t first = setting("GPUC_SEED", 1);
  const uint64_t count = setting("GPUC_PROGRAMS", 20);
  std::string rust;
  std::string calls;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    rust += fmt::format("mod program{} {{\n{}}}\n", seed, generic_program(seed));
    calls += fmt::format(
        "for x in [0, 1, 77, 4000000000] {{ println!(\"{{}}\", program{}::run(x)); }}\n", seed);
  }
  std::istringstream output(run_rust(rust, calls));
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string source = generic_program(seed) + std::string(kGenericEntryPoint);
    INFO("seed ", seed, "\n", source);
    test::Words expected(4);
    for (uint32_t& word : expected) REQUIRE(static_cast<bool>(output >> word));
    CHECK(test::run_in_simulator(test::compile_gpu(source), test::Words{0, 1, 77, 4000000000}) ==
          expected);
  }
}

TEST_CASE("a crate of generic programs is the same on several threads as on one") {
  const uint64_t first = setting("GPUC_SEED", 1);
  std::string text;
  std::string calls;
  for (uint64_t seed = first; seed < first + setting("GPUC_PROGRAMS", 40); ++seed) {
    text += fmt::format("mod program{} {{\n{}}}\n", seed, generic_program(seed));
    calls += fmt::format("let x = program{}::run(x);\n", seed);
  }
  text += fmt::format("fn run(x: u32) -> u32 {{\n{}x\n}}\n{}", calls, kGenericEntryPoint);
  CHECK(test::compile_gpu(text, {.validate = false, .threads = 4, .always_shares = true}) ==
        test::compile_gpu(text, {.validate = false, .threads = 1}));
}

TEST_CASE("a generic program that rustc accepts is accepted, or is unsupported" *
          doctest::skip(!test::is_on_path("rustc"))) {
  const uint64_t first = setting("GPUC_SEED", 1);
  const uint64_t count = setting("GPUC_PROGRAMS", 60);
  uint64_t accepted = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string program = mutated(generic_program(seed), seed);
    const CompileResult result =
        compile("mutant.gpu", program + std::string(kGenericEntryPoint), {.verify = true});
    // An edit may make a function call itself, which no shader can.
    const auto is_excused = [](const Diagnostic& diagnostic) {
      return diagnostic.code == Code::unsupported || diagnostic.code == Code::recursion;
    };
    accepted += result.ok() ? 1 : 0;
    if (result.ok() || std::ranges::any_of(result.diagnostics, is_excused)) continue;
    INFO("seed ", seed, "\n", render_diagnostics(result.diagnostics, *result.sources));
    CHECK_FALSE(rustc_accepts(program + "const _: fn(u32) -> u32 = run;"));
  }
  CHECK(accepted > 0);
  CHECK(accepted < count);
}

}  // namespace gpuc::random
