// Which accesses happen before which, by Vulkan's memory model. Each kind of memory has an order of
// its own, as a barrier or an atomic orders only what its semantics name:
//
//     write ... release --- a control barrier ----------------> ... read
//     write ... release ... atomic write ---> atomic read ... acquire ... read
//
// Nearly always a workgroup barrier releases the memory itself, and one comparison with its time
// decides. All else is in clocks, which stay empty in a shader that has no fence.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "backend/device/sim/execute/lanes.h"
#include "backend/device/sim/races/clock.h"
#include "backend/device/sim/races/sites.h"

namespace gpuc::sim {

/// An invocation of the run. Its low bits are its index in its workgroup, and the rest are the
/// workgroup's number. In the other stages each subgroup counts as a workgroup.
enum class Agent : uint32_t {};

/// Some lanes of a subgroup of the workgroup that is running.
struct Lanes {
  uint32_t subgroup;
  LaneMask mask;
};

class Order {
 public:
  /// Only the order of the `watched` memories is kept.
  Order(uint32_t workgroup_size, uint32_t subgroup_size, Memories watched);

  void begin_workgroup(uint64_t number);
  void memory_barrier(Lanes lanes, const Site& site);
  void subgroup_barrier(Lanes lanes, const Site& site);
  void workgroup_barrier(const Site& site);
  /// An atomic reads and acquires, then accesses its location, then releases and writes.
  void read_atomically(const void* location, uint32_t index, const Site& site, bool stores);
  void write_atomically(const void* location, Memory home, uint32_t index, const Site& site);

  Time now() const { return now_; }
  /// Until a fence or an atomic has told some lanes more, only workgroup barriers order anything.
  bool has_clocks() const { return has_clocks_; }
  /// A workgroup barrier has ordered all of the present workgroup's accesses before this time.
  Time settled(Memory memory) const { return shared_[static_cast<size_t>(memory)].settled; }
  uint32_t index_mask() const { return index_mask_; }
  Agent agent(uint32_t index) const { return Agent{first_agent_ + index}; }
  uint32_t index_of(Agent agent) const { return static_cast<uint32_t>(agent) & index_mask_; }
  /// How many workgroups before the present one the agent's came.
  uint32_t workgroups_since(Agent agent) const {
    return (first_agent_ - (static_cast<uint32_t>(agent) & ~index_mask_)) >>
           std::popcount(index_mask_);
  }
  bool is_in_workgroup(Agent agent) const {
    return (static_cast<uint32_t>(agent) & ~index_mask_) == first_agent_;
  }
  /// The least scope that holds both that agent and this invocation of the workgroup.
  Scope distance(Agent agent, uint32_t index) const;

  /// Whether a workgroup barrier has ordered the access for the whole of the present workgroup.
  bool is_settled(Memory memory, Agent agent, Time time) const {
    return is_in_workgroup(agent) && time < shared_[static_cast<size_t>(memory)].settled;
  }
  /// Whether the access happens before what this invocation does now.
  bool precedes(Memory memory, Agent agent, Time time, uint32_t index) const;
  /// Whether it would, had the invocation acquired what its atomics have read.
  bool lacks_only_acquire(Memory memory, Agent agent, Time time, uint32_t index) const;

 private:
  /// What came with the values that atomics have read, for an acquire to take.
  struct Seen {
    Clock from_workgroup;
    Clock from_device;

    void add(const Seen& other);
    void give_to(Clock& known, Scope scope) const;
    bool operator==(const Seen&) const = default;
  };
  /// What some lanes knew at their last release, and its time, which is 0 if there was none.
  struct Release {
    Clock known;
    Time time = 0;
    bool operator==(const Release&) const = default;
  };
  struct Knowledge {
    Clock known;
    Seen seen;
    /// The last release to the subgroup, to the workgroup and to the device.
    std::array<Release, 3> released;

    const Release& release_to(Scope scope) const {
      return released[static_cast<size_t>(scope) - 1];
    }
    bool operator==(const Knowledge&) const = default;
  };
  /// Lanes that have come the same way know the same, so there is mostly one of these, or none.
  struct Party {
    LaneMask lanes;
    Knowledge knowledge;
  };
  using Parties = std::vector<Party>;
  /// The state of one kind of memory in the present workgroup.
  struct Shared {
    /// Each of its invocations knows of all their accesses before this time, and of `known`.
    Time settled = 0;
    Clock known;
    Seen seen;
    /// What was released to the device before a barrier, which any invocation may now publish.
    Clock released;
    std::vector<Parties> subgroups;
  };
  using Published = std::unordered_map<const void*, std::array<Clock, kMemories.size()>>;

  Shared& state_of(Memory memory) { return shared_[static_cast<size_t>(memory)]; }
  Lanes lane_of(uint32_t index) const {
    return {index / subgroup_size_, lane_bit(index % subgroup_size_)};
  }
  LaneMask all_lanes(uint32_t subgroup) const;
  const Knowledge& knowledge_of(const Shared& shared, uint32_t index) const;
  void update(Shared& shared, Lanes lanes, const auto& change);

  /// A clock has keys for single invocations, and for whole subgroups and workgroups.
  uint64_t key_of(Agent agent, Scope whole) const;
  bool covers(const Clock& clock, Agent agent, Time time) const;
  Clock known_to_all(const Shared& shared) const;
  Clock clock_of(const Release& release, Lanes lanes) const;
  void gather_at_barrier(Shared& shared, Memory memory, const Site& site);

  uint32_t workgroup_size_;
  uint32_t subgroup_size_;
  uint32_t index_mask_;
  std::vector<Memory> watched_;
  uint32_t first_agent_ = 0;
  Time now_ = 1;
  bool has_clocks_ = false;
  std::array<Shared, kMemories.size()> shared_;
  /// What is released at each location: by this workgroup, and by any to the whole device.
  Published to_workgroup_;
  Published to_device_;
};

}  // namespace gpuc::sim
