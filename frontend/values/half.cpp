#include "frontend/values/half.h"

#include <algorithm>
#include <cmath>

namespace gpuc {
namespace {

constexpr int kHalfFractionBits = 10;
constexpr int kLeastHalfExponent = -14;
constexpr uint16_t kHalfSign = 0x8000;
constexpr uint16_t kHalfInfinity = 0x7c00;
constexpr uint16_t kHalfNan = 0x7e00;

}  // namespace

uint16_t half_bits(double value) {
  if (std::isnan(value)) return kHalfNan;
  const uint16_t sign = std::signbit(value) ? kHalfSign : 0;
  const double size = std::abs(value);
  if (size >= 0x1p16) return sign | kHalfInfinity;
  const int exponent = std::max(std::ilogb(size), kLeastHalfExponent);
  const auto steps =
      static_cast<int>(std::nearbyint(std::ldexp(size, kHalfFractionBits - exponent)));
  // The leading bit of `steps` adds one to the exponent, and so does a carry from the rounding.
  return sign | (((exponent - kLeastHalfExponent) << kHalfFractionBits) + steps);
}

double half_value(uint16_t bits) {
  const int magnitude = bits & ~kHalfSign;
  if (magnitude > kHalfInfinity) return NAN;
  const int binade = std::max((magnitude >> kHalfFractionBits) - 1, 0);
  const int steps = magnitude - (binade << kHalfFractionBits);
  const double size = magnitude == kHalfInfinity
                          ? HUGE_VAL
                          : std::ldexp(steps, binade + kLeastHalfExponent - kHalfFractionBits);
  return (bits & kHalfSign) != 0 ? -size : size;
}

}  // namespace gpuc
