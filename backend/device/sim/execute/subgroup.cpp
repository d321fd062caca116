// The registers of a subgroup, and the steps that touch nothing else.
#include "backend/device/sim/execute/subgroup.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>

#include "backend/device/job/printing.h"
#include "backend/device/sim/execute/check_message.h"
#include "backend/device/sim/execute/naming.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

constexpr size_t kCacheLineWords = 16;

uint32_t* first_cache_line(std::vector<uint32_t>& room) {
  const size_t past = reinterpret_cast<uintptr_t>(room.data()) / sizeof(uint32_t) % kCacheLineWords;
  return room.data() + (kCacheLineWords - past);
}

/// Where the condition is undefined, the choice matters only if the two sides differ.
void inherit_choice(Subgroup& subgroup, Reg result, Reg condition, Reg if_true, Reg if_false) {
  const LaneMask holds = subgroup.where(condition);
  subgroup.inherit(result, if_true, holds);
  subgroup.inherit(result, if_false, subgroup.active & ~holds);
  const LaneMask unknown = subgroup.undefined(if_true) | subgroup.undefined(if_false);
  for (const uint32_t lane : EachLane{subgroup.undefined(condition) & subgroup.active}) {
    if (has_lane(unknown, lane) || subgroup[if_true][lane] != subgroup[if_false][lane]) {
      subgroup.undefine(result, lane, subgroup.cause(condition, lane));
    }
  }
}

}  // namespace

Subgroup::Subgroup(Worker& worker)
    : worker(worker),
      code(worker.run.code),
      size(worker.run.subgroup_size),
      output_writers(size_t{code.output_words} * size),
      room_(size_t{code.register_count} * size + 2 * kCacheLineWords),
      words_(first_cache_line(room_)),
      undefined_(code.register_count),
      is_constant_(code.register_count),
      causes_(std::make_unique_for_overwrite<uint32_t[]>(room_.size())) {
  for (const Constant& constant : code.constants) {
    std::fill_n((*this)[constant.reg], size, constant.bits);
    is_constant_[constant.reg] = 1;
  }
  is_constant_[kZero] = 1;
}

void Subgroup::copy_causes(Reg to, Reg from) {
  inherit(to, from, active);
  blame_read(to, active);
}

void Subgroup::copy_lane(Reg to, Reg from, uint32_t lane) {
  (*this)[to][lane] = (*this)[from][lane];
  undefined_[to] &= ~lane_bit(lane);
  if (!has_lane(undefined_[from], lane)) return;
  undefine(to, lane, cause(from, lane));
  blame_read(to, lane_bit(lane));
}

void Subgroup::blame_read(Reg reg, LaneMask lanes) {
  if (opcode_of(instruction) != spv::OpLoad) return;
  for (const uint32_t lane : EachLane{undefined_[reg] & lanes}) {
    if (opcode_of(cause(reg, lane)) == spv::OpVariable) undefine(reg, lane, instruction);
  }
}

InstructionId Subgroup::cause(std::span<const Reg> regs, uint32_t lane) const {
  for (const Reg reg : regs) {
    if (has_lane(undefined_[reg], lane)) return cause(reg, lane);
  }
  return {};
}

void Subgroup::undefine(Reg first, uint32_t count, uint32_t lane, InstructionId cause) {
  for (uint32_t i = 0; i < count; ++i) undefine(first + i, lane, cause);
}

void Subgroup::inherit(Reg to, Reg from, LaneMask lanes) {
  lanes &= undefined_[from];
  undefined_[to] |= lanes;
  for (const uint32_t lane : EachLane{lanes}) {
    causes_[size_t{to} * size + lane] = causes_[size_t{from} * size + lane];
  }
}

void Subgroup::forget(Reg reg) {
  assign(reg, (*this)[kZero]);
  undefined_[reg] |= active;
  uint32_t* causes = &causes_[size_t{reg} * size];
  if (active == present) {
    std::fill_n(causes, size, instruction.index);
  } else {
    for (const uint32_t lane : EachLane{active}) causes[lane] = instruction.index;
  }
}

