// Finds two accesses to a word of workgroup memory that nothing orders, of which one writes.
//
// Time moves on at each synchronisation. All that came before the last workgroup barrier is ordered
// for everyone. Since then, an invocation knows of another's accesses only up to the time in its
// clock, which subgroup barriers and releasing atomics pass on. Few shaders use either, so most
// clocks are null. A word remembers two reads and two writes: enough to find nearly every race, and
// forgetting can never invent one.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend/spirv/read/module.h"

namespace gpuc::sim {

struct Access {
  spirv::InstructionId instruction;
  /// Its index in the workgroup.
  uint16_t invocation = 0;
  bool writes = false;
  bool is_atomic = false;
  uint64_t time = 0;
};

class RaceDetector {
 public:
  RaceDetector(size_t words, uint32_t invocations);

  /// Records an access, and gives an earlier one that it races with. Invocations may all store the
  /// same value, as to a flag, so a write that `keeps_value` does not race with other writes.
  std::optional<Access> touch(uint32_t word, Access access, bool keeps_value);

  /// Also the start of a workgroup.
  void workgroup_barrier();
  void subgroup_barrier(std::span<const uint32_t> invocations);
  /// Makes the invocation's atomics release until the next workgroup barrier.
  void memory_barrier(uint32_t invocation);
  /// Every atomic acquires, which errs on the side of silence.
  void atomic(const void* location, uint32_t invocation, bool releases);

 private:
  /// For each invocation, the time before which its accesses are ordered.
  using Times = std::vector<uint64_t>;
  using Clock = std::shared_ptr<const Times>;
  /// The first that is still unordered, and the latest by another invocation.
  using History = std::array<Access, 2>;
  struct Word {
    History reads;
    History writes;
  };

  bool is_ordered(const Access& earlier, uint32_t invocation) const;
  void remember(History& history, const Access& access) const;
  Times later_of(const Clock& a, const Clock& b) const;

  std::vector<Word> words_;
  std::vector<Clock> clocks_;
  std::vector<uint64_t> fence_times_;
  std::unordered_map<const void*, Clock> released_;
  bool has_clocks_ = false;
  uint64_t now_ = 1;
  uint64_t barrier_time_ = 1;
};

}  // namespace gpuc::sim
