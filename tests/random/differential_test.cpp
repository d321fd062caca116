// Random programs against the model. GPUC_PROGRAMS and GPUC_SEED set the size and the start of a
// batch. With GPUC_ONE_WAY=1, each program is built in just one of its ways.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "backend/spirv/structurize/structurize.h"
#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/base/process.h"
#include "tests/random/batch.h"
#include "tests/random/shrink.h"
#include "tests/support/device/device.h"
#include "tests/support/paths.h"

namespace gpuc::random {
namespace {

using test::Words;

Program with_subgroups(uint64_t seed) { return generate(seed, true); }
Program without_subgroups(uint64_t seed) { return generate(seed, false); }

/// Calls `visit(seed, program)` for `count` programs from `make` that the model can run.
template <class Visit>
void for_each_program(uint64_t count, Program (*make)(uint64_t), Visit visit) {
  for (uint64_t seed = setting("GPUC_SEED", 1); count > 0; ++seed) {
    const Program program = make(seed);
    if (!evaluate(program, inputs_for(seed))) continue;
    visit(seed, program);
    --count;
  }
}

/// One way to compile and run a program.
struct Way {
  Reconvergence mode = Reconvergence::Auto;
  bool optimize = false;
  bool on_lavapipe = false;
  /// The module's merges are removed, and guessed again from the bare graph.
  bool forget_merges = false;

  TargetEnv target = TargetEnv::Vulkan12;
  bool fast_math = false;
  bool on_threads = false;

