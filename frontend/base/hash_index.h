// Finds interned things by their hashes. The things stay in their owner's store, so a look-up costs
// one slot of eight bytes, and an entry no allocation.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace gpuc {

/// `I` is an `Id`. In both functions, `is_it(id)` tells whether an id is that of the thing sought.
template <class I>
class HashIndex {
 public:
  /// None if it is not there.
  template <class IsIt>
  I find(uint32_t hash, IsIt is_it) const {
    return slots_[slot_of(hash, is_it)].id;
  }

  /// If it is not there, `make()` gives its id, and must not use this index.
  template <class IsIt, class Make>
  I intern(uint32_t hash, IsIt is_it, Make make) {
    Slot& slot = slots_[slot_of(hash, is_it)];
    if (slot.id) return slot.id;
    const I id = make();
    slot = {hash, id};
    if (++count_ * 2 > slots_.size()) grow();
    return id;
  }

  /// The other index has none of this one's things, and is left empty.
  void take_all(HashIndex& other) {
    for (const Slot& slot : std::exchange(other, {}).slots_) {
      if (slot.id) intern(slot.hash, [](I) { return false; }, [&] { return slot.id; });
    }
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    I id;
  };

  template <class IsIt>
  size_t slot_of(uint32_t hash, IsIt is_it) const {
    const size_t mask = slots_.size() - 1;
    size_t i = hash & mask;
    while (slots_[i].id && (slots_[i].hash != hash || !is_it(slots_[i].id))) i = (i + 1) & mask;
    return i;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.id) slots_[slot_of(slot.hash, [](I) { return false; })] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(256);  // a power of two, at most half full
  size_t count_ = 0;
};

}  // namespace gpuc
