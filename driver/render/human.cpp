// A diagnostic for people: its message, the lines that it is about with each label under its place,
// then its notes and help.
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "driver/render/render.h"
#include "driver/render/terminal.h"
#include "frontend/base/utf8.h"

namespace gpuc {
namespace {

/// Of a line with more bytes than this, only a window around each label is shown.
constexpr uint32_t kLongLine = 200;
constexpr uint32_t kWindowBefore = 40;
constexpr uint32_t kWindowAfter = 80;
constexpr std::string_view kEllipsis = "...";

constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kYellow = "1;33";
constexpr std::string_view kBlue = "1;34";

/// The part of a label that lies on one line.
struct Mark {
  const SourceFile* file;
  uint32_t line;
  Span span;
  std::string_view text;
  bool is_primary;
};

class Renderer {
 public:
  Renderer(const Diagnostic& diagnostic, const SourceMap& sources, bool color)
      : diagnostic_(diagnostic),
        sources_(sources),
        color_(color),
        accent_(diagnostic.severity == Severity::Error ? kRed : kYellow) {}

  std::string render() && {
    add_marks(diagnostic_.primary, true);
    for (const Label& label : diagnostic_.labels) add_marks(label, false);
    for (const Mark& mark : marks_) gutter_ = std::max(gutter_, std::to_string(mark.line).size());

    paint(accent_,
          fmt::format("{}[{}]", name_of(diagnostic_.severity), info(diagnostic_.code).name));
    paint(kBold, ": " + printable(diagnostic_.message));
    out_ += '\n';
    if (!diagnostic_.primary.span && !sources_.files().empty()) {
      write_location("-->", sources_.files().front().path());
    }
    while (!marks_.empty()) write_next_file();
    for (const std::string& note : diagnostic_.notes) write_footer("note", note);
    for (const std::string& help : diagnostic_.helps) write_footer("help", help);
    return std::move(out_);
  }

 private:
  /// A span of several lines is underlined on its first and its last, which gets the text.
  void add_marks(const Label& label, bool is_primary) {
    const Span span = label.span;
    if (!span) return;
    const SourceFile& file = sources_.file_of(span);
    const uint32_t end_of_file = file.base() + file.text().size();
    const uint32_t first = file.line_of(span.begin);
    const uint32_t last = file.line_of(std::clamp(span.end - 1, span.begin, end_of_file));
    const auto add = [&](uint32_t line, uint32_t begin, std::string_view text) {
      const uint32_t end = std::min(std::max(span.end, begin), file.line(line).end);
      marks_.push_back({&file, line, {std::min(begin, end), end}, text, is_primary});
    };
    add(first, span.begin, first == last ? std::string_view(label.text) : "");
    if (first != last) add(last, after_indent(file.line(last)), label.text);
  }

  uint32_t after_indent(Span line) const {
    const size_t indent = sources_.text(line).find_first_not_of(" \t");
    return indent == std::string_view::npos ? line.begin : line.begin + indent;
  }

  /// Writes the marks in the file of the first one, and removes them.
  void write_next_file() {
    const Mark first = marks_.front();
    const LineColumn at = first.file->position(first.span.begin);
    write_location(first.is_primary ? "-->" : ":::",
                   fmt::format("{}:{}:{}", first.file->path(), at.line, at.column));
    write_gutter("");
    out_ += '\n';

    const auto elsewhere =
        std::ranges::stable_partition(marks_, [&](const Mark& m) { return m.file == first.file; });
    const std::span here(marks_.begin(), elsewhere.begin());
    std::ranges::stable_sort(here, {}, &Mark::span);
    const Mark* previous = nullptr;
    Span shown;
    for (const Mark& mark : here) {
      if (previous != nullptr) write_gap(*mark.file, previous->line, mark.line);
      if (!shown.contains(mark.span)) shown = write_line(*mark.file, mark.line, mark.span.begin);
      write_underline(mark, shown);
      previous = &mark;
    }
    marks_.erase(marks_.begin(), elsewhere.begin());
  }

  void write_gap(const SourceFile& file, uint32_t above, uint32_t below) {
    if (below == above + 2) {
      write_line(file, above + 1, file.line(above + 1).begin);
    } else if (below > above + 2) {
      paint(kBlue, kEllipsis);
      out_ += '\n';
    }
  }