  std::string name() const {
    return fmt::format("--reconvergence {} --target-env {}{}{}{} on {}",
                       kReconvergenceNames[static_cast<size_t>(mode)], gpuc::name_of(target),
                       optimize ? " -O" : "", fast_math ? " --fast-math" : "",
                       on_threads ? ", always shared," : "",
                       on_lavapipe ? "lavapipe" : "the simulator");
  }
};

/// Every mode, and one of them again with the optimiser, which takes most of the time. The targets
/// take turns, and a program that is all precise must not notice `--fast-math`.
std::vector<Way> ways_for(uint64_t seed, const Program& program, bool on_lavapipe) {
  std::vector<Way> ways = {{Reconvergence::Portable, false, on_lavapipe}};
  if (!on_lavapipe || test::have_maximal_reconvergence_for("a mode")) {
    ways.push_back({Reconvergence::Auto, false, on_lavapipe});
    ways.push_back({Reconvergence::Maximal, false, on_lavapipe});
  }
  ways.push_back({ways[seed % ways.size()].mode, true, on_lavapipe});
  for (uint64_t turn = seed / 3; Way& way : ways) {
    way.target = static_cast<TargetEnv>(turn++ % kTargetEnvNames.size());
    way.fast_math = program.is_precise && turn % 3 == 0;
    way.on_threads = turn % 5 == 0;
  }
  return ways;
}

/// Opts in only if the early-exit rule demands it, so that what the rule accepts is tested bare.
std::string source_of(const Program& program) {
  const std::string bare = print_shader(program, Dialect::Gpu);
  const auto diagnostics = compile("random.gpu", bare, {.emit = Emit::Mir}).diagnostics;
  const bool rejected =
      std::ranges::count(diagnostics, Code::subgroup_op_in_early_exit, &Diagnostic::code) != 0;
  return rejected ? print_shader(program, Dialect::OptedIn) : bare;
}

std::string words_text(const Words& words) {
  std::string text;
  for (const uint32_t word : words) text += fmt::format(" {}", word);
  return text;
}

using Runner = std::function<Words(const std::string& source, const Words& buffer)>;

Runner runner_for(const Way& way) {
  return [way](const std::string& source, const Words& buffer) {
    Words module = test::compile_gpu(source, {.target = way.target,
                                              .reconvergence = way.mode,
                                              .fast_math = way.fast_math,
                                              .optimize = way.optimize,
                                              .threads = 2,
                                              .always_shares = way.on_threads});
    if (way.forget_merges) {
      const Words bare = spirv::strip_merges(test::read_module(module));
      module = spirv::structurize(test::read_module(bare)).words;
      if (const auto fault = spirv::validate(module, TargetEnv::Vulkan12)) throw Failure(*fault);
    }
    return way.on_lavapipe ? test::run_on_device(module, buffer)
                           : test::run_in_simulator(module, buffer);
  };
}

constexpr std::string_view kWrongResult = "wrong result:";

/// Empty if the run agrees with the model.
std::string fault_of(const Program& program, const std::string& source, uint64_t seed,
                     const Runner& run) {
  Words buffer = inputs_for(seed);
  const auto expected = evaluate(program, buffer);
  if (!expected) return {};
  buffer.resize(2 * kLanes);
  try {
    buffer = run(source, buffer);
  } catch (const std::exception& error) {
    return error.what();
  }
  buffer.resize(kLanes);
  return buffer == *expected ? "" : std::string(kWrongResult) + words_text(buffer);
}

/// The smallest program found with the same kind of fault, as a file for tests/cases.
std::string shrunk_case(const Program& program, uint64_t seed, const Runner& run) {
  const auto fault = [&](const Program& each) {
    try {
      return fault_of(each, source_of(each), seed, run);
    } catch (const InternalError& error) {
      return std::string(error.what());
    }
  };
  const std::string kind = fault(program).substr(0, kWrongResult.size());
  const Program small =
      shrink(program, [&](const Program& each) { return fault(each).starts_with(kind); });
  return fmt::format("/* seed {}, {} */\n//@ input:{}\n//@ expect:{}\n\n{}", seed, fault(small),
                     words_text(inputs_for(seed)),
                     words_text(evaluate(small, inputs_for(seed)).value()), source_of(small));
}

void check(const Program& program, const std::string& source, uint64_t seed,
           const std::string& name, const Runner& run) {
  const bool agrees = fault_of(program, source, seed, run).empty();
  REQUIRE_MESSAGE(agrees, name, ":\n", shrunk_case(program, seed, run));
}

/// Three programs in four have subgroup operations. A quarter as many again have lanes that panic.
void check_batch(uint64_t count, bool on_lavapipe) {
  const auto visit = [&](uint64_t seed, const Program& program) {
    const std::string source = source_of(program);
    std::vector<Way> ways = ways_for(seed, program, on_lavapipe);
    if (setting("GPUC_ONE_WAY", 0) != 0) ways = {ways[seed / 13 % ways.size()]};
    for (const Way& way : ways) check(program, source, seed, way.name(), runner_for(way));
  };
  for_each_program(count - count / 4, with_subgroups, visit);
  for_each_program(count / 4, without_subgroups, visit);
  for_each_program(count / 4, generate_panicking, visit);
}

TEST_CASE("random programs agree with the model on the simulator") {
  check_batch(setting("GPUC_PROGRAMS", 120), false);
}

TEST_CASE("random programs agree with the model on lavapipe") {
  check_batch(setting("GPUC_PROGRAMS", 16), true);
}

TEST_CASE("-O folds operators as the model does") {
  for_each_program(
      setting("GPUC_PROGRAMS", 150), generate_foldable, [](uint64_t seed, const Program& program) {
        const Way way = ways_for(seed, program, false).back();
        check(program, print_shader(program, Dialect::Gpu), seed, way.name(), runner_for(way));
      });
}

TEST_CASE("portable loops keep their lanes after a stock spirv-opt -O") {
  const Runner run = [](const std::string& source, const Words& buffer) {
    const Words module = test::compile_gpu(source, {.reconvergence = Reconvergence::Portable});
    const run::ProcessResult result =
        run::run_process({GPUC_SPIRV_OPT, "-O", "--target-env=vulkan1.2", "-", "-o", "-"},
                         {reinterpret_cast<const char*>(module.data()), module.size() * 4});
    if (result.status != 0) throw Failure(result.errors);
    Words optimized(result.output.size() / 4);
    result.output.copy(reinterpret_cast<char*>(optimized.data()), optimized.size() * 4);
    return test::run_on_device(optimized, buffer);
  };
  for_each_program(setting("GPUC_PROGRAMS", 20), with_subgroups,
                   [&](uint64_t seed, const Program& program) {
                     check(program, source_of(program), seed, "spirv-opt -O", run);
                   });
}

TEST_CASE("structurize rebuilds the merges of random programs") {
  for_each_program(setting("GPUC_PROGRAMS", 60), without_subgroups,
                   [](uint64_t seed, const Program& program) {
                     const Way way{seed % 2 == 0 ? Reconvergence::Auto : Reconvergence::Portable,
                                   seed % 3 == 0, false, true};
                     check(program, source_of(program), seed, way.name(), runner_for(way));
                   });
}

// With an old validator every loop is portable, and so survives the fault.
TEST_CASE("a planted miscompile is caught and shrunk" *
          doctest::skip(!spirv::tools_know_maximal_reconvergence())) {
  // Guessing the merges moves what stands before a `break` out of its loop.
  const Runner planted = runner_for({.forget_merges = true});
  std::string report;
  for_each_program(50, with_subgroups, [&](uint64_t seed, const Program& program) {
    if (report.empty() &&
        fault_of(program, source_of(program), seed, planted).starts_with(kWrongResult)) {
      report = shrunk_case(program, seed, planted);
    }
  });
  INFO(report);
  CHECK(report.find(kWrongResult) != std::string::npos);
  CHECK(report.find("subgroup_") != std::string::npos);
  CHECK(std::ranges::count(report, '\n') < 70);
}

TEST_CASE("the model agrees with rustc" * doctest::skip(!test::is_on_path("rustc"))) {
  std::string rust;
  std::string calls;
  std::vector<std::string> expected;
  const auto add = [&](uint64_t seed, const Program& program) {
    const size_t index = expected.size();
    const Results inputs = inputs_for(seed);
    rust += fmt::format(
        "mod program{} {{\nuse crate::vectors::*;\n{}\npub fn show(inputs: &str) {{\n"
        "    for (lane, input) in inputs.split_whitespace().enumerate() {{\n"
        "        let mut both = (0, 0);\n"
        "        let call = || run(lane as u32, input.parse().unwrap(), &mut both.0, &mut "
        "both.1);\n"
        "        std::panic::catch_unwind(std::panic::AssertUnwindSafe(call));\n"
        "        print!(\" {{}}\", both.0);\n"
        "    }}\n}}\n}}\n",
        index, print_functions(program, Dialect::Rust).value());
    calls += fmt::format("print!(\"{0}:\"); program{1}::show(\"{2}\"); println!();\n", seed, index,
                         words_text(inputs));
    expected.push_back(fmt::format("{}:{}", seed, words_text(evaluate(program, inputs).value())));
  };
  for_each_program(setting("GPUC_PROGRAMS", 30), without_subgroups, add);
  for_each_program(setting("GPUC_PROGRAMS", 30), generate_foldable, add);
  for_each_program(setting("GPUC_PROGRAMS", 30), generate_panicking, add);
  std::istringstream output(run_rust(rust, calls));
  for (const std::string& line : expected) {
    std::string actual;
    std::getline(output, actual);
    CHECK(actual == line);
  }
}

}  // namespace
}  // namespace gpuc::random
