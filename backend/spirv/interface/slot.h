// The names of places and sizes that a module's interface and a job both use.
#pragma once

#include <array>
#include <compare>
#include <cstdint>

namespace gpuc::run {

/// One descriptor. `element` is its index in an array of descriptors.
struct Slot {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;
  auto operator<=>(const Slot&) const = default;
};

using Extent = std::array<uint32_t, 3>;

}  // namespace gpuc::run
