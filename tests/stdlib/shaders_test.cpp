// Runs each table as a shader on lavapipe and in the simulator. A few cases run again with
// constants as inputs, which the compiler folds, and those of floats once more inside a `const`.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "tests/stdlib/results.h"
#include "tests/stdlib/statements.h"
#include "tests/support/device/device.h"

namespace gpuc::test::library {
namespace {

constexpr size_t kConstantCases = 6;
constexpr size_t kBriefCases = 24;
constexpr run::Slot kOutput = {0, 1};

/// The results gather in an array because lavapipe is slow to compile each store to a buffer.
std::string shader(Type type, const Statements& body) {
  return fmt::format(R"(type T = {0};
type S = {1};
#[spirv(compute(threads(8)))]
pub fn main(
    #[spirv(global_invocation_id)] id: UVec3,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] input: &[u32],
    #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] output: &mut [u32],
) {{
let case = id.x as usize;
if case * {2} >= output.len() {{ return; }}
let mut out = [0u32; {2}];
{3}
for w in 0..{2} {{ output[case * {2} + w] = out[w]; }}
}}
)",
                     type.name(), Type{type.scalar}.name(), body.words, body.text);
}

Results simulate(std::string_view source, const Words& module, run::Job job) {
  job.subgroup_size = kLanes;
  const spirv::Module read = read_module(module);
  note_library_use(module);
  sim::Outcome outcome =
      sim::simulate(read, job, {.stop_at_undefined = false, .record_writers = true, .threads = 1});
  if (outcome.fault) throw Failure(sim::describe(read, *outcome.fault));
  Results results{source, outcome.outputs.buffers.at(kOutput)};
  for (const sim::Writer& writer : outcome.writers.buffers.at(kOutput)) {
    results.undefined.push_back(static_cast<bool>(writer.undefined_by));
  }
  return results;
}

void check_at_run_time(const Suite& suite, const std::vector<Inputs>& cases, bool on_device) {
  const Statements body = statements_reading_input(suite, cases[0]);
  const Words module = compile_gpu(shader(cases[0].type, body));
  run::Job job = compute_job({input_words(cases), Words(body.words * cases.size())});
  job.groups[0] = static_cast<uint32_t>((cases.size() + 7) / 8);
  std::vector<Results> devices = {simulate("in the simulator", module, job)};
  // In Debian 12, `pow` and `atan` lose NaNs and `asin` is coarse, as Vulkan allows.
  if (on_device &&
      has_or_skips(have_maximal_reconvergence(), "a newer device than Debian 12's lavapipe")) {
    devices.push_back({"on lavapipe", run_on_device(module, job).buffers.at(kOutput)});
  }
  check_results(suite, cases, devices);
}

void check_with_constants(const Suite& suite, const std::vector<Inputs>& cases) {
  const Type type = cases[0].type;
  const auto run = [&](std::string_view source, const Statements& body) {
    // The validator is slow on a function this long, and has seen the same code at run time.
    const Words module = compile_gpu(shader(type, body), {.validate = false});
    return simulate(source, module, compute_job({Words(1), Words(body.words)}));
  };
  const Statements body = statements_with_constants(suite, cases);
  std::vector<Results> results = {run("with constants", body)};
  // The tables of integers overflow on purpose, which a constant refuses.
  if (type.is_float() && suite.runs_in_constant) {
    const std::string text = fmt::format(
        "const OUT: [u32; {0}] = {{ let mut out = [0u32; {0}];\n{1} out }};\nout = OUT;",
        body.words, body.text);
    results.push_back(run("in a constant", {text, body.words}));
  }
  check_results(suite, cases, results);
}

/// The library has one text for all vectors, so most of the rarer ones get only a few cases in the
/// simulator. Each width has a vector that gets them all.
bool is_tested_in_full(Type type) {
  using enum Scalar;
  constexpr Scalar kUsual[] = {Bool, U32, I32, F32, F64};
  constexpr std::pair<Scalar, uint32_t> kChosen[] = {{I8, 4}, {U16, 2}, {F16, 3}, {I64, 3}};
  return type.rows == 1 || std::ranges::count(kUsual, type.scalar) != 0 ||
         std::ranges::count(kChosen, std::pair(type.scalar, type.rows)) != 0;
}

/// These are spread evenly from the first to the last.
std::vector<Inputs> some_of(const std::vector<Inputs>& cases, size_t count) {
  std::vector<Inputs> chosen;
  chosen.reserve(count);
  for (size_t i = 0; i < count; ++i) chosen.push_back(cases[i * (cases.size() - 1) / (count - 1)]);
  return chosen;
}

}  // namespace

TEST_CASE("shaders compute what the tables say") {
  for (const Suite& suite : all_suites()) {
    for (const Type type : suite.types) {
      const std::string name = fmt::format("{} of {}", suite.name, type.name());
      SUBCASE(name.c_str()) {
        const std::vector<Inputs> cases = cases_for(type);
        if (is_tested_in_full(type)) {
          CHECK_NOTHROW(check_at_run_time(suite, cases, /*on_device=*/true));
          CHECK_NOTHROW(check_with_constants(suite, some_of(cases, kConstantCases)));
        } else {
          CHECK_NOTHROW(check_at_run_time(suite, some_of(cases, kBriefCases), /*on_device=*/false));
        }
      }
    }
  }
}

}  // namespace gpuc::test::library
