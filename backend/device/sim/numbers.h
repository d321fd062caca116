// How registers hold each kind of scalar, and operations on floats that C++ lacks.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "backend/spirv/interface/small_floats.h"

namespace gpuc::sim {

/// A scalar of 64 bits has two registers, and any other has one. A narrow integer's upper bits are
/// 0 whatever its sign, and a small float is held as the `float` of the same value.
enum class Format : uint8_t { Word, Wide, Int8, Int16, Half, BFloat16, E4M3, E5M2 };

constexpr uint32_t bytes_in(Format format) {
  constexpr std::array<uint8_t, 8> kBytes = {4, 8, 1, 2, 2, 2, 1, 1};
  return kBytes[static_cast<size_t>(format)];
}
constexpr uint32_t bits_in(Format format) { return 8 * bytes_in(format); }
constexpr uint32_t words_in(Format format) { return format == Format::Wide ? 2 : 1; }
constexpr bool is_narrow_integer(Format format) {
  return format == Format::Int8 || format == Format::Int16;
}
constexpr bool is_small_float(Format format) { return format >= Format::Half; }

/// It does not depend on the rounding mode, which `compare` changes.
template <class Float>
Float round_even(Float x) {
  const Float away = std::round(x);
  return std::abs(away - x) == Float{0.5} ? 2 * std::round(x / 2) : away;
}

inline uint32_t to_half(float x) {
  return run::float_to_bits(run::kHalf, run::round_to(run::kHalf, x));
}

inline float from_half(uint32_t bits) { return run::float_from_bits(run::kHalf, bits); }

}  // namespace gpuc::sim
