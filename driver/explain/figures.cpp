#include "driver/explain/figures.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/explain/assets.h"
#include "driver/render/terminal.h"
#include "frontend/base/error.h"

namespace gpuc::explain {
namespace {

Marks marks_of(const std::vector<Problem>& problems) {
  Marks marks;
  for (const Problem& problem : problems) {
    if (!problem.is_error || problem.block == 0) continue;
    marks.errors[problem.block] = "error: " + problem.code;
    marks.involved.insert(problem.related.begin(), problem.related.end());
    marks.bad_edges.insert(problem.edges.begin(), problem.edges.end());
  }
  return marks;
}

Marks marks_of(const Forgotten& forgotten) {
  Marks marks;
  for (const OperationChange& change : forgotten.operations) {
    if (change.has_moved()) {
      marks.remarks[change.block[1]] = "has left the loop";
    } else if (change.sees_other_lanes()) {
      marks.remarks.try_emplace(change.block[1], "sees other lanes");
    }
  }
  return marks;
}

}  // namespace

Figures draw_figures(const Explanation& explanation, bool has_lanes, const std::string& dot) {
  const Subject& subject = explanation.subject;
  const Marks none;
  const Marks errors = marks_of(subject.problems);
  const Marks changes = explanation.forgotten ? marks_of(*explanation.forgotten) : none;
  Figures figures;
  std::vector<GraphRequest> requests;
  std::vector<std::vector<Figure>*> lists;
  const auto add_view = [&](const View& view, const Marks& marks, std::vector<Figure>& list) {
    const std::vector<sim::TraceStep>& steps = view.timeline.steps;
    const size_t lanes = has_lanes && !steps.empty() ? steps.front().lanes.size() : 0;
    for (const FunctionView& function : view.functions) {
      requests.push_back(
          {&view.module, function.id, &function.structure, &marks, lanes, view.spelling});
      lists.push_back(&list);
    }
  };
  for (const spirv::FunctionId id : subject.module.functions.ids()) {
    const auto is_at_fault = [&](const spirv::Block& block) {
      return errors.errors.contains(block.label);
    };
    if (subject.is_structured ||
        std::ranges::none_of(subject.module.functions[id].blocks, is_at_fault))
      continue;
    requests.push_back({&subject.module, id, nullptr, &errors});
    lists.push_back(&figures.broken);
  }
  if (explanation.view)
    add_view(*explanation.view, subject.is_structured ? errors : none, figures.view);
  if (explanation.forgotten) add_view(explanation.forgotten->view, changes, figures.forgotten);

  std::vector<Drawing> drawings = draw_graphs(requests, subject.source, dot);
  for (size_t at = 0; at < requests.size(); ++at) {
    const spirv::Module& module = *requests[at].module;
    const uint32_t id = module.functions[requests[at].function].id;
    lists[at]->push_back({printable(spirv::function_name(module, id)), std::move(drawings[at])});
  }
  return figures;
}

std::string svg(const Drawing& drawing, std::string_view description) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="cfg" role="img" aria-label="{0}" )"
      R"(width="{1:.0f}" height="{2:.0f}" viewBox="0 0 {1:.0f} {2:.0f}">{3}</svg>)",
      escaped(description), drawing.width, drawing.height, drawing.elements);
}

std::string picture(const Explanation& explanation, const std::string& dot) {
  constexpr double kHeading = 24;
  const Figures figures = draw_figures(explanation, false, dot);
  Drawing all;
  std::string parts;
  const auto add = [&](const std::vector<Figure>& list, std::string_view remark) {
    for (const Figure& figure : list) {
      if (figure.drawing.elements.empty()) {
        throw Failure(fmt::format("the graph of `{}` is too large to draw", figure.name));
      }
      const std::string heading = fmt::format("fn {}{}", figure.name, remark);
      parts += fmt::format(
          "\n<g transform=\"translate({:.0f} {})\"><text class=\"heading\" x=\"10\" "
          "y=\"-4\">{}</text>{}</g>",
          all.width, kHeading, escaped(heading), figure.drawing.elements);
      all.width += std::max(figure.drawing.width, 8.0 * display_width(heading)) + kHeading;
      all.height = std::max(all.height, figure.drawing.height + kHeading);
    }
  };
  add(figures.broken, ", as written");
  add(figures.view, !figures.broken.empty()     ? ", mended"
                    : figures.forgotten.empty() ? ""
                                                : ", as written");
  add(figures.forgotten, ", merges forgotten");

  const Drawing legend = draw_legend();
  all.elements = fmt::format(
      "\n<style>\n{}</style>\n<rect class=\"paper\" width=\"100%\" height=\"100%\"/>{}\n"
      "<g transform=\"translate(0 {:.0f})\">{}</g>\n",
      kGraphCss, parts, all.height, legend.elements);
  all.width = std::max(all.width, legend.width);
  all.height += legend.height + 6;
  return svg(all, "the control flow of " + printable(explanation.subject.path)) + "\n";
}

}  // namespace gpuc::explain
