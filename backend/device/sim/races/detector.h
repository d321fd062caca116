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

/// What one invocation does to a range of bytes.
struct RangeAccess {
  spirv::InstructionId instruction;
  /// The invocation's index in its workgroup.
  uint32_t index;
  uint64_t offset;
  uint32_t size;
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

  /// Records an access, and gives the first race that it has, which is good until the next call.
  const Race* touch(History& history, const RangeAccess& access);

  const Order& order() const { return order_; }

 private:
  struct Passed {
    spirv::InstructionId barrier;
    Time time = 0;
  };

  void touch_cell(History& history, History::Page& page, const RangeAccess& access, uint64_t offset,
                  uint32_t kind);
  bool is_past(Memory memory, const Access& earlier) const;
  void judge(Memory memory, const Access& earlier, bool earlier_writes, const RangeAccess& access,
             uint64_t offset, uint32_t size);
  void explain(Race& race, Memory memory, uint32_t index) const;

  const Sites& sites_;
  uint32_t subgroup_size_;
  Order order_;
  /// The last control barrier of the workgroup, and of each subgroup alone.
  Passed passed_;
  std::vector<Passed> passed_by_subgroup_;
  std::optional<Race> race_;
};

}  // namespace gpuc::sim
