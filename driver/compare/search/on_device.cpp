// Two shaders that agree in the simulator may part on a driver, which reconverges and rounds in its
// own way. A driver cannot say which values are undefined, so the simulator runs each job as well.
#include <fmt/format.h>

#include <algorithm>

#include "backend/device/vulkan/isolated.h"
#include "driver/compare/search/behaviour.h"
#include "frontend/base/error.h"

namespace gpuc::compare {
namespace {

constexpr size_t kMostRepeated = 32;
constexpr uint32_t kProbes = 24;
constexpr Limits kDeviceLimits = {2'000'000'000, 2'000'000'000};

class Repeater {
 public:
  Repeater(const Setup& setup, const DeviceOptions& options)
      : setup_(setup),
        options_(options),
        runner_(setup),
        judge_(setup, runner_),
        sizes_(vulkan::subgroup_sizes_isolated(options.choice, setup.pair.merged.stage,
                                               options.timeout)) {
    run::LoadOptions load = options.load;
    load.reports_panics = false;
    for (const Side& side : setup.pair.sides) modules_.push_back(compile_again(*side.file, load));
  }

  std::optional<Difference> repeat(Input input, DeviceRuns& runs) {
    const Space& space = setup_.space;
    // A driver draws the first view of the first draw.
    for (const auto& [built_in, gene] : space.built_ins) {
      if (built_in != spv::BuiltInInstanceIndex && built_in != spv::BuiltInFrontFacing)
        input[gene] = space.genes[gene].plain;
    }
    if (space.resident) input[space.resident] = space.genes[space.resident].plain;
    run::Job job = runner_.run(input, kDeviceLimits).job;
    job.built_ins.clear();
    job.subgroup_size = std::clamp(job.subgroup_size, sizes_.least, sizes_.most);
    const Trial trial = runner_.run(std::move(job), kDeviceLimits);
    // Nothing that faults is given to a driver.
    const sim::WatchedRun& original = trial.runs[setup_.pair.original()];
    if (judge_.judge(trial, kProbes).kind != Ruling::Kind::Same || original.seen.broke_a_rule ||
        trial.overlap(setup_.pair.original()))
      return std::nullopt;

    const Both<run::Outputs> outputs = run_both(trial.job, runs.name);
    const Ruling ruling = judge_.judge_outputs(trial, outputs, kProbes);
    ++runs.runs;
    runs.values_compared += ruling.compared;
    if (ruling.kind != Ruling::Kind::Different) return std::nullopt;
    // A value that changes from run to run hangs on the order of invocations.
    const Both<run::Outputs> again = run_both(trial.job, runs.name);
    for (size_t side = 0; side < 2; ++side) {
      if (value_of(ruling.reading->cell, again[side]) != ruling.reading->bits[side])
        return std::nullopt;
    }
    Difference difference = describe(setup_, runner_, trial, ruling);
    difference.partings = {};
    difference.conditions = space.describe(input);
    difference.replay = space.text_of(input);
    difference.device = runs.name;
    return difference;
  }

 private:
  Both<run::Outputs> run_both(run::Job job, std::string& device) const {
    Both<run::Outputs> outputs;
    for (size_t side = 0; side < 2; ++side) {
      job.entry = setup_.pair.sides[side].entry.name;
      vulkan::IsolatedRun result =
          vulkan::run_isolated(options_.choice, modules_[side].module, job, options_.timeout);
      device = std::move(result.device);
      outputs[side] = std::move(result.outputs);
    }
    return outputs;
  }

  const Setup& setup_;
  const DeviceOptions& options_;
  Runner runner_;
  Judge judge_;
  vulkan::SubgroupSizes sizes_;
  std::vector<run::Loaded> modules_;
};

}  // namespace

void repeat_on_device(const Setup& setup, const DeviceOptions& options, Behaviour& behaviour,
                      const ShowProgress& progress) {
  Repeater repeater(setup, options);
  DeviceRuns& runs = behaviour.device.emplace();
  const size_t count = std::min(behaviour.kept.size(), kMostRepeated);
  std::string refusal;
  for (size_t n = 0; n < count && !behaviour.difference; ++n) {
    if (progress) progress(n, count);
    try {
      behaviour.difference = repeater.repeat(behaviour.kept[n], runs);
    } catch (const Failure& failure) {
      refusal = failure.what();  // It may be this input alone that is past a limit of the device.
    }
  }
  if (behaviour.difference) behaviour.undecided.clear();
  if (runs.runs != 0 || !behaviour.undecided.empty()) return;
  behaviour.undecided = refusal.empty() ? "no input that was kept suits the device"
                                        : "the device ran no input: " + refusal;
}

}  // namespace gpuc::compare
