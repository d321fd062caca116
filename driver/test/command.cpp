#include "driver/test/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "driver/render/render.h"
#include "driver/test/report.h"
#include "frontend/base/error.h"
#include "frontend/base/input_path.h"
#include "frontend/base/streams.h"

namespace gpuc::unit {
namespace {

struct TestOptions {
  std::string file;
  std::string filter;
  std::vector<std::string> skipped;
  bool is_exact = false;
  bool only_ignored = false;
  bool includes_ignored = false;
  bool lists = false;
  bool shows_output = false;
  std::string message_format;
  std::string device;
  std::string subgroup_size;
  RunnerOptions runner;
  run::LoadOptions load;

  bool is_json() const { return message_format == "json"; }

  bool chooses(const UnitTest& test) const {
    const auto matches = [&](const std::string& text) {
      return is_exact ? test.name == text : test.name.find(text) != std::string::npos;
    };
    return (filter.empty() || matches(filter)) && std::ranges::none_of(skipped, matches) &&
           (!only_ignored || test.ignored);
  }
  bool runs(const UnitTest& test) const {
    return !test.ignored || only_ignored || includes_ignored;
  }
};

/// Compiles the tests together if it can. A crate's tests are written for the host, though, and one
/// that needs what gpuc lacks must not stop the rest: then each is compiled alone. So it is for a
/// driver, which refuses a whole module for a feature that one entry point needs.
class TestModules {
 public:
  explicit TestModules(const TestOptions& options) : options_(options), all_(load({})) {
    if (!all_.shader.rejected() || tests().empty() || !may_compile_apart()) report(all_.shader);
  }

  const std::vector<UnitTest>& tests() const { return all_.shader.compiled.tests; }
  bool is_rejected() const {
    return !all_.shader.compiled.ok() && (tests().empty() || !may_compile_apart());
  }

  /// The result is null if the test does not compile, and lives until the next call.
  const run::Loaded* module_of(const UnitTest& test) {
    if (!all_.shader.rejected() && !options_.runner.is_on_driver) return &all_;
    one_ = load(test.name);
    report(one_.shader);
    return one_.shader.rejected() ? nullptr : &one_;
  }

 private:
  bool may_compile_apart() const {
    const auto& diagnostics = all_.shader.compiled.diagnostics;
    return std::ranges::count(diagnostics, Code::unsupported, &Diagnostic::code) != 0 ||
           is_rust(input_file(options_.file));
  }

  run::Loaded load(const std::string& entry) const {
    run::LoadOptions options = options_.load;
    options.only_test = entry;
    run::Loaded loaded{run::load_shader(options_.file, options)};
    if (!loaded.shader.rejected())
      loaded.module = spirv::Module::read(options_.file, loaded.shader.words);
    return loaded;
  }

  /// Each diagnostic is shown once, however many of the compilations give it.
  void report(const run::Shader& shader) {
    std::vector<Diagnostic> fresh;
    for (const Diagnostic& each : shader.compiled.diagnostics) {
      if (shown_.insert(render_json(each, *shader.compiled.sources)).second) fresh.push_back(each);
    }
    const RenderOptions style{options_.is_json() ? MessageFormat::Json : MessageFormat::Human,
                              stderr_wants_color()};
    print_error(render_diagnostics(fresh, *shader.compiled.sources, style));
  }

  const TestOptions& options_;
  run::Loaded all_;
  run::Loaded one_;
  std::set<std::string> shown_;
};

void settle(TestOptions& options) {
  if (run::language_of(options.file) != run::Language::Gpu) {
    throw Failure(
        fmt::format("{}: only a .gpu file, a .rs file or a crate has tests", options.file));
  }
  RunnerOptions& runner = options.runner;
  if (options.device == "sim" && !runner.gpu.empty())
    throw cli::UsageError("--gpu is for --device vulkan");
  if (!(runner.timeout >= 0)) throw cli::UsageError("--timeout takes seconds, or 0 for no limit");
  runner.is_on_driver = options.device == "vulkan" || !runner.gpu.empty();
  if (!options.subgroup_size.empty() && options.subgroup_size != "all")
    runner.subgroup_size = std::stoul(options.subgroup_size);
  runner.allowed = options.load.source.compile_options().allowed;
  options.load.builds_tests = true;
}

int run_tests(TestOptions options) {
  settle(options);
  TestModules modules(options);
  if (modules.is_rejected()) return cli::kExitFailed;
  std::vector<UnitTest> chosen = modules.tests();
  const size_t filtered_out =
      std::erase_if(chosen, [&](const UnitTest& test) { return !options.chooses(test); });
  if (options.lists) {
    list_tests(chosen, options.is_json());
    return cli::kExitDone;
  }

  const Runner runner(options.runner);
  Report report({options.is_json(), options.shows_output}, chosen.size(), filtered_out);
  for (const UnitTest& test : chosen) {
    if (!options.runs(test)) {
      report.add_ignored(test);
    } else if (const run::Loaded* loaded = modules.module_of(test)) {
      report.add(test, runner.run(test, loaded->module), loaded);
    } else {
      report.add(test, {.cause = "the test does not compile"}, nullptr);
    }
  }
  return report.finish() ? cli::kExitDone : cli::kExitFailed;
}

}  // namespace

cli::Command test_command() {
  const auto options = std::make_shared<TestOptions>();
  std::vector<cli::Option> list = {
      {"file", "FILE", "A .gpu or .rs file, or a crate's folder", &options->file, {}, true},
      {"filter", "FILTER", "Run only the tests with this in their names", &options->filter},
      {"--skip", "FILTER", "Leave out the tests with this in their names", &options->skipped},
      {"--exact", "", "A filter is a whole name", &options->is_exact},
      {"--ignored", "", "Run only the tests marked #[ignore]", &options->only_ignored},
      {"--include-ignored", "", "Run those as well", &options->includes_ignored},
      {"--list", "", "Name the tests, and run none", &options->lists},
      {"--nocapture,--no-capture,--show-output", "", "Show what a test prints even if it passes",
       &options->shows_output},
      {"--message-format",
       "FORMAT",
       "How to print results and diagnostics (default: human)",
       &options->message_format,
       {"human", "json"}},
      {"--subgroup-size",
       "N",
       "Lanes in a subgroup (default: all that the device has)",
       &options->subgroup_size,
       {"4", "8", "16", "32", "64", "128", "all"}},
      {"--device",
       "DEVICE",
       "The simulator (the default) or a Vulkan driver",
       &options->device,
       {"sim", "vulkan"}},
      {"--gpu", "NAME|INDEX", "Which Vulkan device; implies --device vulkan", &options->runner.gpu},
      {"--timeout", "SECONDS", "How long a driver may take for a run (default 60; 0 for no limit)",
       &options->runner.timeout},
      {"-O", "", "Optimise first", &options->load.optimize},
  };
  options->load.source.declare(list);
  // cargo's users put a `--` before the flags that are the tests' own.
  const auto respell = [](const std::vector<std::string>& given) {
    std::vector<std::string> arguments = given;
    const auto divider = std::ranges::find(arguments, "--");
    if (divider != arguments.begin() && divider != arguments.end()) arguments.erase(divider);
    return arguments;
  };
  return {std::move(list), [options] { return run_tests(*options); }, {}, respell};
}

}  // namespace gpuc::unit
