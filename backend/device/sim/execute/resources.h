// The buffers and images of one run, by descriptor.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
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

struct Resource {
  /// Of a buffer, or of level 0 of a storage image.
  std::span<uint32_t> words;
  const run::Image* image = nullptr;
  bool is_writable = false;
  /// For each word, if they are recorded.
  std::span<Writer> writers;
  /// For each word, while several threads run: who has used it, and how.
  std::vector<std::atomic<uint8_t>> claims;

  void claim(size_t word, uint32_t thread, bool writes) {
    if (!claims.empty()) contend(word, thread, writes);
  }

 private:
  void contend(size_t word, uint32_t thread, bool writes);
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
  /// "`lights` (set 0, binding 2)".
  std::string name(uint32_t descriptor) const;

  void begin_claims();

 private:
  void bind_buffers(const Binding& binding, Outcome& outcome);
  void bind_images(const Binding& binding, const run::Job& job, Outcome& outcome);
  void bind(run::Slot slot, Resource& resource);

  const Code& code_;
  std::map<run::Slot, Resource> buffers_;
  std::map<run::Slot, Resource> images_;
  run::Words push_words_;
  Resource push_constants_;
  std::vector<std::vector<Resource*>> by_binding_;
};

}  // namespace gpuc::sim
