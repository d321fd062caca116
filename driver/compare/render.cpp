// A report as text for people and as JSON for CI. Neither says "equivalent": runs cannot show that.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "driver/compare/comparison.h"
#include "driver/compare/generator.h"
#include "driver/render/terminal.h"
#include "driver/run/made_up_json.h"
#include "driver/run/results.h"

namespace gpuc::compare {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMostLinesShown = 200;
constexpr size_t kMostIndent = 20;

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames = {"no_difference", "undecided", "different"};
  return kNames[static_cast<size_t>(verdict)];
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string share(const BlockCoverage& blocks) {
  return fmt::format("{}% ({} of {})", 100 * blocks.covered / std::max(blocks.total, 1U),
                     blocks.covered, blocks.total);
}

class TextReport {
 public:
  TextReport(const Report& report, bool show_inputs) : report_(report), show_inputs_(show_inputs) {}

  std::string render() {
    for (const Comparison& comparison : report_.comparisons) {
      for (size_t side = 0; side < 2; ++side) {
        const run::Interface& entry = comparison.sides[side].entry;
        line("{}: {}, `{}` ({})", kSideNames[side], report_.paths[side], entry.name,
             run::name_of(entry.stage));
      }
      add_interface(comparison.interface);
      add_structure(comparison.structure);
      add_behaviour(comparison);
      line("");
    }
    for (const std::string& entry : report_.unpaired) line("not compared: {} has no twin", entry);
    add_verdict();
    return std::move(text_);
  }

 private:
  /// Names and source lines are the user's, and may hold anything.
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    const std::string whole = fmt::format(format, std::forward<Arguments>(arguments)...);
    for (size_t begin = 0, end = 0; end != whole.npos; begin = end + 1) {
      end = whole.find('\n', begin);
      text_ += printable(std::string_view(whole).substr(begin, end - begin)) + "\n";
    }
  }

  void add_interface(const std::vector<Finding>& findings) {
    const auto differences = std::ranges::count(findings, true, &Finding::difference);
    line("\ninterface: {}", differences == 0 ? "matches" : counted(differences, "difference"));
    for (const Finding& finding : findings) {
      line("  {}: {}: {}", finding.difference ? "differs" : "note", finding.place, finding.message);
    }
  }

  static std::string cell(const std::optional<Row>& row) {
    if (!row) return "";
    return fmt::format("{:>4} {:{}}{}", row->line == 0 ? "" : std::to_string(row->line), "",
                       2 * std::min<size_t>(row->depth, kMostIndent), row->text);
  }

  void add_structure(const Structures& structure) {
    line("structure: {}", structure.same   ? "the same"
                          : report_.strict ? "differs"
                                           : "differs, which fails only under --strict");
    if (structure.lines.empty()) return;
    const auto shown =
        std::span(structure.lines).first(std::min(structure.lines.size(), kMostLinesShown));
    size_t width = 24;
    for (const auto& rows : shown) width = std::max(width, cell(rows[0]).size());
    line("  {:{}}   line B", "line A", width);
    for (const auto& [a, b] : shown) {
      line("  {:{}} {}{}", cell(a), width, a && b ? '|' : a ? '<' : '>', b ? " " + cell(b) : "");
    }
    if (shown.size() < structure.lines.size()) {
      line("  and {} more, which --format json lists", structure.lines.size() - shown.size());
    }
  }

  void add_difference(const Comparison& comparison, const Difference& difference) {
    line("behaviour: differs in run {}, with {} lanes a subgroup", comparison.behaviour.runs,
         difference.job.subgroup_size);
    line("  {}, in {}", difference.output, difference.invocation);
    for (size_t side = 0; side < 2; ++side) {
      line("    {}: {}", kSideNames[side], difference.values[side]);
      if (const auto& place = difference.places[side])
        line("       {}: {}", run::name_of(*place), place->text);
    }
    for (const std::string& condition : difference.conditions) line("  in this run, {}", condition);
    if (!difference.hint.empty()) line("  note: {}", difference.hint);
    line("  repeat it{}: {}", show_inputs_ ? "" : " (--show-inputs prints the inputs)",
         comparison.repeat);
    if (show_inputs_)
      text_ += "\n" + run::inputs_text(merge_interfaces(comparison.sides), difference.job);
  }

