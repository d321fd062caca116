// The one way to memory that invocations share. Every load, store and atomic on a buffer, a storage
// image or workgroup memory finds its `Place` here, and passes `reach` before it copies a byte.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/device/sim/code.h"
#include "backend/device/sim/execute/resources.h"
#include "backend/device/sim/execute/subgroup.h"

namespace gpuc::sim {

/// Finds each lane's buffer or image. The lanes mostly share one, so the last is remembered.
class Resolver {
 public:
  Resolver(Subgroup& subgroup, Reg descriptor)
      : subgroup_(subgroup), descriptors_(subgroup[descriptor]) {}

  /// Null only for a helper: for another lane, a descriptor that the job lacks is a fault.
  Resource* operator()(uint32_t lane) {
    if (resource_ == nullptr || descriptors_[lane] != descriptor_) look_up(lane);
    return resource_;
  }

 private:
  void look_up(uint32_t lane);

  Subgroup& subgroup_;
  const uint32_t* descriptors_;
  uint32_t descriptor_ = 0;
  Resource* resource_ = nullptr;
};

struct Place {
  /// Null where an index was out of range, and for a helper whose address leads nowhere.
  Resource* memory;
  /// In bytes. It may be outside the memory, and a device address may make it negative.
  int64_t offset;
};

/// Finds where an address points in each lane.
class Locator {
 public:
  /// An index that was out of range is reported here, unless the address is only to be read.
  Locator(Subgroup& subgroup, const Address& address, bool only_reads = false);

  Place operator()(uint32_t lane) {
    if (lost_ != 0 && has_lane(lost_, lane)) return {};
    if (address_.space == Space::Device) return by_device_address(lane);
    return {workgroup_ != nullptr ? workgroup_ : resolve_(lane), offsets_[lane]};
  }
  /// What is to blame where a read finds nothing: an index, or else the read itself.
  InstructionId cause_of_miss(uint32_t lane) const {
    const std::array regs = {address_.offset, address_.descriptor};
    return has_lane(lost_, lane) ? subgroup_.cause(regs, lane) : subgroup_.instruction;
  }

 private:
  Place by_device_address(uint32_t lane);

  Subgroup& subgroup_;
  Address address_;
  const uint32_t* offsets_;
  Resource* workgroup_;
  LaneMask lost_;
  Resolver resolve_;
};

/// What one lane does to a range of bytes.
struct Touch {
  uint32_t bytes;
  /// What it puts there. Null for a read, and for an atomic that stores nothing.
  const void* stored = nullptr;
  bool is_atomic = false;
};

/// Whether the bytes are inside their memory. If not, it is a fault for all but a helper, though a
/// plain read is one only if its value is used.
bool is_inside(Subgroup& subgroup, uint32_t lane, Place place, const Touch& touch);

/// Checks an access for its bounds, for races and against other threads, and gives its first byte.
/// That is null if the access is to be left out. It must come before a store changes the bytes.
std::byte* reach(Subgroup& subgroup, uint32_t lane, Place place, const Touch& touch);

/// What left any of these bytes undefined, if anything did. A buffer knows only from its writers.
InstructionId undefined_by(Place place, uint32_t bytes);
/// What to blame for reading bytes that `cause` left undefined: the read, if they were never set.
InstructionId undefined_read(Subgroup& subgroup, uint32_t lane, Place place, InstructionId cause);

/// Notes who stored a scalar, or a word of one. `cause` is set if it is undefined.
void note_written(Subgroup& subgroup, uint32_t lane, Place place, uint32_t bytes,
                  InstructionId cause);

}  // namespace gpuc::sim
