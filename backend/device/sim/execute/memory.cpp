// Loads, stores and atomics, a lane at a time from the lowest up.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "backend/device/sim/execute/stages.h"
#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

using Offsets = std::span<const uint32_t>;

/// The register's word, if all active lanes agree on it.
std::optional<uint32_t> uniform_word(Subgroup& subgroup, Reg reg) {
  const uint32_t* words = subgroup[reg];
  const uint32_t first = words[first_lane(subgroup.active)];
  for (const uint32_t lane : EachLane{subgroup.active}) {
    if (words[lane] != first) return std::nullopt;
  }
  return first;
}

void load_registers(Subgroup& subgroup, const LoadWords& step, uint32_t count) {
  if (const auto first = uniform_word(subgroup, step.address.offset)) {
    for (uint32_t i = 0; i < count; ++i) subgroup.copy(step.result + i, *first + i);
    return;
  }
  for (const uint32_t lane : EachLane{subgroup.active}) {
    const Reg first = subgroup[step.address.offset][lane];
    for (uint32_t i = 0; i < count; ++i) subgroup.copy_lane(step.result + i, first + i, lane);
  }
}

void store_registers(Subgroup& subgroup, const StoreWords& step) {
  const std::span<const Reg> value = subgroup[step.value];
  if (const auto first = uniform_word(subgroup, step.address.offset)) {
    for (uint32_t i = 0; i < value.size(); ++i) subgroup.copy(*first + i, value[i]);
    return;
  }
  for (const uint32_t lane : EachLane{subgroup.active}) {
    const Reg first = subgroup[step.address.offset][lane];
    for (uint32_t i = 0; i < value.size(); ++i) subgroup.copy_lane(first + i, value[i], lane);
  }
}

InstructionId& output_writer(Subgroup& subgroup, const Address& address, uint32_t word,
                             uint32_t lane) {
  const size_t first = subgroup[address.offset][lane] - subgroup.code.first_output;
  return subgroup.output_writers[(first + word) * subgroup.size + lane];
}

void note_output_writers(Subgroup& subgroup, const StoreWords& step) {
  for (const uint32_t lane : EachLane{subgroup.active}) {
    for (uint32_t i = 0; i < step.value.size; ++i) {
      output_writer(subgroup, step.address, i, lane) = subgroup.instruction;
    }
  }
}

/// An output may be left unwritten, but it cannot be read before it is written.
void load_outputs(Subgroup& subgroup, const LoadWords& step, uint32_t count) {
  load_registers(subgroup, step, count);
  for (const uint32_t lane : EachLane{subgroup.active}) {
    for (uint32_t i = 0; i < count; ++i) {
      if (output_writer(subgroup, step.address, i, lane)) continue;
      subgroup.undefine(step.result + i, lane, subgroup.instruction);
    }
  }
}

[[noreturn]] void report_race(Subgroup& subgroup, uint32_t lane, uint32_t word, const Access& now,
                              const Access& earlier) {
  Invocation other = subgroup.invocation(lane);
  other.id = global_id(subgroup.worker, earlier.invocation);
  const InstructionId variable = subgroup.code.workgroup_words[word];
  const spirv::Module& module = *subgroup.code.module;
  const std::string_view name =
      variable ? module.name(module.instructions[variable.index].result) : "";
  const char* earlier_verb = earlier.writes ? "wrote" : "read";
  throw Stop{{
      .code = FaultCode::data_race,
      .message = fmt::format(
          "data race in workgroup memory: this {} {} that {} {}, with no barrier between",
          now.writes ? "writes" : "reads",
          name.empty() ? "a word" : fmt::format("a word of `{}`", name), describe(other),
          earlier_verb),
      .instruction = subgroup.instruction,
      .invocation = subgroup.invocation(lane),
      .related = earlier.instruction,
      .related_message = fmt::format("{} {} it here", describe(other), earlier_verb),
  }};
}

/// `access` says how. Its instruction and invocation are filled in here.
void touch_workgroup(Subgroup& subgroup, uint32_t lane, uint32_t word, Access access,
                     bool keeps_value = false) {
  if (std::ranges::count(subgroup.worker.run.options.allowed, FaultCode::data_race) != 0) return;
  // What a lane reads after a panic goes nowhere.
  if (!access.writes && has_lane(subgroup.panicked, lane)) return;
  access.instruction = subgroup.instruction;
  access.invocation = subgroup.index_in_workgroup(lane);
  if (const auto earlier = subgroup.worker.races.touch(word, access, keeps_value)) {
    report_race(subgroup, lane, word, access, *earlier);
  }
}

