// The one file that includes CLI11, which is slow to compile.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "driver/cli/commands.h"
#include "frontend/base/files.h"
#include "frontend/base/id.h"

namespace gpuc::cli {
namespace {

void declare(CLI::App& app, const Option& option) {
  const std::string names(option.names);
  const std::string help(option.help);
  CLI::Option* declared =
      std::visit(Overloaded{[&](bool* flag) { return app.add_flag(names, *flag, help); },
                            [&](auto* value) { return app.add_option(names, *value, help); }},
                 option.target);
  declared->type_name(std::string(option.value_name))->required(option.required);
  if (names.starts_with('-')) declared->allow_extra_args(false);
  if (!option.choices.empty()) {
    declared->check(
        CLI::IsMember(std::vector<std::string>(option.choices.begin(), option.choices.end())));
  }
}

}  // namespace

int execute(const CommandEntry& entry, std::vector<std::string> arguments) {
  const Command command = entry.make();
  CLI::App app(std::string(entry.summary), "gpuc " + std::string(entry.name));
  for (const Option& option : command.options) declare(app, option);
  if (command.respell != nullptr) arguments = command.respell(arguments);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    write_file("-", app.help() + std::string(command.details));
    return kExitDone;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}\n`gpuc help {}` lists the options", error.what(), entry.name));
  }
  return command.run();
}

}  // namespace gpuc::cli
