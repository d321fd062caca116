// `gpuc compare`: pairs the entry points of two files, compares each pair and gives one verdict.
#include "driver/compare/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "driver/compare/comparison.h"
#include "driver/compare/generator.h"
#include "driver/render/terminal.h"
#include "driver/run/progress.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/process.h"

namespace gpuc::compare {
namespace {

using run::Interface;

struct CompareOptions {
  Both<std::string> files;
  std::string entry;
  std::string format = "text";
  bool strict = false;
  bool show_inputs = false;
  BehaviourOptions behaviour;
  run::InputOptions inputs;
  run::LoadOptions load;
};

std::vector<cli::Option> options_of(CompareOptions& options) {
  std::vector<cli::Option> list = {
      {"a", "FILE", "A .gpu, GLSL, .spv or .spvasm file", &options.files[0], {}, true},
      {"b", "FILE", "Its twin", &options.files[1], {}, true},
      {"--entry", "NAME", "Only this entry point of either file, and its twin", &options.entry},
      {"--strict", "", "Fail if the structures differ", &options.strict},
      {"--tolerance", "T", "Relative, for floats (default 0.0001; 0 is exact)",
       &options.behaviour.tolerance},
      {"--runs", "N", "How many sets of inputs to try (default 48)", &options.behaviour.runs},
      {"--seed", "N", "Of the first run; each next run adds 1 (default 1)",
       &options.behaviour.seed},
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
  defaults.behaviour.seed = options.behaviour.seed + 1;  // always worth saying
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

/// Sizes that hang on a specialisation constant are compared with one value for both.
void specialize(Both<Side>& sides, const run::GivenInputs& given) {
  const Interface merged = merge_interfaces(sides);
  run::Specialization values = given.specialization(merged);
  for (const run::SpecConstant& constant : merged.spec_constants)
    values.emplace(constant.id, constant.default_bits);
  for (Side& side : sides) {
    for (Interface& entry : run::read_interfaces(side.loaded->module, values)) {
      if (entry.function == side.entry.function && entry.name == side.entry.name)
        side.entry = std::move(entry);
    }
  }
}

Comparison compare_pair(const Both<Side>& sides, const run::GivenInputs& given,
                        CompareOptions options) {
  run::Progress progress("runs");
  options.behaviour.progress = std::ref(progress);
  Comparison result{sides, compare_interfaces(sides), compare_structures(sides, options.load),
                    compare_behaviour(sides, given, options.behaviour)};
  result.made_up = given.missing(merge_interfaces(sides));
  if (!result.behaviour.undecided.empty()) result.verdict = Verdict::Undecided;
  if (std::ranges::any_of(result.interface, &Finding::difference) || result.behaviour.difference ||
      (options.strict && !result.structure.same)) {
    result.verdict = Verdict::Different;
  }
  if (result.behaviour.difference) {
    if (options.entry.empty() && sides[0].loaded->module.entry_points.size() > 1)
      options.entry = sides[0].entry.name;
    options.behaviour.seed = result.behaviour.difference->seed;
    options.behaviour.runs = 1;
    options.format = "text";
    result.repeat = command_line(options);
  }
  return result;
}

CompareOptions with_shared_defines(CompareOptions options) {
  for (const std::string& file : options.files) {
    options.load.source.variant.shares_defines |= run::language_of(file) == run::Language::Glsl;
  }
  return options;
}

int compare_files(const CompareOptions& options) {
  if (options.behaviour.runs == 0) throw cli::UsageError("--runs must be at least 1");
  if (!std::isfinite(options.behaviour.tolerance) || options.behaviour.tolerance < 0) {
    throw cli::UsageError("--tolerance must be a number that is not negative");
  }
  const bool json = options.format == "json";
  const Both<std::optional<run::Loaded>> loaded = {
      run::load_and_report(options.files[0], options.load, json),
      run::load_and_report(options.files[1], options.load, json)};
  if (!loaded[0] || !loaded[1]) return cli::kExitFailed;
  Entries entries = {run::read_interfaces(loaded[0]->module),
                     run::read_interfaces(loaded[1]->module)};
  if (!options.entry.empty()) narrow(entries, options.entry);

  Report report{
      .paths = options.files, .tolerance = options.behaviour.tolerance, .strict = options.strict};
  std::vector<Interface> all = entries[0];
  all.insert(all.end(), entries[1].begin(), entries[1].end());
  const run::GivenInputs given(options.inputs, all);
  std::vector<Both<Side>> pairs;
  std::vector<Interface> paired;
  for (auto& [a, b] : take_pairs(entries)) {
    pairs.push_back({Side{&*loaded[0], std::move(a)}, Side{&*loaded[1], std::move(b)}});
    specialize(pairs.back(), given);
    for (const Side& side : pairs.back()) paired.push_back(side.entry);
  }
  if (!pairs.empty()) report.notes = given.check(paired);
  for (const std::string& note : report.notes) {
    if (!json) fmt::print(stderr, "note: {}\n", printable(note));
  }
  for (const Both<Side>& sides : pairs) {
    report.comparisons.push_back(compare_pair(sides, given, options));
    report.verdict = std::max(report.verdict, report.comparisons.back().verdict);
  }
  if (report.comparisons.empty()) report.verdict = Verdict::Different;
  for (size_t side = 0; side < 2; ++side) {
    for (const Interface& entry : entries[side]) {
      report.unpaired.push_back(
          fmt::format("{}'s `{}` ({})", kSideNames[side], entry.name, run::name_of(entry.stage)));
    }
  }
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
