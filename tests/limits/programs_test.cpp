// Generated programs that are very large, or that grow exponentially inside the compiler.
// tests/syntax has the limits of the parser, and tests/backend those of SPIR-V.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "driver/compile/compile.h"
#include "frontend/base/limits.h"
#include "tests/support/repeated.h"

namespace gpuc::test {
namespace {

/// The body has the buffer `b`, and `x`, which is known only at run time.
std::string shader(const std::string& body, const std::string& items = "") {
  return items +
         "\n#[spirv(compute(threads(1)))] pub fn main(#[spirv(storage_buffer, descriptor_set = 0, "
         "binding = 0)] b: &mut [u32]) { let x = b[0]; " +
         body + " }";
}

std::string first_error(const CompileResult& result) {
  for (const Diagnostic& diagnostic : result.diagnostics) {
    if (diagnostic.severity != Severity::Error) continue;
    return fmt::format("{}: {}", info(diagnostic.code).name, diagnostic.message);
  }
  return result.words.empty() ? "no module" : "";
}

void compiles(std::string text, const CompileOptions& options = {}) {
  INFO(text.substr(0, 250));
  CHECK(first_error(compile("a.gpu", text, options)) == "");
}

void is_refused(std::string_view cause, std::string text, const CompileOptions& options = {}) {
  const std::string error = first_error(compile("a.gpu", text, options));
  INFO(error, "\n", text.substr(0, 250));
  CHECK(error.starts_with("limit_exceeded: "));
  CHECK(error.find(cause) != std::string::npos);
}

TEST_CASE("long chains, matches and tables are ordinary") {
  for (const bool optimize : {false, true}) {
    const CompileOptions options{.optimize = optimize};
    compiles(shader(repeated("if x == {0} { b[{1}] = x; } else ", 300) + "{}"), options);
    compiles(shader("b[1] = match x {" + repeated("{0} => b[{1}],", 1000) + "_ => 0 };"), options);
    compiles(shader("b[1] = T[x as usize];",
                    "const T: [u32; 65536] = [" + repeated("{0},", 65536) + "];"),
             options);
  }
  compiles(shader("match x {" + repeated("{0}00..={0}50 => b[{1}] = 1,", 1000) + "_ => {} }"));
  compiles(shader("b[1] = T[x as usize];", R"(const T: [u32; 65536] = {
      let (mut t, mut i) = ([0; 65536], 0);
      while i < 65536 { t[i] = i as u32 * 3; i += 1; }
      t
    };)"));
}

TEST_CASE("the size of a file") {
  is_refused("tokens", std::string(limits::kTokensInFile + 1, ';'));
  const CompileResult flood = compile("a.gpu", shader(repeated("a{0};", 2 * limits::kErrors)));
  CHECK(flood.diagnostics.size() == limits::kErrors);
  CHECK(flood.diagnostics.front().notes.back() ==
        "10000 errors were dropped, as 10000 is the limit");
}

TEST_CASE("the depth of loops") {
  const auto loops = [](size_t depth) {
    return shader(repeated("for _ in 0..x {", depth) + "b[1] += 1;" + repeated("}", depth));
  };
  compiles(loops(limits::kLoopDepth));
  is_refused("loops are nested", loops(limits::kLoopDepth + 1));
}

TEST_CASE("the blocks of a function, and the depth of calls") {
  const auto branches = [](size_t blocks) {
    return shader(repeated("if x == {0} { return; }", blocks / 2 + 1));
  };
  is_refused("too large to validate", branches(limits::kValidatedBlocks));
  is_refused("too large to optimise", branches(limits::kValidatedBlocks),
             {.optimize = true, .validate = false});
  compiles(branches(limits::kValidatedBlocks), {.validate = false});
  is_refused("basic blocks", branches(limits::kBlocksInFunction), {.validate = false});

  const std::string calls =
      shader("f0(x);", repeated("fn f{0}(x: u32) { f{1}(x) }", limits::kValidatedCallDepth) +
                           fmt::format("fn f{}(_: u32) {{}}", limits::kValidatedCallDepth));
  is_refused("too deep to validate", calls);
  compiles(calls, {.validate = false});
}

TEST_CASE("the size of a type, however it is reached") {
  const auto array = [](size_t length) { return shader(fmt::format("let _a = [x; {}];", length)); };
  compiles(array(limits::kTypeScalars));
  is_refused("too large", array(limits::kTypeScalars + 1));
  is_refused("too large",
             shader("let _a = " + repeated("[", 60) + "x" + repeated("; 2]", 60) + ";"));
  is_refused("too large", shader("let t0 = 1;" + repeated("let t{1} = (t{0}, t{0});", 100)));
  for (const std::string leaf : {"u32", "()"}) {
    const std::string first = "type T0 = " + leaf + ";";
    is_refused("too large",
               shader("let _t: T100;", first + repeated("type T{1} = (T{0}, T{0});", 100)));
    is_refused("too large", shader("", first + repeated("struct T{1}(T{0}, T{0});", 100)));
  }
  compiles(shader("let a = " + repeated("[", 23) + "x" + repeated("; 2]", 23) +
                  "; b[1] = (a == a) as u32;"));
}

TEST_CASE("the evaluation of constants") {
  is_refused("steps", shader("", "const C: u32 = loop {};"));
  is_refused("steps", shader("", "const C: u32 = f60(); const fn f0() -> u32 { 1 }" +
                                     repeated("const fn f{1}() -> u32 { f{0}() ^ f{0}() }", 60)));
  is_refused("steps",
             shader("", "const C: u32 = { let mut a = [0; 400000]; loop { let c = a; a = c; } };"));
}

TEST_CASE("chains of definitions and imports") {
  is_refused("chain",
             shader("", repeated("const C{0}: u32 = C{1};", 5000) + "const C5000: u32 = 1;"));
  is_refused("chain", shader("", repeated("type T{0} = T{1};", 5000) + "type T5000 = u32;"));
  const auto imports = [](const std::string& name, size_t count) {
    return shader("b[1] = m0::C;",
                  repeated("mod m{0} { pub use super::m{1}::" + name + "; }", count) +
                      fmt::format("mod m{} {{ pub const C: u32 = 1; }}", count));
  };
  compiles(imports("C", 250));
  compiles(imports("*", 250));
  is_refused("chain of imports", imports("C", 300));
  is_refused("modules in a row", imports("*", 300));
}

TEST_CASE("modules that all see each other") {
  const auto modules = [](const std::string& item, size_t count) {
    return shader("", repeated("pub use m{0}::*; mod m{0} { use super::*; " + item + " }", count));
  };
  compiles(modules("pub fn f{0}(v: Vec3) -> Vec2 { v.xy() }", 2000));
  is_refused("steps", modules("pub fn f{0}() { f{1}() } pub fn g{0}() { f0() }", 6000));
}

TEST_CASE("combinations of patterns") {
  compiles(shader("if let (" + repeated("0 | 1,", 40) + ") = (" + repeated("b[{0}],", 40) +
                  ") { b[0] = x; }"));
  is_refused("combinations", shader("if let (" + repeated("(0, _) | (_, 1),", 30) + ") = (" +
                                    repeated("(x, b[{0}]),", 30) + ") {}"));

  // Each arm is a clause of a hard satisfiability problem.
  std::mt19937 random(1);
  std::string match = "match a {";
  for (int arm = 0; arm < 260; ++arm) {
    std::vector<std::string> parts(60, "_,");
    for (int i = 0; i < 3; ++i) parts[random() % 60] = random() % 2 == 0 ? "true," : "false,";
    match += '[';
    for (const std::string& part : parts) match += part;
    match += "] => {}";
  }
  const CompileResult result =
      compile("a.gpu", repeated("fn f{0}(a: [bool; 60]) {" + match + "} }", 5));
  CHECK(first_error(result) ==
        "limit_exceeded: these patterns have too many combinations to check");
  CHECK(std::ranges::count(result.diagnostics, Severity::Error, &Diagnostic::severity) == 1);
}

TEST_CASE("copies of functions for their references") {
  // Each level doubles the kinds of place that the last is given.
  const std::string parameters = "(s: &S, " + repeated("p{0}: &u32, ", 20) + ")";
  std::string items = "struct S(u32, u32); fn f20" + parameters + "{}";
  for (int level = 0; level < 20; ++level) {
    items += fmt::format("fn f{}{} {{", level, parameters);
    for (const char* field : {"&s.0", "&s.1"}) {
      items += fmt::format("f{}(s, {} {});", level + 1, repeated("p{1}, ", 19), field);
    }
    items += '}';
  }
  is_refused("copies of functions",
             shader("let s = S(x, x); f0(&s, " + repeated("&x, ", 20) + ");", items));
}

TEST_CASE("-O neither inlines nor unrolls without bound") {
  const auto words = [](const std::string& text) {
    const CompileResult result = compile("a.gpu", text, {.optimize = true});
    CHECK(first_error(result) == "");
    return result.words.size();
  };
  CHECK(words(shader("b[1] = f60(x);",
                     "fn f0(x: u32) -> u32 { x * 3 }" +
                         repeated("fn f{1}(x: u32) -> u32 { f{0}(x) ^ f{0}(x + 1) }", 60))) <
        10'000);
  CHECK(words(shader(repeated("#[spirv(unroll)] for i in 0..1000 {", 4) + "b[i] += x; }}}}")) <
        10'000);
}

}  // namespace
}  // namespace gpuc::test