void load_workgroup(Subgroup& subgroup, const LoadWords& step, uint32_t count) {
  const Worker& worker = subgroup.worker;
  for (const uint32_t lane : EachLane{subgroup.active}) {
    const uint32_t first = subgroup[step.address.offset][lane];
    for (uint32_t i = 0; i < count; ++i) {
      touch_workgroup(subgroup, lane, first + i, {});
      subgroup[step.result + i][lane] = worker.workgroup_memory[first + i];
      subgroup.undefine(step.result + i, lane, worker.workgroup_causes[first + i]);
    }
  }
}

void store_workgroup(Subgroup& subgroup, const StoreWords& step) {
  Worker& worker = subgroup.worker;
  for (const uint32_t lane : EachLane{subgroup.active}) {
    uint32_t word = subgroup[step.address.offset][lane];
    for (const Reg reg : subgroup[step.value]) {
      const uint32_t bits = subgroup[reg][lane];
      touch_workgroup(subgroup, lane, word, {.writes = true},
                      worker.workgroup_memory[word] == bits);
      worker.workgroup_memory[word] = bits;
      worker.workgroup_causes[word++] = subgroup.cause(reg, lane);
    }
  }
}

/// A fault for all but a helper.
void overrun(Subgroup& subgroup, const Address& address, const Resource& resource, size_t word,
             uint32_t lane) {
  if (has_lane(subgroup.helpers, lane)) return;
  subgroup.fault(
      FaultCode::index_out_of_range, lane,
      fmt::format("byte {} is past the end of the buffer {}, which has {} bytes", word * 4,
                  subgroup.worker.run.resources.name(subgroup[address.descriptor][lane]),
                  resource.words.size_bytes()));
}

void load_buffer(Subgroup& subgroup, const LoadWords& step, Offsets offsets) {
  const uint32_t* bases = subgroup[step.address.offset];
  Resolver resolve(subgroup, step.address.descriptor);
  for (const uint32_t lane : EachLane{subgroup.active}) {
    Resource* resource = resolve(lane);
    for (uint32_t i = 0; i < offsets.size(); ++i) {
      const size_t word = size_t{bases[lane]} + offsets[i];
      uint32_t bits = 0;
      if (resource != nullptr && word < resource->words.size()) {
        resource->claim(word, subgroup.worker.thread, false);
        bits = resource->words[word];
      } else if (resource != nullptr) {
        overrun(subgroup, step.address, *resource, word, lane);
      }
      subgroup[step.result + i][lane] = bits;
    }
  }
}

void store_buffer(Subgroup& subgroup, const StoreWords& step, Offsets offsets) {
  const std::span<const Reg> value = subgroup[step.value];
  Resolver resolve(subgroup, step.address.descriptor);
  for (const uint32_t lane : EachLane{subgroup.real_lanes()}) {
    Resource& resource = *resolve(lane);
    for (uint32_t i = 0; i < offsets.size(); ++i) {
      const size_t word = size_t{subgroup[step.address.offset][lane]} + offsets[i];
      if (word >= resource.words.size()) overrun(subgroup, step.address, resource, word, lane);
      write_out(subgroup, resource, word, lane, subgroup[value[i]][lane],
                subgroup.cause(value[i], lane));
    }
  }
}

uint64_t join_words(std::span<const uint32_t> words) {
  return words.size() == 1 ? words[0] : words[0] | uint64_t{words[1]} << 32;
}

/// Gives the lane the old value, and returns the new one if the atomic stores.
std::optional<uint64_t> exchange(Subgroup& subgroup, const Atomic& step, uint32_t lane,
                                 std::span<const uint32_t> memory) {
  subgroup.worker.races.atomic(memory.data(), subgroup.index_in_workgroup(lane), step.releases);
  const uint64_t old = join_words(memory);
  subgroup.set_bits(step.result, step.words, lane, old);
  if (step.value.empty()) return std::nullopt;
  if (!step.expected.empty() && subgroup.bits(subgroup[step.expected], lane) != old) {
    return std::nullopt;
  }
  return combine(step.combiner, step.words == 2, old, subgroup.bits(subgroup[step.value], lane));
}

void atomic_in_workgroup(Subgroup& subgroup, const Atomic& step, uint32_t lane) {
  Worker& worker = subgroup.worker;
  const uint32_t first = subgroup[step.address.offset][lane];
  const auto stored =
      exchange(subgroup, step, lane, std::span(worker.workgroup_memory).subspan(first, step.words));
  const InstructionId old_cause = worker.workgroup_causes[first];
  const InstructionId value_cause = subgroup.cause(subgroup[step.value], lane);
  const bool forgets_old = step.combiner == Combiner::Replace && step.expected.empty();
  subgroup.undefine(step.result, step.words, lane, old_cause);
  for (uint32_t i = 0; i < step.words; ++i) {
    touch_workgroup(subgroup, lane, first + i, {.writes = stored.has_value(), .is_atomic = true});
    if (!stored) continue;
    worker.workgroup_memory[first + i] = *stored >> 32 * i;
    worker.workgroup_causes[first + i] = value_cause || forgets_old ? value_cause : old_cause;
  }
}

