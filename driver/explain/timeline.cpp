#include "driver/explain/timeline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "backend/spirv/interface/data.h"
#include "frontend/base/error.h"

namespace gpuc::explain {
namespace {

/// Neighbours differ and values repeat, so that lanes part, and meet in groups of several sizes.
constexpr std::array<uint32_t, 8> kMadeUpValues = {3, 1, 2, 1, 3, 4, 1, 2};
constexpr uint64_t kMostMadeUpElements = 1 << 14;
constexpr uint32_t kMostMadeUpDescriptors = 256;
constexpr uint64_t kMostMadeUpBytes = 1 << 18;
/// Enough for any run that someone would step through, and over in a moment if it never ends.
constexpr uint64_t kDefaultMaxSteps = 1'000'000;
constexpr uint32_t kMostLaterSteps = 20'000;

/// Floats get a quarter of each value, which keeps them within 0 to 1.
uint64_t made_up_bits(run::Scalar scalar, size_t at) {
  // Each round begins one value later, or the elements of a struct of eight would be equal.
  const uint32_t value = kMadeUpValues[(at + at / kMadeUpValues.size()) % kMadeUpValues.size()];
  return scalar.number == run::Number::Float ? run::float_bits(scalar, value / 4.0) : value;
}

void make_up(const run::DataType& block, run::Words& words) {
  size_t next = 0;
  const uint64_t bytes = std::min<uint64_t>(words.size() * sizeof(uint32_t), kMostMadeUpBytes);
  run::for_each_field(block, bytes, [&](run::Field field) {
    const run::Scalar scalar = field.type.scalar;
    for (const run::Component& component : run::components_of(field)) {
      run::store_bits(words, component.offset, scalar.bytes, made_up_bits(scalar, next++));
    }
  });
}

/// `elements` is the length of each array that is sized at run time.
void make_up_descriptors(Experiment& experiment, uint64_t elements) {
  run::Job& job = experiment.job;
  for (const run::Resource& resource : experiment.entry.resources) {
    const uint32_t count = resource.count == 0 ? kMadeUpValues.size()
                                               : std::min(resource.count, kMostMadeUpDescriptors);
    for (uint32_t element = 0; resource.used && element < count; ++element) {
      const run::Slot slot = {resource.set, resource.binding, element};
      if (resource.has_image() && !job.images.contains(slot)) {
        job.images[slot] = run::stand_in_image(resource.image, experiment.entry, job);
      } else if (resource.is_buffer() && !job.buffers.contains(slot)) {
        job.buffers[slot] = run::zeroed_buffer(resource, run::size_with(resource.block, elements));
        make_up(resource.block, job.buffers[slot]);
        experiment.has_made_up_data = true;
      }
    }
  }
}

/// Vertices get the same small numbers as buffers, and pixels a slope from 0 to 1.
void make_up_stage_inputs(Experiment& experiment) {
  run::Job& job = experiment.job;
  for (const run::Varying& input : experiment.entry.inputs) {
    if (!input.used || input.scalar.bytes != sizeof(uint32_t)) continue;
    const auto texel = [&](size_t first) {
      run::Texel values;
      for (size_t at = 0; at < values.size(); ++at)
        values[at] = made_up_bits(input.scalar, first + at);
      return values;
    };
    if (experiment.entry.stage == run::Stage::Vertex &&
        !job.vertex_inputs.contains(input.location)) {
      for (size_t vertex = 0; vertex < job.vertex_count; ++vertex)
        job.vertex_inputs[input.location].push_back(texel(vertex));
      experiment.has_made_up_data = true;
    } else if (experiment.entry.stage == run::Stage::Fragment &&
               !job.fragment_inputs.contains(input.location)) {
      const float across = 1.0F / static_cast<float>(job.width);
      const float down = 1.0F / static_cast<float>(job.height);
      job.fragment_inputs[input.location] =
          input.flat ? run::Plane{texel(0)}
                     : run::Plane{std::bit_cast<run::Texel>(std::array{0.0F, 0.0F, 1.0F, 1.0F}),
                                  {across},
                                  {0, down}};
      experiment.has_made_up_data = true;
    }
  }
}

void make_up_push_constants(Experiment& experiment) {
  run::Job& job = experiment.job;
  const std::optional<run::DataType>& pushed = experiment.entry.push_constants;
  if (pushed && job.push_constants.empty()) {
    job.push_constants.resize(std::min(run::fixed_size(*pushed) + 3, kMostMadeUpBytes) /
                              sizeof(uint32_t));
    make_up(*pushed, job.push_constants);
    experiment.has_made_up_data = true;
  }
}

/// `given` is the job before anything was made up.
bool needs_longer_arrays(const spirv::Module& module, const Experiment& attempt,
                         const run::Job& given) {
  const auto can_grow = [&](const run::Resource& resource) {
    return resource.used && resource.is_buffer() && run::has_runtime_array(resource.block) &&
           !given.buffers.contains({resource.set, resource.binding});
  };
  if (std::ranges::none_of(attempt.entry.resources, can_grow)) return false;
  try {
    const std::optional<sim::Fault> fault =
        sim::simulate(module, attempt.job, {.allowed = {Code::data_race}, .threads = 1}).fault;
    return fault && fault->code == Code::index_out_of_range;
  } catch (const Failure&) {
    return false;  // the timeline will say why it cannot run
  }
}

char symbol_of(const sim::TracedLane& lane) {
  switch (lane.state) {
    case sim::LaneState::Active: return lane.helper ? 'h' : '#';
    case sim::LaneState::Pending: return '.';
    case sim::LaneState::WaitingAtMerge: return 'm';
    case sim::LaneState::WaitingAtContinue: return 'c';
    case sim::LaneState::WaitingAfterCall: return 'w';
    case sim::LaneState::Returned: return 'r';
    case sim::LaneState::Killed: return 'x';
    case sim::LaneState::Absent: return ' ';
  }
  return ' ';
}

/// "0, 2-4".
std::string ranges_of(const std::vector<size_t>& lanes) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < lanes.size(); first = ++last) {
    while (last + 1 < lanes.size() && lanes[last + 1] == lanes[last] + 1) ++last;
    ranges.push_back(first == last ? fmt::to_string(lanes[first])
                                   : fmt::format("{}-{}", lanes[first], lanes[last]));
  }
  return fmt::to_string(fmt::join(ranges, ", "));
}

}  // namespace

