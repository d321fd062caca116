// The explanation for a terminal: plain text in columns, which reads the same in a pipe or a file.
#include "driver/explain/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>
#include <utility>

#include "driver/explain/assembly.h"
#include "driver/explain/outline.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {
namespace {

constexpr size_t kTableExcerptColumns = 56;
/// Notes line up, unless that would push them all far to the right.
constexpr size_t kNoteColumn = 48;
constexpr size_t kMostSightings = 6;
constexpr size_t kMostOutputs = 3;
constexpr size_t kOutlineColumns = 36;

std::string padded(std::string text, size_t columns) {
  text.append(columns - std::min(columns, display_width(text)), ' ');
  return text;
}

class TextWriter {
 public:
  explicit TextWriter(const Explanation& explanation)
      : explanation_(explanation), source_(explanation.subject.source) {}

  std::string run() {
    const Subject& subject = explanation_.subject;
    if (!subject.is_structured) write_violations();
    if (!explanation_.view) return std::move(out_);
    line("{}: {}{}", printable(subject.path), explanation_.title,
         !subject.is_structured  ? ", as `gpuc structurize` would mend it"
         : subject.is_rejected() ? ", which is rejected; this is what it would do"
                                 : "");
    write_view(*explanation_.view);
    if (explanation_.forgotten) write_forgotten(*explanation_.forgotten);
    return std::move(out_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    out_ += fmt::format(format, std::forward<Args>(args)...);
    out_.erase(out_.find_last_not_of(' ') + 1);
    out_ += '\n';
  }

  std::string number(LineId id) const { return id ? fmt::to_string(source_.lines[id].number) : ""; }

  void write_note(std::string_view text) {
    std::string_view start = "note: ";
    for (const std::string_view part : lines_of(text))
      line("{}{}", std::exchange(start, "      "), printable(part));
  }

  void write_violations() {
    for (const Problem& problem : explanation_.subject.problems) line("{}", problem.text);
    if (!explanation_.obstacle.empty()) {
      write_note(explanation_.obstacle);
    }
  }

  void write_view(const View& view) {
    for (const FunctionView& function : view.functions) {
      line("");
      write_outline(outline(view.module, view.module.functions[function.id], function.structure,
                            source_, kOutlineColumns));
    }
    line("");
    if (!view.timeline.steps.empty()) write_table(view);
    if (view.timeline.is_cut_short) line("The run goes on; --steps shows more of it.");
    if (!view.timeline.trouble.empty()) write_note(view.timeline.trouble);
  }

  void write_outline(const std::vector<OutlineRow>& rows) {
    const auto code = [](const OutlineRow& row) {
      return std::string(2 * row.depth, ' ') + row.code;
    };
    size_t columns = 0;
    for (const OutlineRow& row : rows) {
      if (!row.note.empty()) columns = std::max(columns, display_width(code(row)));
    }
    for (const OutlineRow& row : rows) {
      line("{:>4} | {}{}{}", number(row.line), padded(code(row), std::min(columns, kNoteColumn)),
           row.note.empty() ? "" : "  // ", row.note);
    }
  }

  void write_table(const View& view) {
    const std::vector<sim::TraceStep>& steps = view.timeline.steps;
    const auto name = [&](const sim::TraceStep& step) {
      return step.block == 0
                 ? "end"
                 : std::string(step.call_depth, '>') + block_name(view.module, step.block);
    };
    size_t columns = std::string_view("block").size();
    for (const sim::TraceStep& step : steps) columns = std::max(columns, display_width(name(step)));
    std::string lanes;
    for (size_t lane = 0; lane < steps.front().lanes.size(); ++lane)
      lanes += fmt::to_string(lane % 10);
    const std::string_view gap = lanes.size() <= 16 ? " " : "";

    line("Lanes against steps: {}", explanation_.run_title);
    line("step  {}  {}  line", padded("block", columns), fmt::join(lanes, gap));
    std::map<uint32_t, std::string> roles;
    for (const FunctionView& shown : view.functions) {
      const spirv::Function& function = view.module.functions[shown.id];
      const auto all = roles_of(view.module, function);
      for (const spirv::BlockId id : all.ids())
        roles[function.blocks[id].label] = fmt::to_string(fmt::join(all[id], ", "));
    }
    std::set<char> used;
    for (const sim::TraceStep& step : steps) {
      const std::string symbols = lane_symbols(step);
      used.insert(symbols.begin(), symbols.end());
      const std::string start = fmt::format("{:>4}  {}  {}", &step - steps.data() + 1,
                                            padded(name(step), columns), fmt::join(symbols, gap));
      write_step(view, step, start, roles[step.block]);
    }
    std::vector<std::string> legend;
    for (const auto& [symbol, meaning] : kLaneSymbols) {
      if (used.contains(symbol)) legend.push_back(fmt::format("{} {}", symbol, meaning));
    }
    line("{}", fmt::join(legend, "   "));
  }

  /// What its subgroup operations saw, or else the line at which it begins, or else its block's
  /// role.
  void write_step(const View& view, const sim::TraceStep& step, std::string start,
                  const std::string& role) {
    const spirv::Module& module = view.module;
    for (const sim::TracedOperation& operation : step.operations) {
      const spirv::Instruction& in = module.instructions[operation.instruction.index];
      line("{}  {:>4}  {} saw {}", start, number(source_.line_of(module, in)),
           spirv::describe_site(module, in), what_it_saw(step, operation));
      start = std::string(display_width(start), ' ');
    }
    if (!step.operations.empty()) return;
    std::vector<Quote> quotes =
        source_.quotes(module, instructions_of(module, step), view.spelling);
    std::erase_if(quotes, [](const Quote& quote) { return !quote.line; });
    if (quotes.empty()) return line("{}        {}", start, role.empty() ? "" : "(" + role + ")");
    line("{}  {:>4}  {}", start, number(quotes.front().line),
         shortened(quotes.front().text, kTableExcerptColumns));
  }

  void write_forgotten(const Forgotten& forgotten) {
    line("\nThe same, with its merges forgotten and rebuilt from the bare graph:");
    write_view(forgotten.view);
    line("\n{}", forgotten.verdict);
    for (const OperationChange& change : forgotten.operations) {
      if (!change.has_moved() && !change.sees_other_lanes()) continue;
      line("{}{}", change.name, change.line ? " at " + source_.place(change.line) : "");
      for (const size_t side : {0, 1}) {
        const std::vector<Sighting>& all = change.sightings[side];
        line("  {}, {}:", side == 0 ? "as written" : "rebuilt", describe_loops(change.loops[side]));
        for (size_t at = 0; at < std::min(all.size(), kMostSightings); ++at)
          line("    saw {}", all[at].text);
        if (all.size() > kMostSightings)
          line("    and ran {} more times", all.size() - kMostSightings);
      }
    }
    if (forgotten.changed_outputs.empty()) return;
    const size_t shown = std::min(forgotten.changed_outputs.size(), kMostOutputs);
    const size_t more = forgotten.changed_output_count - shown;
    line("So the results change: {}{}",
         fmt::join(std::span(forgotten.changed_outputs).first(shown), "; "),
         more == 0 ? "" : fmt::format("; and {} more", more));
  }

  const Explanation& explanation_;
  const Source& source_;
  std::string out_;
};

}  // namespace

std::string terminal_text(const Explanation& explanation) { return TextWriter(explanation).run(); }

}  // namespace gpuc::explain
