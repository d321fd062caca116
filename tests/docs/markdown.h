// As much of Markdown as it takes to find what a page claims.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuc::test {

using Lines = std::vector<std::string>;

Lines split_lines(std::string_view text);

/// The lines of a page from `first` up to `end`, counted from 0.
struct LineRange {
  size_t first = 0;
  size_t end = 0;
  std::span<const std::string> of(const Lines& page) const {
    return std::span(page).subspan(first, end - first);
  }
};

/// A command of a `console` block with what is shown after it, or a block that names a file after
/// its language.
struct Example {
  std::string command;
  std::string file;
  LineRange shown;
};

std::vector<Example> examples_in(const Lines& page);

/// The targets of the links and images outside code, less those to other sites.
std::vector<std::string> links_in(const Lines& page);
/// What may follow `#` in a link to this page.
std::vector<std::string> anchors_in(const Lines& page);

enum class Digits : bool { Matter, AreIgnored };

/// `shown` with each whole line as it was printed, if the two agree. A line of `...` stands for any
/// lines, and `...` at the end of a line for the rest of it.
std::optional<Lines> match_output(std::span<const std::string> shown,
                                  std::span<const std::string> printed,
                                  Digits digits = Digits::Matter);

}  // namespace gpuc::test
