#include "driver/cli/build.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <utility>

#include "driver/cli/batch.h"
#include "driver/cli/depfile.h"
#include "driver/cli/outputs.h"
#include "driver/command/output_files.h"
#include "driver/compile/source_flags.h"
#include "driver/render/render.h"
#include "frontend/base/enum_names.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/input_path.h"
#include "frontend/base/streams.h"

namespace gpuc::cli {
namespace {

/// The options as they were typed.
struct Settings {
  std::vector<std::string> inputs;
  std::string output;
  std::string emit = "spv";
  std::string entry;
  std::string c_prefix;
  SourceFlags source;
  bool optimize = false;
  bool debug_info = false;
  bool no_validate = false;
  bool deny_warnings = false;
  bool no_warnings = false;
  bool timings = false;
  std::string depfile;
  bool depfile_beside = false;
  std::string depfile_target;
  std::string message_format = "human";
  std::string color = "auto";
  uint32_t jobs = 0;
};

Settings with_input_files(Settings settings) {
  for (std::string& input : settings.inputs) {
    if (input != kStandardStream) input = input_file(input);
  }
  return settings;
}

std::vector<std::string_view> emit_choices() {
  std::vector<std::string_view> names(kEmitNames.begin(), kEmitNames.end());
  names.insert(names.end(), kMirPassNames.begin(), kMirPassNames.end());
  return names;
}

CompileOptions compile_options(const Settings& settings) {
  CompileOptions options = settings.source.compile_options();
  if (const auto pass = find_enumerator<MirPass>(kMirPassNames, settings.emit)) {
    options.emit = Emit::Mir;
    options.mir_pass = *pass;
  } else {
    options.emit = find_enumerator<Emit>(kEmitNames, settings.emit).value();
  }
  options.entry = settings.entry;
  options.c_prefix = settings.c_prefix;
  options.optimize = settings.optimize;
  options.debug_info = settings.debug_info;
  options.validate = !settings.no_validate;
  options.deny_warnings = settings.deny_warnings && !settings.no_warnings;
  return options;
}

/// Prints a compilation's diagnostics, and gives its exit status.
int report(CompileResult& result, const Settings& settings) {
  if (settings.no_warnings) {
    std::erase_if(result.diagnostics,
                  [](const Diagnostic& d) { return d.severity == Severity::Warning; });
  }
  if (result.diagnostics.empty()) return kExitDone;
  const RenderOptions options{
      settings.message_format == "json" ? MessageFormat::Json : MessageFormat::Human,
      settings.color == "auto" ? stderr_wants_color() : settings.color == "always"};
  print_error(render_diagnostics(result.diagnostics, *result.sources, options));
  return result.ok() ? kExitDone : kExitFailed;
}

void print_timings(const CompileResult& result) {
  std::string line = result.sources->files().front().path();
  for (char separator = ':'; const auto& [stage, seconds] : result.timings) {
    line += fmt::format("{} {} {:.3f} ms", std::exchange(separator, ','), stage, 1000 * seconds);
  }
  if (!result.timings.empty()) print_error(line + '\n');
}

/// The files of the shader's modules and crates, each once.
std::vector<std::string> modules_of(const CompileResult& result) {
  std::vector<std::string> paths;
  for (const SourceFile& file : result.sources->files()) {
    if (file.is_library() || file.is_option() || &file == &result.sources->files().front())
      continue;
    if (std::ranges::count(paths, file.path()) == 0) paths.push_back(file.path());
  }
  return paths;
}

class Build {
 public:
  explicit Build(const Settings& settings)
      : settings_(settings),
        options_(compile_options(settings)),
        outputs_(output_paths(settings.inputs, settings.output, options_.emit)) {}

  int run() {
    name_files();
    if (!settings_.c_prefix.empty() && (options_.emit != Emit::CHeader || outputs_.size() > 1)) {
      throw UsageError("`--c-prefix` is for one input and `--emit c-header`");
    }
    if (settings_.timings && settings_.message_format == "json") {
      throw UsageError("`--timings` is for people, and cannot go with `--message-format json`");
    }
    const auto take = [&](size_t i, CompileResult result) {
      try {
        if (result.ok()) write(i, result);
      } catch (const Failure& failure) {
        if (outputs_[i] == kStandardStream && stdout_has_no_reader()) throw;
        result.diagnostics.push_back(io_error(failure.what()));
      }
      status_ = std::max(status_, report(result, settings_));
      if (settings_.timings) print_timings(result);
    };
    compile_files(settings_.inputs, options_, settings_.jobs, take,
                  [&](CompileResult early) { report(early, settings_); });
    return status_;
  }

 private:
  OutputKind kind_of(const std::string& output) const {
    if (options_.emit == Emit::CHeader) return OutputKind::CHeader;
    if (options_.emit == Emit::SpvAsm) return OutputKind::Assembly;
    const bool is_in_folder = output != settings_.output;
    return options_.emit == Emit::Reflect && is_in_folder ? OutputKind::ReflectionInFolder
                                                          : OutputKind::Other;
  }

  void name_files() {
    for (const std::string& input : settings_.inputs) files_.add_input(input);
    for (const std::string& output : outputs_) files_.add_output(output, kind_of(output));
    if (settings_.depfile.empty() && !settings_.depfile_beside) return;
    const bool lacks_name = settings_.depfile.empty() || settings_.depfile_target.empty();
    if (outputs_.front() == kStandardStream && lacks_name) {
      throw UsageError("a depfile needs an output file for its rule; name one with `-o`");
    }
    if (!settings_.depfile.empty()) return files_.add_output(settings_.depfile);
    for (const std::string& output : outputs_) files_.add_output(output + ".d");
  }

