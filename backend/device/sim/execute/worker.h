// A run is a row of units: workgroups, or for the other stages subgroups. A worker is what one
// thread needs to run them one after another.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "backend/device/sim/code.h"
#include "backend/device/sim/execute/findings.h"
#include "backend/device/sim/execute/loop_watch.h"
#include "backend/device/sim/execute/resources.h"
#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/tallies.h"
#include "backend/device/sim/races/detector.h"
#include "backend/device/sim/simulator.h"

namespace gpuc::sim {

/// What all the workers share.
struct Run {
  /// Throws a `Failure` if the job does not suit the code.
  Run(const Code& code, const run::Job& job, const Options& options);

  const Code& code;
  const run::Job& job;
  const Options& options;
  uint32_t subgroup_size;
  uint64_t unit_count;
  /// 0 for the other stages.
  uint32_t workgroup_invocations = 0;
  uint32_t subgroups_in_unit = 1;

  Outcome outcome;
  Resources resources;
  /// The buffers and images that are watched for races, by `Resource::history`.
  std::vector<Resource*> watched;
  /// A loop that an earlier try at this run found endless.
  InstructionId suspect_loop;
  /// For each pixel. Threads cannot share the bits of `Outputs::killed`.
  std::vector<uint8_t> killed;
};

/// One of `TraceOptions::values`.
struct FollowedValue {
  uint32_t id;
  /// If this is set, the first of `registers` holds the number of the value's first register.
  bool is_pointer;
  std::span<const Reg> registers;
  std::vector<const spirv::Instruction*> scalar_types;
  /// For each lane, these are the scalars that were last written down.
  std::vector<std::vector<std::optional<uint64_t>>> known;
};

struct Worker {
  /// `thread` counts from 1.
  Worker(Run& run, uint32_t thread);
  Worker(const Worker&) = delete;

  /// Throws a `Stop` at a fault.
  void run_unit(uint64_t number);
  void note_panic(Fault panic);
  /// Claims all that this worker has touched, so that another thread cannot race with it unseen,
  /// and marks the buffers in which it has only kept tallies.
  void begin_sharing();

  Run& run;
  uint32_t thread;
  bool is_tracing;
  /// This is null unless the segment that is running is in the trace.
  TraceStep* traced = nullptr;
  std::vector<FollowedValue> followed;

  uint64_t unit = 0;
  run::Extent workgroup = {};
  Resource workgroup_memory;
  RaceDetector races;
  std::vector<History> histories;
  Tallies tallies;
  Findings findings;
  LoopWatch loops;
  /// It is called now and then while a unit runs long, and may throw.
  std::function<void()> on_pause;

  Store<SegmentId, uint8_t> ran;
  uint64_t lane_instructions = 0;
  /// What was printed, with the unit that printed it.
  std::vector<std::pair<uint64_t, std::string>> messages;
  struct Use {
    uint64_t unit;
    Fault fault;
  };
  std::optional<Use> undefined_use;
  /// One for each place, with the unit that first panicked there.
  std::vector<std::pair<uint64_t, Fault>> panics;

 private:
  void run_subgroups();
  Subgroup& subgroup_at(size_t place);

  /// Those that wait are kept, and the first that is free serves for each of the others in turn.
  std::deque<Subgroup> subgroups_;
  std::vector<std::byte> workgroup_bytes_;
  /// What `workgroup_memory.causes` is as a workgroup begins.
  std::vector<InstructionId> first_causes_;
  size_t first_undefined_grains_ = 0;
};

/// `waiting` is at a barrier, to which the lane of `elsewhere` has not come.
Fault divergent_barrier(const Subgroup& waiting, const Subgroup& elsewhere, uint32_t lane);

}  // namespace gpuc::sim
