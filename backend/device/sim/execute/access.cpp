#include "backend/device/sim/execute/access.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backend/device/sim/execute/naming.h"
#include "backend/device/sim/execute/races.h"
#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {
namespace {

std::string describe_overrun(Place place) {
  const auto size = static_cast<int64_t>(place.memory->bytes.size());
  return fmt::format("byte {} is {} of {}, which has {} bytes",
                     place.offset < 0 ? place.offset : std::max(place.offset, size),
                     place.offset < 0 ? "before the start" : "past the end", place.memory->name,
                     size);
}

[[gnu::noinline]] void report_overrun(Subgroup& subgroup, uint32_t lane, Place place,
                                      const Touch& touch) {
  Findings& findings = subgroup.worker.findings;
  if (touch.stored == nullptr && !touch.is_atomic) {
    subgroup.note_miss(lane, [place] { return describe_overrun(place); });
  } else if (findings.is_first(subgroup.instruction)) {
    findings.report(
        subgroup.fault_here(FaultCode::index_out_of_range, lane, describe_overrun(place)));
  }
}

void count_idle_reads(Subgroup& subgroup, const std::byte* held, const Touch& touch) {
  if (!subgroup.code.sites[subgroup.instruction].observes) return;
  const bool changes = touch.stored != nullptr && std::memcmp(held, touch.stored, touch.bytes) != 0;
  subgroup.idle_reads = changes ? 0 : subgroup.idle_reads + 1;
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

Locator::Locator(Subgroup& subgroup, const Address& address, bool only_reads)
    : subgroup_(subgroup),
      address_(address),
      offsets_(subgroup[address.offset]),
      workgroup_(address.space == Space::Workgroup ? &subgroup.worker.workgroup_memory : nullptr),
      lost_(subgroup.lost_lanes(address.offset) | subgroup.lost_lanes(address.descriptor)),
      resolve_(subgroup, address.descriptor) {
  for (const Reg reg : {address.offset, address.descriptor}) {
    if (lost_ == 0) {
      subgroup.use(reg, "is an address");
    } else if (!only_reads) {
      subgroup.report_lost(reg, subgroup.lost_lanes(reg));
    }
  }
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

bool is_inside(Subgroup& subgroup, uint32_t lane, Place place, const Touch& touch) {
  if (place.memory == nullptr) return false;
  if (place.offset >= 0 &&
      static_cast<size_t>(place.offset) + touch.bytes <= place.memory->bytes.size()) {
    return true;
  }
  if (!has_lane(subgroup.helpers, lane)) report_overrun(subgroup, lane, place, touch);
  return false;
}

std::byte* reach(Subgroup& subgroup, uint32_t lane, Place place, const Touch& touch) {
  if (!is_inside(subgroup, lane, place, touch)) return nullptr;
  Resource& memory = *place.memory;
  memory.claim(place.offset, touch.bytes, subgroup.worker.thread, touch.stored != nullptr);
  if (memory.history) watch_for_races(subgroup, lane, place, touch);
  if (subgroup.code.sites.has_observer)
    count_idle_reads(subgroup, &memory.bytes[place.offset], touch);
  return &memory.bytes[place.offset];
}

InstructionId undefined_by(Place place, uint32_t bytes) {
  const Resource& memory = *place.memory;
  if (!memory.writers.empty()) return memory.writers[place.offset / 4].undefined_by;
  if (memory.undefined_grains == 0) return {};
  for (const size_t grain : memory.grains(place.offset, bytes)) {
    if (memory.causes[grain]) return memory.causes[grain];
  }
  return {};
}

InstructionId undefined_read(Subgroup& subgroup, uint32_t lane, Place place, InstructionId cause) {
  if (subgroup.opcode_of(cause) != spv::OpVariable) return cause;
  const auto name = [&code = subgroup.code, place, read = subgroup.instruction] {
    return name_of_element(code, *place.memory, read, place.offset);
  };
  subgroup.worker.findings.note_origin(subgroup.instruction, subgroup.index_in_unit(lane),
                                       {.is_miss = false, .describe = name});
  return subgroup.instruction;
}

void note_written(Subgroup& subgroup, uint32_t lane, Place place, uint32_t bytes,
                  InstructionId cause) {
  Resource& memory = *place.memory;
  if (!memory.causes.empty()) {
    for (const size_t grain : memory.grains(place.offset, bytes)) memory.set_cause(grain, cause);
    return;
  }
  if (cause) subgroup.report_output(cause, lane, "is stored");
  if (memory.writers.empty()) return;
  Writer& writer = memory.writers[place.offset / 4];
  // A store to part of a word leaves the rest of it as undefined as it was.
  if (!cause && bytes < 4) cause = writer.undefined_by;
  const auto now = static_cast<uint8_t>(((1U << bytes) - 1) << place.offset % 4);
  if (writer.invocation != subgroup.ids[lane]) writer.overwritten |= writer.bytes & now;
  writer = {subgroup.instruction, subgroup.ids[lane], cause,
            static_cast<uint8_t>(writer.bytes | now), writer.overwritten};
}

}  // namespace gpuc::sim
