// AMD's compiler, opened once for all the tests of a suite.
#pragma once

#include "backend/device/vulkan/device.h"

namespace gpuc::test {

/// Whether the driver is installed: Debian's mesa-vulkan-drivers has it.
bool have_amd_compiler();

/// It compiles for the Radeon RX 6800. Debian 12's lacks maximal reconvergence.
vulkan::Device& amd_compiler();

}  // namespace gpuc::test
