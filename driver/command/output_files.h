// A slip on the command line must not cost the user a file: in `gpuc build -o *.gpu` the shell
// makes the first shader the output. So every command tells this one writer what it reads and what
// it means to write, and the writer refuses to replace what gpuc could not make again.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "frontend/base/files.h"

namespace gpuc {

/// People write C, assembly and JSON too, so an output of these kinds replaces only its like.
enum class OutputKind : uint8_t {
  Other,
  CHeader,
  Assembly,
  /// The user did not choose the name, which may be that of some other JSON file.
  ReflectionInFolder,
};

class OutputFiles {
 public:
  /// No output may be this file, by any path or link. "-" is standard input.
  void add_input(const std::string& path);

  /// Call this before the work, which may be long. It throws a `UsageError` if the file is an input
  /// or another output, or has the extension of a source file. A stream may be named many times.
  void add_output(const std::string& path, OutputKind kind = OutputKind::Other);

  /// Writes all of these outputs or none. It throws a `Failure` if one cannot be written, has
  /// turned out to be an input, or is a file of its kind that gpuc did not make.
  void write(std::span<const FileContents> files) const;
  void write(const std::string& path, std::string_view bytes) const;

 private:
  struct Output {
    std::string path;
    OutputKind kind;
  };

  /// The name of the input that this file is, or null.
  const std::string* input_at(const std::string& file) const;

  std::map<FileIdentity, std::string> inputs_;
  /// The key is the file behind the output's name.
  std::map<std::string, Output> outputs_;
};

}  // namespace gpuc
