// Which checks are left in a module, and what a panic does in the stages that have outputs. What it
// does to buffers is in tests/cases/panics.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kCheckedParameters =
    "#[spirv(local_invocation_id)] local: UVec3, #[spirv(push_constant)] n: &u32,"
    "#[spirv(storage_buffer, descriptor_set = 0, binding = 1)] a: &[u32]";

/// `t` is an array of 64, and `x` and `y` may be anything.
Words with_checks_shown(std::string_view body, std::string_view items = "") {
  const std::string text =
      kernel(fmt::format("let (x, y) = (*n as usize, (*n ^ lane) as usize); let mut t = [*n; 64];"
                         "let mut s = 0u32; {} *data.index_unchecked_mut(0) = s;",
                         body),
             kCheckedParameters, 64);
  return compile_gpu(text + std::string(items), {.reports_panics = true});
}

/// For each check that is left, whether it is inside a loop.
std::vector<bool> checks_in(const Words& words) {
  const spirv::Module module = read_module(words);
  std::vector<bool> checks;
  std::vector<uint32_t> merges;
  for (const spirv::Instruction& in : module.instructions) {
    if (in.opcode == spv::OpLoopMerge) merges.push_back(in.operand(0));
    if (in.opcode == spv::OpLabel) std::erase(merges, in.result);
    if (in.opcode == spv::OpFunctionCall && module.name(in.operand(0)).starts_with("check ")) {
      checks.push_back(!merges.empty());
    }
  }
  return checks;
}

TEST_CASE("a check that cannot fail is removed") {
  for (const char* body : {
           "s = t[lane as usize] + t[local.x as usize] + t[63 - lane as usize];",
           "s = t[x & 63] + t[x % 64] + t[x >> 26] + t[x.min(63)] + t[x.clamp(3, 9) * 7];",
           "s = t[(x as i32).clamp(0, 63) as usize] + t[(x == y) as usize] + t[x.count_ones() as "
           "usize];",
           "for i in 0..64 { s += t[i as usize]; }",
           "for i in (0..64).rev() { s += t[i]; }",
           "for i in 0..8 { for j in 0..=7 { s += t[i * 8 + j]; } }",
           "let mut i = 32; while i > 0 { if (lane as usize) < i { s += t[lane as usize + i]; } i "
           "/= 2; }",
           "for i in 0..a.len() { s += a[i]; }",
           "for i in (0..a.len()).rev() { s += a[i] + a[a.len() - 1 - i]; }",
           "for i in 1..a.len() { s += a[i - 1]; }",
           "for i in 0..x.min(a.len()) { s += a[i]; }",
           "for i in 0..a.len() / 4 { s += a[4 * i + 3]; }",
           "for v in a.iter().rev().step_by(3) { s += *v; }",
           "if x < a.len() { s = a[x] + a[x / 2]; }",
           "if x >= a.len() { return; } s = a[x];",
           "let inside = x < a.len() && a[x] != 0; if inside { s = a[x]; }",
           "if !a.is_empty() { s = a[0] + a[x % a.len()] + a[a.len() - 1]; }",
           "if y <= a.len() && x < y { s = a[x]; }",
           "let i = x as i32; if i >= 0 && i < a.len() as i32 { s = a[i as usize]; }",
           "let mut i = x; if i > 63 { i = 63; } s = t[i];",
           "let p = uvec2(*n, lane); if p.cmplt(uvec2(8, 8)).all() { s = t[(p.y * 8 + p.x) as "
           "usize]; }",
           "let w = x.max(1); if y < w && (lane as usize) < a.len() / w { s = a[lane as usize * w "
           "+ y]; }",
           "s = t[[5, 63, 0][x % 3]];",
           "s = *n / 3 + *n % (lane + 1) + lane / (*n | 1) + (*n as i32 / -7) as u32;",
           "if *n != 0 { s = lane / *n; }",
           "s = (lane as f32).clamp(0.0, 1.0) as u32 + (lane + 1).ilog2() + n.isqrt();",
           "s = *a.index_unchecked(x); t.reverse();",
       }) {
    INFO(std::string(body));
    CHECK(checks_in(with_checks_shown(body)).empty());
  }
  CHECK(checks_in(with_checks_shown("if x < a.len() { s = at(a, x); } s += t[hash(x)];",
                                    "fn at(a: &[u32], i: usize) -> u32 { a[i] }"
                                    "fn hash(x: usize) -> usize { (x * 77) >> 26 }"))
            .empty());
}

TEST_CASE("a check that can fail stays, if only just") {
  for (const char* body : {
           "s = t[lane as usize + 1];",
           "s = t[x % 65];",
           "s = t[(x as i32 % 64) as usize];",
           "s = t[(x as i32).min(63) as usize];",
           "s = t[((x as i32).abs() % 64) as usize];",
           "if x + 1 < 64 { s = t[x]; }",
           "if x <= a.len() { s = a[x]; }",
           "if x < a.len() { s = a[x - 1]; }",
           "if x < a.len() || y == 0 { s = a[x]; }",
           "if x < a.len() { s = 1; } s += a[x];",
           "if x < data.len() { s = a[x]; }",
           "if x <= a.len() - 1 { s = a[x]; }",
           "s = a[x.min(a.len() - 1)];",
           "if x * y <= a.len() && x > 0 && y > 0 { s = a[x - 1]; }",
           "let w = x.max(1); if y <= w && (lane as usize) < a.len() / w { s = a[lane as usize * w "
           "+ y]; }",
           "let mut i = 0; while i != x { s += t[i % 128]; i += 1; }",
           "let mut i = 0i32; while i < 64 { s += t[i as usize]; i += x as i32; }",
           "let mut i = 63; while i != 0 { s += t[i]; i -= 2; }",
           "if *data.index_unchecked(1) < 64 { data.fill(*n); s = t[*data.index_unchecked(1) as "
           "usize]; }",
           "s = lane / *n;",
           "if *n != 0 { s = (y as i32 / *n as i32) as u32; }",
           "s = a[x]; s += a[x]; s += a[x / 2];",
       }) {
    INFO(std::string(body));
    CHECK(checks_in(with_checks_shown(body)).size() == 1);
  }
  CHECK(checks_in(with_checks_shown("if x < a.len() { s = at(a, x); } s += at(a, y);",
                                    "fn at(a: &[u32], i: usize) -> u32 { a[i] }"))
            .size() == 1);
}

