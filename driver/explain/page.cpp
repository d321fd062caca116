#include "driver/explain/page.h"

#include <fmt/format.h>

#include <set>

#include "driver/explain/assets.h"
#include "driver/explain/figures.h"
#include "driver/explain/outline.h"
#include "driver/explain/page_data.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {
namespace {

constexpr size_t kSightingsOnPage = 12;

/// With `code` for what stands in backticks.
std::string prose(std::string_view text) {
  std::string out;
  bool is_code = false;
  for (const char c : escaped(text)) {
    out += c != '`' ? std::string(1, c) : (is_code = !is_code) ? "<code>" : "</code>";
  }
  return is_code ? out + "</code>" : out;
}

class PageWriter {
 public:
  PageWriter(const Explanation& explanation, const std::string& dot)
      : explanation_(explanation),
        subject_(explanation.subject),
        source_(subject_.source),
        figures_(draw_figures(explanation, true, dot)) {}

  std::string run() const {
    const std::string_view status = !subject_.is_structured  ? "not structured"
                                    : subject_.is_rejected() ? "rejected"
                                                             : "valid";
    const auto shown = [](bool is_shown) { return is_shown ? "" : " hidden"; };
    const std::optional<Forgotten>& forgotten = explanation_.forgotten;
    return fmt::format(
        fmt::runtime(kPageHtml), fmt::arg("graph_css", kGraphCss), fmt::arg("page_css", kPageCss),
        fmt::arg("script", kPageJs), fmt::arg("data", page_data(explanation_)),
        fmt::arg("path", escaped(printable(subject_.path))),
        fmt::arg("title", prose(explanation_.title)), fmt::arg("status", status),
        fmt::arg("status_style", subject_.is_rejected() ? "bad" : "good"),
        fmt::arg("if_problems", shown(!subject_.problems.empty())),
        fmt::arg("problems", problems()),
        fmt::arg("if_lanes", shown(explanation_.view.has_value())), fmt::arg("run", run_summary()),
        fmt::arg("source", source_listing()), fmt::arg("outlines", outlines()),
        fmt::arg("graphs", graphs(figures_.view, 0) + graphs(figures_.forgotten, 1)),
        fmt::arg("legend", svg(draw_legend(), "legend")), fmt::arg("stages", stages()),
        fmt::arg("if_forgotten", shown(forgotten.has_value())),
        fmt::arg("forgotten", forgotten ? comparison(*forgotten) : ""));
  }

 private:
  std::string run_summary() const {
    return prose(fmt::format("{} {}.",
                             !subject_.is_structured  ? "As `gpuc structurize` would mend it:"
                             : subject_.is_rejected() ? "What the rejected shader would do:"
                                                      : "From the simulator:",
                             explanation_.run_title));
  }

  static std::string pane(std::string_view title, const std::string& contents) {
    return fmt::format(
        "<div class=\"pane\"><h3>{}</h3><div class=\"scroll\" tabindex=\"0\">{}</div></div>\n",
        prose(title), contents);
  }

  std::string row(LineId line, uint32_t block, std::string_view style,
                  const std::string& html) const {
    std::string out = fmt::format("<div class=\"row{}\"", style);
    if (line)
      out += fmt::format(R"( data-line="{}" data-number="{}")", line.index,
                         source_.lines[line].number);
    if (block != 0) out += fmt::format(" data-block=\"{}\"", block);
    return out + ">" + html + "</div>\n";
  }

  std::string source_listing() const {
    std::set<LineId> at_fault;
    for (const Problem& problem : subject_.problems) {
      if (problem.is_error) at_fault.insert(problem.line);
    }
    std::string out = "<div class=\"listing source\">";
    for (const LineId id : source_.lines.ids()) {
      const SourceLine& line = source_.lines[id];
      if (line.number == 1 && source_.files.size() > 1) {
        out += row({}, 0, " file", escaped(printable(source_.files[line.file].path)));
      }
      out += row(id, 0, at_fault.contains(id) ? " at-fault" : "", escaped(line.text));
    }
    return out + "</div>";
  }

  std::string listing(const std::vector<StageLine>& lines) const {
    std::string out = "<div class=\"listing stage\">";
    for (const StageLine& line : lines) out += row(line.origin, line.block, "", escaped(line.text));
    return out + "</div>";
  }

  std::string outline_of(const View& view, size_t number) const {
    std::string out = fmt::format(R"(<div class="listing outline" data-view="{}">)", number);
    for (const FunctionView& function : view.functions) {
      for (const OutlineRow& line :
           outline(view.module, view.module.functions[function.id], function.structure, source_)) {
        out += row(line.line, line.block, line.is_early_exit ? " early" : "",
                   escaped(std::string(2 * line.depth, ' ') + line.code +
                           (line.note.empty() ? "" : "  // " + line.note)));
      }
    }
    return out + "</div>";
  }

