// The methods of numbers that panic in Rust for some arguments. The library's go on with some
// value, as a shader must, so a constant asks here first.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "frontend/base/diagnostic.h"
#include "middle/eval/cells.h"

namespace gpuc {

struct Panic {
  Code code;
  /// Follows the call in a sentence: "overflows".
  std::string_view cause;
  std::string_view help = {};
};

/// `arguments` are scalars, the first of which is `self` and has `type`. A division by zero is
/// found when the method runs.
std::optional<Panic> panic_of(std::string_view method, TypeId type,
                              std::span<const Cell> arguments);

}  // namespace gpuc
