#include "driver/test/runner.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/device/vulkan/isolated.h"
#include "backend/spirv/interface/data.h"
#include "driver/run/inputs.h"
#include "driver/test/panic_log.h"
#include "frontend/base/error.h"

namespace gpuc::unit {
namespace {

constexpr vulkan::SubgroupSizes kSimulatedSizes = {4, 128};
constexpr uint64_t kStepsOfTest = 2'000'000'000;

/// What became of one run.
struct Trial {
  std::vector<std::string> printed;
  /// The first panic, or failing that a fault.
  std::optional<sim::Fault> fault;
  bool has_panicked = false;
};

run::Job job_for(const run::Interface& entry) {
  run::Job job{.entry = entry.name, .max_steps = kStepsOfTest};
  for (const run::Resource& resource : entry.resources) {
    if (!resource.used) continue;
    if (run::has_runtime_array(resource.block) || resource.count != 1) {
      throw Failure(fmt::format("no host gives `{}` a length: make it one buffer, of a fixed size",
                                resource.name));
    }
    job.buffers[{resource.set, resource.binding}] =
        run::zeroed_buffer(resource, run::fixed_size(resource.block));
  }
  return job;
}

Trial on_simulator(const sim::Program& program, const run::Job& job, const RunnerOptions& options) {
  sim::Outcome outcome = program.run(job, {.stop_at_panic = false, .allowed = options.allowed});
  Trial trial{std::move(outcome.outputs.messages), std::move(outcome.fault)};
  // What follows a panic is unspecified, so a later fault says nothing.
  if (!outcome.panics.empty()) {
    trial.fault = std::move(outcome.panics.front());
    trial.has_panicked = true;
  }
  return trial;
}

Trial on_driver(const spirv::Module& module, const run::Interface& entry, const run::Job& job,
                const RunnerOptions& options) {
  const PanicLog log(module, entry, job);
  run::Outputs outputs =
      vulkan::run_isolated(options.gpu, log.module, log.job, options.timeout).outputs;
  Trial trial{std::move(outputs.messages), log.read(outputs)};
  trial.has_panicked = trial.fault && trial.fault->code != Code::invalid_discriminant;
  return trial;
}

/// A crate's tests expect Rust's words for the panics that the language itself raises.
std::string_view rusts_words_for(Code code) {
  if (code == Code::index_out_of_range) return "index out of bounds";
  if (code == Code::division_by_zero)
    return "attempt to divide by zero; attempt to calculate the remainder with a divisor of zero";
  if (code == Code::division_overflow)
    return "attempt to divide with overflow; attempt to calculate the remainder with overflow";
  return {};
}

/// Why the run fails the test. The result is empty if it does not.
std::string cause_of_failure(const UnitTest& test, const Trial& trial) {
  if (!trial.fault) return test.expected_panic ? "the test did not panic, as it should" : "";
  const sim::Fault& fault = *trial.fault;
  if (!trial.has_panicked || !test.expected_panic)
    return fault.message.empty() ? std::string(info(fault.code).name) : fault.message;
  const std::string& expected = *test.expected_panic;
  if (fault.message.find(expected) != std::string::npos ||
      rusts_words_for(fault.code).find(expected) != std::string::npos) {
    return {};
  }
  return fmt::format("the panic's message does not hold \"{}\"", expected);
}

}  // namespace

Runner::Runner(RunnerOptions options) : options_(std::move(options)) {
  const auto [least, most] =
      options_.is_on_driver
          ? vulkan::subgroup_sizes_isolated(options_.gpu, run::Stage::Compute, options_.timeout)
          : kSimulatedSizes;
  for (uint32_t size = least; size <= most; size *= 2) {
    if (options_.subgroup_size == 0 || size == options_.subgroup_size) sizes_.push_back(size);
  }
  if (!sizes_.empty()) return;
  throw Failure(
      fmt::format("the device has subgroups of {} lanes, and not of {}",
                  least == most ? fmt::to_string(least) : fmt::format("{} to {}", least, most),
                  options_.subgroup_size));
}

Verdict Runner::run(const UnitTest& test, const spirv::Module& module) const {
  Verdict verdict;
  try {
    const run::Interface entry = run::choose_entry(run::read_interfaces(module), test.name);
    run::Job job = job_for(entry);
    std::optional<sim::Program> program;
    if (!options_.is_on_driver) program.emplace(module, test.name);
    // One invocation cannot tell the sizes apart, and the least is the quickest to simulate.
    for (const uint32_t size : std::span(sizes_).first(test.has_lanes ? sizes_.size() : 1)) {
      job.subgroup_size = size;
      Trial trial =
          program ? on_simulator(*program, job, options_) : on_driver(module, entry, job, options_);
      std::string cause = cause_of_failure(test, trial);
      const bool is_endless = trial.fault && trial.fault->code == Code::step_limit;
      if (test.has_lanes)
        (cause.empty() ? verdict.passing_sizes : verdict.failing_sizes).push_back(size);
      if (verdict.has_passed()) {
        verdict.printed = std::move(trial.printed);
        verdict.cause = std::move(cause);
        if (!verdict.has_passed()) verdict.fault = std::move(trial.fault);
      }
      if (is_endless) break;
    }
  } catch (const Failure& failure) {
    if (verdict.has_passed()) verdict.cause = failure.what();
  }
  return verdict;
}

}  // namespace gpuc::unit
