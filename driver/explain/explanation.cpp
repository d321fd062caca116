#include "driver/explain/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "backend/spirv/interface/data.h"
#include "backend/spirv/structurize/structurize.h"
#include "driver/render/terminal.h"
#include "frontend/base/error.h"

namespace gpuc::explain {
namespace {

constexpr size_t kMostChangedOutputs = 4096;

std::vector<FunctionView> functions_from(const spirv::Module& module, std::string_view entry) {
  std::vector<uint32_t> ids;
  std::set<uint32_t> seen;
  for (const spirv::EntryPoint& point : module.entry_points) {
    if (point.name == entry && seen.insert(point.function).second) ids.push_back(point.function);
  }
  std::vector<FunctionView> functions;
  for (size_t done = 0; done < ids.size(); ++done) {
    const spirv::Function& function = module.function(ids[done]);
    functions.push_back({module.function_id(function.id), spirv::read_structure(module, function)});
    for (const spirv::Instruction& in : function.instructions) {
      if (in.opcode == spv::OpFunctionCall && seen.insert(in.operand(0)).second) {
        ids.push_back(in.operand(0));
      }
    }
  }
  return functions;
}

spirv::Module with_merges_guessed(const spirv::Module& module, const std::string& path) {
  const auto bare = spirv::Module::read(path, spirv::strip_merges(module));
  return spirv::Module::read(path, spirv::structurize(bare).words);
}

/// Where the merges of a view's module came from.
enum class Merges : uint8_t { AsWritten, Mended, Guessed };

LaneValues values_in(const View& view, Merges merges, const Subject& subject,
                     const Experiment& experiment, const TimelineOptions& options) {
  const auto record = [&](const spirv::Module& twin, std::span<const Variable> variables) {
    return record_values(view.module, view.timeline, twin, variables, subject.source, experiment,
                         options);
  };
  if (!subject.has_source_variables) {
    const std::string_view prefix = subject.language == run::Language::Glsl ? "" : "%";
    return record(view.module, named_variables(view.module, subject.source, prefix));
  }
  if (!subject.twin) return {};
  const auto& [twin, variables] = *subject.twin;
  if (merges != Merges::Guessed) return record(twin, variables);
  return record(with_merges_guessed(twin, subject.path), variables);
}

View view_of(spirv::Module module, Merges merges, const Subject& subject,
             const Experiment& experiment, const ExplainOptions& options) {
  View view{.module = std::move(module)};
  view.functions = functions_from(view.module, experiment.entry.name);
  view.timeline = record_timeline(view.module, experiment, options.timeline);
  if (options.records_values)
    view.values = values_in(view, merges, subject, experiment, options.timeline);
  if (merges != Merges::AsWritten && subject.source.is_assembly)
    view.spelling = spelling_of(view.module);
  return view;
}

uint32_t loops_around(const spirv::Structure& structure, spirv::BlockId block) {
  uint32_t loops = 0;
  for (spirv::NodeId id = structure.construct_of(block); id; id = structure.nodes[id].parent) {
    loops += std::holds_alternative<spirv::LoopNode>(structure.nodes[id].kind) ? 1 : 0;
  }
  return loops;
}

std::vector<OperationChange> compare_operations(const std::array<const View*, 2>& views,
                                                const Source& source) {
  std::vector<OperationChange> changes;
  std::map<uint32_t, size_t> by_result;
  for (size_t side = 0; side < views.size(); ++side) {
    const spirv::Module& module = views[side]->module;
    for (const FunctionView& function : views[side]->functions) {
      for (const spirv::Site& site : function.structure.sites) {
        const spirv::Instruction& in = *site.instruction;
        if (site.kind != spirv::SiteKind::Subgroup) continue;
        const auto [known, is_new] = by_result.try_emplace(in.result, changes.size());
        if (is_new)
          changes.push_back({spirv::describe_site(module, in), source.line_of(module, in)});
        changes[known->second].block[side] = module.functions[function.id].blocks[site.block].label;
        changes[known->second].loops[side] = loops_around(function.structure, site.block);
      }
    }
    const auto add_sightings = [&](const sim::TraceStep& step) {
      for (const sim::TracedOperation& operation : step.operations) {
        const auto known = by_result.find(module.instructions[operation.instruction.index].result);
        if (known == by_result.end()) continue;
        std::string lanes = lane_symbols(step);
        std::ranges::replace_if(
            lanes, [](char symbol) { return symbol != '#' && symbol != 'h'; }, '.');
        changes[known->second].sightings[side].push_back({lanes, what_it_saw(step, operation)});
      }
    };
    std::ranges::for_each(views[side]->timeline.steps, add_sightings);
    std::ranges::for_each(views[side]->timeline.later, add_sightings);
  }
  // Of runs that were cut short, only as much as both showed can be compared.
  if (!views[0]->timeline.has_all_operations || !views[1]->timeline.has_all_operations) {
    for (OperationChange& change : changes) {
      const size_t common = std::min(change.sightings[0].size(), change.sightings[1].size());
      for (std::vector<Sighting>& sightings : change.sightings) sightings.resize(common);
    }
  }
  return changes;
}

void compare_outputs(const run::Interface& entry, const run::Outputs& before,
                     Forgotten& forgotten) {
  const run::Outputs& after = forgotten.view.timeline.outputs;
  std::vector<std::string>& changes = forgotten.changed_outputs;
  size_t& count = forgotten.changed_output_count;
  for (const auto& [slot, was] : before.buffers) {
    const run::Resource* resource = entry.resource(slot.set, slot.binding);
    const run::Words& is = after.buffers.at(slot);
    if (resource == nullptr || was == is) continue;
    run::for_each_field(resource->block, was.size() * sizeof(uint32_t), [&](run::Field field) {
      const run::Scalar scalar = field.type.scalar;
      for (const run::Component& part : run::components_of(field)) {
        const uint64_t old_bits = run::load_bits(was, part.offset, scalar.bytes);
        const uint64_t new_bits = run::load_bits(is, part.offset, scalar.bytes);
        if (old_bits == new_bits || ++count > kMostChangedOutputs) continue;
        changes.push_back(
            fmt::format("{} is {}, not {}",
                        printable(run::scalar_at(resource->block, part.offset).value().path),
                        run::value_text(scalar, new_bits), run::value_text(scalar, old_bits)));
      }
    });
  }
  if (before.locations != after.locations || before.images != after.images) {
    changes.emplace(changes.begin(), "the stage's outputs or images differ");
    ++count;
  }
}

std::string verdict_on(const Forgotten& forgotten) {
  const auto& operations = forgotten.operations;
  if (operations.empty()) {
    return "This shader has no subgroup operation, so none can tell where its lanes meet.";
  }
  const auto moved = std::ranges::count_if(operations, &OperationChange::has_moved);
  const auto changed = std::ranges::count_if(operations, &OperationChange::sees_other_lanes);
  std::string places =
      fmt::format("{} subgroup operation{}", moved == 0 ? "No" : fmt::to_string(moved),
                  moved > 1 ? "s left their loops." : " left its loop.");
  if (forgotten.view.timeline.steps.empty()) return places;
  if (changed != 0)
    return fmt::format("{} In this run, {} see{} other lanes.", places, changed,
                       changed == 1 ? "s" : "");
  if (!forgotten.is_complete)
    return places +
           " The run was not followed to its end, so it cannot tell whether any sees other lanes.";
  return fmt::format("{} In this {}, none sees other lanes.", places,
                     forgotten.changed_outputs.empty() ? "run" : "subgroup");
}

Forgotten forget_merges(const View& view, const Subject& subject, const Experiment& experiment,
                        const ExplainOptions& options) {
  spirv::Module module = with_merges_guessed(view.module, subject.path);
  const std::vector<uint32_t> words(module.words().begin(), module.words().end());
  if (const auto complaint = run::complaint_about(words, options.load)) {
    throw InternalError("the structurizer made an invalid module: " + *complaint);
  }
  Forgotten forgotten{view_of(std::move(module), Merges::Guessed, subject, experiment, options)};
  const Timeline& rebuilt = forgotten.view.timeline;
  forgotten.operations = compare_operations({&view, &forgotten.view}, subject.source);
  forgotten.is_complete = view.timeline.has_all_operations && rebuilt.has_all_operations;
  if (view.timeline.trouble.empty() && rebuilt.trouble.empty())
    compare_outputs(experiment.entry, view.timeline.outputs, forgotten);
  forgotten.verdict = verdict_on(forgotten);
  return forgotten;
}

/// Sets `mended` to the structurized module, and returns what is still wrong with it, if anything.
std::string mend(spirv::Structurized& mended, const spirv::Module& module,
                 const run::LoadOptions& options) {
  try {
    mended = spirv::structurize(module);
  } catch (const Failure& failure) {
    return failure.what();
  }
  const std::optional<std::string> complaint = run::complaint_about(mended.words, options);
  if (!complaint) return "";
  return "with its control flow mended, it would still be invalid: " + *complaint;
}

/// What is shown of a mended module may be a guess, which `structurize` makes only on request.
Problem problem_of(const spirv::Guess& guess, const Subject& subject) {
  const LineId line =
      subject.source.line_of(subject.module, subject.module.instructions[guess.instruction.index]);
  std::string text = fmt::format("warning[guessed_merge]: {}\n --> {}\n", printable(guess.message),
                                 line ? subject.source.place(line) : printable(subject.path));
  for (const std::string& choice : guess.choices) text += "  = help: " + printable(choice) + "\n";
  return {.is_error = false, .code = "guessed_merge", .text = std::move(text), .line = line};
}

/// The first entry point that reaches an error, or else the first.
std::string default_entry(const spirv::Module& module, const Subject& subject) {
  if (module.entry_points.empty())
    throw Failure(subject.path + ": there is no entry point to explain");
  const auto is_at_fault = [&](const spirv::Block& block) {
    return std::ranges::count(subject.problems, block.label, &Problem::block) != 0;
  };
  for (const spirv::EntryPoint& entry : module.entry_points) {
    if (!subject.is_rejected()) break;
    for (const FunctionView& function : functions_from(module, entry.name)) {
      if (std::ranges::any_of(module.functions[function.id].blocks, is_at_fault))
        return std::string(entry.name);
    }
  }
  return std::string(module.entry_points.front().name);
}

}  // namespace

std::string describe_loops(uint32_t count) {
  if (count < 2) return count == 0 ? "in no loop" : "in a loop";
  return fmt::format("in {} loops", count);
}

Explanation explain(Subject subject, const ExplainOptions& options) {
  Explanation explanation{.subject = std::move(subject)};
  const spirv::Module& original = explanation.subject.module;
  std::vector<uint32_t> words(original.words().begin(), original.words().end());
  if (!explanation.subject.is_structured) {
    explanation.title = "not structured";
    spirv::Structurized mended;
    explanation.obstacle = mend(mended, original, options.load);
    if (!explanation.obstacle.empty()) return explanation;
    words = std::move(mended.words);
    for (const spirv::Guess& guess : mended.guesses) {
      explanation.subject.problems.push_back(problem_of(guess, explanation.subject));
    }
  }
  spirv::Module module = spirv::Module::read(explanation.subject.path, std::move(words));
  const std::string entry =
      options.entry.empty() ? default_entry(module, explanation.subject) : options.entry;
  const Experiment experiment = plan_experiment(module, entry, options.timeline);
  const run::Stage stage = experiment.entry.stage;
  explanation.title =
      fmt::format("{}{}shader `{}`", stage == run::Stage::Other ? "" : run::name_of(stage),
                  stage == run::Stage::Other ? "" : " ", printable(entry));
  explanation.entry = printable(entry);
  for (const spirv::EntryPoint& each : module.entry_points)
    explanation.entries.push_back(printable(each.name));
  explanation.run_title = fmt::format(
      "subgroup {}, of {} lanes{}", options.timeline.subgroup, experiment.job.subgroup_size,
      experiment.has_made_up_data ? ", on made-up data (3, 1, 2, 1, …)" : "");
  explanation.view = view_of(std::move(module),
                             explanation.subject.is_structured ? Merges::AsWritten : Merges::Mended,
                             explanation.subject, experiment, options);
  if (options.forget_merges && explanation.subject.is_structured) {
    explanation.forgotten =
        forget_merges(*explanation.view, explanation.subject, experiment, options);
  }
  return explanation;
}

}  // namespace gpuc::explain
