// What files.h declares that needs no file system. The rest is in driver/host.
#include "frontend/base/files.h"

#include <cctype>
#include <filesystem>

namespace gpuc {

std::string extension_of(std::string_view path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

}  // namespace gpuc
