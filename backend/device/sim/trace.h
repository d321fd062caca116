// What the lanes did, block by block, for those who want to watch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/spirv/read/module.h"

namespace gpuc::sim {

enum class LaneState : uint8_t {
  Active,
  /// It took another way at a branch, and its turn will come.
  Pending,
  WaitingAtMerge,
  WaitingAtContinue,
  /// It has left a function, and waits after the call for the lanes that are still inside.
  WaitingAfterCall,
  /// From the entry point.
  Returned,
  Killed,
  /// The subgroup has fewer invocations than lanes.
  Absent,
};

struct TracedLane {
  LaneState state = LaneState::Absent;
  /// It was demoted, or is there only to fill a quad.
  bool helper = false;
  /// The label of the block that it runs, waits at or will run next.
  uint32_t block = 0;
};

/// A subgroup operation, which saw the active lanes of its step.
struct TracedOperation {
  spirv::InstructionId instruction;
  /// For each lane, its value as text: "true", "7", "(0.5, 1)", "0x0f" for a ballot, "undefined".
  /// Empty for a lane that was not active, and for an operation that takes no value.
  std::vector<std::string> inputs;
  std::vector<std::string> results;
};

/// No more of a value's scalars are followed.
inline constexpr size_t kMostTracedScalars = 32;

/// One of `TraceOptions::values` has changed in a lane.
struct TracedValue {
  uint32_t id = 0;
  uint32_t lane = 0;
  /// Each is text, in the order of the members, and is empty if it is undefined, as all are at
  /// first.
  std::vector<std::string> scalars;
};

/// One subgroup runs one block. A call, a workgroup barrier or a demotion ends the step, and the
/// rest of the block is a later one.
struct TraceStep {
  /// Counts through the whole run.
  uint32_t subgroup = 0;
  /// The ids of the function and of the block's label.
  uint32_t function = 0;
  uint32_t block = 0;
  /// The instructions that it runs, both included.
  spirv::InstructionId first;
  spirv::InstructionId last;
  /// Calls between the entry point and the block.
  uint32_t call_depth = 0;
  /// As the step begins.
  std::vector<TracedLane> lanes;
  std::vector<TracedOperation> operations;
  /// These are as the step ends, unless a fault stopped it.
  std::vector<TracedValue> values;
  bool was_stopped = false;
};

struct TraceOptions {
  /// If this is set, the steps of all other subgroups are left out.
  std::optional<uint32_t> subgroup;
  /// This is how many steps to keep in `Trace::later`.
  uint32_t later_limit = 0;
  /// These are the ids of values to follow in `subgroup`, or of pointers to an invocation's own
  /// variables, whose contents are then followed. Each must be `is_traceable`.
  std::vector<uint32_t> values;
};

/// Whether the id is a value of plain data, or points to such data of an invocation's own.
bool is_traceable(const spirv::Module& module, uint32_t id);

/// In the order run: a subgroup goes on until it ends or waits at a barrier. When it ends, a last
/// step with block 0 and no instructions shows how its lanes were left.
struct Trace {
  std::vector<TraceStep> steps;
  /// The run went on past `Options::trace_limit`.
  bool truncated = false;
  /// Of the steps past that limit, these are the ones with a subgroup operation.
  std::vector<TraceStep> later;
  /// There were more of those than `TraceOptions::later_limit`.
  bool lacks_later = false;
};

}  // namespace gpuc::sim