  /// Gives the part of the line that it wrote, which includes `focus`.
  Span write_line(const SourceFile& file, uint32_t number, uint32_t focus) {
    const Span line = file.line(number);
    Span shown = line;
    if (line.end - line.begin > kLongLine) {
      shown.begin = focus - std::min(focus - line.begin, kWindowBefore);
      shown.end = std::min(focus + kWindowAfter, line.end);
      const auto splits = [&](uint32_t at) {
        return at < line.end && continues_character(file.text()[at - file.base()]);
      };
      while (shown.begin < focus && splits(shown.begin)) ++shown.begin;
      while (shown.end > focus && splits(shown.end)) --shown.end;
    }
    write_gutter(std::to_string(number));
    if (line.begin != line.end) {
      out_ += fmt::format(" {}{}{}", shown.begin > line.begin ? kEllipsis : "",
                          printable(sources_.text(shown)), shown.end < line.end ? kEllipsis : "");
    }
    out_ += '\n';
    return shown;
  }

  void write_underline(const Mark& mark, Span shown) {
    const bool clipped = shown.begin > mark.file->line(mark.line).begin;
    const size_t indent = display_width(sources_.text({shown.begin, mark.span.begin})) +
                          (clipped ? kEllipsis.size() : 0);
    const size_t width =
        display_width(sources_.text({mark.span.begin, std::min(mark.span.end, shown.end)}));
    std::string underline(std::max<size_t>(width, 1), mark.is_primary ? '^' : '-');
    if (!mark.text.empty()) underline += " " + printable(mark.text);
    write_gutter("");
    out_.append(1 + indent, ' ');
    paint(mark.is_primary ? accent_ : kBlue, underline);
    out_ += '\n';
  }

  void write_location(std::string_view arrow, std::string_view place) {
    out_.append(gutter_, ' ');
    paint(kBlue, arrow);
    out_ += fmt::format(" {}\n", printable(place));
  }

  void write_gutter(std::string_view number) {
    paint(kBlue, fmt::format("{:>{}} |", number, gutter_));
  }

  /// Further lines of the text stand under its first.
  void write_footer(std::string_view kind, std::string_view text) {
    out_.append(gutter_ + 1, ' ');
    paint(kBlue, "= ");
    paint(kBold, kind);
    out_ += ": ";
    for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
      out_ += printable(text.substr(0, end)) + '\n';
      out_.append(gutter_ + std::string_view(" = : ").size() + kind.size(), ' ');
      text.remove_prefix(end + 1);
    }
    out_ += printable(text) + '\n';
  }

  void paint(std::string_view style, std::string_view text) {
    out_ += color_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  }

  const Diagnostic& diagnostic_;
  const SourceMap& sources_;
  bool color_;
  std::string_view accent_;
  std::vector<Mark> marks_;
  size_t gutter_ = 1;
  std::string out_;
};

std::string count_of_hidden(size_t total, Severity severity) {
  if (total <= kMostShown) return "";
  const size_t hidden = total - kMostShown;
  return fmt::format("note: {} more {}{} not shown; `--message-format json` lists them all\n\n",
                     hidden, name_of(severity), hidden == 1 ? " is" : "s are");
}

}  // namespace

std::string_view name_of(Severity severity) {
  return severity == Severity::Error ? "error" : "warning";
}

std::string render_human(const Diagnostic& diagnostic, const SourceMap& sources, bool color) {
  return Renderer(diagnostic, sources, color).render();
}

std::string render_diagnostics(std::span<const Diagnostic> diagnostics, const SourceMap& sources,
                               const RenderOptions& options) {
  std::string text;
  if (options.format == MessageFormat::Json) {
    for (const Diagnostic& diagnostic : diagnostics) text += render_json(diagnostic, sources);
    return text;
  }
  size_t errors = 0;
  size_t warnings = 0;
  for (const Diagnostic& diagnostic : diagnostics) {
    size_t& count = diagnostic.severity == Severity::Error ? errors : warnings;
    if (++count <= kMostShown) text += render_human(diagnostic, sources, options.color) + '\n';
  }
  return text + count_of_hidden(errors, Severity::Error) +
         count_of_hidden(warnings, Severity::Warning);
}

}  // namespace gpuc
