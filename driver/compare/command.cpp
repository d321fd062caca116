// `gpuc compare`: pairs the entry points of two files, compares each pair and gives one verdict.
#include "driver/compare/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "driver/compare/comparison.h"
#include "driver/render/terminal.h"
#include "driver/run/progress.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/process.h"

namespace gpuc::compare {
namespace {

using run::Interface;

/// `--runs` has this value if it was not given.
constexpr uint32_t kAnyRuns = UINT32_MAX;

struct CompareOptions {
  Both<std::string> files;
  std::string entry;
  std::string format = "text";
  bool strict = false;
  bool show_inputs = false;
  bool self_check = false;
  std::string tolerance;
  uint32_t runs = kAnyRuns;
  uint64_t seed = 1;
  std::string replay;
  std::string device;
  std::string gpu;
  double timeout = 60;
  run::InputOptions inputs;
  run::LoadOptions load;

  bool uses_driver() const { return device == "vulkan" || !gpu.empty(); }
};

std::vector<cli::Option> options_of(CompareOptions& options) {
  std::vector<cli::Option> list = {
      {"a",
       "FILE",
       "The port: a .gpu, .rs, GLSL, .spv or .spvasm file, or a crate",
       &options.files[0],
       {},
       true},
      {"b",
       "FILE",
       "The original, or the port if only this one is .gpu, .rs or a crate",
       &options.files[1],
       {},
       true},
      {"--entry", "NAME", "Only this entry point of either file, and its twin", &options.entry},
      {"--strict", "", "Fail if the structures differ", &options.strict},
      {"--tolerance", "T", "Relative, for floats (default 0.0001 for f32; 0 is exact)",
       &options.tolerance},
      {"--runs", "N", "How many sets of inputs to try (default: as many as the search needs)",
       &options.runs},
      {"--seed", "N", "Of the search (default 1)", &options.seed},
      {"--replay", "INPUTS", "Try only these made-up inputs, as a report gives them",
       &options.replay},
      {"--self-check", "", "Plant changes in the port, and list those that would pass",
       &options.self_check},
      {"--device",
       "DEVICE",
       "With vulkan, repeat the inputs that the search kept on a driver",
       &options.device,
       {"sim", "vulkan"}},
      {"--gpu", "NAME|INDEX", "Which Vulkan device; implies --device vulkan", &options.gpu},
      {"--timeout", "SECONDS",
       "How long a Vulkan driver may take for a run (default 60; 0 for no limit)",
       &options.timeout},
      {"--show-inputs", "", "Print the inputs of a run that differs", &options.show_inputs},
      {"--format", "FORMAT", "Of the report (default text)", &options.format, {"text", "json"}},
  };
  std::ranges::move(run::input_options(options.inputs), std::back_inserter(list));
  std::ranges::move(run::load_options(options.load), std::back_inserter(list));
  return list;
}

/// The command line that gives these options, without those that have their defaults.
std::string command_line(CompareOptions options) {
  CompareOptions defaults;
  const std::vector<cli::Option> usual = options_of(defaults);
  std::vector<std::string> words = {"gpuc", "compare"};
  size_t index = 0;
  for (const cli::Option& option : options_of(options)) {
    const auto add = [&](const auto& value) {
      if (option.names.starts_with('-')) words.emplace_back(option.names);
      if (!option.value_name.empty()) words.push_back(fmt::to_string(value));
    };
    std::visit(
        Overloaded{[&](std::vector<std::string>* values) { std::ranges::for_each(*values, add); },
                   [&](auto* value) {
                     if (*value != *std::get<decltype(value)>(usual[index].target)) add(*value);
                   }},
        option.target);
    ++index;
  }
  return run::shell_line(words);
}

using Entries = Both<std::vector<Interface>>;

/// Keeps the entry point of this name, and in a file that has none such, those of its stage.
void narrow(Entries& entries, const std::string& name) {
  std::vector<Interface> all = entries[0];
  all.insert(all.end(), entries[1].begin(), entries[1].end());
  const run::Stage stage = run::choose_entry(all, name).stage;
  for (std::vector<Interface>& list : entries) {
    std::erase_if(list, [&](const Interface& entry) { return entry.stage != stage; });
    if (std::ranges::count(list, name, &Interface::name) == 0) continue;
    std::erase_if(list, [&](const Interface& entry) { return entry.name != name; });
  }
}

/// By stage and name, then by stage alone. Leaves in `entries` those that have no twin.
std::vector<Both<Interface>> take_pairs(Entries& entries) {
  std::vector<Both<Interface>> pairs;
  for (const bool by_name : {true, false}) {
    for (auto a = entries[0].begin(); a != entries[0].end();) {
      const auto fits = [&](const Interface& entry) {
        return entry.stage == a->stage && (!by_name || entry.name == a->name);
      };
      const auto b = std::ranges::find_if(entries[1], fits);
      if (b == entries[1].end()) {
        ++a;
        continue;
      }
      for (const std::vector<Interface>& list : entries) {
        if (std::ranges::count_if(list, fits) == 1) continue;
        std::string names;
        for (const Interface& entry : list)
          names += fits(entry) ? fmt::format(" `{}`", entry.name) : "";
        throw cli::UsageError(
            fmt::format("choose a {} entry point with --entry:{}", run::name_of(a->stage), names));
      }
      pairs.push_back({std::move(*a), std::move(*b)});
      entries[1].erase(b);
      a = entries[0].erase(a);
    }
  }
  return pairs;
}

Tolerance parse_tolerance(const std::string& text) {
  if (text.empty()) return {};
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !std::isfinite(value) || value < 0)
    throw cli::UsageError("--tolerance must be a number that is not negative");
  return {value};
}

bool gives_inputs(const run::InputOptions& inputs) {
  return !inputs.buffers.empty() || !inputs.textures.empty() || !inputs.spec_constants.empty() ||
         !(inputs.push + inputs.groups + inputs.size + inputs.vertices + inputs.max_steps).empty();
}

std::string repeating_command(const Comparison& comparison, CompareOptions options) {
  const Side& a = comparison.pair.sides[0];
  if (options.entry.empty() && a.module().entry_points.size() > 1) options.entry = a.entry.name;
  options.replay = comparison.behaviour.difference->replay;
  options.runs = kAnyRuns;
  options.seed = 1;
  options.self_check = false;
  options.format = "text";
  return command_line(options);
}

Verdict verdict_of(const Comparison& comparison, bool strict) {
  if (std::ranges::any_of(comparison.interface, &Finding::difference) ||
      comparison.behaviour.difference || (strict && !comparison.structure.same))
    return Verdict::Different;
  return comparison.behaviour.undecided.empty() ? Verdict::NoDifference : Verdict::Undecided;
}

Comparison compare_pair(const Pair& pair, const run::GivenInputs& given,
                        const CompareOptions& options, Tolerance tolerance) {
  Comparison result{pair, compare_interfaces(pair), compare_structures(pair)};
  compare_qualifiers(pair, options.load, result.interface);
  compare_stages(pair, result.interface);
  for (const Side& side : pair.sides) {
    result.behaviour.undecided = run::why_not_runnable(side.entry);
    if (result.behaviour.undecided.empty()) continue;
    result.behaviour.seed = options.seed;
    result.verdict = verdict_of(result, options.strict);
    return result;
  }
  result.made_up = given.missing(pair.merged);

  const Setup setup(pair, given, tolerance, options.load.source.compile_options().allowed);
  SearchOptions search{.seed = options.seed, .has_given_inputs = gives_inputs(options.inputs)};
  if (options.runs != kAnyRuns) search.runs = options.runs;
  if (!options.replay.empty()) search.replay = setup.space.parse(options.replay);
  const auto with_progress = [&](std::string_view units, const auto& work) {
    run::Progress progress(units);
    search.progress = std::ref(progress);
    work();
  };
  with_progress("runs", [&] { result.behaviour = compare_behaviour(setup, search); });
  if (options.uses_driver() && !result.behaviour.difference && result.behaviour.judged != 0) {
    with_progress("runs on the device", [&] {
      repeat_on_device(setup, {options.gpu, options.timeout, options.load}, result.behaviour,
                       search.progress);
    });
  }
  result.verdict = verdict_of(result, options.strict);
  if (options.self_check && result.verdict == Verdict::NoDifference)
    with_progress("planted changes",
                  [&] { result.self_check = check_search(setup, search, options.load); });
  if (result.behaviour.difference) result.repeat = repeating_command(result, options);
  return result;
}

/// Lists the entry points that are left without a twin. A port that lacks a whole stage may have it
/// in another file, as GLSL must.
void add_unpaired(const Entries& entries, Report& report) {
  for (size_t side = 0; side < 2; ++side) {
    for (const Interface& entry : entries[side]) {
      report.unpaired.push_back(
          fmt::format("{}'s `{}` ({})", kSideNames[side], entry.name, run::name_of(entry.stage)));
      const auto needs_it = [&](const Comparison& each) {
        return each.pair.original() == side && each.pair.merged.stage == entry.stage;
      };
      if (std::ranges::none_of(report.comparisons, needs_it)) continue;
      report.missing.push_back(report.unpaired.back());
      report.verdict = std::max(report.verdict, Verdict::Undecided);
    }
  }
}

CompareOptions with_shared_defines(CompareOptions options) {
  for (const std::string& file : options.files) {
    options.load.source.variant.shares_defines |= run::language_of(file) == run::Language::Glsl;
  }
  return options;
}

int compare_files(const CompareOptions& options) {
  if (options.runs == 0) throw cli::UsageError("--runs must be at least 1");
  if (options.device == "sim" && !options.gpu.empty())
    throw cli::UsageError("--gpu is for --device vulkan");
  if (!(options.timeout >= 0)) throw cli::UsageError("--timeout takes seconds, or 0 for no limit");
  Report report{.paths = options.files,
                .tolerance = parse_tolerance(options.tolerance),
                .strict = options.strict};
  const bool json = options.format == "json";
  const Both<std::optional<File>> files = {load_file(options.files[0], options.load, json),
                                           load_file(options.files[1], options.load, json)};
  if (!files[0] || !files[1]) return cli::kExitFailed;
  Entries entries = {run::read_interfaces(files[0]->loaded.module),
                     run::read_interfaces(files[1]->loaded.module)};
  if (!options.entry.empty()) narrow(entries, options.entry);

  std::vector<Interface> all = entries[0];
  all.insert(all.end(), entries[1].begin(), entries[1].end());
  const run::GivenInputs given(options.inputs, all);
  std::vector<Pair> pairs;
  std::vector<Interface> paired;
  for (auto& [a, b] : take_pairs(entries)) {
    pairs.push_back(
        make_pair({Side{&*files[0], std::move(a)}, Side{&*files[1], std::move(b)}}, given));
    for (const Side& side : pairs.back().sides) paired.push_back(side.entry);
  }
  if (!pairs.empty()) report.notes = given.check(paired);
  for (const std::string& note : report.notes) {
    if (!json) fmt::print(stderr, "note: {}\n", printable(note));
  }
  for (const Pair& pair : pairs) {
    report.comparisons.push_back(compare_pair(pair, given, options, report.tolerance));
    report.verdict = std::max(report.verdict, report.comparisons.back().verdict);
  }
  if (report.comparisons.empty()) report.verdict = Verdict::Different;
  add_unpaired(entries, report);
  write_file("-", json ? render_json(report) : render_text(report, options.show_inputs));
  if (report.verdict == Verdict::Undecided) return cli::kExitUndecided;
  return report.verdict == Verdict::Different ? cli::kExitFailed : cli::kExitDone;
}

}  // namespace

cli::Command compare_command() {
  const auto options = std::make_shared<CompareOptions>();
  return {options_of(*options), [options] { return compare_files(with_shared_defines(*options)); },
          run::kValueSyntax};
}

}  // namespace gpuc::compare
