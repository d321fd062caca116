// Every tree and graph in the compiler is a flat store of nodes that name each other by 32-bit id.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "frontend/base/hot.h"

namespace gpuc {

/// An index into one kind of store. A default id names nothing, and is false.
template <class Tag>
struct Id {
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t index = kNone;

  constexpr Id() = default;
  constexpr explicit Id(size_t i) : index(static_cast<uint32_t>(i)) {}
  constexpr explicit operator bool() const { return index != kNone; }
  constexpr auto operator<=>(const Id&) const = default;
};

/// The ids `[0, count)`, for a range-based `for`.
template <class I>
struct IdRange {
  struct Iterator {
    uint32_t index;
    I operator*() const { return I(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  uint32_t count;
  Iterator begin() const { return {0}; }
  Iterator end() const { return {count}; }
};

/// Nodes by id, or a side table for another store's nodes. `add` invalidates references.
template <class I, class T>
class Store {
 public:
  Store() = default;
  explicit Store(size_t count, const T& value = T()) : items_(count, value) {}

  [[gnu::always_inline]] I add(T item) {
    const I id(items_.size());
    push(items_, std::move(item));
    return id;
  }
  /// Adds a default item, for one that is quicker to fill in than to copy.
  T& add_blank() { return items_.emplace_back(); }
  decltype(auto) operator[](I id) { return items_[id.index]; }
  decltype(auto) operator[](I id) const { return items_[id.index]; }
  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }
  bool empty() const { return items_.empty(); }
  void resize(size_t count, const T& value = T()) { items_.resize(count, value); }
  void reserve(size_t count) { items_.reserve(count); }
  void reserve_more(size_t count) { gpuc::reserve_more(items_, count); }
  void clear() { items_.clear(); }
  IdRange<I> ids() const { return {size()}; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  std::vector<T> items_;
};

/// A run of items in a `ListPool`, so that a node with children needs no allocation of its own.
template <class T>
struct List {
  uint32_t first = 0;
  uint32_t size = 0;
  bool empty() const { return size == 0; }
};

/// `add` invalidates spans, and must not be given one into this pool.
template <class T>
class ListPool {
 public:
  List<T> add(std::span<const T> items) {
    const List<T> list{static_cast<uint32_t>(items_.size()), static_cast<uint32_t>(items.size())};
    for (const T& item : items) push(items_, item);
    return list;
  }
  List<T> add(std::initializer_list<T> items) { return add(std::span(items.begin(), items.end())); }
  std::span<T> operator[](List<T> list) { return {items_.data() + list.first, list.size}; }
  std::span<const T> operator[](List<T> list) const {
    return {items_.data() + list.first, list.size};
  }
  void reserve(size_t count) { items_.reserve(count); }
  void reserve_more(size_t count) { gpuc::reserve_more(items_, count); }
  /// The items of every list.
  std::span<T> all() { return items_; }

 private:
  std::vector<T> items_;
};

/// Joins lambdas into a visitor for `std::visit`.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace gpuc

template <class Tag>
struct std::hash<gpuc::Id<Tag>> {
  size_t operator()(gpuc::Id<Tag> id) const noexcept { return id.index; }
};
