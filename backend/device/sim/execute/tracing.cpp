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

/// Adds the types of the first scalars of a type. The result is false if it is not plain data.
bool add_scalar_types(const spirv::Module& module, const spirv::Instruction& type,
                      std::vector<const spirv::Instruction*>& scalars) {
  const auto add = [&](uint32_t part) {
    return scalars.size() == kMostTracedScalars ||
           add_scalar_types(module, module.def(part), scalars);
  };
  uint64_t count = type.operand(1);
  switch (type.opcode) {
    case spv::OpTypeBool:
    case spv::OpTypeInt:
    case spv::OpTypeFloat: scalars.push_back(&type); return true;
    case spv::OpTypeStruct: return std::ranges::all_of(type.operands, add);
    case spv::OpTypeArray:
      if (module.def(type.operand(1)).opcode != spv::OpConstant) return false;
      count = module.constant(type.operand(1)).value_or(0);
      break;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix: break;
    default: return false;
  }
  for (uint64_t i = 0; i < count && scalars.size() < kMostTracedScalars; ++i) {
    const size_t before = scalars.size();
    if (!add(type.operand(0))) return false;
    if (scalars.size() == before) break;
  }
  return true;
}

/// This is empty for an id that cannot be followed.
std::vector<const spirv::Instruction*> scalar_types_of(const spirv::Module& module, uint32_t id) {
  if (module.def(id).type == 0) return {};
  const spirv::Instruction* type = &module.type_of(id);
  if (type->opcode == spv::OpTypePointer) {
    const uint32_t storage = type->operand(0);
    if (storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate &&
        storage != spv::StorageClassInput && storage != spv::StorageClassOutput) {
      return {};
    }
    type = &module.def(type->operand(1));
  }
  std::vector<const spirv::Instruction*> scalars;
  if (!add_scalar_types(module, *type, scalars)) scalars.clear();
  return scalars;
}

void choose_followed(Worker& worker) {
  const Code& code = worker.run.code;
  for (const uint32_t id : worker.run.options.tracing.values) {
    const auto registers = code.registers.find(id);
    if (registers == code.registers.end()) continue;
    FollowedValue value{id, code.module->type_of(id).opcode == spv::OpTypePointer,
                        registers->second, scalar_types_of(*code.module, id)};
    value.known.assign(worker.run.subgroup_size,
                       std::vector<std::optional<uint64_t>>(value.scalar_types.size()));
    worker.followed.push_back(std::move(value));
  }
}

/// Brings what is known of a value in a lane up to date, and says whether that has changed.
bool read_again(Subgroup& subgroup, FollowedValue& value, uint32_t lane) {
  const Reg pointee = value.is_pointer ? subgroup[value.registers[0]][lane] : 0;
  bool has_changed = false;
  for (uint32_t at = 0, word = 0; at < value.scalar_types.size(); ++at) {
    std::array<Reg, 2> both = {};
    const std::span scalar(both.data(), value.scalar_types[at]->operand(0) == 64 ? 2 : 1);
    for (Reg& reg : scalar) {
      reg = value.is_pointer ? pointee + word : value.registers[word];
      ++word;
      // A parameter points nowhere until its function is called.
      if (reg >= subgroup.code.register_count) return has_changed;
    }
    std::optional<uint64_t> bits;
    if (!subgroup.cause(scalar, lane)) bits = subgroup.bits(scalar, lane);
    has_changed |= std::exchange(value.known[lane][at], bits) != bits;
  }
  return has_changed;
}

/// The list of the trace that takes the segment's step, if any does.
std::vector<TraceStep>* list_for(Worker& worker, const Segment* segment) {
  Trace& trace = worker.run.outcome.trace;
  const Options& options = worker.run.options;
  if (trace.steps.size() < options.trace_limit) return &trace.steps;
  trace.truncated = true;
  const auto is_operation = [](const Step& step) {
    return std::holds_alternative<GroupOperation>(step.action);
  };
  if (segment == nullptr || std::ranges::none_of(segment->steps, is_operation)) {
    worker.is_tracing = options.tracing.later_limit != 0;
    return nullptr;
  }
  if (trace.later.size() < options.tracing.later_limit) return &trace.later;
  trace.lacks_later = true;
  worker.is_tracing = false;
  return nullptr;
}

}  // namespace

bool is_traceable(const spirv::Module& module, uint32_t id) {
  return !scalar_types_of(module, id).empty();
}

void trace_segment(Subgroup& subgroup, const Segment* segment) {
  Worker& worker = subgroup.worker;
  worker.traced = nullptr;
  const bool is_compute = subgroup.code.model == spv::ExecutionModelGLCompute;
  const uint32_t number =
      (is_compute ? worker.unit * worker.run.subgroups_in_unit : 0) + subgroup.number;
  if (worker.run.options.tracing.subgroup.value_or(number) != number) return;
  std::vector<TraceStep>* steps = list_for(worker, segment);
  if (steps == nullptr) return;
  TraceStep& step = steps->emplace_back();
  step.subgroup = number;
  if (segment != nullptr) {
    step.function = segment->function;
    step.block = segment->label;
    step.first = segment->first;
    step.last = segment->last;
    step.was_stopped = true;
    worker.traced = &step;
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
  subgroup.worker.traced->operations.push_back({
      subgroup.instruction,
      lane_texts(subgroup, step.value_id, subgroup[step.value], takes_ballot),
      lane_texts(subgroup, result_id, result, step.opcode == spv::OpGroupNonUniformBallot),
  });
}

void trace_end_of_segment(Subgroup& subgroup) {
  Worker& worker = subgroup.worker;
  TraceStep& step = *std::exchange(worker.traced, nullptr);
  step.was_stopped = false;
  if (worker.run.outcome.trace.steps.size() == 1 && worker.followed.empty())
    choose_followed(worker);
  for (FollowedValue& value : worker.followed) {
    for (const uint32_t lane : EachLane{subgroup.active}) {
      if (!read_again(subgroup, value, lane)) continue;
      TracedValue& change = step.values.emplace_back(TracedValue{value.id, lane});
      for (size_t at = 0; at < value.scalar_types.size(); ++at) {
        const std::optional<uint64_t> bits = value.known[lane][at];
        change.scalars.push_back(bits ? scalar_text(*value.scalar_types[at], *bits) : "");
      }
    }
  }
}

}  // namespace gpuc::sim
