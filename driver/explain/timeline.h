// What the lanes of one subgroup did when the simulator ran the shader.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "backend/device/sim/simulator.h"
#include "driver/explain/subject.h"
#include "driver/run/inputs.h"

namespace gpuc::explain {

inline constexpr uint32_t kDefaultLanes = 8;

struct TimelineOptions {
  run::GivenInputs inputs;
  /// Counted through the whole run.
  uint32_t subgroup = 0;
  uint32_t most_steps = 0;
  bool compares_operations = false;
};

/// The given inputs, and for the rest small numbers that differ from lane to lane.
struct Experiment {
  run::Interface entry;
  run::Job job;
  /// Whether any buffer, push constant or stage input had to be made up.
  bool has_made_up_data = false;
};

Experiment plan_experiment(const spirv::Module& module, std::string_view entry,
                           const TimelineOptions& options);

/// This is the experiment's job for another build of its shader, which may read more of the inputs.
run::Job job_for(const spirv::Module& module, Experiment experiment);

struct Timeline {
  /// The last has block 0 if the subgroup was seen to end.
  std::vector<sim::TraceStep> steps;
  bool is_cut_short = false;
  /// Of the steps that were cut, these have a subgroup operation, if `compares_operations`.
  std::vector<sim::TraceStep> later;
  /// The run ended, and no step with a subgroup operation is missing.
  bool has_all_operations = false;
  /// Why the run stopped or could not begin, if it did.
  std::string trouble;
  run::Outputs outputs;
};

Timeline record_timeline(const spirv::Module& module, const Experiment& experiment,
                         const TimelineOptions& options);

/// What a lane is doing, as the table and the page's script know it.
struct LaneSymbol {
  char symbol;
  std::string_view meaning;
};
inline constexpr std::array<LaneSymbol, 8> kLaneSymbols = {{{'#', "active"},
                                                            {'h', "helping"},
                                                            {'.', "waiting for a turn"},
                                                            {'m', "waiting at a merge"},
                                                            {'c', "waiting at a continue target"},
                                                            {'w', "waiting after a call"},
                                                            {'r', "returned"},
                                                            {'x', "killed"}}};

/// A symbol for each lane, or a space for one that holds no invocation.
std::string lane_symbols(const sim::TraceStep& step);

/// The instructions that a step runs.
std::span<const spirv::Instruction> instructions_of(const spirv::Module& module,
                                                    const sim::TraceStep& step);

/// Whether the step goes on with a block that a call, a barrier or a demotion has interrupted.
bool resumes(const spirv::Module& module, const sim::TraceStep& step);

/// "lanes 0, 2-4 and gave 3", or "... and gave 0, 1, 2, 3" if they got different values.
std::string what_it_saw(const sim::TraceStep& step, const sim::TracedOperation& operation);

}  // namespace gpuc::explain
