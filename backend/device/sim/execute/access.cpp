#include "backend/device/sim/execute/access.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backend/device/sim/execute/stages.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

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

void watch_for_races(Subgroup& subgroup, uint32_t lane, Place place, Touch touch) {
  if (std::ranges::count(subgroup.worker.run.options.allowed, FaultCode::data_race) != 0) return;
  const Access access{.instruction = subgroup.instruction,
                      .invocation = static_cast<uint16_t>(subgroup.index_in_workgroup(lane)),
                      .writes = touch.stored != nullptr,
                      .is_atomic = touch.is_atomic};
  // What a lane reads after a panic goes nowhere.
  if (!access.writes && has_lane(subgroup.panicked, lane)) return;
  const Resource& memory = *place.memory;
  const uint32_t grain = 1U << memory.grain_shift;
  for (const size_t index : memory.grains(place.offset, touch.bytes)) {
    const size_t offset = index * grain;
    const size_t at = offset - place.offset;
    const bool keeps_value =
        access.writes && !access.is_atomic && at <= touch.bytes - grain &&
        std::memcmp(&memory.bytes[offset], static_cast<const std::byte*>(touch.stored) + at,
                    grain) == 0;
    if (const auto earlier = subgroup.worker.races.touch(index, access, keeps_value)) {
      report_race(subgroup, lane, offset / 4, access, *earlier);
    }
  }
}

[[noreturn]] void report_overrun(Subgroup& subgroup, uint32_t lane, Place place) {
  const auto size = static_cast<int64_t>(place.memory->bytes.size());
  subgroup.fault(FaultCode::index_out_of_range, lane,
                 fmt::format("byte {} is {} of {}, which has {} bytes",
                             place.offset < 0 ? place.offset : std::max(place.offset, size),
                             place.offset < 0 ? "before the start" : "past the end",
                             place.memory->name, size));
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

Locator::Locator(Subgroup& subgroup, const Address& address)
    : subgroup_(subgroup),
      address_(address),
      offsets_(subgroup[address.offset]),
      workgroup_(address.space == Space::Workgroup ? &subgroup.worker.workgroup_memory : nullptr),
      resolve_(subgroup, address.descriptor) {
  for (const Reg reg : {address.offset, address.descriptor}) subgroup.use(reg, "is an address");
}

Place Locator::by_device_address(uint32_t lane) {
  const uint64_t address = offsets_[lane] | uint64_t{subgroup_[address_.descriptor][lane]} << 32;
  const auto [memory, offset] = subgroup_.worker.run.resources.at_address(address);
  if (has_lane(subgroup_.helpers, lane)) return {memory, offset};
  if (memory == nullptr) {
    subgroup_.fault(FaultCode::invalid_address, lane,
                    fmt::format("the device address {:#x} is in no buffer", address));
  }
  if (address % address_.alignment != 0) {
    subgroup_.fault(
        FaultCode::invalid_address, lane,
        fmt::format("this promises an address that is a multiple of {}, and has byte {} of {}",
                    address_.alignment, offset, memory->name));
  }
  return {memory, offset};
}

bool is_inside(Subgroup& subgroup, uint32_t lane, Place place, uint32_t bytes) {
  if (place.memory == nullptr) return false;
  if (place.offset >= 0 &&
      static_cast<size_t>(place.offset) + bytes <= place.memory->bytes.size()) {
    return true;
  }
  if (!has_lane(subgroup.helpers, lane)) report_overrun(subgroup, lane, place);
  return false;
}

std::byte* reach(Subgroup& subgroup, uint32_t lane, Place place, Touch touch) {
  if (!is_inside(subgroup, lane, place, touch.bytes)) return nullptr;
  Resource& memory = *place.memory;
  if (&memory == &subgroup.worker.workgroup_memory) {
    watch_for_races(subgroup, lane, place, touch);
  } else {
    memory.claim(place.offset, touch.bytes, subgroup.worker.thread, touch.stored != nullptr);
  }
  return &memory.bytes[place.offset];
}

InstructionId undefined_by(Place place, uint32_t bytes) {
  const Resource& memory = *place.memory;
  if (memory.causes.empty()) return {};
  for (const size_t grain : memory.grains(place.offset, bytes)) {
    if (memory.causes[grain]) return memory.causes[grain];
  }
  return {};
}

void note_written(Subgroup& subgroup, uint32_t lane, Place place, uint32_t bytes,
                  InstructionId cause) {
  Resource& memory = *place.memory;
  if (!memory.causes.empty()) {
    for (const size_t grain : memory.grains(place.offset, bytes)) memory.causes[grain] = cause;
    return;
  }
  if (cause) subgroup.report_output(cause, lane, "is stored");
  if (memory.writers.empty()) return;
  Writer& writer = memory.writers[place.offset / 4];
  // A store to part of a word leaves the rest of it as undefined as it was.
  if (!cause && bytes < 4) cause = writer.undefined_by;
  writer = {subgroup.instruction, subgroup.ids[lane], cause};
}

}  // namespace gpuc::sim
