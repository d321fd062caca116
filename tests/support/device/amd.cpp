#include "tests/support/device/amd.h"

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace gpuc::test {
namespace {

/// An environment variable that has this value for as long as the object lives.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    if (const char* const old = std::getenv(name)) old_ = old;
    setenv(name, value, 1);
  }
  Setting(const Setting&) = delete;
  ~Setting() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace

bool have_amd_compiler() { return std::filesystem::exists(GPUC_RADV); }

vulkan::Device& amd_compiler() {
  // Never destroyed, like the device that runs the tests.
  static auto* const device = [] {
    // `nonggc` keeps the driver's own code for culling triangles out of a vertex shader's count.
    const Setting settings[] = {{"VK_ICD_FILENAMES", GPUC_RADV},
                                {"VK_DRIVER_FILES", GPUC_RADV},
                                {"RADV_FORCE_FAMILY", "navi21"},
                                {"RADV_DEBUG", "nocache,nonggc"}};
    return new vulkan::Device("", vulkan::Robustness::Off);
  }();
  return *device;
}

}  // namespace gpuc::test
