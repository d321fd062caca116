#include "driver/cli/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "driver/cli/commands.h"
#include "driver/compile/source_flags.h"
#include "driver/explain/commands.h"
#include "driver/render/render.h"
#include "frontend/base/diagnostic.h"
#include "frontend/base/files.h"
#include "frontend/base/suggest.h"

namespace gpuc::cli {
namespace {

std::string list_of_codes() {
  std::vector<CodeInfo> codes(all_codes().begin(), all_codes().end());
  std::ranges::sort(codes, {}, &CodeInfo::name);
  std::string text;
  for (const CodeInfo& code : codes)
    text += fmt::format("{:<9}{}\n", name_of(code.severity), code.name);
  return text;
}

std::string describe(const CodeInfo& code) {
  std::string text =
      fmt::format("{}[{}]\n\n{}\n", name_of(code.severity), code.name, code.explanation);
  if (code.is_lint) {
    text += fmt::format(
        "\n`#[allow({0})]` on an item or statement silences it there, and\n"
        "`--allow {0}` everywhere.\n",
        code.name);
  }
  if (is_waivable_fault(code.code))
    text += fmt::format("\n`--allow {}` lets a run pass over it.\n", code.name);
  if (code.severity == Severity::Warning) {
    text += fmt::format("`#[deny({})]` makes it an error.\n", code.name);
  }
  return text;
}

[[noreturn]] void unknown_topic(std::string_view topic) {
  Suggester suggester(topic);
  for (const CommandEntry& entry : commands()) suggester.consider(entry.name);
  for (const CodeInfo& code : all_codes()) suggester.consider(code.name);
  throw UsageError(fmt::format("no command or diagnostic code `{}`; {}", topic,
                               suggester.best().empty()
                                   ? "`gpuc help codes` lists the codes"
                                   : fmt::format("did you mean `{}`?", suggester.best())));
}

int help(const std::string& topic) {
  if (const CommandEntry* entry = find_command(topic)) return execute(*entry, {"--help"});
  if (topic.empty()) {
    write_file("-", overview());
  } else if (topic == "codes") {
    write_file("-", list_of_codes());
  } else if (const auto code = find_code(topic)) {
    write_file("-", describe(info(*code)));
  } else if (const auto text = explain::describe_code(topic)) {
    write_file("-", *text);
  } else {
    unknown_topic(topic);
  }
  return kExitDone;
}

}  // namespace

std::string overview() {
  std::string text =
      "gpuc compiles .gpu shaders to SPIR-V for Vulkan.\n\n"
      "Usage: gpuc COMMAND [OPTIONS]\n"
      "       gpuc FILE [OPTIONS]     (the same as `gpuc build`)\n"
      "       gpuc --version\n\n"
      "Commands:\n";
  for (const CommandEntry& entry : commands())
    text += fmt::format("  {:<13}{}\n", entry.name, entry.summary);
  return text +
         "\n`gpuc help COMMAND` lists a command's options, and `gpuc help CODE` explains a "
         "diagnostic.\n";
}

Command help_command() {
  const auto topic = std::make_shared<std::string>();
  return {{{"topic", "TOPIC", "A command, a diagnostic code, or `codes` for a list of those",
            topic.get()}},
          [topic] { return help(*topic); }};
}

}  // namespace gpuc::cli
