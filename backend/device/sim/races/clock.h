// A vector clock over all the invocations of a run. A chain of workgroups, each of which learns
// what the last one knew, would copy a plain one for ever. So a clock is a trie whose nodes never
// change, and two clocks that have a past in common share it: a join costs only as much as they
// differ.
#pragma once

#include <cstdint>
#include <memory>

namespace gpuc::sim {

/// It counts the synchronisations of one workgroup, from 1.
using Time = uint32_t;

class Clock {
 public:
  Clock() = default;
  Clock(uint64_t key, Time time);

  /// It is 0 for a key that the clock lacks.
  Time operator[](uint64_t key) const;
  /// Takes the later time for each key.
  Clock& operator|=(const Clock& other);

  explicit operator bool() const { return root_ != nullptr; }
  /// Equal clocks that were made apart may compare as different.
  bool operator==(const Clock&) const = default;

 private:
  struct Node;
  using Link = std::shared_ptr<const Node>;
  static Link join(const Link& a, const Link& b);

  Link root_;
};

}  // namespace gpuc::sim
