// A page or a picture is made to be passed on, and the folders above a shader say who wrote it and
// what for. So these name each file from the shader's own folder.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "backend/spirv/read/module.h"
#include "frontend/base/source.h"

namespace gpuc::explain {

enum class Naming : uint8_t { AsGiven, FromShader };

class FileNames {
 public:
  FileNames(Naming naming, std::string_view shader);

  /// The name to show. Two files never share one.
  const std::string& of(std::string_view path);

  /// These give a copy in which each file has that name.
  spirv::Module renamed(const spirv::Module& module);
  SourceMap renamed(const SourceMap& sources);

 private:
  Naming naming_;
  std::string shader_;
  std::map<std::string, std::string, std::less<>> names_;
};

}  // namespace gpuc::explain
