#include "tests/support/device/amd.h"

#include <filesystem>

#include "backend/device/vulkan/amd.h"

namespace gpuc::test {

bool have_amd_compiler() { return std::filesystem::exists(GPUC_RADV); }

vulkan::Device& amd_compiler() {
  // Never destroyed, like the device that runs the tests.
  static vulkan::Device* const device = vulkan::open_amd_compiler().release();
  return *device;
}

}  // namespace gpuc::test
