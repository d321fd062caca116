// Runs every case that has an `//@ expect:` line (tests/support/case_file.h), in each way that it
// can be compiled, in the simulator and on a device. A `.comp` beside it must give the same words.
//
//     GPUC_CASES=loops/ build/tests/test_run -tc='each case*'     only cases with this in their
//     name
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "frontend/base/files.h"
#include "tests/support/case_options.h"
#include "tests/support/device/device.h"

namespace gpuc::test {
namespace {

void check_words(const Words& got, const Words& expected, std::string_view device) {
  if (got == expected) return;
  const size_t at = std::ranges::mismatch(got, expected).in1 - got.begin();
  FAIL_CHECK(fmt::format("{}, word {} is the first that is wrong\n  got:      {}\n  expected: {}",
                         device, at, fmt::join(got, " "), fmt::join(expected, " ")));
}

/// A case is written for `kLanes`. With other subgroups, the simulator says what it should give.
Words expected_on_device(const CaseFile& file, const Words& module, const Words& input) {
  if (device_lanes() == kLanes) return *file.expect;
  run::Job job = compute_job({input});
  job.subgroup_size = device_lanes();
  return sim::simulate(read_module(module), job, {.allowed = options_of(file).allowed})
      .outputs.buffers.at({});
}

void check_module(const CaseFile& file, const Words& module) {
  Words input = file.input;
  input.resize(file.expect->size());
  const sim::Options options{.allowed = options_of(file).allowed};
  CHECK_NOTHROW(check_words(run_in_simulator(module, compute_job({input}), options).buffers.at({}),
                            *file.expect, "in the simulator"));
  unless_lacking(file.name, [&] {
    check_words(run_on_device(module, input), expected_on_device(file, module, input),
                "on the device");
  });
}

/// In each mode and with -O, and with -O for vulkan1.1, but for what its flags fix.
void check_case(const CaseFile& file) {
  const CompileOptions given = options_of(file);
  const bool opts_in = file.text.find("maximal_reconvergence") != std::string::npos;
  std::set<Words> seen;
  for (const Reconvergence mode :
       {Reconvergence::Auto, Reconvergence::Maximal, Reconvergence::Portable}) {
    if (given.reconvergence != Reconvergence::Auto && mode != given.reconvergence) continue;
    const bool declares =
        mode == Reconvergence::Maximal || (mode == Reconvergence::Auto && opts_in);
    if (declares && !have_maximal_reconvergence_for("a mode")) continue;
    for (const bool optimize : {false, true}) {
      INFO(fmt::format("--reconvergence {}{}", kReconvergenceNames[static_cast<size_t>(mode)],
                       optimize ? " -O" : ""));
      CompileOptions options = given;
      options.emit = Emit::Spv;
      options.reconvergence = mode;
      options.optimize |= optimize;
      const Words module = compile_gpu(file.text, options, file.name);
      if (seen.insert(module).second) check_module(file, module);
    }
  }
  if (given.target != CompileOptions().target) return;
  INFO("-O --target-env vulkan1.1");
  CompileOptions oldest = given;
  oldest.emit = Emit::Spv;
  oldest.target = TargetEnv::Vulkan11;
  oldest.optimize = true;
  if (!have_maximal_reconvergence()) oldest.reconvergence = Reconvergence::Portable;
  check_module(file, compile_gpu(file.text, oldest, file.name));
}

TEST_CASE("each case gives the words that it expects") {
  for (const CaseFile& file : all_cases()) {
    INFO(file.name);
    if (file.expect) CHECK_NOTHROW(check_case(file));
  }
}

TEST_CASE("the simulator reports each panic of a case, and ends with its words") {
  for (const CaseFile& file : all_cases()) {
    if (!file.expect) continue;
    for (const bool optimize : {false, true}) {
      INFO(file.name << (optimize ? " -O" : ""));
      CompileOptions options = options_of(file);
      options.emit = Emit::Spv;
      options.optimize |= optimize;
      options.debug_info = options.reports_panics = true;
      Words input = file.input;
      input.resize(file.expect->size());
      run::Job job = compute_job({input});
      job.subgroup_size = kLanes;
      const spirv::Module module = read_module(compile_gpu(file.text, options, file.name));
      const sim::Outcome outcome =
          sim::simulate(module, job, {.stop_at_panic = false, .allowed = options.allowed});
      CHECK(!outcome.fault);
      check_words(outcome.outputs.buffers.at({}), *file.expect, "in the simulator");
      uint64_t panics = 0;
      for (const sim::Fault& panic : outcome.panics) panics += panic.panics;
      CHECK(panics == file.panics);
    }
  }
}

TEST_CASE("each case's GLSL twin gives those words too") {
  for (const CaseFile& file : all_cases()) {
    const std::string twin = std::filesystem::path(file.path).replace_extension("comp");
    if (!file.expect || !std::filesystem::exists(twin)) continue;
    INFO(twin);
    if (read_file(twin).find("maximally_reconverges") != std::string::npos &&
        !have_maximal_reconvergence_for(file.name)) {
      continue;
    }
    CHECK_NOTHROW(check_module(file, compile_file(twin)));
  }
}

}  // namespace
}  // namespace gpuc::test
