// What becomes of text that is broken, unsupported or hostile.
#include <doctest/doctest.h>

#include <random>

#include "frontend/base/files.h"
#include "frontend/base/limits.h"
#include "tests/support/paths.h"
#include "tests/support/repeated.h"
#include "tests/syntax/parsed.h"

using namespace gpuc;
using namespace gpuc::test;
using namespace std::string_literals;

namespace {

std::string errors_in_body(const std::string& body) {
  return Parsed("fn f() { " + body + "\n}").errors();
}

}  // namespace

TEST_CASE("a message says what could have stood there") {
  CHECK(shape("let x = ;") == "expected an expression, found `;`");
  CHECK(shape("let x: = 1;") == "expected a type, found `=`");
  CHECK(shape("let = 1;") == "expected a pattern, found `=`");
  CHECK(shape("let type = 1;") == "expected a pattern, found the keyword `type`");
  CHECK(shape("f(a b)") == "expected `,` or `)`, found `b`");
  CHECK(shape("a b") == "expected `;`, `}` or an operator, found `b`");
  CHECK(shape("a < b < c") == "comparisons cannot be chained");
  CHECK(shape("a\xC2\xA0= 1") == "unexpected character U+00A0");
  CHECK(shape("x as u32.y") == "a cast needs parentheses before a method, field, index or call");
  CHECK(shape("let (.., a, ..);") == "a pattern can have only one `..`");
  CHECK(shape("0b12") == "`2` is not a digit in base 2");
  CHECK(shape("18446744073709551616") == "this integer does not fit in 64 bits");
  CHECK(shape("1.5u32") == "a float cannot have the suffix `u32`");
  CHECK(shape("/* /* */") == "this comment never ends");
  CHECK(shape("f(a]") == "this `]` closes the wrong kind of bracket");
  CHECK(shape("fn g();") == "a function needs a body");
}

TEST_CASE("a common slip gets the right spelling as help") {
  const auto help = [](const std::string& text) {
    return Parsed(text).diagnostics.at(0).helps.at(0);
  };
  CHECK(help("struct S {};") == "remove this `;`");
  CHECK(help("fn f() u32 {}") == "a result type follows `->`");
  CHECK(help("fn f() { if (a) b(); }") == "a body always needs braces");
  CHECK(help("fn f() { for (int i = 0; i < 4; i++) {} }").starts_with("a counting loop"));
  CHECK(help("fn f() { if a == S { x: 1 } {} }").starts_with("in a condition"));
  CHECK(help("fn f() { let 0...5 = a; }") == "an inclusive range is written `..=`");
}

TEST_CASE("each unsupported feature gets one error that names it") {
  const std::pair<std::string, std::string> cases[] = {
      {"println!(\"{}\", a);", "macros"},
      {"let v = a::vec![1; 2];", "macros"},
      {"macro_rules! m { ($a:expr) => { $a }; }", "macros"},
      {"let p: *const u32;", "raw pointers"},
      {"let p = &x as *mut u32;", "raw pointers"},
      {"let p = &raw const x;", "raw pointers"},
      {"let c = '\\'';", "characters"},
      {"static mut X: u32 = 1;", "`static`"},
      {"async fn g() {}", "`async`"},
      {"fn g(x: &dyn T) {}", "trait objects"},
      {"union U { a: u32 }", "unions"},
      {"extern \"C\" fn g() {}", "`extern`"},
      {"let g: fn(u32);", "function pointers"},
      {"let x = 1u128;", "the type `u128`"},
  };
  for (const auto& [text, feature] : cases) {
    INFO(text);
    CHECK(errors_in_body(text + "\nlet ok = 1;") == "1 unsupported");
    CHECK(shape(text).starts_with(feature));
  }
  CHECK(Parsed("union U {}\nm! { }\na::m!();\nstatic X: u32 = 1;").errors() ==
        "1 unsupported, 2 unsupported, 3 unsupported, 4 unsupported");
}

TEST_CASE("what could not be read still defines its name") {
  const Parsed parsed(
      "pub async fn f() {}\nstatic mut S: u32 = 1;\nimpl T for X { async fn m() {} }");
  CHECK(std::holds_alternative<ast::Error>(parsed.item(0).kind));
  CHECK(parsed.program[parsed.item(0).name] == "f");
  CHECK(parsed.program[parsed.item(1).name] == "S");
  CHECK(parsed.dump().find("error `m`") != std::string::npos);
  CHECK(!parsed.program[parsed.root].has_gaps);
}

