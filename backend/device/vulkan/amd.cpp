#include "backend/device/vulkan/amd.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <optional>
#include <string>

namespace gpuc::vulkan {
namespace {

/// The driver ends the process at a name that it does not know. These are those of Mesa 22.3, from
/// the first chips that have 16-bit arithmetic.
constexpr std::string_view kAmdChips[] = {
    "tonga",  "fiji",   "polaris10", "polaris11", "polaris12", "vega10",  "vega12",
    "vega20", "raven",  "renoir",    "navi10",    "navi12",    "navi14",  "navi21",
    "navi22", "navi23", "navi24",    "vangogh",   "rembrandt", "gfx1100",
};

/// An environment variable that has this value, or none if that is null, while the object lives.
class EnvironmentSetting {
 public:
  EnvironmentSetting(const char* name, const char* value) : name_(name) {
    if (const char* const old = std::getenv(name)) old_ = old;
    set(value);
  }
  EnvironmentSetting(const EnvironmentSetting&) = delete;
  ~EnvironmentSetting() { set(old_ ? old_->c_str() : nullptr); }

 private:
  void set(const char* value) const {
    value != nullptr ? setenv(name_, value, 1) : unsetenv(name_);
  }

  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace

bool is_amd_chip(std::string_view name) { return std::ranges::count(kAmdChips, name) != 0; }

std::unique_ptr<Device> open_amd_compiler(std::string_view chip) {
  std::deque<EnvironmentSetting> settings;
  settings.emplace_back("RADV_FORCE_FAMILY", std::string(chip).c_str());
  // `nonggc` keeps the driver's own code for culling triangles out of a vertex shader's count.
  settings.emplace_back("RADV_DEBUG", "nocache,nonggc");
  settings.emplace_back("VK_LOADER_DRIVERS_SELECT", "*radeon*");
  // A list of drivers that leaves this one out would hide the system's.
  for (const char* list : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}) {
    const char* const files = std::getenv(list);
    if (files != nullptr && std::string_view(files).find("radeon") == std::string_view::npos)
      settings.emplace_back(list, nullptr);
  }
  try {
    return std::make_unique<Device>("Null hardware", Robustness::Off);
  } catch (const Failure&) {
    throw Failure(
        "Mesa's driver for AMD, whose compiler needs no GPU, cannot be opened: Debian has it in "
        "mesa-vulkan-drivers");
  }
}

}  // namespace gpuc::vulkan
