// Which files `gpuc build` writes. They are settled before anything is compiled, so that a clash is
// refused while nothing has been harmed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/compile/compile.h"

namespace gpuc::cli {

/// As an input it is standard input, and as an output standard output.
inline constexpr std::string_view kStandardStream = "-";

/// The output of each input, given the value of `-o`, which may be empty. Throws `UsageError` if
/// two are the same file.
std::vector<std::string> output_paths(std::span<const std::string> inputs,
                                      const std::string& option, Emit emit);

/// The first of `outputs` that is one of `others` under any name, or null.
const std::string* find_clash(std::span<const std::string> outputs,
                              std::span<const std::string> others);

/// A line of a Makefile. `target` is already in Make's syntax.
std::string make_rule(std::string_view target, std::span<const std::string> sources);
std::string escape_for_make(std::string_view path);

}  // namespace gpuc::cli
