// What source text becomes on its way to THIR, seen through the dump, the messages and the globals.
#include <doctest/doctest.h>

#include "driver/compile/stages.h"
#include "frontend/base/limits.h"
#include "middle/thir/dump.h"

namespace gpuc {
namespace {

std::unique_ptr<Compilation> stages(std::string text) {
  return compile_stages("test.gpu", std::move(text), {.verify = true});
}

std::string dump(std::string text) {
  const auto shader = stages(std::move(text));
  return thir::dump(shader->thir, shader->cx).text();
}

std::string only_message(std::string text) {
  const auto shader = stages(std::move(text));
  REQUIRE(shader->diagnostics.size() == 1);
  return shader->diagnostics[0].message;
}

TEST_CASE("a `for` over a range is a plain counted loop") {
  CHECK(
      dump(
          "fn f(n: u32, sum: &mut u32) { for i in 0..n { if i == 3 { continue; } *sum += i; } }") ==
      R"(fn f(n: u32, sum: &mut u32) {
  let end: u32 = n;
  let mut counter: u32 = 0;
  'for_1: loop {
    break 'for_1 unless counter < end;
    let i: u32 = counter;
    if i == 3 {
      continue 'for_1;
    }
    *sum += i;
  } step {
    counter += 1;
  }
  LoopMerge('for_1, unroll: default)
}
)");
}

TEST_CASE("only a range that may be all of its type needs a flag") {
  const auto has_flag = [](const std::string& head) {
    return dump("fn f(n: u32) { for _ in " + head + " {} }").find("more") != std::string::npos;
  };
  CHECK(has_flag("0..=n"));
  CHECK(has_flag("(n..=u32::MAX).rev()"));
  for (const char* head :
       {"1..=n", "n..=9", "(0..=9).rev()", "(0..=n).step_by(2)", "(0..n).rev()"}) {
    CHECK_MESSAGE(!has_flag(head), head);
  }
}

TEST_CASE("an inner loop inherits the opt-in, but never the unroll setting") {
  const auto shader = stages(R"(const N: u32 = 4;
fn f(b: bool) {
  #[spirv(unroll(N), maximal_reconvergence)] loop { while b {} break; }
  #[spirv(dont_unroll)] let _x = 'a: loop { break 'a 1; };
})");
  std::vector<const thir::LoopMerge*> merges;
  for (const thir::Scope& scope : shader->thir.functions[FunctionId(0)].scopes) {
    merges.push_back(&scope.merge.value());
  }
  REQUIRE(merges.size() == 3);
  CHECK(merges[0]->unroll.count == 4);
  CHECK(merges[1]->unroll.kind == Unroll::Kind::Default);
  CHECK(merges[1]->maximal_reconvergence);
  CHECK(merges[2]->unroll.kind == Unroll::Kind::Never);
  CHECK_FALSE(merges[2]->maximal_reconvergence);
  CHECK(shader->sources->text(merges[2]->keyword) == "'a: loop");
}

TEST_CASE("loops nest up to their limit") {
  const auto nested = [](uint32_t depth) {
    std::string text = "fn f(b: bool) {";
    for (uint32_t i = 0; i < depth; ++i) text += "while b {";
    return text + std::string(depth + 1, '}');
  };
  CHECK(stages(nested(limits::kLoopDepth))->diagnostics.empty());
  CHECK(only_message(nested(limits::kLoopDepth + 9)).starts_with("loops are nested more than"));
}

TEST_CASE("a missing value is shown as a pattern") {
  const auto missing = [](const std::string& type, const std::string& arms) {
    const std::string message =
        only_message("enum E { A, B } struct S { n: i32, e: E } fn f(v: " + type +
                     ") { match v { " + arms + " } }");
    return message.substr(message.find("for ") + 4);
  };
  CHECK(missing("u32", "0..=9 => {}, 11.. => {}") == "`10`");
  CHECK(missing("i64", "-5.. => {}") == "`i64::MIN..=-6`");
  CHECK(missing("(bool, u32, E)", "(true, ..) => {}, (.., E::A) => {}") == "`(false, _, E::B)`");
  CHECK(missing("&S", "S { e: E::A, .. } => {}") == "`S { e: E::B, .. }`");
}

TEST_CASE("patterns with too many combinations are refused") {
  std::string type;
  std::string pattern;
  for (int i = 0; i < 40; ++i) {
    type += "(bool, bool),";
    pattern += "(true, _) | (_, true),";
  }
  CHECK(only_message("fn f(v: (" + type + ")) { match v { (" + pattern + ") => {}, _ => {} } }") ==
        "these patterns have too many combinations to check");
}

TEST_CASE("locations follow in order, each type taking as many as Vulkan gives it") {
  const auto shader = stages(R"(#[spirv(vertex)]
fn main(a: Mat3, b: [DVec3; 2], x: &mut f32, c: (f32, DVec2), d: f32,
        #[spirv(location = 20)] e: Vec2, f: f32, y: &mut Vec4) {})");
  std::vector<uint32_t> locations;
  for (const Global& global : shader->typed.globals) locations.push_back(global.location);
  CHECK(locations == std::vector<uint32_t>{0, 3, 0, 7, 9, 20, 21, 1});
}

TEST_CASE("entry points are named after their functions, with their modules if need be") {
  const auto shader = stages(R"(mod a { #[spirv(vertex)] fn main() {} #[spirv(vertex)] fn sky() {} }
mod b { const N: usize = 4; #[spirv(compute(threads(N, 2)))] fn main() {} })");
  const auto& entries = shader->typed.entry_points;
  REQUIRE(entries.size() == 3);
  CHECK(entries[0].name == "a::main");
  CHECK(entries[1].name == "sky");
  CHECK(entries[2].name == "b::main");
  CHECK(entries[2].threads == std::array<uint32_t, 3>{4, 2, 1});
}

}  // namespace
}  // namespace gpuc
