#include "backend/device/sim/races/detector.h"

#include <algorithm>
#include <cstring>

namespace gpuc::sim {

RaceDetector::RaceDetector(const Sites& sites, uint32_t workgroup_size, uint32_t subgroup_size,
                           Memories watched)
    : sites_(sites),
      subgroup_size_(subgroup_size),
      order_(workgroup_size, subgroup_size, watched),
      passed_by_subgroup_((workgroup_size + subgroup_size - 1) / subgroup_size) {}

void RaceDetector::begin_workgroup(uint64_t number) {
  order_.begin_workgroup(number);
  passed_ = {};
  std::ranges::fill(passed_by_subgroup_, Passed());
}

void RaceDetector::fence(Lanes lanes, spirv::InstructionId instruction, bool waits) {
  if (!waits) return order_.memory_barrier(lanes, sites_[instruction]);
  order_.subgroup_barrier(lanes, sites_[instruction]);
  passed_by_subgroup_[lanes.subgroup] = {instruction, order_.now()};
}

void RaceDetector::workgroup_barrier(spirv::InstructionId instruction) {
  order_.workgroup_barrier(sites_[instruction]);
  passed_ = {instruction, order_.now()};
}

/// Whether no invocation of the workgroup can race with the access any more.
inline bool RaceDetector::is_past(Memory memory, const Access& earlier) const {
  if (memory == Memory::Workgroup) {
    return earlier.time == 0 || !order_.is_in_workgroup(earlier.agent) ||
           order_.is_settled(memory, earlier.agent, earlier.time);
  }
  return earlier.time == 0 ||
         (order_.is_settled(memory, earlier.agent, earlier.time) && !sites_.has_private_access);
}

inline void RaceDetector::touch_cell(History& history, History::Page& page,
                                     const RangeAccess& access, uint64_t offset, uint32_t kind) {
  constexpr uint32_t kRowsOfWrites = 0xf0;
  const Memory memory = history.memory;
  const Agent self = order_.agent(access.index);
  const size_t cell = offset % History::kPageBytes >> page.shift;
  uint32_t rows = access.stored != nullptr ? page.present : page.present & kRowsOfWrites;
  for (; rows != 0; rows &= rows - 1) {
    const uint32_t row = std::countr_zero(rows);
    const Access& earlier = page.rows[row][cell];
    if (earlier.agent == self || is_past(memory, earlier) || race_) continue;
    judge(memory, earlier, (row & History::kWrites) != 0, access, offset, 1U << page.shift);
  }
  Access& first = history.row(page, kind)[cell];
  const bool replaces_first = first.agent == self || is_past(memory, first) ||
                              order_.precedes(memory, first.agent, first.time, access.index);
  (replaces_first ? first : history.row(page, kind | History::kLatest)[cell]) = {
      access.instruction, self, order_.now()};
}

const Race* RaceDetector::touch(History& history, const RangeAccess& access) {
  const Site& site = sites_[access.instruction];
  const bool writes = access.stored != nullptr;
  if (site.observes) order_.read_atomically(access.held, access.index, site, writes);
  race_.reset();
  const uint32_t kind = (writes ? History::kWrites : 0) | (site.is_atomic ? History::kAtomic : 0);
  for (uint64_t offset = access.offset, end = offset + access.size; offset < end;) {
    History::Page& page = history.page_for(offset, end);
    touch_cell(history, page, access, offset, kind);
    offset += 1U << page.shift;
  }
  if (writes && sites_.has_observer && (site.is_atomic || site.is_volatile))
    order_.write_atomically(access.held, history.memory, access.index, site);
  return race_ ? &*race_ : nullptr;
}

void RaceDetector::judge(Memory memory, const Access& earlier, bool earlier_writes,
                         const RangeAccess& access, uint64_t offset, uint32_t size) {
  using enum Race::Cause;
  const Site& before = sites_[earlier.instruction];
  const Site& now = sites_[access.instruction];
  const bool both_write = earlier_writes && access.stored != nullptr;
  const bool are_atomic = before.is_atomic && now.is_atomic;
  const Scope distance = order_.distance(earlier.agent, access.index);
  // Volatile accesses have a scope too, but two updates by them would lose one.
  if ((are_atomic || !both_write) && std::min(before.scope, now.scope) >= distance) return;
  // Invocations may all store the same value, as to a flag.
  const size_t at = offset - access.offset;
  if (both_write && !are_atomic && std::memcmp(access.held + at, access.stored + at, size) == 0)
    return;
  Race race{NoBarrier, offset, earlier, earlier_writes};
  if (!order_.precedes(memory, earlier.agent, earlier.time, access.index)) {
    explain(race, memory, access.index);
    if (are_atomic) race = {NarrowAtomic, offset, earlier, earlier_writes};
  } else if (before.is_private || now.is_private) {
    race.cause = Private;
  } else if (distance == Scope::Device && earlier_writes &&
             !(before.is_coherent && now.is_coherent)) {
    race.cause = NotCoherent;
  } else {
    return;
  }
  race_ = race;
}

void RaceDetector::explain(Race& race, Memory memory, uint32_t index) const {
  using enum Race::Cause;
  const Access& earlier = race.earlier;
  if (order_.lacks_only_acquire(memory, earlier.agent, earlier.time, index)) {
    race.cause = NoAcquire;
    return;
  }
  if (!order_.is_in_workgroup(earlier.agent)) {
    race.cause = OtherWorkgroup;
    return;
  }
  for (const Passed& passed :
       {passed_, passed_by_subgroup_[order_.index_of(earlier.agent) / subgroup_size_]}) {
    if (passed.time <= earlier.time) continue;
    race.cause = sites_[passed.barrier].releases.has(memory) ? NarrowBarrier : OtherMemory;
    race.barrier = passed.barrier;
    return;
  }
}

}  // namespace gpuc::sim
