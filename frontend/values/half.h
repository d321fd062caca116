// C++20 has no 16-bit float, so an `f16` is worked out as a `double` and then rounded. A `double`
// is so much wider that rounding twice gives the same sum, product, quotient or root.
#pragma once

#include <cstdint>

namespace gpuc {

inline constexpr double kGreatestHalf = 65504;

/// The bits of the nearest `f16`, with ties to even. Every NaN gives the same one.
uint16_t half_bits(double value);
double half_value(uint16_t bits);

}  // namespace gpuc
