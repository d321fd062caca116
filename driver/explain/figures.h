// The graphs of an explanation, with its errors and changes marked on them.
#pragma once

#include <string>
#include <vector>

#include "driver/explain/explanation.h"
#include "driver/explain/graph.h"

namespace gpuc::explain {

/// One function's graph.
struct Figure {
  std::string name;
  Drawing drawing;
};

struct Figures {
  /// The functions that break rules, as they were written.
  std::vector<Figure> broken;
  std::vector<Figure> view;
  std::vector<Figure> forgotten;
};

/// If `has_lanes`, each block has room for the lanes. `dot` is as for `lay_out`.
Figures draw_figures(const Explanation& explanation, bool has_lanes, const std::string& dot);

/// An `svg` element.
std::string svg(const Drawing& drawing, std::string_view description);

/// An SVG file of the graphs, side by side.
std::string picture(const Explanation& explanation, const std::string& dot);

}  // namespace gpuc::explain
