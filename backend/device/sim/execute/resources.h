// The memory of one run: its buffers and images, by descriptor or by device address.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/device/sim/code.h"
#include "backend/device/sim/simulator.h"

namespace gpuc::sim {

/// Thrown when one thread touches a word that another has written, or writes one that another has
/// read. The result could then depend on their timing, so the run begins again on one thread.
struct Collision {};

/// Claims name a thread in seven bits, from 1.
inline constexpr uint32_t kMaxThreads = 126;

/// A buffer, an image, or the memory of one workgroup.
struct Resource {
  /// "the buffer `lights` (set 0, binding 2)".
  std::string name;
  /// An image has those of level 0 here if it is a storage image, and otherwise none.
  std::span<std::byte> bytes;
  const run::Image* image = nullptr;
  bool is_writable = false;
  /// Whether any instruction may store to it.
  bool is_stored_to = false;
  /// Its place in `Worker::histories`, if it is watched for races.
  std::optional<uint32_t> history;
  /// A grain, as in `Code::buffer_grain`, has `1 << grain_shift` bytes.
  uint32_t grain_shift = 2;
  /// For each word, if they are recorded.
  std::span<Writer> writers;
  /// For each grain of workgroup memory, what left it undefined, if anything did.
  std::vector<InstructionId> causes;
  /// How many of those grains are undefined.
  size_t undefined_grains = 0;
  /// A byte for each grain, while several threads run: who has used it, and how.
  std::vector<std::atomic<uint64_t>> claims;
  /// While several threads run, they keep `Tallies` for it, and any other access is a collision.
  bool is_tallied = false;

  size_t grain_of(size_t offset) const { return offset >> grain_shift; }
  /// The grains that a range of bytes lies in.
  auto grains(size_t offset, uint32_t size) const {
    return std::views::iota(grain_of(offset), grain_of(offset + size - 1) + 1);
  }
  void claim(size_t offset, size_t size, uint32_t thread, bool writes) {
    if (!claims.empty()) contend(offset, size, thread, writes);
  }
  void set_cause(size_t grain, InstructionId cause) {
    undefined_grains += (cause ? 1 : 0) - (std::exchange(causes[grain], cause) ? 1 : 0);
  }

 private:
  void contend(size_t offset, size_t size, uint32_t thread, bool writes);
};

class Resources {
 public:
  /// Copies what the run may change into `outcome`. Throws a `Failure` for a descriptor that the
  /// code needs and the job lacks.
  Resources(const Code& code, const run::Job& job, bool record_writers, Outcome& outcome);

  /// Null for an element of an array that the job lacks.
  Resource* find(uint32_t descriptor) const {
    const std::vector<Resource*>& elements = by_binding_[descriptor / kDescriptorsInBinding];
    const uint32_t element = descriptor % kDescriptorsInBinding;
    return element < elements.size() ? elements[element] : nullptr;
  }
  /// The buffer that a device address is in or near, and the offset from its start. The buffer is
  /// null if there is none.
  std::pair<Resource*, int64_t> at_address(uint64_t address) const;
  /// "`lights` (set 0, binding 2)".
  std::string name(uint32_t descriptor) const;

  /// The buffers and images that the code may store to.
  std::vector<Resource*> stored_to();
  void begin_claims();

 private:
  void bind_buffers(const Binding& binding, Outcome& outcome);
  void bind_images(const Binding& binding, const run::Job& job, Outcome& outcome);
  Resource& buffer_at(run::Slot slot, Outcome& outcome);
  void give_addresses(const run::Job& job, Outcome& outcome);
  void bind(run::Slot slot, Resource& resource);

  const Code& code_;
  std::map<run::Slot, Resource> buffers_;
  std::map<run::Slot, Resource> images_;
  run::Words push_words_;
  Resource push_constants_;
  std::vector<std::vector<Resource*>> by_binding_;
  std::vector<Resource*> by_address_;
};

}  // namespace gpuc::sim
