// Outputs and workgroup memory have first values, which cost nothing where they cannot be seen.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

/// Whether a variable of this type is zeroed, if 8 invocations run `body`, wait, and read it.
bool is_zeroed(std::string_view type, std::string_view body, const CompileOptions& options = {}) {
  const std::string text = kernel(
      fmt::format("let i = lane as usize; {} workgroup_memory_barrier_with_group_sync();"
                  "let all = *w; data[0] = (all == all) as u32;",
                  body),
      fmt::format("#[spirv(local_invocation_id)] local: UVec3, #[spirv(workgroup)] w: &mut {}",
                  type),
      8);
  return count(compile_gpu(text, options), spv::OpControlBarrier) == 2;
}

TEST_CASE("workgroup memory that is surely overwritten is not zeroed") {
  CHECK(!is_zeroed("[u32; 8]", "w[i] = 1;"));
  CHECK(!is_zeroed("[u32; 8]", "w[7 - local.x as usize] = 1;"));
  CHECK(!is_zeroed("[u32; 5]", "if i < 5 { w[i] = 1; }"));
  CHECK(!is_zeroed("[u32; 16]", "w[2 * i] = 1; w[2 * i + 1] = 1;"));
  CHECK(!is_zeroed("[[u32; 4]; 2]", "w[i / 4][i % 4] = 1;"));
  CHECK(!is_zeroed("[u32; 32]", "for k in 0..4 { w[k * 8 + i] = 1; }"));
  CHECK(!is_zeroed("[u32; 30]", "let mut k = i; while k < 30 { w[k] = 1; k += 8; }"));
  CHECK(!is_zeroed("(u32, UVec2)", "if i == 0 { w.0 = 1; } else if i < 3 { w.1[i - 1] = 1; }"));
  CHECK(!is_zeroed("u32", "", {.unchecked = true}));
}

TEST_CASE("workgroup memory that might be seen is zeroed") {
  CHECK(is_zeroed("u32", ""));
  CHECK(is_zeroed("[u32; 9]", "w[i] = 1;"));
  CHECK(is_zeroed("[u32; 8]", "w[i / 2 * 2] = 1;"));
  CHECK(is_zeroed("[u32; 8]", "w[i] += 1;"));
  CHECK(is_zeroed("[UVec2; 8]", "w[i].x = 1;"));
  CHECK(is_zeroed("[u32; 8]", "if data.len() > 3 { w[i] = 1; }"));
  CHECK(is_zeroed("[u32; 8]", "if i != 3 { w[i] = 1; }"));
  CHECK(is_zeroed("[u32; 8]", "w[i] = data[i];"));
  CHECK(is_zeroed("[u32; 32]",
                  "for k in 0..4 { if data.len() == k { continue; } w[k * 8 + i] = 1; }"));
  CHECK(
      is_zeroed("[u32; 32]", "for k in 0..4 { w[k * 8 + i] = 1; if data.is_empty() { break; } }"));
  CHECK(is_zeroed("[u32; 8]", "'a: { if data.is_empty() { break 'a; } w[i] = 1; }"));
}

TEST_CASE("MaybeUninit is left as it is, and the simulator reports a use of it") {
  const Words module = compile_gpu(
      kernel("data[0] = w.assume_init_read();", "#[spirv(workgroup)] w: &mut MaybeUninit<u32>"));
  CHECK_THROWS_WITH(run_in_simulator(module, Words{0}), doctest::Contains("read before it is set"));
}

TEST_CASE("outputs start at their first values") {
  const Words fragment = compile_gpu(R"(
      #[spirv(fragment)] pub fn main(#[spirv(frag_coord)] p: Vec4, a: &mut Vec4, b: &mut Vec4) {
          if p.x > 1.0 { *a = Vec4::ONE; }
          *b += Vec4::Y;
      })");
  on_both(fragment, {.width = 2, .height = 1}, [](const run::Outputs& outputs) {
    CHECK(outputs.locations.at(0) == std::vector{texel(0), texel(1, 1, 1, 1)});
    CHECK(outputs.locations.at(1)[0] == texel(0, 1));
  });

  const Words built_ins = compile_gpu(R"(
      #[spirv(fragment)] pub fn main(#[spirv(frag_depth)] depth: &mut f32,
                                     #[spirv(sample_mask)] mask: &mut [u32; 1], out: &mut Vec4) {
          *out = vec4(*depth, mask[0].count_ones() as f32, 0.0, 0.0);
      })");
  on_both(built_ins, {.width = 1, .height = 1, .depth = 0.25F}, [](const run::Outputs& outputs) {
    CHECK(outputs.locations.at(0)[0] == texel(0.25F, 32));
  });

  const Words vertex = compile_gpu(R"(
      #[spirv(vertex)] pub fn main(#[spirv(position)] p: &mut Vec4,
                                   #[spirv(point_size)] size: &mut f32, out: &mut Vec4) {
          *out = vec4(*size, p.w, 0.0, 0.0);
          p.w = 1.0;
      })");
  on_both(vertex, {},
          [](const run::Outputs& outputs) { CHECK(outputs.locations.at(0)[0] == texel(1)); });
}

TEST_CASE("an output that every way overwrites gets no first value") {
  const Words module = compile_gpu(R"(
      #[spirv(fragment)] pub fn main(x: f32, out: &mut f32) {
          if x > 1.0 { *out = 1.0; } else if x > 0.0 { *out = 2.0; } else { kill(); }
      })");
  CHECK(count(module, spv::OpStore) == 2);
}

}  // namespace
}  // namespace gpuc::test
