// The command line of `gpuc explain`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "driver/command/output_files.h"
#include "driver/explain/commands.h"
#include "driver/explain/figures.h"
#include "driver/explain/page.h"
#include "driver/explain/page_data.h"
#include "driver/explain/text.h"
#include "frontend/base/files.h"

namespace gpuc::explain {
namespace {

constexpr uint32_t kStepsInTerminal = 200;
constexpr uint32_t kStepsOnPage = 2000;

struct ExplainArguments {
  std::string file;
  std::string output;
  std::string format;
  std::string dot;
  run::InputOptions inputs;
  bool shows_checks = false;
  ExplainOptions options;
};

std::string format_of(const ExplainArguments& arguments) {
  if (!arguments.format.empty()) return arguments.format;
  if (arguments.output.empty()) return "text";
  const std::string extension = extension_of(arguments.output);
  return extension == ".svg" || extension == ".json" ? extension.substr(1) : "html";
}

std::string written_as(const std::string& format, const Explanation& explanation,
                       const std::string& dot) {
  if (format == "text") return terminal_text(explanation);
  if (format == "svg") return picture(explanation, dot);
  return format == "json" ? page_data(explanation, dot) : page(explanation, dot);
}

int run_explain(ExplainArguments& arguments) {
  const std::string& output = arguments.output;
  const std::string format = format_of(arguments);
  const Medium medium = format == "text"  ? Medium::Terminal
                        : format == "svg" ? Medium::Picture
                                          : Medium::Page;
  ExplainOptions& options = arguments.options;
  options.forget_merges |= format == "html";
  options.records_values = medium == Medium::Page;
  options.timeline.compares_operations = options.forget_merges;
  options.load.omits_checks = !arguments.shows_checks;
  if (options.timeline.most_steps == 0) {
    options.timeline.most_steps = medium == Medium::Page ? kStepsOnPage : kStepsInTerminal;
  }

  std::optional<Subject> subject = load_subject(arguments.file, options.load, medium);
  if (!subject) return cli::kExitFailed;
  options.timeline.inputs =
      run::GivenInputs(arguments.inputs, run::read_interfaces(subject->module));
  OutputFiles files;
  for (const std::string& file : subject->files) files.add_input(file);
  for (const std::string& file : options.timeline.inputs.files()) files.add_input(file);
  if (!output.empty()) files.add_output(output);

  const Explanation explanation = explain(std::move(*subject), options);
  std::vector<std::string> others = explanation.entries;
  std::erase(others, explanation.entry);
  if (options.entry.empty() && !others.empty()) {
    fmt::print(stderr, "note: this is the {}; --entry chooses another: `{}`\n", explanation.title,
               fmt::join(others, "`, `"));
  }
  const std::string written = written_as(format, explanation, arguments.dot);
  if (output.empty()) {
    write_file("-", written);
  } else {
    files.write(output, written);
  }
  return cli::kExitDone;
}

}  // namespace

cli::Command explain_command() {
  const auto arguments = std::make_shared<ExplainArguments>();
  ExplainOptions& options = arguments->options;
  std::vector<cli::Option> list = {
      {"file",
       "FILE",
       "A .gpu, .rs, GLSL, .spv or .spvasm file, or a crate",
       &arguments->file,
       {},
       true},
      {"-o,--output", "PAGE.html",
       "Write a page instead, or only the graph if the name ends in .svg", &arguments->output},
      {"--format",
       "FORMAT",
       "What to write, if not what -o implies; json is the page's data",
       &arguments->format,
       {"text", "html", "svg", "json"}},
      {"--entry", "NAME", "The entry point (default: the first, or the first with an error)",
       &options.entry},
      {"--forget-merges", "",
       "Also show the shader as rebuilt from its bare graph (a page always does)",
       &options.forget_merges},
      {"--checks", "", "Also show the code by which a .gpu shader survives a panic",
       &arguments->shows_checks},
      {"--subgroup", "N", "Which subgroup to follow (default 0)", &options.timeline.subgroup},
      {"--steps", "N", "The most steps to show (default 200, or 2000 on a page)",
       &options.timeline.most_steps},
      {"--dot", "PATH", "Graphviz's program, which lays out the graph", &arguments->dot},
  };
  std::ranges::move(run::input_options(arguments->inputs), std::back_inserter(list));
  std::ranges::move(run::load_options(options.load), std::back_inserter(list));
  return {
      std::move(list), [arguments] { return run_explain(*arguments); },
      "\nThe shader is run in the simulator with 8 lanes. Inputs are given as for `gpuc run`, and\n"
      "small numbers are made up for the rest. The exit status is 0 if there was a module to\n"
      "explain, even one that the early-exit rule or SPIR-V's rules of control flow reject.\n"};
}

}  // namespace gpuc::explain
