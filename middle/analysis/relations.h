// What the branches and checks on the way to a place in a function have established there.
//
//     if i < n && d != 0 { here }        i + 1 <= n,  n >= i + 1,  d != 0,  and both are true
#pragma once

#include <unordered_map>
#include <vector>

#include "middle/analysis/terms.h"
#include "middle/mir/graph.h"

namespace gpuc::mir {

/// A moment in a function: before an instruction, or on an edge that leaves a block.
struct Point {
  static constexpr uint32_t kEnd = UINT32_MAX - 2;
  static constexpr uint32_t kTrueEdge = UINT32_MAX - 1;
  static constexpr uint32_t kFalseEdge = UINT32_MAX;

  FunctionId function;
  BlockId block;
  uint32_t position = 0;

  auto operator<=>(const Point&) const = default;
};

/// Something that holds of a term from a point onwards, wherever that point dominates.
struct Relation {
  enum class Kind : uint8_t {
    AtMost,   ///< the term + `gap` <= `other`
    AtLeast,  ///< the term >= `other` + `gap`
    Differs,  ///< the term != `other`
    IsTrue,
    IsFalse,
  };
  Kind kind;
  uint8_t gap;
  TermId other;
  Point from;
};

/// Whether a check's condition may be relied on after it. It may not in an invocation that goes on
/// in step after a panic.
enum class Checks : uint8_t { Hold, MayFail };

class Relations {
 public:
  Relations(const Module& module, FunctionId function, Terms& terms, Checks checks);

  /// Some of the relations of a term at a point, nearest first. Their number is bounded.
  std::vector<Relation> of(TermId term, Point at) const;
  /// The point on the way from a block to one of its targets.
  Point edge(BlockId from, BlockId to) const;

  const Predecessors predecessors;
  const Dominance dominance;

 private:
  void assume_edge(BlockId from, BlockId to, Point at);
  void assume(TermId condition, bool holds, Point at);
  void assume_phi(ValueId phi, bool holds, Point at);
  void order(TermId lesser, uint8_t gap, TermId greater, Point at);
  void add(TermId term, const Relation& relation);

  FunctionId id_;
  const Function& function_;
  Terms& terms_;
  /// Each list is in the order of its points.
  std::unordered_map<TermId, std::vector<Relation>> relations_;
  /// How many more conditions the present branch or check may be taken apart into.
  int fuel_ = 0;
};

}  // namespace gpuc::mir
