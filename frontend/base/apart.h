// Other people's code can crash or hang on our input, and must not take gpuc, or its host, with it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuc {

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

/// What a shell makes of the status from `waitpid`: 128 plus the signal, if one ended the process.
int shell_status(int waited);

}  // namespace gpuc
