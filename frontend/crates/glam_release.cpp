#include "frontend/crates/glam_release.h"

#include <charconv>

namespace gpuc::crates {

std::optional<uint32_t> newest_glam_for(const Dependency& dependency) {
  // Each of `0.24`, `^0.24.1`, `~0.24` and `=0.24.2` keeps to 0.24.
  std::string_view version = dependency.version;
  version.remove_prefix(std::min(version.find_first_not_of("^~= "), version.size()));
  uint32_t minor = 0;
  if (!version.starts_with("0.") ||
      std::from_chars(version.data() + 2, version.data() + version.size(), minor).ec !=
          std::errc()) {
    return std::nullopt;
  }
  if (dependency.package_name() == "glam") return minor;
  // The releases of spirv-std up to 0.9 allow no glam after 0.24.
  if (dependency.package_name() == "spirv-std" && minor <= 9) return 24;
  return std::nullopt;
}

}  // namespace gpuc::crates
