#include "driver/explain/page_data.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "driver/explain/figures.h"
#include "driver/explain/outline.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {
namespace {

using nlohmann::json;

constexpr size_t kOutlineColumnsOnPage = 400;
constexpr size_t kSightingsOnPage = 500;

json line_json(LineId line) { return line ? json(line.index) : json(); }

/// This makes an array of what `convert` gives for each item.
template <class Items, class Convert>
json array_of(const Items& items, Convert convert) {
  json array = json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

json row_json(const std::string& text, LineId line, uint32_t block) {
  json row = {{"text", text}};
  if (line) row["line"] = line.index;
  if (block != 0) row["block"] = block;
  return row;
}

json figures_json(const std::vector<Figure>& figures) {
  return array_of(figures, [](const Figure& figure) {
    const bool is_drawn = !figure.drawing.elements.empty();
    return json{{"function", figure.name},
                {"svg", is_drawn ? svg(figure.drawing, "the graph of " + figure.name) : ""}};
  });
}

class DataWriter {
 public:
  DataWriter(const Explanation& explanation, const std::string& dot)
      : explanation_(explanation),
        subject_(explanation.subject),
        source_(subject_.source),
        figures_(draw_figures(explanation, true, dot)) {}

  json run() const {
    const std::optional<View>& shown = explanation_.view;
    return {{"version", 1},
            {"path", printable(subject_.path)},
            {"title", explanation_.title},
            {"status", !subject_.is_structured  ? "not structured"
                       : subject_.is_rejected() ? "rejected"
                                                : "valid"},
            {"entry", explanation_.entry},
            {"entries", explanation_.entries},
            {"run", explanation_.run_title},
            {"files", files()},
            {"problems", problems()},
            {"obstacle", explanation_.obstacle},
            {"stages", stages()},
            {"broken", figures_json(figures_.broken)},
            {"view", shown ? view(*shown, figures_.view) : json()},
            {"forgotten", explanation_.forgotten ? comparison(*explanation_.forgotten) : json()}};
  }

 private:
  json files() const {
    return array_of(source_.files, [&](const Source::File& file) {
      json lines = json::array();
      for (uint32_t at = 0; at < file.lines; ++at)
        lines.push_back(source_.lines[LineId(file.first.index + at)].text);
      return json{{"path", printable(file.path)}, {"first", file.first.index}, {"lines", lines}};
    });
  }

  json problems() const {
    return array_of(subject_.problems, [](const Problem& problem) {
      return json{{"severity", problem.is_error ? "error" : "warning"},
                  {"code", problem.code},
                  {"text", problem.text},
                  {"line", line_json(problem.line)}};
    });
  }

  json stages() const {
    json all = json::array();
    const auto add = [&](const char* name, const std::vector<StageLine>& lines) {
      if (lines.empty()) return;
      json rows = array_of(lines, [](const StageLine& line) {
        return row_json(line.text, line.origin, line.block);
      });
      all.push_back({{"name", name}, {"rows", std::move(rows)}});
    };
    add("THIR", subject_.thir);
    add("MIR", subject_.mir);
    if (!source_.is_assembly) add("SPIR-V", disassembly(subject_.module, source_));
    if (!subject_.is_structured && explanation_.view)
      add("Mended", disassembly(explanation_.view->module, source_));
    return all;
  }

  json step_json(const View& view, const sim::TraceStep& step) const {
    const auto operation_json = [&](const sim::TracedOperation& operation) {
      const spirv::Instruction& in = view.module.instructions[operation.instruction.index];
      return json{{"name", spirv::describe_site(view.module, in)},
                  {"inputs", operation.inputs},
                  {"results", operation.results}};
    };
    const auto change_json = [](const LaneValues::Change& change) {
      return json::array({change.row, change.lanes});
    };
    const size_t at = &step - view.timeline.steps.data();
    LaneValues::Step known =
        at < view.values.steps.size() ? view.values.steps[at] : LaneValues::Step();
    if (known.lines.empty())
      known.lines = source_.telling_lines(view.module, instructions_of(view.module, step));
    return {
        {"block", step.block},
        {"depth", step.call_depth},
        {"resumes", resumes(view.module, step)},
        {"lines", array_of(known.lines, line_json)},
        {"lanes", lane_symbols(step)},
        {"places", array_of(step.lanes, [](const sim::TracedLane& lane) { return lane.block; })},
        {"operations", array_of(step.operations, operation_json)},
        {"values", array_of(known.changes, change_json)}};
  }

  json view(const View& view, const std::vector<Figure>& figures) const {
    json rows = json::array();
    json blocks = json::object();
    for (const FunctionView& shown : view.functions) {
      const spirv::Function& function = view.module.functions[shown.id];
      for (const OutlineRow& row :
           outline(view.module, function, shown.structure, source_, kOutlineColumnsOnPage)) {
        const std::string note = row.note.empty() ? "" : "  // " + row.note;
        rows.push_back(row_json(std::string(2 * size_t{row.depth}, ' ') + row.code + note, row.line,
                                row.block));
        if (row.is_early_exit) rows.back()["early"] = true;
      }
      const std::string name = printable(spirv::function_name(view.module, function.id));
      for (const spirv::Block& block : function.blocks) {
        blocks[fmt::to_string(block.label)] = {{"name", block_name(view.module, block.label)},
                                               {"function", name}};
      }
    }
    const auto variable_json = [](const LaneValues::Row& row) {
      return json{{"name", row.variable.name},
                  {"type", row.variable.type},
                  {"function", row.function},
                  {"line", line_json(row.variable.line)}};
    };
    const Timeline& timeline = view.timeline;
    const bool goes_on = timeline.trouble.empty() && timeline.is_cut_short;
    return {{"figures", figures_json(figures)},
            {"outline", std::move(rows)},
            {"blocks", std::move(blocks)},
            {"steps", array_of(timeline.steps,
                               [&](const sim::TraceStep& step) { return step_json(view, step); })},
            {"remark", goes_on ? "the run goes on; --steps shows more of it" : timeline.trouble},
            {"variables", array_of(view.values.rows, variable_json)},
            {"known", view.values.steps.size()}};
  }

  static json side_json(const OperationChange& change, size_t side) {
    const std::span<const Sighting> all = change.sightings[side];
    const auto sighting_json = [](const Sighting& sighting) {
      return json{{"lanes", sighting.lanes}, {"text", sighting.text}};
    };
    return {
        {"loops", describe_loops(change.loops[side])},
        {"runs", all.size()},
        {"sightings", array_of(all.first(std::min(all.size(), kSightingsOnPage)), sighting_json)}};
  }

  json comparison(const Forgotten& forgotten) const {
    json operations = json::array();
    for (const OperationChange& change : forgotten.operations) {
      if (!change.has_moved() && !change.sees_other_lanes()) continue;
      operations.push_back({{"name", change.name},
                            {"line", line_json(change.line)},
                            {"sides", json::array({side_json(change, 0), side_json(change, 1)})}});
    }
    const bool has_changed = !operations.empty() || !forgotten.changed_outputs.empty();
    const bool is_known = forgotten.is_complete || forgotten.operations.empty();
    return {{"view", view(forgotten.view, figures_.forgotten)},
            {"verdict", forgotten.verdict},
            {"outcome", has_changed ? "changed"
                        : is_known  ? "same"
                                    : "unknown"},
            {"operations", std::move(operations)},
            {"outputs", forgotten.changed_outputs},
            {"output_count", forgotten.changed_output_count}};
  }

  const Explanation& explanation_;
  const Subject& subject_;
  const Source& source_;
  const Figures figures_;
};

}  // namespace

std::string page_data(const Explanation& explanation, const std::string& dot) {
  const json data = DataWriter(explanation, dot).run();
  // A script element ends at the first "</script", even inside a string.
  std::string out;
  for (const char c : data.dump(-1, ' ', false, json::error_handler_t::replace)) {
    if (c == '<') {
      out += "\\u003c";
    } else {
      out += c;
    }
  }
  return out + "\n";
}

}  // namespace gpuc::explain
