// Runs the program, as each test of this suite does.
#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "frontend/base/process.h"
#include "tests/support/paths.h"

namespace gpuc::test {

struct Run {
  int status;
  doctest::String output;
  doctest::String errors;
};

inline Run gpuc(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), binary_dir() / "gpuc");
  const run::ProcessResult result = run::run_process(arguments);
  return {result.status, result.output.c_str(), result.errors.c_str()};
}

/// This gives the data of the page that `explain` writes for these arguments.
inline nlohmann::json explained(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"explain", "--format", "json"});
  const Run run = gpuc(std::move(arguments));
  REQUIRE_MESSAGE(run.status == 0, run.errors);
  return nlohmann::json::parse(run.output.c_str());
}

inline std::string lesson(std::string_view name) {
  return source_dir() / "examples/lessons" / name;
}

/// This is a compute shader of four lanes, with `lane` and a buffer `data`. Its body starts on
/// line 3.
inline std::string four_lanes(std::string_view body, std::string_view items = "") {
  return "#[spirv(compute(threads(4)))] pub fn main(#[spirv(subgroup_local_invocation_id)] lane: "
         "u32,\n"
         "#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32; 4]) {" +
         std::string(body) + "\n}\n" + std::string(items);
}

}  // namespace gpuc::test