Invocation Subgroup::invocation(uint32_t lane) const {
  return {code.model, ids[lane], worker.workgroup, number, lane};
}

void Subgroup::inherit_inputs(const Compute& step) {
  for (uint32_t word = 0; word < step.result_words; ++word) {
    for (uint32_t i = 0; i < step.input_words; ++i)
      inherit(step.result + word, step.inputs[i], active);
  }
}

void run_step(Subgroup& subgroup, const Step& step) {
  subgroup.instruction = step.instruction;
  std::visit([&](const auto& action) { execute(subgroup, action); }, step.action);
}

void execute(Subgroup& subgroup, const Truncating& step) {
  const int usual = std::fegetround();
  std::fesetround(FE_TOWARDZERO);
  execute(subgroup, step.operation);
  std::fesetround(usual);
}

GPUC_VECTOR_CLONES void execute(Subgroup& subgroup, const Select& step) {
  const uint32_t* condition = subgroup[step.condition];
  for (uint32_t i = 0; i < step.if_true.size; ++i) {
    const Reg if_true = subgroup[step.if_true][i];
    const Reg if_false = subgroup[step.if_false][i];
    const uint32_t* yes = subgroup[if_true];
    const uint32_t* no = subgroup[if_false];
    subgroup.fill(step.result + i, [=](size_t at) GPUC_INLINE {
      const Eight holds = eight_at(condition + at) != 0;
      return (eight_at(yes + at) & holds) | (eight_at(no + at) & ~holds);
    });
    subgroup.define(step.result + i);
    if ((subgroup.undefined(step.condition) | subgroup.undefined(if_true) |
         subgroup.undefined(if_false)) != 0) {
      inherit_choice(subgroup, step.result + i, step.condition, if_true, if_false);
    }
  }
}

void execute(Subgroup& subgroup, const Forget& step) {
  for (uint32_t i = 0; i < step.count; ++i) subgroup.forget(step.first + i);
}

GPUC_VECTOR_CLONES void execute(Subgroup& subgroup, const UndefineIf& step) {
  for (uint32_t i = 0; i < step.value.size; ++i) {
    subgroup.copy(step.result + i, subgroup[step.value][i]);
  }
  // An undefined condition comes of an undefined operand, whose cause the value already has.
  const LaneMask lanes = subgroup.where(step.condition) & ~subgroup.undefined(step.condition);
  for (const uint32_t lane : EachLane{lanes}) {
    subgroup.undefine(step.result, step.value.size, lane, subgroup.instruction);
  }
}

GPUC_VECTOR_CLONES void execute(Subgroup& subgroup, const FaultIf& step) {
  const LaneMask lanes =
      subgroup.where(step.condition) & ~subgroup.undefined(step.condition) & ~subgroup.helpers;
  if (lanes == 0 || !subgroup.worker.findings.is_first(subgroup.instruction)) return;
  subgroup.worker.findings.report(
      subgroup.fault_here(step.code, first_lane(lanes),
                          step.code == FaultCode::division_by_zero
                              ? "division by zero"
                              : "the least signed integer is divided by -1, which overflows"));
}

