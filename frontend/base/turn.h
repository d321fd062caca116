// The work on a function may be attempted *ahead* of its turn, on any thread, while the tables of
// the compilation stand still (frontend/values/ahead.h). An attempt may read the tables, and intern
// types and constants. Whatever else would change one does one of these:
//
//     need_turn();                           // gives the attempt up
//     in_turn([=] { list.push_back(x); });   // leaves the change for later
//     PerThread<T> scratch;                  // is the thread's own
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

namespace gpuc {

inline constexpr uint32_t kMostThreads = 64;

using Changes = std::vector<std::function<void()>>;

struct Attempt {
  /// It counts from 1.
  uint32_t thread;
  std::mutex& interning;
  Changes changes = {};
};

/// It is null unless this thread is working ahead.
inline thread_local constinit Attempt* current_attempt = nullptr;

inline bool is_ahead() { return current_attempt != nullptr; }

struct NeedsTurn {};

inline void need_turn() {
  if (is_ahead()) throw NeedsTurn();
}

template <class Change>
void in_turn(Change change) {
  if (is_ahead()) {
    current_attempt->changes.emplace_back(std::move(change));
  } else {
    change();
  }
}

/// `map[key]`, where only the work in turn may add the key.
template <class Map>
Map::mapped_type& entry_for(Map& map, const typename Map::key_type& key) {
  if (const auto found = map.find(key); found != map.end()) return found->second;
  need_turn();
  return map[key];
}

/// Keeps the other threads that work ahead from interning anything meanwhile.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_interning() {
  return is_ahead() ? std::unique_lock(current_attempt->interning) : std::unique_lock<std::mutex>();
}

/// One for the work in turn, and one for each thread that works ahead. An attempt that was given up
/// leaves its own as it stood.
template <class T>
class PerThread {
 public:
  T& operator*() { return slots_[is_ahead() ? current_attempt->thread : 0].value; }
  T* operator->() { return &**this; }

 private:
  /// No two share a cache line.
  struct alignas(64) Slot {
    T value{};
  };
  std::array<Slot, 1 + kMostThreads> slots_;
};

}  // namespace gpuc
