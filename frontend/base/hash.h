#pragma once

#include <cstdint>

namespace gpuc {

/// Folds one more value into a hash.
constexpr uint64_t hash_mix(uint64_t hash, uint64_t value) {
  const uint64_t mixed = (hash ^ value) * 0x9E3779B97F4A7C15;
  return mixed ^ (mixed >> 29);
}

}  // namespace gpuc
