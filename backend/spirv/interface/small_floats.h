// Floats of 16 and 8 bits. Each of their values is also a value of `float`, so they are held as
// one, and these functions round to them and convert their bits. They are inline so that the
// simulator's loops over lanes can be vectorised.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace gpuc::run {

struct SmallFloat {
  int exponent_bits;
  int fraction_bits;
  /// Without infinity, only a pattern of all ones is NaN, and the rest of that exponent is finite.
  bool has_infinity = true;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr uint32_t sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
  constexpr uint32_t least_normal_bits() const { return 1U << fraction_bits; }
  constexpr uint32_t greatest_bits() const {
    return sign_bit() - 1 - (has_infinity ? least_normal_bits() : 1);
  }
};

inline constexpr SmallFloat kHalf = {5, 10};
inline constexpr SmallFloat kBFloat16 = {8, 7};
inline constexpr SmallFloat kE4M3 = {4, 3, false};
inline constexpr SmallFloat kE5M2 = {5, 2};

template <class Float>
constexpr Float power_of_two(int exponent) {
  using Limits = std::numeric_limits<Float>;
  using Bits = std::conditional_t<sizeof(Float) == 8, uint64_t, uint32_t>;
  const auto field = static_cast<Bits>(exponent + Limits::max_exponent - 1);
  return std::bit_cast<Float>(field << (Limits::digits - 1));
}

/// A NaN keeps its payload.
constexpr float float_from_bits(SmallFloat format, uint32_t bits) {
  const uint32_t magnitude = bits & (format.sign_bit() - 1);
  const uint32_t sign = (bits & format.sign_bit()) != 0 ? 0x80000000 : 0;
  const uint32_t shifted = magnitude << (23 - format.fraction_bits);
  if (format.exponent_bits == 8) return std::bit_cast<float>(sign | shifted);
  const float subnormal = static_cast<float>(static_cast<int32_t>(magnitude)) *
                          power_of_two<float>(1 - format.bias() - format.fraction_bits);
  const uint32_t finite = magnitude < format.least_normal_bits()
                              ? std::bit_cast<uint32_t>(subnormal)
                              : shifted + ((127U - format.bias()) << 23);
  return std::bit_cast<float>(sign |
                              (magnitude > format.greatest_bits() ? shifted | 0x7f800000 : finite));
}

/// `x` must be one of the format's values, as `round_to` gives.
inline uint32_t float_to_bits(SmallFloat format, float x) {
  const uint32_t magnitude = std::bit_cast<uint32_t>(x) & 0x7fffffff;
  // g++ 12 crashes as it vectorises `std::signbit` here.
  const uint32_t sign = (std::bit_cast<uint32_t>(x) >> 31) * format.sign_bit();
  const int dropped = 23 - format.fraction_bits;
  if (format.exponent_bits == 8) return sign | magnitude >> dropped;
  const uint32_t rebias = (127U - format.bias()) << 23;
  if (magnitude >= 0x7f800000) return sign | (magnitude >> dropped & (format.sign_bit() - 1));
  if (magnitude >= rebias + (1U << 23)) return sign | (magnitude - rebias) >> dropped;
  return sign | static_cast<int32_t>(std::abs(x) *
                                     power_of_two<float>(format.bias() - 1 + format.fraction_bits));
}

/// It rounds as the processor's rounding mode says, by adding a number so large that the sum has no
/// room for the bits to be dropped. That number must fit in `Float`, so `kBFloat16` needs `double`.
template <class Float>
float round_to(SmallFloat format, Float x) {
  using Limits = std::numeric_limits<Float>;
  using Bits = std::conditional_t<sizeof(Float) == 8, uint64_t, uint32_t>;
  const auto binade =
      std::bit_cast<Float>(std::bit_cast<Bits>(x) & std::bit_cast<Bits>(Limits::infinity()));
  const Float least = power_of_two<Float>(1 - format.bias());
  const Float past = power_of_two<Float>(format.bias() + 1);
  const Float large =
      std::copysign(std::clamp(binade, least, past) *
                        power_of_two<Float>(Limits::digits - 1 - format.fraction_bits),
                    x);
  const Float rounded = std::copysign(x + large - large, x);
  const float greatest = float_from_bits(format, format.greatest_bits());
  if (std::abs(rounded) <= greatest) return static_cast<float>(rounded);
  if (!format.has_infinity) return float_from_bits(format, format.sign_bit() - 1);
  if (std::isnan(x)) return std::numeric_limits<float>::quiet_NaN();
  // This product overflows `Float`, which gives infinity or not by the same mode.
  const bool is_infinite =
      std::isinf(rounded * power_of_two<Float>(Limits::max_exponent - 1 - format.bias()));
  const float magnitude = is_infinite ? std::numeric_limits<float>::infinity() : greatest;
  return std::signbit(x) ? -magnitude : magnitude;
}

}  // namespace gpuc::run
