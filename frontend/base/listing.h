// A dump is a list of lines that know their source, so that the terminal and the page of
// `gpuc explain` show the same text.
#pragma once

#include <string>
#include <vector>

#include "frontend/base/span.h"

namespace gpuc {

struct Listing {
  struct Line {
    std::string text;
    Span span;
  };
  std::vector<Line> lines;

  void add(uint32_t depth, std::string_view text, Span span = {}) {
    lines.push_back({std::string(2 * size_t{depth}, ' ').append(text), span});
  }

  std::string text() const {
    std::string all;
    for (const Line& line : lines) all.append(line.text).push_back('\n');
    return all;
  }
};

}  // namespace gpuc
