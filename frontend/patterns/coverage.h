// Which of a list of patterns can be the first to match, and which value none of them matches.
//
// A value is taken as a fixed set of scalars, its columns, and a pattern is a set of
// boxes in that space: `(0..=9, true | false)` is one box that bounds only its first column.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "frontend/base/id.h"

namespace gpuc {

using ColumnId = Id<struct ColumnTag>;

/// The values `low..=high` of a scalar, numbered from 0 in their order.
struct Interval {
  uint64_t low;
  uint64_t high;
};

/// A bound on one column. A box has at most one for each.
struct Test {
  ColumnId column;
  std::vector<Interval> intervals;  ///< any one of them
};

struct Box {
  std::vector<Test> tests;
  /// It has a guard, so values may pass through it.
  bool is_guarded = false;
};

struct Coverage {
  struct Bound {
    ColumnId column;
    Interval interval;
  };
  /// By box: whether some value reaches it.
  std::vector<bool> is_reachable;
  /// Values that pass every box, whatever the columns that are not named hold.
  std::optional<std::vector<Bound>> missing;
};

/// `last_values` gives each column's highest value. Adds to `steps`, and gives nothing if that
/// passes the limit, as it must for some inputs: this is the satisfiability problem.
std::optional<Coverage> find_coverage(std::vector<Box> boxes,
                                      const Store<ColumnId, uint64_t>& last_values, size_t& steps);

}  // namespace gpuc
