// The program as a script sees it. A suite that uses this depends on gpuc.
#pragma once

#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/support/ledger.h"
#include "tests/support/paths.h"

namespace gpuc::test {

/// A new folder in which gpuc runs.
struct Workspace : ScratchDir {
  run::ProcessResult run_here(std::vector<std::string> command, std::string_view input = {}) const {
    command.insert(command.begin(), {"env", "-C", path()});
    run::ProcessResult result = run::run_process(command, input);
    note_diagnostics(result.errors);
    return result;
  }

  /// `arguments` and `environment` (`NAME=VALUE ...`) are split at spaces.
  run::ProcessResult gpuc(const std::string& arguments, const std::string& environment = "") const {
    std::vector<std::string> command;
    const auto append = [&](const std::string& text) {
      std::istringstream stream(text);
      for (std::string word; stream >> word;) command.push_back(word);
    };
    append(environment);
    command.push_back(binary_dir() / "gpuc");
    append(arguments);
    return run_here(command);
  }

  std::string read(std::string_view name) const { return read_file(path() / name); }
};

}  // namespace gpuc::test