void atomic_in_descriptor(Subgroup& subgroup, const Atomic& step, uint32_t lane) {
  Resource& resource = *Resolver(subgroup, step.address.descriptor)(lane);
  const size_t first = subgroup[step.address.offset][lane];
  for (size_t word = first; word < first + step.words; ++word) {
    if (word >= resource.words.size()) overrun(subgroup, step.address, resource, word, lane);
    resource.claim(word, subgroup.worker.thread, false);
  }
  const auto stored = exchange(subgroup, step, lane, resource.words.subspan(first, step.words));
  if (!stored) return;
  for (uint32_t i = 0; i < step.words; ++i) {
    write_out(subgroup, resource, first + i, lane, *stored >> 32 * i,
              subgroup.cause(subgroup[step.value], lane));
  }
}

}  // namespace

void Resolver::look_up(uint32_t lane) {
  const Resources& resources = subgroup_.worker.run.resources;
  descriptor_ = descriptors_[lane];
  resource_ = resources.find(descriptor_);
  if (resource_ != nullptr || has_lane(subgroup_.helpers, lane)) return;
  subgroup_.fault(FaultCode::index_out_of_range, lane,
                  fmt::format("nothing is given for element {} of the descriptors {}",
                              descriptor_ % kDescriptorsInBinding, resources.name(descriptor_)));
}

void write_out(Subgroup& subgroup, Resource& resource, size_t word, uint32_t lane, uint32_t bits,
               InstructionId cause) {
  if (cause) subgroup.report_output(cause, lane, "is stored");
  resource.claim(word, subgroup.worker.thread, true);
  resource.words[word] = bits;
  if (!resource.writers.empty()) {
    resource.writers[word] = {subgroup.instruction, subgroup.ids[lane], cause};
  }
}

void execute(Subgroup& subgroup, const ArrayLength& step) {
  Resolver resolve(subgroup, step.array.descriptor);
  for (const uint32_t lane : EachLane{subgroup.active}) {
    const Resource* resource = resolve(lane);
    const auto size = static_cast<uint32_t>(resource != nullptr ? resource->words.size() : 0);
    const uint32_t start = subgroup[step.array.offset][lane];
    subgroup[step.result][lane] = size > start ? (size - start) / step.stride : 0;
  }
}

void execute(Subgroup& subgroup, const LoadWords& step) {
  const uint32_t count = step.offsets.size;
  subgroup.define(step.result, count);
  switch (step.address.space) {
    case Space::Local: return load_registers(subgroup, step, count);
    case Space::Output: return load_outputs(subgroup, step, count);
    case Space::Workgroup: return load_workgroup(subgroup, step, count);
    case Space::Descriptor: return load_buffer(subgroup, step, subgroup.code.lists[step.offsets]);
  }
}

void execute(Subgroup& subgroup, const StoreWords& step) {
  switch (step.address.space) {
    case Space::Output: note_output_writers(subgroup, step); [[fallthrough]];
    case Space::Local: return store_registers(subgroup, step);
    case Space::Workgroup: return store_workgroup(subgroup, step);
    case Space::Descriptor: return store_buffer(subgroup, step, subgroup.code.lists[step.offsets]);
  }
}

void execute(Subgroup& subgroup, const Atomic& step) {
  for (const Reg reg : subgroup[step.expected]) subgroup.use(reg, "decides an exchange");
  subgroup.define(step.result, step.words);
  for (const uint32_t lane : EachLane{subgroup.active}) {
    if (has_lane(subgroup.helpers, lane)) {
      subgroup.set_bits(step.result, step.words, lane, 0);
      subgroup.undefine(step.result, step.words, lane, subgroup.instruction);
    } else if (step.address.space == Space::Workgroup) {
      atomic_in_workgroup(subgroup, step, lane);
    } else {
      atomic_in_descriptor(subgroup, step, lane);
    }
  }
}

void execute(Subgroup& subgroup, const Fence& step) {
  RaceDetector& races = subgroup.worker.races;
  std::array<uint32_t, kMaxLanes> invocations{};
  size_t count = 0;
  for (const uint32_t lane : EachLane{subgroup.active}) {
    invocations[count++] = subgroup.index_in_workgroup(lane);
    races.memory_barrier(subgroup.index_in_workgroup(lane));
  }
  if (step.joins_active_lanes) races.subgroup_barrier({invocations.data(), count});
}

}  // namespace gpuc::sim
