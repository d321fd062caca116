// Rust's `%` of floats is exact. `OpFRem` is `x - y * trunc(x / y)`, with every rounding of that:
// `1.0 % 0.1` gives 0 for 0.09999999.
#pragma once

#include "backend/emit/body.h"

namespace gpuc::backend {

/// Both operands are floats, or vectors of them, of one type.
Value float_remainder(Body& body, Value dividend, Value divisor);

}  // namespace gpuc::backend
