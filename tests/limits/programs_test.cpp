// Generated programs that are very large, or that grow exponentially inside the compiler.
// tests/syntax has the limits of the parser, and tests/backend those of SPIR-V.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "driver/compile/compile.h"
#include "frontend/base/limits.h"
#include "tests/limits/excesses.h"

namespace gpuc::test {
namespace {

std::string first_error(const CompileResult& result) {
  for (const Diagnostic& diagnostic : result.diagnostics) {
    if (diagnostic.severity != Severity::Error) continue;
    return fmt::format("{}: {}", info(diagnostic.code).name, diagnostic.message);
  }
  return result.words.empty() ? "no module" : "";
}

void compiles(std::string text, const CompileOptions& options = {}) {
  INFO(text.substr(0, 250));
  const CompileResult result = compile("a.gpu", text, options);
  CHECK(first_error(result) == "");
  CHECK(std::ranges::count(result.diagnostics, Code::slow_validation, &Diagnostic::code) == 0);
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

TEST_CASE("what is past a limit gets one error, from a check as from a build") {
  for (const Excess& excess : excesses()) {
    INFO(excess.name);
    const CompileResult result =
        compile("a.gpu", excess.generate(excess.least), {.only_check = true});
    const std::string error = first_error(result);
    INFO(error);
    CHECK(error.starts_with("limit_exceeded: "));
    CHECK(error.find(excess.cause) != std::string::npos);
    CHECK(std::ranges::count(result.diagnostics, Severity::Error, &Diagnostic::severity) == 1);
  }
}

CompileOptions every_module_is(const std::string& text) {
  CompileOptions options;
  options.read_module = [text](const std::string& path) {
    return path.ends_with("mod.gpu") ? std::nullopt : std::optional(text);
  };
  return options;
}

TEST_CASE("the tokens of all files count together") {
  const CompileOptions options =
      every_module_is("#[doc(" + repeated("a,", limits::kTokens / 4) + ")] fn f() {}");
  compiles(shader("", "mod m;"), options);
  is_refused("tokens", shader("", "mod m; mod n;"), options);
}

TEST_CASE("the items of all files count together") {
  const CompileOptions options = every_module_is(repeated("fn f{0}() {}", limits::kItems - 2));
  compiles(shader("", "mod m;"), options);
  is_refused("too many items", shader("m::f0();", "mod m; struct S;"), options);
}

TEST_CASE("the rest of a usual shader is checked all the same") {
  const CompileResult result =
      compile("a.gpu", "fn f() -> u32 { true } struct Big([u32; 20000000]); fn g() -> bool { 1 }");
  CHECK(std::ranges::count(result.diagnostics, Code::type_mismatch, &Diagnostic::code) == 2);
  CHECK(std::ranges::count(result.diagnostics, Code::limit_exceeded, &Diagnostic::code) == 1);
}

TEST_CASE("the length of a built-in array") {
  for (const std::string_view start :
       {"vertex)] pub fn main(#[spirv(clip_distance)] a: &mut [f32",
        "vertex)] pub fn main(#[spirv(cull_distance)] a: &mut [f32",
        "fragment)] pub fn main(#[spirv(sample_mask)] a: &mut [u32"}) {
    const auto with = [&](size_t length) {
      return fmt::format("#[spirv({}; {}]) {{ a[0] = Default::default(); }}", start, length);
    };
    compiles(with(1024));
    is_refused("elements", with(65533));
  }
}

TEST_CASE("a flood of errors") {
  const CompileResult flood = compile("a.gpu", shader(repeated("a{0};", 2 * limits::kErrors)));
  CHECK(flood.diagnostics.size() == limits::kErrors);
  CHECK(flood.diagnostics.front().notes.back() ==
        "10000 errors were dropped, as 10000 is the limit");
}

TEST_CASE("what the validator is slow at") {
  compiles(nested_loops(limits::kLoopDepth));
  for (const std::string& text : {early_returns(limits::kValidatedBlocks), deep_nests(95),
                                  call_chain(limits::kValidatedCallDepth)}) {
    is_refused("to validate", text);
    is_refused("to optimise", text, {.optimize = true, .validate = false});
    compiles(text, {.validate = false});
  }
  const CompileResult nests = compile("a.gpu", deep_nests(5), {.only_check = true});
  REQUIRE(nests.diagnostics.size() == 1);
  CHECK(nests.diagnostics[0].code == Code::slow_validation);
}

TEST_CASE("the size of a type, however it is reached") {
  compiles(shader(fmt::format("let _a = [x; {}];", limits::kTypeScalars)));
  compiles(shader("let t0 = x;" + repeated("let t{1} = (t{0}, t{0});", 15) +
                  "b[1] = (t15 == t15) as u32;"));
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
  is_refused("steps", shader("", "const C: u32 = f60(); const fn f0() -> u32 { 1 }" +
                                     repeated("const fn f{1}() -> u32 { f{0}() ^ f{0}() }", 60)));
  is_refused("steps",
             shader("", "const C: u32 = { let mut a = [0; 400000]; loop { let c = a; a = c; } };"));
}

TEST_CASE("chains of definitions and imports") {
  is_refused("chain", shader("", repeated("type T{0} = T{1};", 5000) + "type T5000 = u32;"));
  compiles(import_chain("C", 250));
  compiles(import_chain("*", 250));
  is_refused("chain of imports", import_chain("C", 250) + repeated("use m0::C as C{0};", 10'000));
  compiles(modules_that_see_each_other("pub fn f{0}(v: Vec3) -> Vec2 { v.xy() }", 2000));
}

TEST_CASE("alternatives that do not combine") {
  compiles(shader("if let (" + repeated("0 | 1,", 40) + ") = (" + repeated("b[{0}],", 40) +
                  ") { b[0] = x; }"));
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
