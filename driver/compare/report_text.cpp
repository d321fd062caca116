// A report as text, for people. It never says "equivalent": runs cannot show that.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "driver/compare/comparison.h"
#include "driver/render/terminal.h"
#include "driver/run/results.h"

namespace gpuc::compare {
namespace {

constexpr size_t kMostLinesShown = 200;
constexpr size_t kMostIndent = 20;

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string share(const BlockCoverage& blocks) {
  return fmt::format("{}% ({} of {})", 100 * blocks.covered / std::max(blocks.total, 1U),
                     blocks.covered, blocks.total);
}

/// "a.comp:3, 7-9; b.glsl:2".
std::string line_list(const std::vector<run::Place>& places) {
  std::string text;
  for (size_t first = 0, last = 0; first < places.size(); first = ++last) {
    const run::Place& place = places[first];
    while (last + 1 < places.size() && places[last + 1].file == place.file &&
           places[last + 1].line == places[last].line + 1)
      ++last;
    const bool is_new_file = first == 0 || places[first - 1].file != place.file;
    text += is_new_file ? fmt::format("{}{}:", first == 0 ? "" : "; ", place.file) : ", ";
    text += first == last ? std::to_string(place.line)
                          : fmt::format("{}-{}", place.line, places[last].line);
  }
  return text;
}

class TextReport {
 public:
  TextReport(const Report& report, bool show_inputs) : report_(report), show_inputs_(show_inputs) {}

  std::string render() {
    for (const Comparison& comparison : report_.comparisons) {
      for (size_t side = 0; side < 2; ++side) {
        const run::Interface& entry = comparison.pair.sides[side].entry;
        line("{}: {}, `{}` ({})", kSideNames[side], report_.paths[side], entry.name,
             run::name_of(entry.stage));
      }
      add_interface(comparison.interface);
      add_structure(comparison.structure);
      add_behaviour(comparison);
      if (comparison.self_check) add_self_check(*comparison.self_check);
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
    const std::string where = difference.device.empty()
                                  ? fmt::format("in run {}", comparison.behaviour.runs)
                                  : fmt::format("on the device `{}`", difference.device);
    line("behaviour: differs {}, with {} lanes a subgroup", where, difference.job.subgroup_size);
    line("  {}, in {}", difference.output, difference.invocation);
    for (size_t side = 0; side < 2; ++side) {
      line("    {}: {}", kSideNames[side], difference.values[side]);
      if (const auto& place = difference.places[side])
        line("       {}: {}", run::name_of(*place), place->text);
    }
    if (difference.partings[0] || difference.partings[1]) line("  the values first part at");
    for (size_t side = 0; side < 2; ++side) {
      if (const auto& place = difference.partings[side])
        line("    {}: {}: {}", kSideNames[side], run::name_of(*place), place->text);
    }
    for (const std::string& condition : difference.conditions) line("  in this run, {}", condition);
    if (!difference.hint.empty()) line("  note: {}", difference.hint);
    line("  repeat it{}: {}", show_inputs_ ? "" : " (--show-inputs prints the inputs)",
         comparison.repeat);
    if (show_inputs_) text_ += "\n" + run::inputs_text(comparison.pair.merged, difference.job);
  }

  void add_strength(const Behaviour& behaviour) {
    line("  blocks covered: {} of A, {} of B", share(behaviour.coverage[0]),
         share(behaviour.coverage[1]));
    for (size_t side = 0; side < 2; ++side) {
      if (!behaviour.coverage[side].unreached.empty())
        line("  not reached in {}: {}", kSideNames[side],
             line_list(behaviour.coverage[side].unreached));
    }
    const Tolerance& tolerance = report_.tolerance;
    line("  {} compared: integers exactly, floats within a relative tolerance of {}{}",
         counted(behaviour.values_compared, "value"), tolerance.of({run::Number::Float}),
         tolerance.given ? "" : " for f32");
    if (behaviour.values_undefined != 0)
      line("  {} left out as undefined", counted(behaviour.values_undefined, "unequal value"));
    if (behaviour.values_unstable != 0)
      line("  {} left out as decided by rounding",
           counted(behaviour.values_unstable, "unequal value"));
  }

  void add_behaviour(const Comparison& comparison) {
    const Behaviour& behaviour = comparison.behaviour;
    if (behaviour.difference) return add_difference(comparison, *behaviour.difference);
    if (behaviour.undecided.empty()) {
      line("behaviour: no difference in {}, with {} lanes a subgroup",
           counted(behaviour.judged, "run"), fmt::join(behaviour.subgroup_sizes, ", "));
    } else {
      line("behaviour: could not be judged: {}", behaviour.undecided);
    }
    if (behaviour.judged != 0) add_strength(behaviour);
    const uint32_t faulted = behaviour.runs - behaviour.judged - behaviour.cut_short;
    if (behaviour.judged != 0 && behaviour.cut_short != 0)
      line("  {} cut short, as too long", counted(behaviour.cut_short, "other run"));
    if (behaviour.judged != 0 && faulted != 0)
      line("  {} not judged, because of faults", counted(faulted, "other run"));
    for (size_t side = 0; side < 2; ++side) {
      std::string fault = behaviour.faults[side];
      if (const size_t end = fault.find('\n'); end != fault.npos) fault.insert(end + 1, "    ");
      if (!fault.empty()) line("  a fault of {}: {}", kSideNames[side], fault);
    }
    if (behaviour.device && behaviour.device->runs != 0) {
      line("  on the device `{}`: no difference in {}, of {}", behaviour.device->name,
           counted(behaviour.device->runs, "run"),
           counted(behaviour.device->values_compared, "value"));
    }
    if (!behaviour.needs.empty())
      line("  help: give {}; the rest is still made up", fmt::join(behaviour.needs, ", "));
  }

  void add_self_check(const SelfCheck& check) {
    line("self-check: {} of {} would pass{}", check.missed.size(),
         counted(check.planted, "planted change"),
         check.planted == check.possible
             ? ""
             : fmt::format(", in a sample of {} possible ones", check.possible));
    for (const SelfCheck::Miss& miss : check.missed)
      line("  {}: {}, in: {}", run::name_of(miss.place), miss.change, miss.place.text);
    if (!check.missed.empty()) line("  note: some of these may change nothing, on any input");
  }

  void add_verdict() {
    uint64_t runs = 0;
    for (const Comparison& comparison : report_.comparisons) runs += comparison.behaviour.judged;
    switch (report_.verdict) {
      case Verdict::NoDifference: return line("result: no difference in {}", counted(runs, "run"));
      case Verdict::Undecided:
        if (report_.missing.empty()) return line("result: could not judge");
        return line("result: could not judge, as the port lacks {}; --entry compares one alone",
                    fmt::join(report_.missing, " and "));
      case Verdict::Different: return line("result: the shaders differ");
    }
  }

  const Report& report_;
  bool show_inputs_;
  std::string text_;
};

}  // namespace

std::string render_text(const Report& report, bool show_inputs) {
  return TextReport(report, show_inputs).render();
}

}  // namespace gpuc::compare
