#include <doctest/doctest.h>

#include <algorithm>

#include "driver/compile/stages.h"
#include "frontend/base/error.h"
#include "middle/checks/divergence.h"
#include "middle/mir/early_exit.h"
#include "middle/mir/verify.h"
#include "middle/passes/passes.h"
#include "middle/references/resolve.h"

using namespace gpuc;
using namespace gpuc::mir;

namespace {

/// `body` may use `n` and `data`.
std::unique_ptr<Compilation> build(const std::string& body, const std::string& items = "") {
  auto unit = compile_stages(
      "test.gpu",
      "#[spirv(compute(threads(8)))] #[spirv(maximal_reconvergence)]\n"
      "pub fn main(#[spirv(local_invocation_index)] n: u32,\n"
      "  #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32]) {\n" +
          body + "}\n" + items,
      {.verify = true});
  REQUIRE_FALSE(unit->words.empty());
  return unit;
}

Function& main_of(Module& module) { return module.functions[module.entry_points[0].function]; }

std::vector<BlockId> loop_headers(const Function& function) {
  std::vector<BlockId> headers;
  for (const BlockId block : function.blocks.ids()) {
    if (function.loop_at(block) != nullptr) headers.push_back(block);
  }
  return headers;
}

/// The blocks of a loop from which a lane leaves it.
std::vector<BlockId> exits_of(const Function& function, BlockId header) {
  std::vector<BlockId> exits;
  const BlockId merge = function.merge_of(header);
  for (BlockId block = header; block < merge; ++block.index) {
    bool leaves = std::holds_alternative<Return>(function.blocks[block].terminator);
    for_each_target(function, block, [&](BlockId target) { leaves |= target >= merge; });
    if (leaves) exits.push_back(block);
  }
  return exits;
}

size_t count_of(const Function& function, Op op) {
  size_t count = 0;
  for (const BlockId block : function.blocks.ids()) {
    count += std::ranges::count(function.insts_of(block), op,
                                [&](ValueId value) { return function.insts[value].op; });
  }
  return count;
}

constexpr const char* kLongExits = R"(
  'outer: for i in 0..n {
    while data[0] < i {
      if n == 1 { data[1] = subgroup_ballot(true).x; break 'outer; }
      if n == 2 { continue 'outer; }
      if n == 3 { return; }
    }
  }
  for i in 0..n { if i == 4 { break; } })";

}  // namespace

TEST_CASE("each loop has its own LoopMerge, and inherits no unroll setting") {
  const auto unit = build(R"(
    #[spirv(unroll)] for _ in 0..4 {
      while n > 0 { #[spirv(unroll(2))] loop { if n > 1 { break; } } }
    })");
  const Function& main = main_of(unit->mir);
  const auto headers = loop_headers(main);
  REQUIRE(headers.size() == 3);
  CHECK(main.loop_at(headers[0])->source.unroll.kind == Unroll::Kind::Full);
  CHECK(main.loop_at(headers[1])->source.unroll.kind == Unroll::Kind::Default);
  CHECK(main.loop_at(headers[2])->source.unroll.count == 2);
  CHECK(main.merge_of(headers[2]) < main.merge_of(headers[1]));
  CHECK(main.merge_of(headers[1]) < main.merge_of(headers[0]));
}

TEST_CASE("A is on an early-exit path inside the loop, and B is after its merge") {
  const auto unit = build("loop { if n > 0 { subgroup_elect(); break; } } subgroup_barrier();");
  const Function& main = main_of(unit->mir);
  const BlockId header = loop_headers(main).at(0);
  const auto paths = early_exit_paths(main, header, Predecessors(main), reachable_blocks(main));
  REQUIRE(paths.size() == 1);
  const auto first_text = [&](BlockId block) {
    return unit->sources->text(main.insts[main.insts_of(block)[0]].span);
  };
  CHECK(first_text(paths[0].block) == "subgroup_elect()");
  CHECK(unit->sources->text(paths[0].exit) == "break");
  CHECK(first_text(main.merge_of(header)) == "subgroup_barrier()");
}

TEST_CASE("the verifier finds an exit that passes a LoopMerge by, until it is lowered") {
  const auto unit = build(kLongExits);
  verify(unit->mir, unit->cx, Exits::AsWritten);
  CHECK_THROWS_WITH_AS(verify(unit->mir, unit->cx, Exits::Lowered),
                       doctest::Contains("passes its merge"), InternalError);
  lower_exits(unit->mir, Reconvergence::Maximal);
  CHECK_NOTHROW(verify(unit->mir, unit->cx, Exits::Lowered));
}

