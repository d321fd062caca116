// What Vulkan's memory model makes of each instruction, read once from the module: the scope and
// semantics of a barrier or an atomic, and whether other workgroups can see a plain access.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include "backend/spirv/read/module.h"

namespace gpuc::sim {

/// Semantics name each of these on its own.
enum class Memory : uint8_t { Buffer, Image, Workgroup };
inline constexpr std::array kMemories = {Memory::Buffer, Memory::Image, Memory::Workgroup};

struct Memories {
  uint8_t bits = 0;

  bool has(Memory memory) const { return (bits >> static_cast<int>(memory) & 1) != 0; }
  void add(Memory memory) { bits |= 1 << static_cast<int>(memory); }
};

/// Each holds the one before it. A run has one queue, so the queue family is the device.
enum class Scope : uint8_t { Invocation, Subgroup, Workgroup, Device };

struct Site {
  /// A plain access has the scope of its invocation.
  Scope scope = Scope::Invocation;
  Memories releases;
  Memories acquires;
  /// What a compare-exchange acquires when it fails.
  Memories acquires_if_unequal;
  bool is_atomic = false;
  /// It is an atomic store, which unlike an update drops what was released there before.
  bool overwrites = false;
  /// It is an atomic whose result is used, or a volatile load. No other can wait for anything.
  bool observes = false;
  /// It is an atomic on integers that is not observed, and whose updates commute.
  bool tallies = false;
  /// GLSL polls a flag in a buffer by volatile loads, and sets it by a volatile store.
  bool is_volatile = false;
  /// Whether the access passes the caches that one workgroup has to itself.
  bool is_coherent = true;
  /// The module has the Vulkan memory model, and says that nothing orders this access.
  bool is_private = false;
};

class Sites {
 public:
  Sites() = default;
  explicit Sites(const spirv::Module& module);

  const Site& operator[](spirv::InstructionId instruction) const {
    return sites_[instruction.index];
  }
  /// Nothing can race in a buffer or an image that no instruction stores to.
  bool may_store_to(uint32_t variable) const { return stored_.contains(variable); }

  /// The narrowest scope of any atomic on that kind of memory.
  Scope least_atomic_scope(Memory memory) const {
    return atomic_scopes_[static_cast<size_t>(memory)];
  }

  bool stores_by_address = false;
  bool has_atomics = false;
  bool has_observer = false;
  bool has_private_access = false;

 private:
  friend class SiteReader;

  std::vector<Site> sites_;
  std::set<uint32_t> stored_;
  std::array<Scope, kMemories.size()> atomic_scopes_ = {Scope::Device, Scope::Device,
                                                        Scope::Device};
};

/// The instruction that a pointer or an image comes from, through access chains and copies: most
/// often a variable or a parameter.
const spirv::Instruction& root_of(const spirv::Module& module, uint32_t id);

}  // namespace gpuc::sim
