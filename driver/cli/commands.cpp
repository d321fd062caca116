#include "driver/cli/commands.h"

#include <algorithm>

#include "driver/cli/build.h"
#include "driver/cli/help.h"
#include "driver/cli/lsp.h"
#include "driver/cli/manual.h"
#include "driver/compare/command.h"
#include "driver/explain/commands.h"
#include "driver/run/command.h"
#include "driver/stats/command.h"
#include "driver/test/command.h"

namespace gpuc::cli {

std::span<const CommandEntry> commands() {
  static const std::vector<CommandEntry> table = {
      {"build", "Compile shaders to SPIR-V", build_command},
      {"check", "Report errors and warnings, and write nothing", check_command},
      {"run", "Run a shader in the simulator or on a Vulkan device", run::run_command},
      {"test", "Run a shader's #[test] functions", unit::test_command},
      {"compare", "Show where two shaders differ", compare::compare_command},
      {"stats", "Show what a GPU's compiler makes of a shader", stats::stats_command},
      {"explain", "Show a shader's control flow, and what its lanes do", explain::explain_command},
      {"structurize", "Give SPIR-V the merges that Vulkan requires", explain::structurize_command},
      {"manual", "Write the man page, or completions for a shell", manual_command},
      {"lsp", "Serve an editor, by the Language Server Protocol", lsp_command},
      {"help", "Describe a command or a diagnostic code", help_command},
  };
  return table;
}

const CommandEntry* find_command(std::string_view name) {
  const auto entry = std::ranges::find(commands(), name, &CommandEntry::name);
  return entry == commands().end() ? nullptr : &*entry;
}

}  // namespace gpuc::cli
