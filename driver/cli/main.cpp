// Finds the subcommand, and turns whatever stops it into a message and an exit status.
#include <fmt/core.h>

#include <algorithm>

#include "driver/cli/commands.h"
#include "frontend/base/error.h"

int main(int argc, char** argv) {
  using namespace gpuc::cli;
  try {
    if (argc < 2) throw UsageError("no command given");
    const auto entry = std::ranges::find(commands(), argv[1], &CommandEntry::name);
    if (entry == commands().end()) throw UsageError(fmt::format("no command `{}`", argv[1]));
    return execute(*entry, {argv + 2, argv + argc});
  } catch (const UsageError& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return kExitUsage;
  } catch (const gpuc::Failure& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return kExitFailed;
  } catch (const std::exception& error) {
    fmt::print(stderr, "internal error: {}\n", error.what());
    return kExitBug;
  }
}
