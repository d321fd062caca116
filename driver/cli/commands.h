// The table of subcommands.
#pragma once

#include <span>

#include "driver/command/command.h"

namespace gpuc::cli {

struct CommandEntry {
  std::string_view name;
  std::string_view summary;
  /// Called only for the command that runs, as start-up is most of a usual build.
  Command (*make)();
};

std::span<const CommandEntry> commands();
/// Null if there is none.
const CommandEntry* find_command(std::string_view name);

/// Parses the arguments that follow the command's name and runs it.
int execute(const CommandEntry& entry, std::vector<std::string> arguments);

}  // namespace gpuc::cli
