// A report as JSON, for programs.
#include <nlohmann/json.hpp>

#include "driver/compare/comparison.h"
#include "driver/run/made_up_json.h"

namespace gpuc::compare {
namespace {

using Json = nlohmann::ordered_json;

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames = {"no_difference", "undecided", "different"};
  return kNames[static_cast<size_t>(verdict)];
}

Json both(const auto& pair, auto convert) {
  return {{"a", convert(pair[0])}, {"b", convert(pair[1])}};
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const run::Place& place) {
  return {{"file", place.file}, {"line", place.line}, {"source", place.text}};
}

Json json_of(const SelfCheck& check) {
  Json missed = Json::array();
  for (const SelfCheck::Miss& miss : check.missed) {
    missed.push_back(json_of(miss.place));
    missed.back()["change"] = miss.change;
  }
  return {{"possible", check.possible}, {"planted", check.planted}, {"missed", missed}};
}

Json json_of(const DeviceRuns& device) {
  return {{"name", device.name}, {"runs", device.runs}, {"values", device.values_compared}};
}

Json json_of(const Difference& difference, uint64_t seed, const std::string& repeat) {
  Json json = {{"seed", seed},
               {"subgroup_size", difference.job.subgroup_size},
               {"output", difference.output},
               {"invocation", difference.invocation}};
  json.update(both(Both<size_t>{0, 1}, [&](size_t side) {
    const auto& place = difference.places[side];
    return Json{
        {"value", difference.values[side]},
        {"file", place ? Json(place->file) : Json()},
        {"line", place ? Json(place->line) : Json()},
        {"source", place ? Json(place->text) : Json()},
        {"parting", difference.partings[side] ? json_of(*difference.partings[side]) : Json()}};
  }));
  json.update({{"conditions", difference.conditions},
               {"note", or_null(difference.hint)},
               {"repeat", repeat},
               {"device", or_null(difference.device)}});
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
    Json unreached = Json::array();
    for (const run::Place& place : blocks.unreached) unreached.push_back(json_of(place));
    return Json{{"covered", blocks.covered}, {"blocks", blocks.total}, {"unreached", unreached}};
  };
  return {{"stage", run::name_of(comparison.pair.sides[0].entry.stage)},
          {"entry", both(comparison.pair.sides, [](const Side& side) { return side.entry.name; })},
          {"port", comparison.pair.port == 0 ? "a" : "b"},
          {"verdict", name_of(comparison.verdict)},
          {"made_up", run::made_up_json(comparison.made_up)},
          {"interface", findings},
          {"structure", {{"same", comparison.structure.same}, {"rows", rows}}},
          {"behaviour",
           {{"runs", behaviour.runs},
            {"judged", behaviour.judged},
            {"cut_short", behaviour.cut_short},
            {"subgroup_sizes", behaviour.subgroup_sizes},
            {"values",
             {{"compared", behaviour.values_compared},
              {"undefined", behaviour.values_undefined},
              {"unstable", behaviour.values_unstable}}},
            {"coverage", both(behaviour.coverage, coverage)},
            {"faults", both(behaviour.faults, or_null)},
            {"undecided", or_null(behaviour.undecided)},
            {"needs", behaviour.needs},
            {"device", behaviour.device ? json_of(*behaviour.device) : Json()},
            {"difference", behaviour.difference
                               ? json_of(*behaviour.difference, behaviour.seed, comparison.repeat)
                               : Json()}}},
          {"self_check", comparison.self_check ? json_of(*comparison.self_check) : Json()}};
}

}  // namespace

std::string render_json(const Report& report) {
  Json json = {{"a", report.paths[0]},
               {"b", report.paths[1]},
               {"verdict", name_of(report.verdict)},
               {"tolerance", report.tolerance.of({run::Number::Float})},
               {"strict", report.strict},
               {"unpaired", report.unpaired},
               {"notes", report.notes},
               {"comparisons", Json::array()}};
  for (const Comparison& comparison : report.comparisons)
    json["comparisons"].push_back(json_of(comparison));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace gpuc::compare
