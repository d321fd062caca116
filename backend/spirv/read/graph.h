// The order and dominators of a directed graph, for every analysis of SPIR-V that is read back.
// Nothing recurses, as a function may be one chain of 100,000 blocks.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "frontend/base/id.h"

namespace gpuc::spirv {

/// For each node, the nodes at the other end of its edges.
template <class Node>
using Edges = Store<Node, std::vector<Node>>;

/// The nodes that `entry` reaches. Each comes before its successors, but for edges that close a
/// cycle, and what only a first successor reaches comes before the second.
template <class Node>
std::vector<Node> reverse_postorder(const Edges<Node>& successors, Node entry) {
  std::vector<Node> order;
  Store<Node, bool> seen(successors.size(), false);
  std::vector<std::pair<Node, size_t>> path = {{entry, successors[entry].size()}};
  seen[entry] = true;
  while (!path.empty()) {
    auto& [node, left] = path.back();
    if (left == 0) {
      order.push_back(node);
      path.pop_back();
    } else if (const Node next = successors[node][--left]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, successors[next].size());
    }
  }
  std::ranges::reverse(order);
  return order;
}

/// A node dominates another if every path from the entry to that one passes it.
template <class Node>
class Dominators {
 public:
  Dominators(const Edges<Node>& successors, Node entry)
      : order_(reverse_postorder(successors, entry)),
        predecessors_(successors.size()),
        nodes_(successors.size()) {
    for (uint32_t rank = 0; rank < order_.size(); ++rank) {
      nodes_[order_[rank]].rank = rank;
      for (const Node next : successors[order_[rank]]) predecessors_[next].push_back(order_[rank]);
    }
    while (refine_parents()) {
    }
    number_subtrees();
  }

  /// The reachable nodes in reverse postorder, and a node's place among them.
  const std::vector<Node>& order() const { return order_; }
  uint32_t rank(Node node) const { return nodes_[node].rank; }
  bool reachable(Node node) const { return rank(node) != kUnreached; }
  /// The reachable ones, in order.
  const std::vector<Node>& predecessors(Node node) const { return predecessors_[node]; }
  /// Whether an edge between reachable nodes closes a cycle.
  bool goes_back(Node from, Node to) const { return rank(to) <= rank(from); }

  /// The nearest other node that dominates it. None for the entry.
  Node parent(Node node) const { return nodes_[node].parent; }
  /// How many nodes it dominates, itself included.
  uint32_t weight(Node node) const { return nodes_[node].weight; }
  /// False if either is unreachable.
  bool dominates(Node above, Node below) const {
    return reachable(below) && nodes_[below].first - nodes_[above].first < weight(above);
  }

 private:
  static constexpr uint32_t kUnreached = UINT32_MAX;
  struct Info {
    uint32_t rank = kUnreached;
    Node parent;
    /// Those that it dominates have the numbers `[first, first + weight)`.
    uint32_t first = 0;
    uint32_t weight = 0;
  };

  /// One pass of Cooper, Harvey and Kennedy's algorithm. Returns whether anything changed.
  bool refine_parents() {
    bool changed = false;
    for (const Node node : std::span(order_).subspan(1)) {
      Node common;
      // Latest first, so that the many exits of one chain climb it once between them.
      for (auto from = predecessors_[node].rbegin(); from != predecessors_[node].rend(); ++from) {
        if (*from != order_[0] && !parent(*from)) continue;
        common = common ? meet(common, *from) : *from;
      }
      changed |= std::exchange(nodes_[node].parent, common) != common;
    }
    return changed;
  }

  Node meet(Node a, Node b) const {
    while (a != b) {
      if (rank(a) < rank(b)) std::swap(a, b);
      a = parent(a);
    }
    return a;
  }

  void number_subtrees() {
    for (auto node = order_.rbegin(); node != order_.rend(); ++node) {
      ++nodes_[*node].weight;
      if (parent(*node)) nodes_[parent(*node)].weight += weight(*node);
    }
    Store<Node, uint32_t> taken(nodes_.size(), 1);
    for (const Node node : std::span(order_).subspan(1)) {
      nodes_[node].first = nodes_[parent(node)].first + taken[parent(node)];
      taken[parent(node)] += weight(node);
    }
  }

  std::vector<Node> order_;
  Edges<Node> predecessors_;
  Store<Node, Info> nodes_;
};

}  // namespace gpuc::spirv