  void add_behaviour(const Comparison& comparison) {
    const Behaviour& behaviour = comparison.behaviour;
    if (behaviour.difference) return add_difference(comparison, *behaviour.difference);
    if (behaviour.undecided.empty()) {
      line("behaviour: no difference in {}, with {} lanes a subgroup",
           counted(behaviour.judged, "run"), fmt::join(behaviour.subgroup_sizes, ", "));
      line("  blocks covered: {} of A, {} of B", share(behaviour.coverage[0]),
           share(behaviour.coverage[1]));
      line("  {} compared: integers exactly, floats within a relative tolerance of {}",
           counted(behaviour.values_compared, "value"), report_.tolerance);
      if (behaviour.judged < behaviour.runs)
        line("  {} not judged, because of faults",
             counted(behaviour.runs - behaviour.judged, "run"));
    } else {
      line("behaviour: could not be judged: {}", behaviour.undecided);
    }
    if (behaviour.values_undefined != 0)
      line("  {} left out as undefined", counted(behaviour.values_undefined, "unequal value"));
    if (behaviour.values_unstable != 0)
      line("  {} left out as decided by rounding",
           counted(behaviour.values_unstable, "unequal value"));
    for (size_t side = 0; side < 2; ++side) {
      if (!behaviour.faults[side].empty())
        line("  a fault of {}: {}", kSideNames[side], behaviour.faults[side]);
    }
    if (!behaviour.undecided.empty() && behaviour.runs != 0) {
      line(
          "  help: give the inputs that must follow a rule, with --buffer SET:BINDING=u32:1,2,3 "
          "(or =@FILE),\n"
          "        --push, --spec, --texture, --input, --groups or --max-steps; the rest are still "
          "made up");
    }
  }

  void add_verdict() {
    uint64_t runs = 0;
    for (const Comparison& comparison : report_.comparisons) runs += comparison.behaviour.judged;
    switch (report_.verdict) {
      case Verdict::NoDifference: return line("result: no difference in {}", counted(runs, "run"));
      case Verdict::Undecided: return line("result: could not judge");
      case Verdict::Different: return line("result: the shaders differ");
    }
  }

  const Report& report_;
  bool show_inputs_;
  std::string text_;
};

Json both(const auto& pair, auto convert) {
  return {{"a", convert(pair[0])}, {"b", convert(pair[1])}};
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const Difference& difference, const std::string& repeat) {
  Json json = {{"seed", difference.seed},
               {"subgroup_size", difference.job.subgroup_size},
               {"output", difference.output},
               {"invocation", difference.invocation}};
  json.update(both(Both<size_t>{0, 1}, [&](size_t side) {
    const auto& place = difference.places[side];
    return Json{{"value", difference.values[side]},
                {"file", place ? Json(place->file) : Json()},
                {"line", place ? Json(place->line) : Json()},
                {"source", place ? Json(place->text) : Json()}};
  }));
  json.update({{"conditions", difference.conditions},
               {"note", or_null(difference.hint)},
               {"repeat", repeat}});
  return json;
}

Json json_of(const Comparison& comparison) {
  Json findings = Json::array();
  for (const Finding& finding : comparison.interface) {
    findings.push_back({{"severity", finding.difference ? "difference" : "note"},
                        {"place", finding.place},
                        {"message", finding.message}});
  }
  Json rows = Json::array();
  for (const auto& pair : comparison.structure.lines) {
    rows.push_back(both(pair, [](const std::optional<Row>& row) {
      return row ? Json{{"depth", row->depth}, {"text", row->text}, {"line", row->line}} : Json();
    }));
  }
  const Behaviour& behaviour = comparison.behaviour;
  const auto coverage = [](const BlockCoverage& blocks) {
    return Json{{"covered", blocks.covered}, {"blocks", blocks.total}};
  };
  return {{"stage", run::name_of(comparison.sides[0].entry.stage)},
          {"entry", both(comparison.sides, [](const Side& side) { return side.entry.name; })},
          {"verdict", name_of(comparison.verdict)},
          {"made_up", run::made_up_json(comparison.made_up)},
          {"interface", findings},
          {"structure", {{"same", comparison.structure.same}, {"rows", rows}}},
          {"behaviour",
           {{"runs", behaviour.runs},
            {"judged", behaviour.judged},
            {"subgroup_sizes", behaviour.subgroup_sizes},
            {"values",
             {{"compared", behaviour.values_compared},
              {"undefined", behaviour.values_undefined},
              {"unstable", behaviour.values_unstable}}},
            {"coverage", both(behaviour.coverage, coverage)},
            {"faults", both(behaviour.faults, or_null)},
            {"undecided", or_null(behaviour.undecided)},
            {"difference",
             behaviour.difference ? json_of(*behaviour.difference, comparison.repeat) : Json()}}}};
}

}  // namespace

std::string render_text(const Report& report, bool show_inputs) {
  return TextReport(report, show_inputs).render();
}

std::string render_json(const Report& report) {
  Json json = {{"a", report.paths[0]},
               {"b", report.paths[1]},
               {"verdict", name_of(report.verdict)},
               {"tolerance", report.tolerance},
               {"strict", report.strict},
               {"unpaired", report.unpaired},
               {"notes", report.notes},
               {"comparisons", Json::array()}};
  for (const Comparison& comparison : report.comparisons)
    json["comparisons"].push_back(json_of(comparison));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace gpuc::compare
