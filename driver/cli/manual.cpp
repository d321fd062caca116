#include "driver/cli/manual.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>
#include <ranges>

#include "driver/cli/commands.h"
#include "driver/command/output_files.h"
#include "frontend/base/diagnostic.h"

namespace gpuc::cli {
namespace {

/// An option's spellings. A positional argument has none.
std::vector<std::string> flags_of(const Option& option) {
  std::vector<std::string> flags;
  if (!option.names.starts_with('-')) return flags;
  for (const auto name : std::views::split(option.names, ','))
    flags.emplace_back(name.begin(), name.end());
  return flags;
}

/// Puts a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

std::string roff(std::string_view text) {
  std::string out;
  for (const auto line : std::views::split(text, '\n')) {
    out += "\\&" + escaped({line.begin(), line.end()}, "-\\") + "\n";
  }
  return out;
}

std::string man_page() {
  std::string page =
      ".TH GPUC 1 \"\" \"gpuc " GPUC_VERSION
      "\"\n.SH NAME\ngpuc \\- compile .gpu shaders to SPIR\\-V for Vulkan\n"
      ".SH SYNOPSIS\n.B gpuc\n.I COMMAND\n.RI [ OPTIONS ]\n.br\n.B gpuc\n.I FILE\n.RI [ OPTIONS ]\n"
      ".SH COMMANDS\n";
  for (const CommandEntry& entry : commands()) {
    const Command command = entry.make();
    page += fmt::format(".SS gpuc {}\n{}", entry.name, roff(entry.summary));
    for (const Option& option : command.options) {
      const std::string value = option.choices.empty()
                                    ? std::string(option.value_name)
                                    : fmt::to_string(fmt::join(option.choices, "|"));
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}",
                          escaped(fmt::to_string(fmt::join(flags_of(option), ", ")), "-"),
                          escaped(value, "-"), roff(option.help));
    }
    if (!command.details.empty()) page += ".PP\n.nf\n" + roff(command.details) + ".fi\n";
  }
  return page +
         ".SH EXIT STATUS\n.TP\n0\nDone.\n.TP\n1\nThe input is rejected, the run failed, or the "
         "two "
         "shaders differ.\n.TP\n2\nWrong usage.\n.TP\n3\ncompare could not judge.\n.TP\n70\nA bug "
         "in "
         "gpuc.\n";
}

std::string command_names() {
  return fmt::to_string(fmt::join(commands() | std::views::transform(&CommandEntry::name), " "));
}

std::string help_topics() {
  return fmt::format("{} codes {}", command_names(),
                     fmt::join(all_codes() | std::views::transform(&CodeInfo::name), " "));
}

std::string bash_completion() {
  std::string values;
  std::string options;
  for (const CommandEntry& entry : commands()) {
    std::vector<std::string> all = {"--help"};
    for (const Option& option : entry.make().options) {
      for (const std::string& flag : flags_of(option)) {
        all.push_back(flag);
        if (option.choices.empty()) continue;
        values += fmt::format("    '{} {} '*) words='{}' ;;\n", entry.name, flag,
                              fmt::join(option.choices, " "));
      }
    }
    options += fmt::format("    '{} '*' -'*) words='{}' ;;\n", entry.name, fmt::join(all, " "));
  }
  return fmt::format(
      "_gpuc() {{\n  local word=${{COMP_WORDS[COMP_CWORD]}} words=\n"
      "  case \"${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word\" in\n"
      "{}{}    'help help '*) words='{}' ;;\n  esac\n"
      "  ((COMP_CWORD > 1)) || words='{}'\n"
      "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}}\n"
      "complete -o default -F _gpuc gpuc\n",
      values, options, help_topics(), command_names());
}

std::string zsh_completion() {
  std::string cases;
  for (const CommandEntry& entry : commands()) {
    cases += fmt::format("  {}) _arguments", entry.name);
    for (const Option& option : entry.make().options) {
      const std::string value = !option.choices.empty()
                                    ? fmt::format(":value:({})", fmt::join(option.choices, " "))
                                : option.value_name.empty() ? ""
                                                            : ":value:_files";
      for (const std::string& flag : flags_of(option)) {
        cases +=
            fmt::format(" \\\n    \"*{}[{}]{}\"", flag, escaped(option.help, "[]\"`$\\"), value);
      }
    }
    cases += entry.name == "help" ? fmt::format(" ':topic:({})' ;;\n", help_topics())
                                  : " '*:file:_files' ;;\n";
  }
  return fmt::format(
      "#compdef gpuc\nif ((CURRENT == 2)); then\n  _alternative 'commands:command:({})' "
      "'files:file:_files'\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      command_names(), cases);
}

std::string fish_completion() {
  std::string script = fmt::format(
      "complete -c gpuc -n '__fish_seen_subcommand_from help' -x -a '{}'\n", help_topics());
  for (const CommandEntry& entry : commands()) {
    script += fmt::format("complete -c gpuc -n __fish_use_subcommand -a {} -d '{}'\n", entry.name,
                          escaped(entry.summary, "'\\"));
    for (const Option& option : entry.make().options) {
      if (flags_of(option).empty()) continue;
      script += fmt::format("complete -c gpuc -n '__fish_seen_subcommand_from {}'", entry.name);
      for (const std::string& flag : flags_of(option)) {
        script += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
      }
      if (!option.value_name.empty()) script += " -r";
      if (!option.choices.empty())
        script += fmt::format(" -f -a '{}'", fmt::join(option.choices, " "));
      script += fmt::format(" -d '{}'\n", escaped(option.help, "'\\"));
    }
  }
  return script;
}

}  // namespace

Command manual_command() {
  struct Arguments {
    std::string format;
    std::string output = "-";
  };
  const auto given = std::make_shared<Arguments>();
  return {
      {{"format", "FORMAT", "What to write", &given->format, {"man", "bash", "zsh", "fish"}, true},
       {"-o,--output", "OUT", "Where to write it, if not to standard output", &given->output}},
      [given] {
        OutputFiles files;
        files.add_output(given->output);
        files.write(given->output, given->format == "man"    ? man_page()
                                   : given->format == "bash" ? bash_completion()
                                   : given->format == "zsh"  ? zsh_completion()
                                                             : fish_completion());
        return kExitDone;
      }};
}

}  // namespace gpuc::cli