  void write(size_t i, const CompileResult& result) {
    const std::string& output = outputs_[i];
    const std::vector<std::string> modules = modules_of(result);
    for (const std::string& module : modules) files_.add_input(module);
    if (output != settings_.output && !settings_.output.empty()) {
      // If this fails, so does the writing, with a message that names the file.
      std::error_code ignored;
      std::filesystem::create_directories(settings_.output, ignored);
    }
    const std::string shader = settings_.inputs[i] == kStandardStream ? "" : settings_.inputs[i];
    const std::string rules = make_rules({output, settings_.depfile_target, shader, modules});

    // The rules go first, so that no output is ever newer than what is known of its sources.
    std::vector<FileContents> written;
    if (!settings_.depfile.empty()) {
      // One depfile for all the inputs is written with the last, unless any has failed.
      rules_ += rules;
      if (i + 1 == outputs_.size() && status_ == kExitDone)
        written.push_back({settings_.depfile, rules_});
    } else if (settings_.depfile_beside) {
      written.push_back({output + ".d", rules});
    }
    const std::string_view words(reinterpret_cast<const char*>(result.words.data()),
                                 result.words.size() * sizeof(uint32_t));
    written.push_back({output, options_.emit == Emit::Spv ? words : result.text});
    files_.write(written);
  }

  const Settings& settings_;
  CompileOptions options_;
  std::vector<std::string> outputs_;
  OutputFiles files_;
  std::string rules_;
  int status_ = kExitDone;
};

int check(const Settings& settings) {
  CompileOptions options = compile_options(settings);
  options.only_check = true;
  int status = kExitDone;
  compile_files(settings.inputs, options, settings.jobs, [&](size_t, CompileResult result) {
    status = std::max(status, report(result, settings));
  });
  return status;
}

/// Lets a build script that was written for glslc go on working.
std::vector<std::string> respell_glslc(const std::vector<std::string>& arguments) {
  constexpr std::array<std::array<std::string_view, 2>, 8> kSpellings = {{
      {"-MD", "--depfile-beside"},
      {"-MF", "--depfile"},
      {"-MT", "--depfile-target"},
      {"-Os", "-O"},
      {"-O2", "-O"},
      {"-O3", "-O"},
      {"-S", "--emit=spvasm"},
      {"-Werror", "--deny-warnings"},
  }};
  std::vector<std::string> respelled;
  const auto files_only = std::ranges::find(arguments, "--");
  for (const std::string& argument : std::span(arguments.begin(), files_only)) {
    const auto* spelling =
        std::ranges::find(kSpellings, argument, [](const auto& s) { return s[0]; });
    if (argument == "-O0") {
      std::erase(respelled, "-O");
    } else if (argument != "-c") {
      respelled.emplace_back(spelling == kSpellings.end() ? argument : (*spelling)[1]);
    }
  }
  respelled.insert(respelled.end(), files_only, arguments.end());
  return respelled;
}

std::vector<Option> shared_options(Settings& s) {
  std::vector<Option> options = {
      {"files", "FILE", "Shaders or crates to compile; - is standard input", &s.inputs, {}, true},
      {"--entry", "NAME", "Keep only this entry point", &s.entry},
      {"--deny-warnings", "", "Treat warnings as errors", &s.deny_warnings},
      {"-w,--no-warnings", "", "Print no warnings", &s.no_warnings},
      {"--message-format",
       "FORMAT",
       "How to print diagnostics (default: human)",
       &s.message_format,
       {"human", "json"}},
      {"--color",
       "WHEN",
       "Colour in diagnostics (default: auto)",
       &s.color,
       {"auto", "always", "never"}},
      {"-j,--jobs", "N", "Threads to compile on (default: one for each core)", &s.jobs},
  };
  s.source.declare(options);
  return options;
}

}  // namespace

Command build_command() {
  const auto s = std::make_shared<Settings>();
  std::vector<Option> options = {
      {"-o,--output", "OUT", "The output file, a folder for several, or - for standard output",
       &s->output},
      {"--emit", "KIND", "What to write (default: spv); mir=PASS is MIR after that pass", &s->emit,
       emit_choices()},
      {"--c-prefix", "NAME", "What a C header's names start with (default: the file's name)",
       &s->c_prefix},
      {"-O,--optimize", "", "Optimise the module", &s->optimize},
      {"-g,--debug-info", "", "Keep names, source and lines for a debugger", &s->debug_info},
      {"--no-validate", "", "Do not run the SPIR-V validator on the module", &s->no_validate},
      {"--timings", "", "Print the time that each stage took", &s->timings},
      {"--depfile", "FILE", "Write a Make rule that lists the files read", &s->depfile},
      {"--depfile-beside", "", "Write that rule to OUT.d", &s->depfile_beside},
      {"--depfile-target", "NAME", "The rule's target, if not the output", &s->depfile_target},
  };
  std::ranges::move(shared_options(*s), std::back_inserter(options));
  return {
      std::move(options), [s] { return Build(with_input_files(*s)).run(); },
      "\nWithout -o, a/b.gpu gives b.spv (or b.h) in the current folder, and the other kinds go\n"
      "to standard output. glslc's -c, -S, -O0, -Os, -Werror, -MD, -MF and -MT work too.\n",
      respell_glslc};
}

Command check_command() {
  const auto s = std::make_shared<Settings>();
  std::vector<Option> options = shared_options(*s);
  options.push_back(
      {"--no-validate", "", "Check for a build that does not run the validator", &s->no_validate});
  return {std::move(options), [s] { return check(with_input_files(*s)); }, {}, respell_glslc};
}

}  // namespace gpuc::cli