TEST_CASE("the verifier finds a broken invariant") {
  const auto unit = build(kLongExits);
  Function& main = main_of(unit->mir);
  const auto headers = loop_headers(main);
  const char* invariant = "";
  SUBCASE("two loops with one merge") {
    main.loops[LoopId(1)].merge = main.merge_of(headers[0]);
    invariant = "constructs must nest";
  }
  SUBCASE("a loop without its LoopMerge") {
    main.blocks[headers[2]].construct = {};
    invariant = "has lost its loop";
  }
  SUBCASE("a jump into a loop") {
    main.blocks[BlockId(0)].terminator = Jump{headers[1]};
    invariant = "entered by its header";
  }
  SUBCASE("a value that is not defined") {
    main.set_insts(BlockId(0), {});
    invariant = "not defined";
  }
  CHECK_THROWS_WITH_AS(verify(unit->mir, unit->cx, Exits::AsWritten), doctest::Contains(invariant),
                       InternalError);
}

TEST_CASE("only a loop with a subgroup operation is made portable") {
  const auto unit = build(kLongExits);
  lower_exits(unit->mir, Reconvergence::Portable);
  const Function& main = main_of(unit->mir);
  const auto headers = loop_headers(main);
  for (const BlockId header : {headers[0], headers[1]}) {
    CHECK(exits_of(main, header) == std::vector{main.loop_at(header)->continuing});
  }
  CHECK(exits_of(main, headers[2]).size() == 2);
}

TEST_CASE("by default a loop is portable only if a value may carry its exit") {
  const std::pair<std::string, bool> loops[] = {
      {"loop { let done = i == n && subgroup_any(true); if done { break; } i += 1; }", true},
      {"loop { if let Some(_) = probe(i == n) { break; } i += 1; }", true},
      {"while i != 9 { i = if i == n { subgroup_any(true); 9 } else { i + 1 }; }", true},
      {"loop { if subgroup_any(i == n) { break; } i += 1; }", false},
      {"while i < n { if data[0] == i { subgroup_any(true); } i += 1; }", false},
      {"for k in 0..n { probe(k == 2); }", false},
  };
  for (const auto& [text, is_portable] : loops) {
    INFO(text);
    const auto unit =
        build("data[0] = walk(n, data);",
              "fn probe(c: bool) -> Option<bool> { if c { Some(subgroup_any(c)) } else { None } }\n"
              "fn walk(n: u32, data: &[u32]) -> u32 { let mut i = 0; " +
                  text + " i }");
    lower_exits(unit->mir, Reconvergence::Auto);
    const Function& walk = *std::ranges::find(unit->mir.functions, "walk", &Function::name);
    const BlockId header = loop_headers(walk).at(0);
    CHECK((exits_of(walk, header) == std::vector{walk.loop_at(header)->continuing}) == is_portable);
  }
}

TEST_CASE("a function is copied for each kind of place, not for each call") {
  const auto unit = build(R"(
    let mut pair = (1, [2, 3]);
    bump(&mut data[0]); bump(&mut data[n as usize]);
    bump(&mut pair.1[0]); bump(&mut pair.1[1]);
    bump(&mut pair.0);)",
                          "fn bump(x: &mut u32) { *x += 1; } fn unused() {}");
  resolve_references(unit->mir, unit->cx);
  std::vector<std::string> kept;
  for (const FunctionId id : unit->mir.callees_first) kept.push_back(unit->mir.functions[id].name);
  CHECK(kept == std::vector<std::string>{"bump", "bump", "bump", "main"});
}

TEST_CASE("a local becomes a value unless it is indexed at run time") {
  const auto unit = build(R"(
    let mut pair = (0, 1);
    let mut table = [0; 4];
    for i in 0..n { let twice = 2 * i; pair.0 += twice; }
    table[n as usize % 4] = pair.0;)");
  Function& main = main_of(unit->mir);
  promote_locals(main, true, unit->cx);
  remove_dead_code(main, unit->cx);
  CHECK(count_of(main, Op::Phi) == 2);
  CHECK(count_of(main, Op::Store) == 2);
  CHECK(count_of(main, Op::Load) == 1);
}

TEST_CASE("the analysis tells what varies within a subgroup from what varies between them") {
  const auto unit = build(R"(
    let same = data[0];
    let per_subgroup = subgroup_i_add(n) + same;
    data[1] = n ^ per_subgroup;)");
  const std::vector<Varying> varying = find_variation(unit->mir, unit->cx);
  const auto across = [&](std::string_view text) {
    for (const Varying& each : varying) {
      if (unit->sources->text(each.span) == text) return each.same_across;
    }
    return SameAcross::Workgroup;
  };
  CHECK(across("data[0]") == SameAcross::Workgroup);
  CHECK(across("subgroup_i_add(n) + same") == SameAcross::Subgroup);
  CHECK(across("n ^ per_subgroup") == SameAcross::Invocation);
}