namespace {

void fail_check(Subgroup& subgroup, const Check& step, LaneMask lanes) {
  const uint32_t lane = first_lane(lanes);
  std::vector<uint32_t> words;
  for (const Reg reg : subgroup[step.values]) words.push_back(subgroup[reg][lane]);
  std::string message = fill_message(step.message, words);
  Worker& worker = subgroup.worker;
  const Options& options = worker.run.options;
  Fault panic = subgroup.fault_here(step.code, lane, std::move(message));
  // An enum that has no variant is undefined in Rust too, so there is nothing to go on with.
  if (step.code == FaultCode::invalid_discriminant) throw Stop{std::move(panic)};
  if (!options.allows(step.code)) {
    name_checked_slice(*subgroup.code.module, panic);
    if (options.stop_at_panic) throw Stop{std::move(panic)};
    panic.panics = count_lanes(lanes);
    worker.note_panic(std::move(panic));
  }
  subgroup.panicked |= lanes;
}

void note_missed_indices(Subgroup& subgroup, const Index& step) {
  const uint32_t* length = subgroup[step.length];
  const std::array<Reg, 2> wide_index = {step.index, step.index_high};
  for (const uint32_t lane : EachLane{subgroup.real_lanes() & ~subgroup.undefined(step.base)}) {
    const uint64_t index = subgroup.bits(wide_index, lane);
    if (index < length[lane]) continue;
    subgroup.undefine(step.result, lane, subgroup.instruction);
    subgroup.note_miss(lane, [index, length = length[lane], is_signed = step.is_signed] {
      const std::string text =
          is_signed ? std::to_string(static_cast<int32_t>(index)) : std::to_string(index);
      return fmt::format("index {} is out of range for a length of {}", text, length);
    });
  }
  // A component of a vector is picked by selections, which would lose the fault.
  const spv::Op opcode = subgroup.opcode_of(subgroup.instruction);
  if (opcode == spv::OpVectorInsertDynamic || opcode == spv::OpVectorExtractDynamic)
    subgroup.report_lost(step.result, subgroup.lost_lanes(step.result));
}

}  // namespace

GPUC_VECTOR_CLONES void execute(Subgroup& subgroup, const Check& step) {
  subgroup.use(step.condition, "is checked");
  const LaneMask lanes =
      subgroup.real_lanes() & ~subgroup.where(step.condition) & ~subgroup.panicked;
  if (lanes != 0) fail_check(subgroup, step, lanes);
}

// An index that is out of range counts as 0.
GPUC_VECTOR_CLONES void execute(Subgroup& subgroup, const Index& step) {
  subgroup.use(step.index, "is an index");
  subgroup.use(step.index_high, "is an index");
  const uint32_t* base = subgroup[step.base];
  const uint32_t* index = subgroup[step.index];
  const uint32_t* high = subgroup[step.index_high];
  const uint32_t* length = subgroup[step.length];
  const uint32_t* mask = subgroup.active_words();
  const uint32_t stride = step.stride;
  Eight misses = {};
  subgroup.fill(step.result, [&](size_t at) GPUC_INLINE {
    const Eight indices = eight_at(index + at);
    const Eight fits = (indices < eight_at(length + at)) & (eight_at(high + at) == 0);
    misses |= ~fits & eight_at(mask + at);
    return eight_at(base + at) + (indices & fits) * stride;
  });
  subgroup.define(step.result);
  if (subgroup.undefined(step.base) != 0) subgroup.inherit(step.result, step.base, subgroup.active);
  if (any_bits(misses) != 0) note_missed_indices(subgroup, step);
}

void execute(Subgroup& subgroup, const Print& step) {
  Worker& worker = subgroup.worker;
  const spirv::Module& module = *subgroup.code.module;
  for (const uint32_t lane : EachLane{subgroup.real_lanes() & ~subgroup.panicked}) {
    if (worker.messages.size() == run::kMaxMessages) return;
    std::vector<std::optional<uint32_t>> words;
    for (const Reg reg : subgroup[step.words]) {
      words.push_back(subgroup.cause(reg, lane) ? std::nullopt
                                                : std::optional(subgroup[reg][lane]));
    }
    worker.messages.emplace_back(
        worker.unit,
        run::format_message(module, module.instructions[subgroup.instruction.index], words));
  }
}

void execute(Subgroup& subgroup, const IsHelper& step) {
  for (const uint32_t lane : EachLane{subgroup.active}) {
    subgroup[step.result][lane] = has_lane(subgroup.helpers, lane) ? 1 : 0;
  }
}

}  // namespace gpuc::sim
