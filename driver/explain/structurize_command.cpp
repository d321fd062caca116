// The command line of `gpuc structurize`.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "backend/spirv/structurize/rules.h"
#include "backend/spirv/structurize/structurize.h"
#include "backend/spirv/tools/spirv_tools.h"
#include "driver/command/output_files.h"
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
  bool guess = false;
  bool debug_info = false;
  bool no_validate = false;
  bool deny_warnings = false;
  run::LoadOptions load;

  bool refuses_guesses() const { return !guess || deny_warnings; }
};

void report(const spirv::Guess& guess, const spirv::Module& module,
            const StructurizeArguments& arguments) {
  const spirv::SourceLine line = module.instructions[guess.instruction.index].line;
  const std::string place =
      line ? fmt::format("{}:{}", module.string(line.file), line.line) : arguments.input;
  fmt::print(stderr, "{}[guessed_merge]: {}\n --> {}\n",
             arguments.refuses_guesses() ? "error" : "warning", printable(guess.message),
             printable(place));
  for (const std::string& choice : guess.choices)
    fmt::print(stderr, "  = help: {}\n", printable(choice));
  if (!arguments.guess) fmt::print(stderr, "  = help: `--guess` accepts the guess\n");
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

spirv::Module prepared(const spirv::Module& module, const StructurizeArguments& arguments) {
  std::vector<uint32_t> words(module.words().begin(), module.words().end());
  return spirv::Module::read(
      arguments.input, arguments.forget_merges ? spirv::strip_merges(module) : std::move(words));
}

/// `loaded` has the lines of its source, which serve messages. Only `-g` lets them into the output.
spirv::Module module_to_mend(const run::Loaded& loaded, const StructurizeArguments& arguments) {
  const run::Language language = loaded.shader.language;
  if (arguments.debug_info || (language != run::Language::Gpu && language != run::Language::Glsl)) {
    return prepared(loaded.module, arguments);
  }
  run::LoadOptions bare = arguments.load;
  bare.debug_info = false;
  return prepared(
      spirv::Module::read(arguments.input, run::load_shader(arguments.input, bare).words),
      arguments);
}

/// Finds the guesses again in a module that has the names and lines of the input.
void report_guesses(const run::Loaded& loaded, const spirv::Module& mended,
                    std::span<const spirv::Guess> guesses, const StructurizeArguments& arguments) {
  const std::string& path = arguments.input;
  const spirv::Module named =
      loaded.shader.language == run::Language::SpirvAssembly
          ? prepared(annotated(loaded.module, run::read_text(path), path), arguments)
          : prepared(loaded.module, arguments);
  const std::vector<spirv::Guess> placed = spirv::structurize(named).guesses;
  for (const spirv::Guess& guess : placed.empty() ? guesses : placed) {
    report(guess, placed.empty() ? mended : named, arguments);
  }
}

int run_structurize(StructurizeArguments& arguments) {
  const std::string& path = arguments.input;
  arguments.load.validate = false;
  arguments.load.reports_panics = false;
  const std::optional<run::Loaded> loaded = run::load_and_report(path, arguments.load, false);
  if (!loaded) return cli::kExitFailed;
  const bool as_text = extension_of(arguments.output) == ".spvasm";
  OutputFiles files;
  for (const std::string& file : loaded->shader.files()) files.add_input(file);
  files.add_output(arguments.output, as_text ? OutputKind::Assembly : OutputKind::Other);

  const spirv::Module module = module_to_mend(*loaded, arguments);
  spirv::Structurized result = structurize_checked(module, arguments);
  if (!result.guesses.empty()) {
    report_guesses(*loaded, module, result.guesses, arguments);
    if (arguments.refuses_guesses()) return cli::kExitFailed;
  }
  // The names in assembly serve its author, but are no part of a binary.
  if (loaded->shader.language == run::Language::SpirvAssembly &&
      (as_text || arguments.debug_info)) {
    result.words =
        with_names(spirv::Module::read(path, result.words), loaded->module, run::read_text(path));
  }
  files.write(arguments.output, as_text ? spirv::disassemble(result.words)
                                        : std::string(run::bytes_of(result.words)));
  return cli::kExitDone;
}

}  // namespace

std::optional<std::string> describe_code(std::string_view code) {
  if (code == "guessed_merge") {
    return "error[guessed_merge]\n\n"
           "A loop has no valid OpLoopMerge, and its bare graph does not say whether a subgroup\n"
           "operation is inside it or after it. The choice decides which lanes the operation "
           "sees.\n"
           "Give the loop an OpLoopMerge, which `gpuc structurize` then keeps. With `--guess` it\n"
           "puts the operation after the loop, and this is a warning.\n";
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
      {"--guess", "", "Choose, with a warning, where a subgroup operation's place is in doubt",
       &arguments->guess},
      {"--deny-warnings", "", "Refuse such a choice even with --guess", &arguments->deny_warnings},
      {"-g,--debug-info", "", "Keep the names, text, paths and lines of source",
       &arguments->debug_info},
      {"--no-validate", "", "Do not run the validator", &arguments->no_validate},
  };
  std::ranges::move(run::load_options(arguments->load), std::back_inserter(list));
  return {
      std::move(list), [arguments] { return run_structurize(*arguments); },
      "\nA valid module is written as it is. `gpuc explain IN` says which rules another breaks.\n"};
}

}  // namespace gpuc::explain
