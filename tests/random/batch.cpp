#include "tests/random/batch.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>

#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/support/paths.h"

namespace gpuc::random {

uint64_t setting(const char* name, uint64_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

std::string run_rust(std::string_view items, std::string_view statements) {
  const test::ScratchDir scratch;
  scratch.write("vectors.rs", read_file(test::source_dir() / "tests/random/vectors.rs"));
  // rustc takes the literal of `-(-2147483648i32)` for one that is out of range.
  const std::string file = scratch.write(
      "random.rs",
      fmt::format(
          "#![allow(warnings, arithmetic_overflow, overflowing_literals, unconditional_panic)]\n"
          "mod vectors;\n{}fn main() {{\nstd::panic::set_hook(Box::new(|_| {{}}));\n{}}}\n",
          items, statements));
  const std::string executable = scratch.path() / "random";
  const auto built = run::run_process(
      {"rustc", "--edition=2021", "-Coverflow-checks=off", "-o", executable, file});
  REQUIRE_MESSAGE(built.status == 0, built.errors);
  return run::run_process({executable}).output;
}

}  // namespace gpuc::random
