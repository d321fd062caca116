#include "driver/cli/commands.h"

namespace gpuc::cli {

std::span<const CommandEntry> commands() {
  static const std::vector<CommandEntry> table = {};
  return table;
}

}  // namespace gpuc::cli
