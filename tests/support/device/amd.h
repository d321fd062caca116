// AMD's compiler, from Mesa's RADV, as a device without hardware. It runs nothing, but it is a real
// GPU's compiler, and says how many instructions it made.
#pragma once

#include "backend/device/vulkan/device.h"

namespace gpuc::test {

/// Whether the driver is installed: Debian's mesa-vulkan-drivers has it.
bool have_amd_compiler();

/// It compiles for the Radeon RX 6800. Debian 12's lacks maximal reconvergence.
vulkan::Device& amd_compiler();

}  // namespace gpuc::test
