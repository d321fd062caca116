// Writes down what the lanes of a subgroup are doing, as a `Trace`.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

std::vector<TracedLane> lane_states(const Subgroup& subgroup, uint32_t running_block) {
  std::vector<TracedLane> lanes(subgroup.size);
  const auto mark = [&](LaneMask mask, LaneState state, uint32_t block) {
    for (const uint32_t lane : EachLane{mask}) {
      lanes[lane] = {state, has_lane(subgroup.helpers, lane), block};
    }
  };
  for (const Frame& frame : subgroup.frames) {
    mark(frame.lanes, frame.state, subgroup.code.segments[frame.segment].label);
  }
  mark(subgroup.returned, LaneState::Returned, 0);
  mark(subgroup.killed, LaneState::Killed, 0);
  mark(subgroup.active, LaneState::Active, running_block);
  return lanes;
}

std::string scalar_text(const spirv::Instruction& type, uint64_t bits) {
  const bool is_wide = type.operand(0) == 64;
  if (type.opcode == spv::OpTypeBool) return bits != 0 ? "true" : "false";
  if (type.opcode == spv::OpTypeFloat) {
    return is_wide ? fmt::format("{}", std::bit_cast<double>(bits))
                   : fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  if (type.operand(1) == 0) return std::to_string(bits);
  const uint32_t unused = 64 - type.operand(0);
  return std::to_string(static_cast<int64_t>(bits << unused) >> unused);
}

/// A digit for every four lanes, so that the lowest lane is on the right.
std::string ballot_text(Subgroup& subgroup, std::span<const Reg> value, uint32_t lane) {
  std::string text = "0x";
  for (uint32_t end = subgroup.size; end > 0; end -= 4) {
    const uint32_t first = end - 4;
    text += fmt::format("{:x}", subgroup[value[first / 32]][lane] >> first % 32 & 0xf);
  }
  return text;
}

std::string value_text(Subgroup& subgroup, const spirv::Instruction& type,
                       std::span<const Reg> value, uint32_t lane) {
  if (type.opcode != spv::OpTypeVector) return scalar_text(type, subgroup.bits(value, lane));
  const spirv::Instruction& component = subgroup.code.module->def(type.operand(0));
  const size_t words = value.size() / type.operand(1);
  std::string text = "(";
  for (size_t at = 0; at < value.size(); at += words) {
    if (at != 0) text += ", ";
    text += scalar_text(component, subgroup.bits(value.subspan(at, words), lane));
  }
  return text + ")";
}

std::vector<std::string> lane_texts(Subgroup& subgroup, uint32_t id, std::span<const Reg> value,
                                    bool is_ballot) {
  std::vector<std::string> texts(subgroup.size);
  if (value.empty()) return texts;
  for (const uint32_t lane : EachLane{subgroup.active}) {
    if (subgroup.cause(value, lane)) {
      texts[lane] = "undefined";
    } else if (is_ballot) {
      texts[lane] = ballot_text(subgroup, value, lane);
    } else {
      texts[lane] = value_text(subgroup, subgroup.code.module->type_of(id), value, lane);
    }
  }
  return texts;
}

}  // namespace

void trace_segment(Subgroup& subgroup, const Segment* segment) {
  Worker& worker = subgroup.worker;
  Trace& trace = worker.run.outcome.trace;
  if (trace.steps.size() == worker.run.options.trace_limit) {
    trace.truncated = true;
    worker.is_tracing = false;
    return;
  }
  const bool is_compute = subgroup.code.model == spv::ExecutionModelGLCompute;
  TraceStep& step = trace.steps.emplace_back();
  step.subgroup = (is_compute ? worker.unit * worker.run.subgroups_in_unit : 0) + subgroup.number;
  if (segment != nullptr) {
    step.function = segment->function;
    step.block = segment->label;
    step.first = segment->first;
    step.last = segment->last;
  }
  step.call_depth = std::ranges::count(subgroup.frames, LaneState::WaitingAfterCall, &Frame::state);
  step.lanes = lane_states(subgroup, step.block);
}

void trace_operation(Subgroup& subgroup, const GroupOperation& step) {
  const bool takes_ballot = step.opcode >= spv::OpGroupNonUniformInverseBallot &&
                            step.opcode <= spv::OpGroupNonUniformBallotFindMSB;
  std::vector<Reg> result(step.result_words);
  std::iota(result.begin(), result.end(), step.result);
  const uint32_t result_id = subgroup.code.module->instructions[subgroup.instruction.index].result;
  subgroup.worker.run.outcome.trace.steps.back().operations.push_back({
      subgroup.instruction,
      lane_texts(subgroup, step.value_id, subgroup[step.value], takes_ballot),
      lane_texts(subgroup, result_id, result, step.opcode == spv::OpGroupNonUniformBallot),
  });
}

}  // namespace gpuc::sim
