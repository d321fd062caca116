// How a subgroup reports a fault, and how an undefined value is traced back to what made it.
#include <fmt/format.h>

#include <algorithm>

#include "backend/device/sim/execute/naming.h"
#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/worker.h"
#include "backend/device/sim/faults.h"

namespace gpuc::sim {
namespace {

Fault fault_of_miss(const spirv::Module& module, InstructionId read, const Origin& origin) {
  Fault fault{.code = FaultCode::index_out_of_range,
              .message = origin.describe(),
              .instruction = read,
              .invocation = origin.invocation,
              .calls = origin.calls};
  const spirv::Instruction& in = module.instructions[read.index];
  if (in.opcode == spv::OpAccessChain || in.opcode == spv::OpInBoundsAccessChain)
    fault.remarks.push_back({{}, "it indexes " + name_with_home(module, in.result)});
  return fault;
}

/// The fault of a value that `cause` left undefined, which the lane now uses.
Fault fault_of_use(const Subgroup& subgroup, uint32_t lane, InstructionId cause,
                   const Origin* origin, std::string_view how) {
  const spirv::Module& module = *subgroup.code.module;
  if (origin != nullptr && origin->is_miss) {
    Fault fault = fault_of_miss(module, cause, *origin);
    fault.related = subgroup.instruction;
    fault.related_message = fmt::format("the value that was read {} here", how);
    return fault;
  }
  const spirv::Instruction& read = module.instructions[cause.index];
  const bool reads_variable = read.opcode == spv::OpLoad &&
                              module.type_of(read.operand(0)).operand(0) != spv::StorageClassOutput;
  if (origin == nullptr && !reads_variable) {
    Fault fault =
        undefined_use(module, cause, subgroup.instruction, how, subgroup.invocation(lane));
    fault.calls = subgroup.calls();
    return fault;
  }
  const std::string name =
      origin != nullptr ? origin->describe() : name_of_pointer(module, read.operand(0));
  Fault fault =
      subgroup.fault_here(FaultCode::undefined_value, lane,
                          fmt::format("{} is read before it is set, and the value {}", name, how));
  fault.related = cause;
  fault.related_message = fmt::format("{} is read here", name);
  return fault;
}

}  // namespace

std::vector<InstructionId> Subgroup::calls(size_t depth) const {
  std::vector<InstructionId> found;
  for (size_t i = std::min(depth, frames.size()); i-- > 0;) {
    // The lanes go on from the instruction after the call.
    if (frames[i].state == LaneState::WaitingAfterCall)
      found.emplace_back(code.segments[frames[i].segment].first.index - 1);
  }
  return found;
}

Fault Subgroup::fault_here(FaultCode code, uint32_t lane, std::string message) const {
  return {.code = code,
          .message = std::move(message),
          .instruction = instruction,
          .invocation = invocation(lane),
          .calls = calls()};
}

void Subgroup::fault(FaultCode code, uint32_t lane, std::string message) const {
  throw Stop{fault_here(code, lane, std::move(message))};
}

void Subgroup::note_miss(uint32_t lane, std::function<std::string()> describe) {
  worker.findings.note_origin(instruction, index_in_unit(lane),
                              {true, invocation(lane), calls(), std::move(describe)});
}

LaneMask Subgroup::find_lost(Reg address) const {
  LaneMask lanes = 0;
  for (const uint32_t lane : EachLane{undefined_[address] & active}) {
    const Origin* origin = worker.findings.origin_of(cause(address, lane), index_in_unit(lane));
    if (origin != nullptr && origin->is_miss) lanes |= lane_bit(lane);
  }
  return lanes;
}

void Subgroup::report_lost(Reg address, LaneMask lanes) {
  lanes &= real_lanes();
  if (lanes == 0) return;
  const InstructionId index = cause(address, first_lane(lanes));
  const Origin* origin = worker.findings.origin_of(index, index_in_unit(first_lane(lanes)));
  if (origin != nullptr && worker.findings.is_first(index))
    worker.findings.report(fault_of_miss(*code.module, index, *origin));
}

void Subgroup::report_use(Reg reg, std::string_view how) {
  const uint32_t lane = first_lane(undefined_[reg] & real_lanes() & ~panicked);
  report_undefined(cause(reg, lane), lane, how);
}

void Subgroup::report_undefined(InstructionId cause, uint32_t lane, std::string_view how) {
  if (has_lane(panicked, lane)) return;
  Findings& findings = worker.findings;
  const Origin* origin = findings.origin_of(cause, index_in_unit(lane));
  const bool is_miss = origin != nullptr && origin->is_miss;
  if (!worker.run.options.stop_at_undefined && !is_miss) {
    if (!worker.undefined_use)
      worker.undefined_use = {worker.unit, fault_of_use(*this, lane, cause, origin, how)};
    return;
  }
  if (!findings.is_first(instruction, cause)) return;
  Fault fault = fault_of_use(*this, lane, cause, origin, how);
  if (origin != nullptr && !is_miss) return findings.hold(std::move(fault), instruction, cause);
  findings.report(std::move(fault));
}

void Subgroup::report_output(InstructionId cause, uint32_t lane, std::string_view how) {
  const Origin* origin = worker.findings.origin_of(cause, index_in_unit(lane));
  if (worker.run.options.stop_at_undefined || (origin != nullptr && origin->is_miss))
    report_undefined(cause, lane, how);
}

}  // namespace gpuc::sim
