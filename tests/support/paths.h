// Where tests find the checkout, the built program and room for their own files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gpuc::test {

std::filesystem::path source_dir();
std::filesystem::path binary_dir();

/// Whether a program of this name is on PATH, where `launch` puts the pinned rustc.
bool is_on_path(std::string_view program);

/// The files under `source_dir() / folder` with this extension (".gpu"), sorted.
std::vector<std::filesystem::path> files_under(std::string_view folder, std::string_view extension);

/// A new folder that is removed with this object.
class ScratchDir {
 public:
  ScratchDir();
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;
  ~ScratchDir();

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file here, with the folders that it needs, and returns its full path.
  std::string write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace gpuc::test
