// What is known of an integer's size, and how that carries through Rust's wrapping operators.
#pragma once

#include <algorithm>

#include "frontend/values/fold.h"

namespace gpuc::mir {

using scalar::Wide;

/// The numbers from `low` to `high`. A `bool` is 0 or 1. It is empty only in code that never runs.
struct Interval {
  Wide low;
  Wide high;

  static Interval of(TypeId type);
  static Interval just(Wide value) { return {value, value}; }

  bool contains(Wide value) const { return low <= value && value <= high; }
  bool is_within(Interval other) const { return other.low <= low && high <= other.high; }
  Interval meet(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  Interval hull(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

/// The results of an operator that is no comparison. Dividing by 0 counts as dividing by 1, as it
/// does in an invocation that has panicked.
Interval apply(BinaryOp op, TypeId type, Interval left, Interval right);

}  // namespace gpuc::mir
