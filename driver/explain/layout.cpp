#include "driver/explain/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "frontend/base/error.h"
#include "frontend/base/process.h"
#include "frontend/base/tools.h"

namespace gpuc::explain {
namespace {

/// `dot` takes sizes in inches, and gives places in points, which we draw as pixels.
constexpr double kPointsPerInch = 72;

void write_group(std::string& out, const Diagram& diagram, Diagram::GroupId group) {
  for (size_t at = 0; at < diagram.boxes.size(); ++at) {
    const Diagram::Box& box = diagram.boxes[at];
    if (box.group != group) continue;
    out += fmt::format("b{} [width={:.3f} height={:.3f}]\n", at, box.place.width / kPointsPerInch,
                       box.place.height / kPointsPerInch);
  }
  for (const Diagram::GroupId inner : diagram.groups.ids()) {
    if (diagram.groups[inner].parent != group) continue;
    // The blank label keeps room for ours.
    out += fmt::format("subgraph cluster{} {{ margin=10 fontsize=8 label=\" \"\n", inner.index);
    write_group(out, diagram, inner);
    out += "}\n";
  }
}

std::string dot_source(const Diagram& diagram) {
  std::string out =
      "digraph { newrank=true ranksep=0.34 nodesep=0.3 nslimit=8\n"
      "node [shape=box fixedsize=true label=\"\"] edge [dir=none]\n";
  write_group(out, diagram, {});
  for (size_t at = 0; at < diagram.links.size(); ++at) {
    const Diagram::Link& link = diagram.links[at];
    out += fmt::format("b{} -> b{} [id={} weight={}]\n", link.from, link.to, at, link.weight);
  }
  return out + "}\n";
}

/// From "1,2 3,4", where y grows upwards from the bottom of a picture of this height.
std::vector<Point> points_of(std::string text, double height) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream numbers(text);
  std::vector<Point> points;
  for (Point point; numbers >> point.x >> point.y;) points.push_back({point.x, height - point.y});
  return points;
}

Rectangle rectangle_of(const nlohmann::json& object, double height) {
  const std::vector<Point> corners = points_of(object.at("bb"), height);
  const Point low = corners.at(0);
  const Point high = corners.at(1);
  return {{low.x, high.y}, high.x - low.x, low.y - high.y};
}

void read_places(const nlohmann::json& graph, Diagram& diagram) {
  constexpr std::string_view kCluster = "cluster";
  const double height = rectangle_of(graph, 0).height;
  diagram.bounds = rectangle_of(graph, height);
  for (const nlohmann::json& object : graph.at("objects")) {
    const std::string name = object.at("name");
    if (name.starts_with(kCluster)) {
      const Diagram::GroupId group(std::stoul(name.substr(kCluster.size())));
      if (object.contains("bb")) diagram.groups[group].place = rectangle_of(object, height);
    } else {
      Rectangle& place = diagram.boxes.at(std::stoul(name.substr(1))).place;
      const Point centre = points_of(object.at("pos"), height).at(0);
      place.corner = {centre.x - place.width / 2, centre.y - place.height / 2};
    }
  }
  for (const nlohmann::json& edge : graph.value("edges", nlohmann::json::array())) {
    diagram.links.at(std::stoul(edge.at("id").get<std::string>())).curve =
        points_of(edge.value("pos", ""), height);
  }
}

}  // namespace

void lay_out(std::span<Diagram> diagrams, const std::string& program) {
  // A page may have a graph twice, and a function may be one block. Neither needs `dot` again.
  std::map<std::string, std::vector<Diagram*>> alike;
  for (Diagram& diagram : diagrams) {
    if (diagram.boxes.size() == 1 && diagram.links.empty() && diagram.groups.empty()) {
      diagram.bounds = diagram.boxes.front().place;
    } else {
      alike[dot_source(diagram)].push_back(&diagram);
    }
  }
  if (alike.empty()) return;
  std::string source;
  for (const auto& [text, same] : alike) source += text;
  const std::string dot = find_tool(Tool::Dot, program);
  run::ProcessResult result;
  try {
    result = run::run_process({dot, "-Tjson0"}, source);
  } catch (const Failure& failure) {
    throw Failure(fmt::format("{}; a graph needs Graphviz's `dot`: install it, or give --dot PATH",
                              failure.what()));
  }
  // `dot` also fails when it only could not route an edge, so its output decides.
  try {
    std::istringstream graphs(result.output);
    for (const auto& [text, same] : alike) {
      nlohmann::json graph;
      graphs >> graph;
      for (Diagram* diagram : same) read_places(graph, *diagram);
    }
  } catch (const std::exception&) {
    throw Failure(fmt::format("`{}` gave no layout for the graph (exit status {}) {}", dot,
                              result.status, result.errors));
  }
}

}  // namespace gpuc::explain
