#include "tests/docs/markdown.h"

#include <algorithm>
#include <cctype>
#include <sstream>

namespace gpuc::test {
namespace {

constexpr std::string_view kFence = "```";
constexpr std::string_view kPrompt = "$ ";
constexpr std::string_view kDots = "...";

void add_commands(const Lines& page, LineRange block, std::vector<Example>& examples) {
  for (size_t at = block.first; at < block.end;) {
    if (!page[at].starts_with(kPrompt)) {
      ++at;
      continue;
    }
    std::string command = page[at++].substr(kPrompt.size());
    while (command.ends_with('\\') && at < block.end) command += "\n" + page[at++];
    LineRange shown = {at, at};
    for (; at < block.end && !page[at].starts_with(kPrompt); ++at) {
      if (!page[at].empty()) shown.end = at + 1;
    }
    examples.push_back({.command = command, .shown = shown});
  }
}

Lines outside_fences(const Lines& page) {
  Lines prose;
  bool is_code = false;
  for (const std::string& line : page) {
    is_code ^= line.starts_with(kFence);
    if (!is_code && !line.starts_with(kFence)) prose.push_back(line);
  }
  return prose;
}

}  // namespace

Lines split_lines(std::string_view text) {
  Lines lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<Example> examples_in(const Lines& page) {
  std::vector<Example> examples;
  for (size_t at = 0; at < page.size(); ++at) {
    if (!page[at].starts_with(kFence)) continue;
    const std::string info = page[at].substr(kFence.size());
    const size_t first = ++at;
    while (at < page.size() && !page[at].starts_with(kFence)) ++at;
    if (info == "console") {
      add_commands(page, {first, at}, examples);
    } else if (const size_t space = info.find(' '); space != std::string::npos) {
      examples.push_back({.file = info.substr(space + 1), .shown = {first, at}});
    }
  }
  return examples;
}

std::vector<std::string> links_in(const Lines& page) {
  std::vector<std::string> links;
  for (const std::string& line : outside_fences(page)) {
    bool is_code = false;
    for (size_t at = 0; at < line.size(); ++at) {
      is_code ^= line[at] == '`';
      if (is_code || line.compare(at, 2, "](") != 0) continue;
      const std::string target = line.substr(at + 2, line.find(')', at) - at - 2);
      if (target.find("://") == std::string::npos) links.push_back(target);
    }
  }
  return links;
}

std::vector<std::string> anchors_in(const Lines& page) {
  std::vector<std::string> anchors;
  for (const std::string& line : outside_fences(page)) {
    if (!line.starts_with('#')) continue;
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ') anchor += '-';
      if (std::isalnum(c) != 0 || c == '-' || c == '_')
        anchor += static_cast<char>(std::tolower(c));
    }
  }
  return anchors;
}

std::optional<Lines> match_output(std::span<const std::string> shown,
                                  std::span<const std::string> printed, Digits digits) {
  const auto key = [&](std::string text) {
    if (digits == Digits::AreIgnored) {
      std::erase_if(text, [](unsigned char c) { return c == ' ' || std::isdigit(c) != 0; });
    }
    return text;
  };
  if (shown.empty()) {
    return std::ranges::all_of(printed, &std::string::empty) ? std::optional(Lines())
                                                             : std::nullopt;
  }
  std::string line = shown.front();
  std::optional<Lines> rest;
  if (line == kDots) {
    for (size_t skipped = 0; !rest && skipped <= printed.size(); ++skipped) {
      rest = match_output(shown.subspan(1), printed.subspan(skipped), digits);
    }
  } else if (!printed.empty()) {
    const bool is_cut = line.ends_with(kDots);
    const std::string start = key(line.substr(0, line.size() - (is_cut ? kDots.size() : 0)));
    if (is_cut ? !key(printed.front()).starts_with(start) : key(printed.front()) != start)
      return std::nullopt;
    if (!is_cut) line = printed.front();
    rest = match_output(shown.subspan(1), printed.subspan(1), digits);
  }
  if (rest) rest->insert(rest->begin(), line);
  return rest;
}

}  // namespace gpuc::test