TEST_CASE("one run reports each broken line, and keeps the others") {
  const Parsed parsed(R"(fn f() {
    let a: u32 = 1 +;
    let b = 2
    let c = g(3;
    match c { 0 => +, 1 => kept_arm }
    b.
}
fn g(x u32) { a b }
struct S { x }
fn h() { kept_call() })");
  CHECK(parsed.errors() ==
        "2 syntax_error, 3 syntax_error, 4 syntax_error, 5 syntax_error, 7 syntax_error, "
        "8 syntax_error, 8 syntax_error, 9 syntax_error");
  for (const char* kept :
       {"binding `a`", "type: u32", "binding `b`", "binding `c`", "kept_arm", "kept_call"}) {
    CHECK(parsed.dump().find(kept) != std::string::npos);
  }
  CHECK(parsed.item(0).has_gaps);
  CHECK(!parsed.item(3).has_gaps);
}

TEST_CASE("a missing brace is found by the indentation") {
  const Parsed parsed("fn f() {\n    if a {\n        b();\n    c();\n}\n\nfn g() {\n}\n");
  CHECK(parsed.errors() == "2 syntax_error");
  CHECK(parsed.items().size() == 2);
  CHECK(Parsed("fn f() {\n    a();\n    }\n    b();\n}\n").errors() == "5 syntax_error");
}

TEST_CASE("no jumble of brackets hides that the last is open, or hangs the parser") {
  CHECK(Parsed("x y z (a} {}").errors() == "1 syntax_error, 1 syntax_error");
  constexpr std::string_view kPieces[] = {"(", ")", "[",    "]",  "{",      "}",   "x ",
                                          ";", "#", "let ", "\n", "\n    ", "fn f"};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (uint32_t n = random() % 24; n-- > 0;) text += kPieces[random() % std::size(kPieces)];
    INFO(text);
    const bool is_refused = !Parsed(text + "(").diagnostics.empty();
    REQUIRE(is_refused);
  }
}

TEST_CASE("a file that is not UTF-8 text is named for what it is") {
  CHECK(Parsed("\xFF\xFE"
               "f\0n\0"s)
            .message() == "this file is UTF-16, not UTF-8");
  CHECK(Parsed("/\0/\0 \0"s).message() == "this file is UTF-16, not UTF-8");
  CHECK(Parsed("\x03\x02\x23\x07\0\0\1\0"s).message() ==
        "this is a binary SPIR-V module, not source text");
  CHECK(Parsed("\x7F"
               "ELF\2\1\1\0\0"s)
            .message() == "this is a binary file, not source text");
  const Parsed latin1("fn f() {\n  caf\xE9();\n}");
  CHECK(latin1.message() == "this file is not valid UTF-8");
  CHECK(latin1.diagnostics.front().code == Code::invalid_encoding);
}

TEST_CASE("a comment does not swallow the line after a lone CR") {
  CHECK(Parsed("fn f() { // first\r  g();\n}").message() ==
        "a lone carriage return does not end a comment");
  CHECK(Parsed("//! A shader.\rfn f() {} // one\rfn g() {}\r").diagnostics.size() == 1);
  CHECK(Parsed("fn f() {\r  g(); // twice converted\r\r\n} // last\r").diagnostics.empty());
}

TEST_CASE("depth is limited, and length is not") {
  const auto nested = [](size_t n) {
    return repeated("if a { x = 1 + ", n) + "b" + repeated("}", n);
  };
  CHECK(errors_in_body(nested(limits::kNesting - 1)) == "");
  CHECK(errors_in_body(nested(limits::kNesting)) == "1 limit_exceeded");
  CHECK(errors_in_body("a" + repeated(" + a", limits::kChain - 10)) == "");
  for (const char* link : {" + a", ".f()", "[0]", " as u32", " = a"}) {
    CHECK(errors_in_body("a" + repeated(link, 3 * limits::kChain)) == "1 limit_exceeded");
  }
  CHECK(errors_in_body(repeated("-", 100'000) + "a") == "1 limit_exceeded");
  CHECK(errors_in_body("let x: " + repeated("A<", 100'000)) == "1 limit_exceeded");
  CHECK(errors_in_body("if a {}" + repeated(" else if a {}", 10'000)) == "");
}

TEST_CASE("a flood of errors is cut short") {
  CHECK(Parsed("fn f() {\n" + repeated("let a = 1\n", 20'000) + "}").diagnostics.size() == 100);
}

TEST_CASE("any damage to a shader leaves a tree that can be walked") {
  std::mt19937 random(1);
  const auto below = [&](size_t n) { return random() % n; };
  for (const auto& path : files_under("tests/cases/core", ".gpu")) {
    const std::string whole = read_file(path);
    for (int round = 0; round < 30; ++round) {
      std::string text = whole;
      const std::string piece = whole.substr(below(whole.size()), below(12));
      text.replace(below(text.size()), below(12), piece);
      if (round % 4 == 0) text.resize(below(text.size()));
      const Parsed parsed(text);
      CHECK(parsed.dump().starts_with("file\n"));
      for (const Diagnostic& error : parsed.diagnostics) {
        CHECK(error.primary.span.begin <= error.primary.span.end);
      }
    }
  }
}
