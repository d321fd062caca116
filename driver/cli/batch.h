// Compiles many files on many cores, with the results in the order that one core would give them.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "driver/compile/compile.h"

namespace gpuc::cli {

/// Calls `take` on this thread for each input in turn, with its index. A file that cannot be read
/// gives an `io_error`. With 0 `jobs`, there is one for each core. Before an input
/// that is slow to validate, `warn` is called likewise with its warnings.
void compile_files(std::span<const std::string> inputs, CompileOptions options, uint32_t jobs,
                   const std::function<void(size_t, CompileResult)>& take,
                   const std::function<void(CompileResult)>& warn = {});

/// An error about a file as a whole.
Diagnostic io_error(std::string message);

}  // namespace gpuc::cli
