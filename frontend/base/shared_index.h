// A `HashIndex` into which threads that work ahead may intern too. What they find takes no lock.
//
// They read the owner's stores while one of them adds to those, so the owner reserves room first,
// and an attempt that finds none left is given up. Which thread comes first decides the ids, so
// nothing that a user sees may follow from their order.
#pragma once

#include "frontend/base/hash_index.h"
#include "frontend/base/turn.h"

namespace gpuc {

template <class I>
class SharedIndex {
 public:
  /// A new thing takes `size` of the room.
  template <class IsIt, class Make>
  I intern(uint32_t hash, size_t size, IsIt is_it, Make make) {
    if (const I known = settled_.find(hash, is_it)) return known;
    const auto lock = lock_interning();
    return (is_ahead() ? recent_ : settled_).intern(hash, is_it, [&] {
      if (size > room_) need_turn();
      if (is_ahead()) room_ -= size;
      return make();
    });
  }

  void share(size_t room) { room_ = room; }
  /// Once the threads have ended.
  void settle() { settled_.take_all(recent_); }

 private:
  HashIndex<I> settled_;
  HashIndex<I> recent_;
  size_t room_ = 0;
};

}  // namespace gpuc
