#include "frontend/base/input_path.h"

#include <filesystem>

#include "frontend/base/files.h"

namespace gpuc {

bool is_manifest(std::string_view path) {
  return path.substr(path.rfind('/') + 1) == kManifestName;
}

std::string input_file(const std::string& path) {
  std::error_code missing;
  if (!std::filesystem::is_directory(path, missing)) return path;
  return std::filesystem::path(path) / kManifestName;
}

bool is_rust(std::string_view input_file) {
  return is_manifest(input_file) || extension_of(input_file) == ".rs";
}

std::string shader_name(std::string_view input_file) {
  if (!is_manifest(input_file)) return std::filesystem::path(input_file).stem();
  std::error_code no_folder;
  return std::filesystem::absolute(input_file, no_folder)
      .lexically_normal()
      .parent_path()
      .filename();
}

}  // namespace gpuc
