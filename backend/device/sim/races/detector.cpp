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
  last_workgroup_write_ = 0;
  deferred_.clear();
  std::ranges::fill(passed_by_subgroup_, Passed());
}

void RaceDetector::fence(Lanes lanes, spirv::InstructionId instruction, bool waits) {
  record_deferred_reads();
  if (!waits) return order_.memory_barrier(lanes, sites_[instruction]);
  order_.subgroup_barrier(lanes, sites_[instruction]);
  passed_by_subgroup_[lanes.subgroup] = {instruction, order_.now()};
}

void RaceDetector::workgroup_barrier(spirv::InstructionId instruction) {
  const Site& site = sites_[instruction];
  if (site.releases.has(Memory::Workgroup) && site.scope >= Scope::Workgroup) deferred_.clear();
  record_deferred_reads();
  order_.workgroup_barrier(site);
  passed_ = {instruction, order_.now()};
}

bool RaceDetector::defer_reads(History& history, const AccessKind& kind, const Lanes& lanes,
                               const uint32_t* offsets, uint32_t shift) {
  constexpr size_t kMostDeferredWords = 1 << 20;
  const size_t end = (deferred_.size() + 1) * subgroup_size_;
  if (history.memory != Memory::Workgroup || end > kMostDeferredWords ||
      last_workgroup_write_ >= std::max(order_.settled(Memory::Workgroup), 1U)) {
    return false;
  }
  workgroup_history_ = &history;
  if (deferred_offsets_.size() < end) deferred_offsets_.resize(2 * end);
  std::copy_n(offsets, subgroup_size_, &deferred_offsets_[end - subgroup_size_]);
  deferred_.push_back({kind, shift, lanes});
  return true;
}

void RaceDetector::sweep_deferred_reads() {
  std::vector<DeferredReads> all = std::exchange(deferred_, {});
  const uint32_t* offsets = deferred_offsets_.data();
  for (const auto& [kind, shift, lanes] : all) {
    Sweep sweep(*this, *workgroup_history_, kind);
    const uint32_t first = lanes.subgroup * subgroup_size_;
    for (const uint32_t lane : EachLane{sweep.touch_quietly(lanes.mask, first, offsets, shift)})
      sweep.touch({first + lane, uint64_t{offsets[lane]} + shift});
    offsets += subgroup_size_;
  }
  all.clear();
  deferred_ = std::move(all);
}

RaceDetector::Sweep::Sweep(RaceDetector& detector, History& history, const AccessKind& kind)
    : detector_(detector), history_(history), kind_{kind.instruction, kind.size, kind.writes} {
  constexpr uint32_t kRowsOfWrites = 0xf0;
  constexpr uint32_t kRowsOfAtomics = 0xcc;
  const Sites& sites = detector.sites_;
  const Site& site = sites[kind.instruction];
  const Order& order = detector.order_;
  const bool is_local = history.memory == Memory::Workgroup;
  observes_ = site.observes;
  publishes_ = kind.writes && sites.has_observer && (site.is_atomic || site.is_volatile);
  if (is_local || observes_ || publishes_) detector.record_deferred_reads();
  if (is_local && kind.writes) detector.last_workgroup_write_ = order.now();

  row_ = (kind.writes ? History::kWrites : 0) | (site.is_atomic ? History::kAtomic : 0);
  checked_rows_ = kind.writes ? ~0U : kRowsOfWrites;
  const Scope all_who_share = is_local ? Scope::Workgroup : Scope::Device;
  if (site.is_atomic && sites.least_atomic_scope(history.memory) >= all_who_share)
    checked_rows_ &= ~kRowsOfAtomics;
  first_agent_ = static_cast<uint32_t>(order.agent(0));
  index_mask_ = order.index_mask();
  // An empty cell has the time 0. No barrier orders a private access.
  const bool may_be_private = !is_local && sites.has_private_access;
  near_limit_ = may_be_private ? 1 : std::max(order.settled(history.memory), 1U);
  far_limit_ = is_local ? UINT32_MAX : 1;
  now_ = order.now();
  asks_order_ = may_be_private || observes_ || order.has_clocks();
}

// What the loop reads is copied first, as each of its stores might otherwise have changed it.
LaneMask RaceDetector::Sweep::touch_quietly(LaneMask lanes, uint32_t first, const uint32_t* offsets,
                                            uint32_t shift) {
  if (publishes_ || asks_order_ || !std::has_single_bit(kind_.size)) return lanes;
  const Sweep rules = *this;
  const uint32_t cell_shift = std::countr_zero(kind_.size);
  // A misaligned offset is in no page, by this mask.
  const size_t page_bits = ~size_t{History::kPageBytes - 1} | (kind_.size - 1);
  size_t page_start = SIZE_MAX;
  std::array<const Access*, History::kRows> others{};
  size_t other_count = 0;
  Access* firsts = nullptr;
  Access* latests = nullptr;
  const bool meets_own_row = (checked_rows_ >> row_ & 1) != 0;
  for (const uint32_t lane : EachLane{lanes}) {
    const size_t offset = size_t{offsets[lane]} + shift;
    if ((offset & page_bits) != page_start) [[unlikely]] {
      History::Page& page = history_.page_for(offset, offset + kind_.size);
      if (page.shift != cell_shift) return lanes & ~lanes_below(lane);
      page_start = offset & page_bits;
      firsts = history_.row(page, row_);
      latests = page.rows[row_ | History::kLatest].get();
      other_count = 0;
      for (uint32_t rows = page.present & checked_rows_ & ~(1U << row_); rows != 0;
           rows &= rows - 1)
        others[other_count++] = page.rows[std::countr_zero(rows)].get();
    }
    const size_t cell = offset % History::kPageBytes >> cell_shift;
    const Agent self{rules.first_agent_ + first + lane};
    Access* const row = rules.is_harmless(firsts[cell], self) ? firsts : latests;
    bool is_quiet = row == firsts || (row != nullptr && !meets_own_row);
    for (size_t i = 0; i < other_count; ++i) is_quiet &= rules.is_harmless(others[i][cell], self);
    if (!is_quiet) [[unlikely]]
      return lanes & ~lanes_below(lane);
    row[cell] = {rules.kind_.instruction, self, rules.now_};
  }
  return 0;
}

void RaceDetector::Sweep::observe(const RangeAccess& access) {
  detector_.order_.read_atomically(access.held, access.index, detector_.sites_[kind_.instruction],
                                   kind_.writes);
}

void RaceDetector::Sweep::publish(const RangeAccess& access) {
  Order& order = detector_.order_;
  order.write_atomically(access.held, history_.memory, access.index,
                         detector_.sites_[kind_.instruction]);
  now_ = order.now();
  if (history_.memory == Memory::Workgroup) detector_.last_workgroup_write_ = now_;
}

void RaceDetector::judge(Memory memory, const Access& earlier, bool earlier_writes,
                         spirv::InstructionId instruction, const RangeAccess& access,
                         uint64_t offset, uint32_t size) {
  if (race_) return;
  using enum Race::Cause;
  const Site& before = sites_[earlier.instruction];
  const Site& now = sites_[instruction];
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