Experiment plan_experiment(const spirv::Module& module, std::string_view entry,
                           const TimelineOptions& options) {
  const run::GivenInputs& inputs = options.inputs;
  const auto entry_with = [&](const run::Specialization& values) {
    return run::choose_entry(run::read_interfaces(module, values), entry);
  };
  Experiment experiment;
  run::Job& job = experiment.job;
  job.spec_constants = inputs.specialization(entry_with({}));
  experiment.entry = entry_with(job.spec_constants);
  job.entry = experiment.entry.name;
  job.subgroup_size = job.vertex_count = kDefaultLanes;
  job.width = kDefaultLanes / 2;
  job.height = 2;
  job.max_steps = kDefaultMaxSteps;
  inputs.check({&experiment.entry, 1});
  inputs.set_shape(experiment.entry, job);
  inputs.set_data(experiment.entry, job);

  make_up_push_constants(experiment);
  make_up_stage_inputs(experiment);
  // Short arrays keep a loop over one short, so they are made only as long as the shader needs.
  for (uint64_t elements = (uint64_t{options.subgroup} + 1) * job.subgroup_size;; elements *= 16) {
    Experiment attempt = experiment;
    make_up_descriptors(attempt, std::min(elements, kMostMadeUpElements));
    // Device addresses can lead to the made-up buffers only now that those exist.
    attempt.job.addresses.clear();
    inputs.set_data(attempt.entry, attempt.job);
    if (elements >= kMostMadeUpElements || !needs_longer_arrays(module, attempt, experiment.job))
      return attempt;
  }
}

run::Job job_for(const spirv::Module& module, Experiment experiment) {
  experiment.entry = run::choose_entry(run::read_interfaces(module, experiment.job.spec_constants),
                                       experiment.job.entry);
  make_up_push_constants(experiment);
  make_up_stage_inputs(experiment);
  make_up_descriptors(experiment, experiment.job.subgroup_size);
  return std::move(experiment.job);
}

Timeline record_timeline(const spirv::Module& module, const Experiment& experiment,
                         const TimelineOptions& options) {
  Timeline timeline;
  sim::Outcome outcome;
  try {
    outcome = sim::simulate(
        module, experiment.job,
        {.allowed = {Code::data_race},
         .trace_limit = options.most_steps,
         .tracing = {options.subgroup, options.compares_operations ? kMostLaterSteps : 0},
         .threads = 1});
  } catch (const Failure& failure) {
    const std::string reason = run::why_not_runnable(experiment.entry);
    timeline.trouble = "it is not run: " + (reason.empty() ? failure.what() : reason);
    return timeline;
  }
  timeline.steps = std::move(outcome.trace.steps);
  timeline.is_cut_short = outcome.trace.truncated;
  timeline.later = std::move(outcome.trace.later);
  timeline.has_all_operations = !outcome.trace.lacks_later && !outcome.fault;
  if (outcome.fault) {
    timeline.trouble = "the run stopped: " + sim::describe(module, *outcome.fault);
  } else if (timeline.steps.empty()) {
    timeline.trouble = fmt::format("subgroup {} is not in this run", options.subgroup);
  }
  timeline.outputs = std::move(outcome.outputs);
  return timeline;
}

std::string lane_symbols(const sim::TraceStep& step) {
  std::string symbols;
  for (const sim::TracedLane& lane : step.lanes) symbols += symbol_of(lane);
  return symbols;
}

std::span<const spirv::Instruction> instructions_of(const spirv::Module& module,
                                                    const sim::TraceStep& step) {
  if (step.block == 0) return {};
  return std::span(module.instructions)
      .subspan(step.first.index, step.last.index + 1 - step.first.index);
}

bool resumes(const spirv::Module& module, const sim::TraceStep& step) {
  return step.block != 0 && module.instructions[step.first.index].opcode != spv::OpLabel;
}

std::string what_it_saw(const sim::TraceStep& step, const sim::TracedOperation& operation) {
  std::vector<size_t> lanes;
  std::vector<std::string_view> results;
  for (size_t lane = 0; lane < step.lanes.size(); ++lane) {
    if (step.lanes[lane].state != sim::LaneState::Active) continue;
    lanes.push_back(lane);
    if (lane < operation.results.size()) results.push_back(operation.results[lane]);
  }
  if (std::ranges::adjacent_find(results, std::not_equal_to()) == results.end()) {
    results.resize(std::min<size_t>(results.size(), 1));
  }
  std::string seen = fmt::format("lane{} {}", lanes.size() == 1 ? "" : "s", ranges_of(lanes));
  if (results.empty() || results.front().empty()) return seen;
  return fmt::format("{} and gave {}", seen, fmt::join(results, ", "));
}

}  // namespace gpuc::explain
