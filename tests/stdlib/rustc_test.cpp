// The tables claim to hold Rust's results. Their expressions are Rust, so rustc can judge that.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "frontend/base/process.h"
#include "tests/stdlib/results.h"
#include "tests/stdlib/statements.h"
#include "tests/support/paths.h"

namespace gpuc::test::library {
namespace {

/// Rust's `usize` has the host's width, its `f16` is unstable, and the rest of the types are
/// glam's.
bool is_in_rust(Type type) {
  return type.size() == 1 && type.scalar != Scalar::Usize && type.scalar != Scalar::Isize &&
         type.scalar != Scalar::F16;
}

bool needs_no_crate(std::string_view expression) {
  constexpr std::string_view kOfCrates[] = {"lerp(",         "remap(",      "fract_gl(",   "step(",
                                            "saturate(",     "signed_min(", "signed_max(", "f16",
                                            "widening_mul(", "carrying_mul"};
  const bool is_of_float_const = expression.starts_with("T::") && expression.ends_with("()");
  return !is_of_float_const && std::ranges::none_of(kOfCrates, [&](std::string_view call) {
    return expression.find(call) != std::string_view::npos;
  });
}

/// It runs the function that its argument names on each case, from and to raw words.
std::string rust_program(std::string_view functions, std::string_view arms) {
  return fmt::format(R"(use std::io::{{Read, Write}};
{}
fn main() {{
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).unwrap();
    let input: Vec<u32> = bytes.chunks(4).map(|b| u32::from_ne_bytes(b.try_into().unwrap())).collect();
    let (run, cases, words): (fn(&[u32], usize, &mut [u32]), usize, usize) =
        match std::env::args().nth(1).unwrap().as_str() {{ {} _ => unreachable!() }};
    let mut output = vec![0u32; cases * words];
    for (case, out) in output.chunks_mut(words).enumerate() {{ run(&input, case, out); }}
    let bytes: Vec<u8> = output.iter().flat_map(|word| word.to_ne_bytes()).collect();
    std::io::stdout().write_all(&bytes).unwrap();
}}
)",
                     functions, arms);
}

Results run_rust(const std::string& program, size_t function, const std::vector<uint32_t>& input) {
  std::string bytes(input.size() * 4, '\0');
  std::memcpy(bytes.data(), input.data(), bytes.size());
  const run::ProcessResult ran = run::run_process({program, std::to_string(function)}, bytes);
  REQUIRE_MESSAGE(ran.status == 0, ran.errors);
  Results results{"in Rust", std::vector<uint32_t>(ran.output.size() / 4)};
  std::memcpy(results.words.data(), ran.output.data(), results.words.size() * 4);
  return results;
}

}  // namespace

TEST_CASE("Rust computes what the tables of its numbers say" *
          doctest::skip(!is_on_path("rustc"))) {
  std::vector<std::pair<Suite, std::vector<Inputs>>> tables;
  std::string functions;
  std::string arms;
  std::vector<Suite> suites = integer_suites();
  std::ranges::copy(operator_suites(), std::back_inserter(suites));
  std::ranges::copy(fallible_suites(), std::back_inserter(suites));
  std::ranges::copy(width_suites(), std::back_inserter(suites));
  std::ranges::copy(float_suites(), std::back_inserter(suites));
  for (Suite& suite : suites) {
    suite.keeps = needs_no_crate;
    for (const Type type : suite.types) {
      if (!is_in_rust(type)) continue;
      const std::vector<Inputs> cases = cases_for(type);
      const Statements body = statements_reading_input(suite, cases[0]);
      if (body.words == 0) continue;
      const size_t index = tables.size();
      tables.emplace_back(suite, cases);
      functions += fmt::format(
          "fn f{}(input: &[u32], case: usize, out: &mut [u32]) {{\ntype T = {}; type S = "
          "{};\n{}}}\n",
          index, type.name(), Type{type.scalar}.name(), body.text);
      arms += fmt::format("\"{0}\" => (f{0}, {1}, {2}), ", index, cases.size(), body.words);
    }
  }
  REQUIRE(!tables.empty());

  const ScratchDir scratch;
  const std::string program = scratch.path() / "tables";
  const run::ProcessResult built =
      run::run_process({"rustc", "--edition=2021", "-Cdebug-assertions=off", "-Awarnings", "-o",
                        program, scratch.write("tables.rs", rust_program(functions, arms))});
  REQUIRE_MESSAGE(built.status == 0, built.errors);
  for (size_t index = 0; const auto& [suite, cases] : tables) {
    const Results results = run_rust(program, index++, input_words(cases));
    check_results(suite, cases, {&results, 1});
  }
}

}  // namespace gpuc::test::library
