// A project in memory, whose shader writes one number, so that a test can ask what a build comes
// to.
#pragma once

#include <map>
#include <string>

#include "driver/compile/compile.h"

namespace gpuc::test {

/// A manifest of the edition of 2021, which goes on with `rest` on its fourth line.
std::string package(std::string_view name, std::string_view rest = "");
/// An entry point, on one line, that writes this `u32`.
std::string writes(std::string_view value);

struct Project {
  std::map<std::string, std::string> files;
  std::string input = "app/Cargo.toml";

  CompileResult compile(const VariantOptions& variant = {}, const std::string& entry = "") const;
  /// The number that the shader writes, or its diagnostics as "app/src/lib.rs:3 unsupported, ...".
  std::string outcome(const VariantOptions& variant = {}, const std::string& entry = "") const;
  /// The diagnostics as a terminal shows them.
  std::string messages(const VariantOptions& variant = {}) const;
};

}  // namespace gpuc::test
