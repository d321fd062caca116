// The tables of docs/from-glsl.md as pairs of shaders. All the rows of a section go into one pair,
// so that the whole page takes a few runs of `gpuc compare`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuc::test {

/// The pieces of code in the first two cells of a table's row.
struct GlslRow {
  std::vector<std::string> glsl;
  std::vector<std::string> gpu;
};

struct GlslSection {
  std::string title;
  std::vector<GlslRow> rows;
};

std::vector<GlslSection> read_glsl_sections(const std::string& page);

struct RowTwins {
  /// It is "comp", "vert" or "frag".
  std::string stage;
  std::string glsl;
  std::string gpu;
  /// These options of `gpuc compare` give the grid that the shaders are written for.
  std::string options;
};

/// Throws for a row whose two sides do not pair up.
std::vector<RowTwins> twins_of(const GlslSection& section);

}  // namespace gpuc::test
