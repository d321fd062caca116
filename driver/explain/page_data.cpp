#include "driver/explain/page_data.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "driver/explain/graph.h"
#include "driver/explain/outline.h"

namespace gpuc::explain {
namespace {

using nlohmann::json;

json timeline_json(const View& view, const Source& source) {
  const auto lines_of = [&](std::span<const spirv::Instruction> instructions) {
    return line_list(source.telling_lines(view.module, instructions));
  };
  json steps = json::array();
  json names = json::object();
  const auto name = [&](uint32_t label) {
    if (label != 0) names[fmt::to_string(label)] = block_name(view.module, label);
    return label;
  };
  for (const sim::TraceStep& step : view.timeline.steps) {
    json places = json::array();
    for (const sim::TracedLane& lane : step.lanes) places.push_back(name(lane.block));
    json operations = json::array();
    for (const sim::TracedOperation& operation : step.operations) {
      const spirv::Instruction& in = view.module.instructions[operation.instruction.index];
      operations.push_back({{"name", spirv::describe_site(view.module, in)},
                            {"saw", what_it_saw(step, operation)},
                            {"inputs", operation.inputs},
                            {"results", operation.results}});
    }
    steps.push_back({{"block", name(step.block)},
                     {"depth", step.call_depth},
                     {"lines", lines_of(instructions_of(view.module, step))},
                     {"lanes", lane_symbols(step)},
                     {"places", std::move(places)},
                     {"operations", std::move(operations)}});
  }
  std::string remark = view.timeline.trouble;
  if (remark.empty() && view.timeline.is_cut_short)
    remark = "the run goes on; --steps shows more of it";
  return {{"steps", std::move(steps)}, {"names", std::move(names)}, {"remark", remark}};
}

}  // namespace

std::string page_data(const Explanation& explanation) {
  const Source& source = explanation.subject.source;
  json timelines = json::array();
  if (explanation.view) timelines.push_back(timeline_json(*explanation.view, source));
  if (explanation.forgotten)
    timelines.push_back(timeline_json(explanation.forgotten->view, source));
  json meanings = json::array();
  for (const auto& [symbol, meaning] : kLaneSymbols) {
    meanings.push_back(json::array({std::string(1, symbol), meaning}));
  }
  const json all = {{"timelines", std::move(timelines)}, {"meanings", std::move(meanings)}};
  // A script element ends at the first "</script", even inside a string.
  std::string out;
  for (const char c : all.dump(-1, ' ', false, json::error_handler_t::replace)) {
    out += c == '<' ? "\\u003c" : std::string(1, c);
  }
  return out;
}

}  // namespace gpuc::explain
