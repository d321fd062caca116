#include "backend/device/sim/races/clock.h"

#include <algorithm>
#include <array>
#include <bit>

namespace gpuc::sim {

/// All the keys below a node agree with `prefix` above `bit`, and that bit chooses the side. A leaf
/// has no bit, and its prefix is its key.
struct Clock::Node {
  uint64_t prefix;
  uint64_t bit;
  Time time;
  std::array<Link, 2> sides;

  static uint64_t above(uint64_t bit, uint64_t key) {
    return bit == 0 ? key : key & ~(2 * bit - 1);
  }
  size_t side_of(uint64_t key) const { return (key & bit) != 0 ? 1 : 0; }
};

Clock::Clock(uint64_t key, Time time) : root_(std::make_shared<const Node>(Node{key, 0, time})) {}

Time Clock::operator[](uint64_t key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->sides[node->side_of(key)].get();
  return node != nullptr && node->prefix == key ? node->time : 0;
}

Clock& Clock::operator|=(const Clock& other) {
  if (other.root_ && other.root_ != root_) root_ = join(root_, other.root_);
  return *this;
}

Clock::Link Clock::join(const Link& a, const Link& b) {
  if (!a || !b || a == b) return a ? a : b;
  // Where either would do, the same one is always taken, so that clocks come to share it.
  if (a->bit != b->bit ? a->bit < b->bit : b < a) return join(b, a);
  if (Node::above(a->bit, b->prefix) != a->prefix) {
    const uint64_t bit = std::bit_floor(a->prefix ^ b->prefix);
    Node parent{Node::above(bit, a->prefix), bit};
    parent.sides[parent.side_of(a->prefix)] = a;
    parent.sides[parent.side_of(b->prefix)] = b;
    return std::make_shared<const Node>(std::move(parent));
  }
  if (a->bit == 0) return a->time >= b->time ? a : b;
  std::array<Link, 2> sides = a->sides;
  if (a->bit == b->bit) {
    for (size_t i = 0; i < 2; ++i) sides[i] = join(sides[i], b->sides[i]);
  } else {
    Link& side = sides[a->side_of(b->prefix)];
    side = join(side, b);
  }
  if (sides == a->sides) return a;
  if (sides == b->sides) return b;
  return std::make_shared<const Node>(Node{a->prefix, a->bit, 0, std::move(sides)});
}

}  // namespace gpuc::sim
