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

}  // namespace gpuc::cli
