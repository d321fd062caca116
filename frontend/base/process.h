// Runs another program, such as glslang, and collects what it says. No shell sees the arguments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuc::run {

struct ProcessResult {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string output;
  std::string errors;
};

/// `command[0]` is sought on PATH unless it has a slash. Throws a `Failure` if it cannot start.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {});

/// The command as one line that a POSIX shell would split into the same words.
std::string shell_line(const std::vector<std::string>& command);

}  // namespace gpuc::run
