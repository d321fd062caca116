// Operations on floats that C++ lacks. None depends on the rounding mode, which `compare` changes.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "backend/device/job/texel_format.h"

namespace gpuc::sim {

template <class Float>
Float round_even(Float x) {
  const Float away = std::round(x);
  return std::abs(away - x) == Float{0.5} ? 2 * std::round(x / 2) : away;
}

inline uint32_t to_half(float x) {
  return run::texel_format(spv::ImageFormatR16f).pack({std::bit_cast<uint32_t>(x)})[0];
}

inline float from_half(uint32_t bits) {
  return std::bit_cast<float>(run::texel_format(spv::ImageFormatR16f).unpack({bits})[0]);
}

}  // namespace gpuc::sim
