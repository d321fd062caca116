// Finds two accesses to the same bytes, of which one writes, that nothing orders. It knows memory
// only as ranges of bytes, and the shader only as its `Sites`. Each thread has a detector of its
// own, which sees the workgroups of that thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/device/sim/races/history.h"
#include "backend/device/sim/races/order.h"
#include "backend/device/sim/races/sites.h"

namespace gpuc::sim {

struct Race {
  enum class Cause : uint8_t {
    NoBarrier,
    /// `barrier` stands between the two, but does not name their memory.
    OtherMemory,
    /// `barrier` stands between the two, but its scope does not hold both.
    NarrowBarrier,
    OtherWorkgroup,
    /// The earlier was released, and an atomic read that, but nothing acquired it.
    NoAcquire,
    /// Both are atomic, but the scope of one does not hold the other.
    NarrowAtomic,
    /// In these two the accesses are ordered, but one of them takes no part in that order.
    NotCoherent,
    Private,
  };
  Cause cause;
  uint64_t offset;
  Access earlier;
  bool earlier_writes;
  spirv::InstructionId barrier;
};

/// One instruction's accesses to one memory, which have the same size.
struct AccessKind {
  spirv::InstructionId instruction;
  uint32_t size;
  bool writes;
};

/// What one invocation does to a range of bytes.
struct RangeAccess {
  /// The invocation's index in its workgroup.
  uint32_t index;
  uint64_t offset;
  /// The bytes as they still are, and what is about to be put there, which is null for a read.
  const std::byte* held;
  const std::byte* stored;
};

class RaceDetector {
 public:
  RaceDetector(const Sites& sites, uint32_t workgroup_size, uint32_t subgroup_size,
               Memories watched);

  void begin_workgroup(uint64_t number);
  /// A memory barrier, or if it `waits` a control barrier of the subgroup.
  void fence(Lanes lanes, spirv::InstructionId instruction, bool waits);
  void workgroup_barrier(spirv::InstructionId instruction);

  class Sweep;
  /// While nothing has been written to workgroup memory since a barrier, a read can race only with
  /// a later write, and mostly another barrier comes first. So the reads of these lanes are only
  /// put in a list, which that barrier empties. The result is false if they must be swept now.
  bool defer_reads(History& history, const AccessKind& kind, const Lanes& lanes,
                   const uint32_t* offsets, uint32_t shift);

  const Order& order() const { return order_; }

 private:
  struct Passed {
    spirv::InstructionId barrier;
    Time time = 0;
  };

  struct DeferredReads {
    AccessKind kind;
    /// Each lane's offset is this much more than its word of `deferred_offsets_`.
    uint32_t shift;
    Lanes lanes;
  };

  /// It must come before the order changes, and before anything else touches workgroup memory.
  void record_deferred_reads() {
    if (!deferred_.empty()) sweep_deferred_reads();
  }
  void sweep_deferred_reads();
  void judge(Memory memory, const Access& earlier, bool earlier_writes,
             spirv::InstructionId instruction, const RangeAccess& access, uint64_t offset,
             uint32_t size);
  void explain(Race& race, Memory memory, uint32_t index) const;

  const Sites& sites_;
  uint32_t subgroup_size_;
  Order order_;
  /// The last control barrier of the workgroup, and of each subgroup alone.
  Passed passed_;
  std::vector<Passed> passed_by_subgroup_;
  std::optional<Race> race_;

  /// When this workgroup last wrote to its own memory, or 0.
  Time last_workgroup_write_ = 0;
  History* workgroup_history_ = nullptr;
  std::vector<DeferredReads> deferred_;
  /// A subgroup's worth of words for each of those.
  std::vector<uint32_t> deferred_offsets_;
};

/// Records the accesses that the lanes of a subgroup make in one step. What is the same for them
/// all is worked out once. The order may not change while it lives, but by its own accesses.
class RaceDetector::Sweep {
 public:
  Sweep(RaceDetector& detector, History& history, const AccessKind& kind);

  /// Records an access, and gives the first race that it has, which is good until the next call.
  [[gnu::always_inline]] const Race* touch(const RangeAccess& access) {
    if (observes_) observe(access);
    bool has_judged = false;
    for (uint64_t offset = access.offset, end = offset + kind_.size; offset < end;) {
      History::Page& page = history_.page_for(offset, end);
      touch_cell(page, access, offset, has_judged);
      offset += 1U << page.shift;
    }
    if (publishes_) publish(access);
    return has_judged && detector_.race_ ? &*detector_.race_ : nullptr;
  }

  /// Records the accesses of these lanes from the lowest up, for as long as each is one cell and
  /// meets nothing that it could race with. The result is the lanes that are left. `first` is the
  /// index of lane 0, and each offset is `shift` more than its word of `offsets`.
  LaneMask touch_quietly(LaneMask lanes, uint32_t first, const uint32_t* offsets, uint32_t shift);

 private:
  /// Whether it is the invocation's own, or nothing in the workgroup can race with it any more.
  bool is_harmless(const Access& earlier, Agent self) const {
    const bool is_near = static_cast<uint32_t>(earlier.agent) - first_agent_ <= index_mask_;
    return earlier.time < (is_near ? near_limit_ : far_limit_) || earlier.agent == self;
  }

  [[gnu::always_inline]] void touch_cell(History::Page& page, const RangeAccess& access,
                                         uint64_t offset, bool& has_judged) {
    const Agent self{first_agent_ + access.index};
    const size_t cell = offset % History::kPageBytes >> page.shift;
    for (uint32_t rows = page.present & checked_rows_; rows != 0; rows &= rows - 1) {
      const uint32_t row = std::countr_zero(rows);
      const Access& earlier = page.rows[row][cell];
      if (is_harmless(earlier, self)) [[likely]]
        continue;
      if (!std::exchange(has_judged, true)) detector_.race_.reset();
      detector_.judge(history_.memory, earlier, (row & History::kWrites) != 0, kind_.instruction,
                      access, offset, 1U << page.shift);
    }
    Access& first = history_.row(page, row_)[cell];
    const bool replaces_first =
        is_harmless(first, self) ||
        (asks_order_ &&
         detector_.order_.precedes(history_.memory, first.agent, first.time, access.index));
    (replaces_first ? first : history_.row(page, row_ | History::kLatest)[cell]) = {
        kind_.instruction, self, now_};
  }

  void observe(const RangeAccess& access);
  void publish(const RangeAccess& access);

  RaceDetector& detector_;
  History& history_;
  AccessKind kind_;
  /// The row of these accesses, and a bit for each row that they may race with.
  uint32_t row_;
  uint32_t checked_rows_;
  uint32_t first_agent_;
  uint32_t index_mask_;
  /// Accesses before these times are past: those of this workgroup, and those of others.
  Time near_limit_;
  Time far_limit_;
  Time now_;
  bool asks_order_;
  bool observes_;
  bool publishes_;
};

}  // namespace gpuc::sim
