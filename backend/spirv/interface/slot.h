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

/// A buffer that a shader reaches by a device address has no descriptor. It counts as being in this
/// set, where such buffers are numbered from 0.
inline constexpr uint32_t kAddressedSet = UINT32_MAX;

using Extent = std::array<uint32_t, 3>;

}  // namespace gpuc::run
