// A shader gives the same bytes and messages on several threads as on one.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "driver/compile/stages.h"
#include "driver/render/render.h"
#include "tests/support/case_file.h"
#include "tests/support/case_options.h"

namespace gpuc {
namespace {

std::string outcome(const std::string& name, const std::string& text,
                    const CompileOptions& options) {
  const CompileResult result = compile(name, text, options);
  return fmt::format(
      "{}{}\n{}",
      render_diagnostics(result.diagnostics, *result.sources, {.format = MessageFormat::Json}),
      result.text, fmt::join(result.words, " "));
}

/// What the editor goes by.
std::string names_and_calls(const std::string& name, const std::string& text,
                            const CompileOptions& options) {
  const std::unique_ptr<Compilation> unit = compile_stages(name, text, options);
  const auto type_name = [&](TypeId type) { return type ? unit->cx.types.name(type) : ""; };
  std::set<std::string> lines;
  for (const NameUse& use : unit->typed.names) {
    lines.insert(
        fmt::format("{} {} {}", use.span.begin, use.definition.begin, type_name(use.type)));
  }
  for (const auto& [id, call] : unit->typed.calls) {
    lines.insert(fmt::format("{} {} {}", id.index, call.name, type_name(call.result)));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

/// Gives what `view` shows on one thread.
std::string check_same(const auto& view, const std::string& name, const std::string& text,
                       CompileOptions options = {}) {
  options.validate = false;
  options.threads = 1;
  std::string alone = view(name, text, options);
  options.threads = 3;
  options.always_shares = true;
  CHECK(view(name, text, options) == alone);
  return alone;
}

TEST_CASE("each case is the same on several threads") {
  for (const test::CaseFile& file : test::all_cases()) {
    INFO(file.name);
    check_same(outcome, file.name, file.text, test::options_of(file));
  }
}

// Most of a case's own functions are the first to need some part of the library, and so wait for
// their turns. Those of a copy are not.
TEST_CASE("so is each case with copies of itself") {
  for (const test::CaseFile& file : test::all_cases()) {
    INFO(file.name);
    std::string text = file.text;
    for (int i = 0; i < 3; ++i) text += fmt::format("\nmod copy{} {{\n{}\n}}\n", i, file.text);
    check_same(outcome, file.name, text, test::options_of(file));
    check_same(names_and_calls, file.name, text, test::options_of(file));
  }
}

/// `item` is written for each number, and declares `f{0}`.
std::string with_functions(uint32_t count, std::string_view item) {
  std::string text;
  std::string calls;
  for (uint32_t i = 0; i < count; ++i) {
    text += fmt::format(fmt::runtime(item), i) + "\n";
    calls += fmt::format("*x = f{}(*x);\n", i);
  }
  return text +
         "#[spirv(compute(threads(1)))]\n"
         "pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] x: &mut u32) {\n" +
         calls + "}\n";
}

TEST_CASE("the order in which constants are interned does not show") {
  const std::string text =
      with_functions(40, "fn f{0}(x: u32) -> u32 {{ [{0}, 7, 9, 1][x as usize % 4] }}");
  CHECK(check_same(outcome, "a.gpu", text).starts_with("\n119734787 "));
}

TEST_CASE("nor that of a formula and a number which a later function names") {
  const std::string text =
      "#[spirv(spec_constant(id = 0))] const W: u32 = 5;\n"
      "struct S<const K: u32>;\n"
      "impl<const K: u32> S<K> { const X: u32 = (W + K).min(100 + K); }\n"
      "fn g<const N: u32>() -> u32 { N }\n" +
      with_functions(20,
                     "fn f{0}(x: u32) -> u32 {{ x + S::<{0}>::X }}\n"
                     "fn g{0}() -> u32 {{ g::<1{0:02}>() }}");
  CHECK(check_same(outcome, "a.gpu", text).starts_with("\n119734787 "));
}

TEST_CASE("a limit on all of a shader is passed at the same place") {
  // Each `match` takes a small part of the steps.
  std::string arms;
  for (int i = 0; i < 400; ++i) arms += fmt::format("({0}, _, {0}) | (_, {0}, _) => 1,\n", i);
  const std::string text =
      with_functions(150, "fn f{0}(x: u32) -> u32 {{ match (x, x, x) {{\n" + arms + "_ => 0 }} }}");
  CHECK(check_same(outcome, "a.gpu", text).find("too many combinations") != std::string::npos);
}

}  // namespace
}  // namespace gpuc
