// Runs another program, such as glslang, and collects what it says. No shell sees the arguments.
#pragma once

#include <functional>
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

/// What became of work that ran in a copy of this process.
struct Apart {
  /// What it passed to `say` before it ended, in order.
  std::vector<std::string> said;
  /// Whether it returned. Otherwise it threw, left the process or got `signal`.
  bool is_finished = false;
  /// `SIGALRM` if its time ran out, and 0 if no signal ended it.
  int signal = 0;
};

using Say = std::function<void(std::string_view)>;

/// Runs code that may crash or hang. It has no limit of time if `seconds` is 0.
Apart run_apart(const std::function<void(const Say&)>& work, double seconds = 0);

/// The command as one line that a POSIX shell would split into the same words.
std::string shell_line(const std::vector<std::string>& command);

}  // namespace gpuc::run
