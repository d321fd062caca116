// Finds the subcommand, and turns whatever stops it into a message and an exit status.
#include <fmt/format.h>

#include <new>

#include "driver/cli/commands.h"
#include "driver/cli/help.h"
#include "frontend/base/deep_stack.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/streams.h"
#include "frontend/base/suggest.h"

namespace gpuc::cli {
namespace {

[[noreturn]] void unknown_command(std::string_view word) {
  Suggester suggester(word);
  for (const CommandEntry& entry : commands()) suggester.consider(entry.name);
  throw UsageError(fmt::format("no command `{}`; {}", word,
                               suggester.best().empty()
                                   ? "`gpuc help` lists the commands"
                                   : fmt::format("did you mean `{}`?", suggester.best())));
}

int dispatch(const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    print_error(overview());
    return kExitUsage;
  }
  const std::string& first = arguments.front();
  if (first == "--version" || first == "-V") {
    write_file("-", "gpuc " GPUC_VERSION "\n");
    return kExitDone;
  }
  if (const CommandEntry* entry =
          find_command(first == "--help" || first == "-h" ? "help" : first)) {
    return execute(*entry, {arguments.begin() + 1, arguments.end()});
  }
  // A file or an option comes first where gpuc is called as a C compiler is.
  if (first.starts_with('-') || first.find_first_of("./") != std::string::npos) {
    return execute(*find_command("build"), arguments);
  }
  unknown_command(first);
}

int run_program(int argc, char** argv) {
  survive_failed_writes();
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const UsageError& error) {
    print_error(fmt::format("error: {}\n", error.what()));
    return kExitUsage;
  } catch (const Failure& error) {
    if (!stdout_has_no_reader()) print_error(fmt::format("error: {}\n", error.what()));
    return kExitFailed;
  } catch (const std::bad_alloc&) {
    print_error("error: out of memory\n");
    return kExitFailed;
  } catch (const std::exception& error) {
    print_error(fmt::format("internal error: {}\nThis is a bug in gpuc, not in your input.\n",
                            error.what()));
    return kExitBug;
  }
}

}  // namespace
}  // namespace gpuc::cli

int main(int argc, char** argv) {
  gpuc::run_on_deep_stack([=] { return gpuc::cli::run_program(argc, argv); });
}
