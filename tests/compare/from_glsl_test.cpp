// Each row of docs/from-glsl.md does what its GLSL does, and a row that is spoiled does not.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/compare/glsl_rows.h"
#include "tests/compare/reports.h"
#include "tests/support/device/device.h"

namespace gpuc::test {
namespace {

std::string from_glsl_page() { return read_file(source_dir() / "docs/from-glsl.md"); }

run::ProcessResult compare_rows(const RowTwins& twins) {
  const Workspace here;
  here.write("rows.gpu", twins.gpu);
  here.write("rows." + twins.stage, twins.glsl);
  return here.gpuc(
      fmt::format("compare rows.gpu rows.{} --runs 60 {}", twins.stage, twins.options));
}

/// The operands of each barrier. A run shows only whether a barrier is enough, and not which it is.
std::vector<std::vector<uint64_t>> barriers_in(const Words& words) {
  const spirv::Module module = read_module(words);
  std::vector<std::vector<uint64_t>> barriers;
  for (const spirv::Instruction& in : module.instructions) {
    if (in.opcode != spv::OpControlBarrier && in.opcode != spv::OpMemoryBarrier) continue;
    std::vector<uint64_t>& operands = barriers.emplace_back();
    for (const uint32_t id : in.operands) operands.push_back(module.constant(id).value_or(0));
    // glslang names the memory of atomic counters too, which Vulkan lacks.
    operands.back() &= ~uint64_t{spv::MemorySemanticsAtomicCounterMemoryMask};
  }
  return barriers;
}

TEST_CASE("each row of docs/from-glsl.md does what its GLSL does") {
  for (const GlslSection& section : read_glsl_sections(from_glsl_page())) {
    INFO(section.title);
    REQUIRE(!section.rows.empty());
    for (const RowTwins& twins : twins_of(section)) {
      if (!can_build_matrices_in(twins.glsl, section.title)) continue;
      if (section.title != "Barriers") {
        const run::ProcessResult result = compare_rows(twins);
        check_report(result, 0, {"result: no difference"});
        // A port that loses this passes, with a note.
        CHECK(result.output.find("relaxed precision") == std::string::npos);
        continue;
      }
      const auto barriers = barriers_in(compile_gpu(twins.gpu));
      CHECK(barriers.size() == section.rows.size());
      CHECK(barriers == barriers_in(compile_glsl(twins.glsl)));
    }
  }
}

TEST_CASE("a wrong row of docs/from-glsl.md is found") {
  const std::pair<std::string_view, Edit> spoiled[] = {
      {"Types", {"`Mat2x3`, `Mat2x4`", "`Mat3x2`, `Mat2x4`"}},
      {"Image types", {"`Image2dI`, ", "`Image2dU`, "}},
      {"Buffers, constants and compute shaders",
       {"binding = 5, std140)] padded", "binding = 5)] padded"}},
      {"Vertex shaders", {"xfb_stride = 32)] moved", "xfb_stride = 16)] moved"}},
      {"Fragment shaders", {"#[spirv(centroid)] ", ""}},
      {"Bits", {"`!n`", "`{ #[spirv(relaxed_precision)] let s = x * y; !n + (s - s) as u32 }`"}},
      {"Numbers", {"`x.fract_gl()`", "`x.fract()`"}},
      {"Sampling", {"sample_with::bias(x).offset(O)", "sample_with::bias(x)"}},
      {"Sampling", {"s.is_resident() as u32", "1"}},
      {"Storage images", {"atomic_compare_exchange(p, n, k)", "atomic_compare_exchange(p, k, n)"}},
      {"Device addresses", {"node.add(1)", "node.add(0)"}},
  };
  for (const auto& [title, edit] : spoiled) {
    INFO(edit.to);
    const auto sections = read_glsl_sections(edited(from_glsl_page(), {edit}));
    const auto section = std::ranges::find(sections, title, &GlslSection::title);
    REQUIRE(section != sections.end());
    check_report(compare_rows(twins_of(*section).at(0)), 1, {"result: the shaders differ"});
  }
}

TEST_CASE("one -D chooses the same variant of both sides") {
  const Workspace here;
  here.write("a.gpu", R"(#[spirv(fragment)] pub fn main(color: &mut f32) {
      *color = if cfg!(BRIGHT) { 2.0 } else { 1.0 }; })");
  here.write("a.frag", R"(#version 460
      layout(location = 0) out float color;
      void main() { color = 1;
      #ifdef BRIGHT
      color = 2;
      #endif
      })");
  check_report(here.gpuc("compare a.gpu a.frag --runs 10 -D BRIGHT"), 0, {});
  check_report(here.gpuc("compare a.gpu a.frag --runs 10 --cfg BRIGHT"), 1, {});
}

}  // namespace
}  // namespace gpuc::test
