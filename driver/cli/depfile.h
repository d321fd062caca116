// Rules that tell a build tool which files an output was made from. Make, Ninja and CMake all read
// the same text, though each has a parser of its own.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gpuc::cli {

struct Dependencies {
  std::string_view output;
  /// Unless it is empty, this stands for the output, and is already in Make's syntax.
  std::string_view target;
  /// This is empty for standard input.
  std::string_view shader;
  std::span<const std::string> modules;
};

/// Each module also gets a rule with nothing to do, so that Make goes on when it has been renamed.
std::string make_rules(const Dependencies& files);

}  // namespace gpuc::cli
