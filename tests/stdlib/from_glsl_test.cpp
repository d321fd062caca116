// Compiles each `.gpu` spelling that docs/from-glsl.md offers, in the place that its section
// implies.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <sstream>
#include <string>
#include <vector>

#include "driver/compile/compile.h"
#include "driver/render/render.h"
#include "frontend/base/files.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kCompute = "#[spirv(compute(threads(8)))]";
constexpr std::string_view kVertex = "#[spirv(vertex)]";
constexpr std::string_view kFragment = "#[spirv(fragment)]";

/// The variables that the page describes.
constexpr std::string_view kValues = R"(pub struct Values {
    x: f32, y: f32, t: f32, i: i32, n: u32, uv: Vec2, u: Vec3, v: Vec3, p: IVec2, m: Mat4,
})";
constexpr std::string_view kResources = R"(
    #[spirv(uniform, descriptor_set = 0, binding = 0)] values: &Values,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] data: &mut [u32],
    #[spirv(descriptor_set = 0, binding = 2)] tex: &SampledImage<Image2d>,
    #[spirv(descriptor_set = 0, binding = 3)] image: &Image2d,
    #[spirv(descriptor_set = 0, binding = 4)] sampler: &Sampler,
    #[spirv(descriptor_set = 0, binding = 5)] target: &StorageImage2d,
)";

/// The spelling is good if any of these compiles.
std::vector<std::string> shaders_for(std::string_view section, std::string_view code) {
  if (section == "Types") {
    return {fmt::format("type T = {};\n{} pub fn main() {{}}", code, kCompute)};
  }
  if (section == "Entry points") return {fmt::format("{} pub fn main() {{}}", code)};
  std::vector<std::string> shaders;
  for (const std::string_view stage : {kFragment, kVertex, kCompute}) {
    if (section == "Parameters") {
      shaders.push_back(
          fmt::format("pub struct Block {{ x: f32 }}\n{} pub fn main({}) {{}}", stage, code));
    } else {
      shaders.push_back(fmt::format(
          "{}{} pub fn main({}) {{ let Values {{ x, y, t, i, n, uv, u, v, p, m }} = *values;\n"
          "let c = x < y;\n{};\n}}",
          kValues, stage, kResources, code));
    }
  }
  return shaders;
}

/// The code in the second cell of a table's row.
std::vector<std::string> spellings_in(const std::string& row) {
  const size_t begin = row.find(" | ") + 2;
  std::istringstream cell(row.substr(begin, row.find(" |", begin) - begin));
  std::vector<std::string> spellings;
  for (std::string prose, code; std::getline(cell, prose, '`') && std::getline(cell, code, '`');) {
    std::erase(code, '\\');
    spellings.push_back(code);
  }
  return spellings;
}

/// Empty if there are none.
std::string errors_in(std::string_view section, std::string_view code) {
  std::string errors;
  for (const std::string& shader : shaders_for(section, code)) {
    const CompileResult result = compile("from-glsl.gpu", shader);
    if (result.ok()) return "";
    errors += render_diagnostics(result.diagnostics, *result.sources);
  }
  return errors;
}

}  // namespace

TEST_CASE("the spellings in docs/from-glsl.md compile") {
  std::istringstream page(read_file(source_dir() / "docs/from-glsl.md"));
  std::string section;
  size_t count = 0;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) section = line.substr(3);
    if (!line.starts_with("| ") || line.starts_with("| GLSL")) continue;
    for (const std::string& code : spellings_in(line)) {
      CHECK(errors_in(section, code) == "");
      ++count;
    }
  }
  CHECK(count > 100);
}

}  // namespace gpuc::test
