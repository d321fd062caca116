// For the few lines that run for every node of a program, where the standard library's way is slow.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

namespace gpuc {

template <class T>
[[gnu::noinline]] void make_room(std::vector<T>& items, size_t more) {
  constexpr size_t kLeastBytes = 128;
  items.reserve(std::max({2 * items.size(), items.size() + more, kLeastBytes / sizeof(T)}));
}

/// So many can then be added without moving the others.
template <class T>
void reserve_more(std::vector<T>& items, size_t more) {
  if (items.capacity() - items.size() < more) make_room(items, more);
}

/// `push_back`, which then needs no address of the item: it goes from registers to its place.
template <class T>
[[gnu::always_inline]] inline void push(std::vector<T>& items, std::type_identity_t<T> item) {
  if (items.size() == items.capacity()) [[unlikely]] {
    make_room(items, 1);
  }
  if (items.size() == items.capacity()) __builtin_unreachable();
  if constexpr (std::is_trivially_copyable_v<T>) {
    items.push_back(std::as_const(item));
  } else {
    items.push_back(std::move(item));
  }
}

/// A walk of a tree goes through its store in order only roughly, which the processor cannot
/// foresee. It calls this with each node, to have those that come a little later in the cache.
template <class T>
void prefetch_after(const T& node) {
  constexpr size_t kBytesAhead = 2048;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the store
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(&node) + kBytesAhead));
}

/// `std::visit` as a switch, into which the cases are inlined. All give the same type.
template <class Visitor, class... Kinds>
[[gnu::always_inline]] inline auto visit_inline(const Visitor& visitor,
                                                const std::variant<Kinds...>& node) {
  decltype(visitor(std::get<0>(node))) result;
  const bool is_found = ((std::holds_alternative<Kinds>(node) &&
                          (result = visitor(*std::get_if<Kinds>(&node)), true)) ||
                         ...);
  if (!is_found) __builtin_unreachable();
  return result;
}

}  // namespace gpuc
