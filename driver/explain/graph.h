// A function's control flow graph as SVG: constructs are nested boxes, the edges that merge
// instructions declare are dashed, and early-exit paths and errors are marked. graph.css colours
// it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "backend/spirv/read/structure.h"
#include "driver/explain/subject.h"

namespace gpuc::explain {

/// What to point out, by label.
struct Marks {
  std::map<uint32_t, std::string> errors;
  std::map<uint32_t, std::string> remarks;
  std::set<uint32_t> involved;
  std::set<Edge> bad_edges;
};

struct GraphRequest {
  const spirv::Module* module;
  spirv::FunctionId function;
  /// Null for a function that is not structured, whose graph then has no boxes.
  const spirv::Structure* structure = nullptr;
  const Marks* marks;
  /// Each block keeps room for the page's script to show this many lanes.
  size_t lanes = 0;
  /// This is as for `Source::quotes`.
  std::span<const std::string> spelling;
};

/// SVG elements, and the size that they take. Empty for a graph that is too large to draw.
struct Drawing {
  std::string elements;
  double width = 0;
  double height = 0;
};

std::vector<Drawing> draw_graphs(std::span<const GraphRequest> requests, const Source& source,
                                 const std::string& dot);

/// What the lines and colours mean.
Drawing draw_legend();

/// For the text and the attributes of HTML and SVG.
std::string escaped(std::string_view text);

/// "3 4 5", for a `data-line` attribute.
std::string line_list(std::span<const LineId> lines);

}  // namespace gpuc::explain
