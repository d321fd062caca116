// The command line of `gpuc structurize`.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "backend/structurize/rules.h"
#include "backend/structurize/structurize.h"
#include "backend/tools/spirv_tools.h"
#include "driver/explain/assembly.h"
#include "driver/explain/commands.h"
#include "driver/render/terminal.h"
#include "driver/run/report.h"
#include "driver/run/results.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

namespace gpuc::explain {
namespace {

struct StructurizeArguments {
  std::string input;
  std::string output;
  bool forget_merges = false;
  bool no_validate = false;
  bool deny_warnings = false;
  run::LoadOptions load;
};

void warn(const spirv::Guess& guess, const spirv::Module& module, const std::string& path) {
  const spirv::SourceLine line = module.instructions[guess.instruction.index].line;
  const std::string place = line ? fmt::format("{}:{}", module.string(line.file), line.line) : path;
  fmt::print(stderr, "warning[guessed_merge]: {}\n --> {}\n  = help: {}\n",
             printable(guess.message), printable(place), printable(guess.help));
}

spirv::Structurized structurize_checked(const spirv::Module& module,
                                        const StructurizeArguments& arguments) {
  if (arguments.no_validate) return spirv::structurize(module);
  std::vector<uint32_t> words(module.words().begin(), module.words().end());
  std::optional<std::string> complaint = run::complaint_about(words, arguments.load);
  if (!complaint) return {std::move(words)};
  // Each release of the validator has whims of its own, so it may mind a function that we do not.
  for (const auto which : {spirv::Rebuild::BrokenFunctions, spirv::Rebuild::AllFunctions}) {
    spirv::Structurized result = spirv::structurize(module, which);
    complaint = run::complaint_about(result.words, arguments.load);
    if (!complaint) return result;
  }
  throw Failure(fmt::format("{}: with its control flow mended, it is still invalid SPIR-V: {}",
                            arguments.input, *complaint));
}

int run_structurize(StructurizeArguments& arguments) {
  const std::string& path = arguments.input;
  // SPIR-V may be mended in place, but source would be lost.
  if (!path.ends_with(".spv") && !path.ends_with(".spvasm"))
    refuse_to_overwrite(path, arguments.output);
  arguments.load.validate = false;
  const std::optional<run::Loaded> loaded = run::load_and_report(path, arguments.load, false);
  if (!loaded) return cli::kExitFailed;
  const auto prepared = [&](const spirv::Module& module) {
    std::vector<uint32_t> words(module.words().begin(), module.words().end());
    return spirv::Module::read(
        path, arguments.forget_merges ? spirv::strip_merges(module) : std::move(words));
  };
  spirv::Module module = prepared(loaded->module);
  spirv::Structurized result = structurize_checked(module, arguments);

  // The names and lines of assembly serve its author, but are no part of a binary.
  const bool is_assembly = loaded->shader.language == run::Language::SpirvAssembly;
  const bool as_text = arguments.output.ends_with(".spvasm");
  const std::string assembly = is_assembly ? run::read_text(path) : "";
  if (is_assembly && as_text) {
    result.words = with_names(spirv::Module::read(path, result.words), loaded->module, assembly);
  }
  if (is_assembly && !result.guesses.empty()) {
    module = prepared(annotated(loaded->module, assembly, path));
    result.guesses = spirv::structurize(module).guesses;
  }

  for (const spirv::Guess& guess : result.guesses) warn(guess, module, path);
  if (arguments.deny_warnings && !result.guesses.empty()) return cli::kExitFailed;
  write_file(arguments.output,
             as_text ? spirv::disassemble(result.words) : std::string(run::bytes_of(result.words)));
  return cli::kExitDone;
}

}  // namespace

std::optional<std::string> describe_code(std::string_view code) {
  if (code == "guessed_merge") {
    return "warning[guessed_merge]\n\n"
           "A loop has no valid OpLoopMerge, and its bare graph does not say whether a subgroup\n"
           "operation is inside it or after it. `gpuc structurize` chose, and the choice decides "
           "which\n"
           "lanes the operation sees. Give the loop an OpLoopMerge, which is then kept.\n";
  }
  for (const spirv::RuleInfo& rule : spirv::all_rules()) {
    if (rule.name != code) continue;
    return fmt::format(
        "error[{}]\n\nA rule of SPIR-V's structured control flow: {}.\n\n"
        "`gpuc explain` shows where a module breaks it, and `gpuc structurize` mends the module.\n",
        rule.name, rule.statement);
  }
  return std::nullopt;
}

cli::Command structurize_command() {
  const auto arguments = std::make_shared<StructurizeArguments>();
  std::vector<cli::Option> list = {
      {"input",
       "IN",
       "A .spv or .spvasm file, or source to compile first",
       &arguments->input,
       {},
       true},
      {"-o,--output",
       "OUT",
       "The module to write: assembly if the name ends in .spvasm, - for standard output",
       &arguments->output,
       {},
       true},
      {"--forget-merges", "", "Remove every merge instruction first", &arguments->forget_merges},
      {"--deny-warnings", "",
       "Fail, and write nothing, where a subgroup operation's place is a guess",
       &arguments->deny_warnings},
      {"--no-validate", "", "Do not run the validator", &arguments->no_validate},
  };
  std::ranges::move(run::load_options(arguments->load), std::back_inserter(list));
  return {
      std::move(list), [arguments] { return run_structurize(*arguments); },
      "\nA valid module is written as it is. `gpuc explain IN` says which rules another breaks.\n"};
}

}  // namespace gpuc::explain