  std::string outlines() const {
    return (explanation_.view ? outline_of(*explanation_.view, 0) : "") +
           (explanation_.forgotten ? outline_of(explanation_.forgotten->view, 1) : "");
  }

  static std::string graphs(const std::vector<Figure>& figures, size_t view) {
    std::string out;
    for (const Figure& figure : figures) {
      out += fmt::format("<figure data-view=\"{}\"><figcaption>fn {}</figcaption>{}</figure>\n",
                         view, escaped(figure.name),
                         figure.drawing.elements.empty()
                             ? "<p>Its graph is too large to draw.</p>"
                             : svg(figure.drawing, "the graph of " + figure.name));
    }
    return out;
  }

  std::string problems() const {
    std::string texts;
    for (const Problem& problem : subject_.problems) {
      const size_t heading = problem.text.find('\n');
      texts += fmt::format(R"(<pre class="problem {}" data-line="{}"><b>{}</b>{}</pre>)",
                           problem.is_error ? "error" : "warning", line_list({&problem.line, 1}),
                           escaped(problem.text.substr(0, heading)),
                           escaped(problem.text.substr(heading)));
    }
    if (!explanation_.obstacle.empty()) {
      texts += "<pre class=\"problem warning\">note: " + escaped(explanation_.obstacle) + "</pre>";
    }
    if (figures_.broken.empty()) return texts;
    return R"(<div class="panes halves"><div class="stack">)" +
           pane("The rules that it breaks", texts) + pane("Source", source_listing()) + "</div>" +
           pane("The graph as written", graphs(figures_.broken, 0)) + "</div>";
  }

  std::string stages() const {
    std::string out = pane(source_.is_assembly ? "Assembly" : "Source", source_listing());
    if (!subject_.thir.empty()) out += pane("THIR: one form of loop", listing(subject_.thir));
    if (!subject_.mir.empty())
      out += pane("MIR: blocks that keep their merges", listing(subject_.mir));
    if (!source_.is_assembly)
      return out + pane("SPIR-V", listing(disassembly(subject_.module, source_)));
    if (subject_.is_structured || !explanation_.view) return out;
    return out + pane("Mended", listing(disassembly(explanation_.view->module, source_)));
  }

  static std::string sightings(const OperationChange& change, size_t side) {
    const std::vector<Sighting>& all = change.sightings[side];
    std::string out =
        fmt::format("<p>It is {}, and ran {}.</p>", describe_loops(change.loops[side]),
                    all.size() == 1 ? "once" : fmt::format("{} times", all.size()));
    for (size_t at = 0; at < std::min(all.size(), kSightingsOnPage); ++at) {
      out += fmt::format(R"(<div class="sighting"><span data-lanes="{}"></span>saw {}</div>)",
                         all[at].lanes, escaped(all[at].text));
    }
    return all.size() > kSightingsOnPage ? out + "<p>…</p>" : out;
  }

  std::string comparison(const Forgotten& forgotten) const {
    std::array<std::string, 2> sides;
    for (const OperationChange& change : forgotten.operations) {
      if (!change.has_moved() && !change.sees_other_lanes()) continue;
      for (const size_t side : {0, 1}) {
        sides[side] += fmt::format(R"(<div class="operation" data-line="{}"><h4>{}{}</h4>{}</div>)",
                                   line_list({&change.line, 1}), escaped(change.name),
                                   change.line ? ", " + escaped(source_.place(change.line)) : "",
                                   sightings(change, side));
      }
    }
    std::string outputs;
    for (const std::string& change : forgotten.changed_outputs) {
      outputs += fmt::format("{}<code>{}</code>",
                             outputs.empty() ? " So the results change: " : " ", escaped(change));
    }
    const auto half = [](const std::string& notes, const std::string& figures) {
      return fmt::format(R"(<div class="graphs">{}</div><div class="operations">{}</div>)", figures,
                         notes);
    };
    return fmt::format(
        "<p class=\"verdict {}\"><b>{}</b>{}</p>\n<div class=\"panes halves\">{}{}</div>",
        sides[0].empty() ? "same" : "changed", prose(forgotten.verdict), outputs,
        pane("As written", half(sides[0], graphs(figures_.view, 0))),
        pane("Rebuilt from the bare graph", half(sides[1], graphs(figures_.forgotten, 1))));
  }

  const Explanation& explanation_;
  const Subject& subject_;
  const Source& source_;
  const Figures figures_;
};

}  // namespace

std::string page(const Explanation& explanation, const std::string& dot) {
  return PageWriter(explanation, dot).run();
}

}  // namespace gpuc::explain
