// Whole files in and out. Each function throws a `Failure` that names the file and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace gpuc {

std::string read_file(const std::string& path, size_t max_bytes = size_t{1} << 30);

/// The last extension of the file's name in lower case, such as ".comp" for `A.COMP`.
std::string extension_of(std::string_view path);

/// The absolute name of the file that a write to `path` would create or replace, which is where
/// its symbolic links lead. A stream has none: "-", `/dev/stdout`, a pipe or a device.
std::optional<std::string> file_behind(const std::string& path);

/// A device and an inode, which are the same for every path or link to a file.
using FileIdentity = std::pair<uint64_t, uint64_t>;

/// The identity of the file at `path`, if there is one.
std::optional<FileIdentity> identity_of(const std::string& path);

/// A new, empty file for another program to write, which is removed with this object.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct FileContents {
  /// "-" is standard output.
  std::string path;
  std::string_view bytes;
};

/// Writes every file beside its place before it renames any, so a failure or an interrupt leaves
/// all the earlier ones whole. A replaced file keeps its mode. Streams are written first.
void write_files(std::span<const FileContents> files);

/// A command writes to a name that its user gave through `OutputFiles`, which may refuse it.
void write_file(const std::string& path, std::string_view contents);

}  // namespace gpuc
