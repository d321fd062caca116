// AMD's compiler, from Mesa's RADV, as a device without hardware. It runs nothing, but it is a real
// GPU's compiler, and says what it has made.
#pragma once

#include <memory>
#include <string_view>

#include "backend/device/vulkan/device.h"

namespace gpuc::vulkan {

/// The Radeon RX 6800's.
inline constexpr std::string_view kDefaultAmdChip = "navi21";

/// Whether this is Mesa's name for a chip.
bool is_amd_chip(std::string_view name);

/// It changes the environment while it runs, so no other thread may. Throws a `Failure` if the
/// driver is not installed.
std::unique_ptr<Device> open_amd_compiler(std::string_view chip = kDefaultAmdChip);

}  // namespace gpuc::vulkan