TEST_CASE("a check is lifted out of a counted loop unless that could be seen") {
  using Checks = std::vector<bool>;
  CHECK(checks_in(with_checks_shown("for i in 0..x { s += a[i + y] * t[i]; }")) ==
        Checks{false, false});
  CHECK(checks_in(with_checks_shown("for i in y..x { data[i] = a[i]; }")) == Checks{false, false});
  CHECK(checks_in(with_checks_shown("for i in 0..x { data[i] = 1; s += a[i]; }")) ==
        Checks{true, true});
  CHECK(checks_in(with_checks_shown("for i in 0..x { if a[i] == 0 { break; } }")) == Checks{true});
  CHECK(checks_in(with_checks_shown("for i in 0..x { if i != y { s += a[i]; } }")) == Checks{true});
}

TEST_CASE("checks add no way out of a loop or a function") {
  const std::string text = kernel(
      "let mut i = lane; while data[i as usize] != 0 { i = subgroup_i_add(data[i as usize] / i); }"
      "data[0] = subgroup_i_add(i);",
      "", 8);
  const auto exits = [](const Words& words) {
    const spirv::Module module = read_module(words);
    const auto loop =
        std::ranges::find(module.instructions, spv::OpLoopMerge, &spirv::Instruction::opcode);
    return count(words, spv::OpReturn) +
           std::ranges::count_if(module.instructions, [&](const spirv::Instruction& in) {
             return (in.opcode == spv::OpBranch || in.opcode == spv::OpBranchConditional) &&
                    std::ranges::count(in.operands, loop->operand(0)) != 0;
           });
  };
  CHECK(exits(compile_gpu(text)) == 2);
  CHECK(exits(compile_gpu(text, {.unchecked = true})) == 2);
}

TEST_CASE("a shader whose checks are all proven is the unchecked one") {
  const std::string text =
      kernel("if (lane as usize) < data.len() { data[lane as usize] /= lane + 1; }", "", 8);
  CHECK(compile_gpu(text) == compile_gpu(text, {.unchecked = true}));
}

TEST_CASE("an empty slice is never read") {
  const Words module = compile_gpu(
      "struct Rows { count: u32, rows: [UVec4] }"
      "#[spirv(compute(threads(1)))] pub fn main("
      "#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut Rows) {"
      "data.count = data.rows[0].x; }");
  check_buffer(module, {7, 0, 0, 0}, {7, 0, 0, 0});
  check_buffer(module, {7, 0, 0, 0, 5, 0, 0, 0}, {5, 0, 0, 0, 5, 0, 0, 0});
}

TEST_CASE("a fragment that panics is discarded, after it has helped its neighbours") {
  const Words module = compile_gpu(R"(
      #[spirv(fragment)] pub fn main(#[spirv(frag_coord)] p: Vec4, out: &mut Vec4) {
          let shade = [1.0, 2.0, 3.0][p.x as usize];
          *out = vec4(shade, p.x.dfdx(), 0.0, 1.0);
      })");
  on_both(module, {.width = 4, .height = 2}, [](const run::Outputs& outputs) {
    CHECK(outputs.killed ==
          std::vector<bool>{false, false, false, true, false, false, false, true});
    CHECK(outputs.locations.at(0)[2] == texel(3, 1, 0, 1));
  });
}

TEST_CASE("a vertex that panics keeps the outputs that it had") {
  const Words module = compile_gpu(R"(
      #[spirv(vertex)] pub fn main(#[spirv(vertex_index)] i: u32, a: &mut Vec4, b: &mut Vec4,
                                   #[spirv(position)] p: &mut Vec4) {
          *p = Vec4::W;
          *a = Vec4::X;
          *b = Vec4::splat([5.0, 6.0][i as usize]);
      })");
  on_both(module, {}, [](const run::Outputs& outputs) {
    CHECK(outputs.locations.at(0)[2] == texel(1));
    CHECK(outputs.locations.at(1) == std::vector{texel(5, 5, 5, 5), texel(6, 6, 6, 6), texel(0)});
  });
}

TEST_CASE("the simulator stops at an enum that has no variant") {
  const std::string text =
      "#[repr(i32)] enum Mode { A = -1, B, C }" +
      kernel("data[0] = match *mode { Mode::A => 1, Mode::B => 2, Mode::C => 3 };",
             "#[spirv(push_constant)] mode: &Mode");
  const Words module = compile_gpu(text, {.reports_panics = true});
  run::Job job = compute_job({{0}});
  job.push_constants = {1};
  CHECK(run_in_simulator(module, job).buffers.at({}) == Words{3});
  job.push_constants = {UINT32_MAX - 1};
  CHECK_THROWS_WITH(run_in_simulator(module, job), doctest::Contains("-2 is no variant of `Mode`"));
}

}  // namespace
}  // namespace gpuc::test
