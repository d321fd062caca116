// `gpuc test` as a user meets it, on the simulator and on a driver.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

using doctest::Contains;
using Events = std::map<std::string, nlohmann::json>;

constexpr std::string_view kMixed = R"(
fn clamp_byte(x: i32) -> u32 { x.clamp(0, 255) as u32 }

#[test]
fn clamps() { assert_eq!(clamp_byte(300), 255); }

#[test]
#[should_panic]
fn refuses() { assert!(clamp_byte(-1) > 0); }

#[test]
#[spirv(compute(threads(128)))]
fn counts_its_lanes(#[spirv(subgroup_size)] size: u32) { assert_eq!(subgroup_i_add(1u32), size); }

#[test]
#[spirv(compute(threads(128)))]
fn total_is_32() { assert_eq!(subgroup_i_add(1u32), 32); }
)";

/// Each test's name says what must become of it.
constexpr std::string_view kPanics = R"(
fn hidden(x: u32) -> u32 { let mut n = 0; for _ in 0..x { n += 1; } n }
#[derive(PartialEq)]
struct Pair { a: i64, b: Option<f32> }

#[test] fn ok_plain() { assert_ne!(hidden(1), 2); }
#[test] fn failed_struct() {
    assert_eq!(Pair { a: -(hidden(3) as i64) << 33, b: Some(0.5) }, Pair { a: 7, b: None });
}
#[test] fn failed_debug_assertion() { debug_assert!(hidden(1) == 0); }
#[test] fn failed_unwrap() { hidden(1).checked_sub(2).unwrap(); }
#[test] #[should_panic] fn failed_no_panic() {}
#[test] #[should_panic(expected = "was 3")] fn ok_message() { panic!("it was {}", hidden(3)); }
#[test] #[should_panic = "was 4"] fn failed_message() { panic!("it was {}", hidden(3)); }
#[test] #[should_panic(expected = "index out of bounds")] fn ok_index() {
    let _ = [1, 2][hidden(2) as usize];
}
#[test] #[should_panic(expected = "divide by zero")] fn ok_division() { let _ = 1 / hidden(0); }
#[test] #[ignore = "too slow"] fn ignored_one() { panic!() }

#[test] #[spirv(compute(threads(4, 5)))]
fn failed_one_lane(#[spirv(local_invocation_id)] id: UVec3) {
    assert!(id.x != 2 || id.y != 3, "at {}", id.y);
}
#[test] #[spirv(compute(threads(16)))]
fn ok_buffer(
    #[spirv(local_invocation_index)] lane: u32,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32; 16],
) {
    assert_eq!(data[lane as usize], 0);
    double(lane, data);
    assert_eq!(data[lane as usize], 2 * lane);
}

#[spirv(compute(threads(16)))]
pub fn double(
    #[spirv(local_invocation_index)] lane: u32,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],
) { data[lane as usize] = 2 * lane; }
)";

constexpr std::string_view kFaults = R"(
#[test] #[spirv(compute(threads(64)))]
fn races(#[spirv(local_invocation_index)] i: u32, #[spirv(workgroup)] tile: &mut [u32; 64]) {
    tile[i as usize] = i;
    assert!(tile[63 - i as usize] < 64);
}
#[test] #[should_panic] #[spirv(compute(threads(64)))]
fn a_race_is_no_panic(#[spirv(local_invocation_index)] i: u32, #[spirv(workgroup)] x: &mut u32) {
    *x = i;
}
#[test] #[spirv(compute(threads(64)))]
fn waits(#[spirv(local_invocation_index)] i: u32, #[spirv(workgroup)] tile: &mut [u32; 64]) {
    tile[i as usize] = i;
    workgroup_memory_barrier_with_group_sync();
    assert_eq!(tile[63 - i as usize], 63 - i);
}
)";

/// The line of JSON for each test by its name, and the suite's last under "".
Events events_of(const run::ProcessResult& result) {
  Events events;
  std::istringstream lines(result.output);
  for (std::string line; std::getline(lines, line);) {
    const auto event = nlohmann::json::parse(line);
    events[event.value("name", "")] = event;
    if (event.contains("fault")) note_diagnostics(event["fault"].dump());
  }
  return events;
}

void check_panics(const std::string& flags) {
  const Workspace here;
  here.write("a.gpu", kPanics);
  const run::ProcessResult result = here.gpuc("test a.gpu --message-format json " + flags);
  INFO(flags, result.errors);
  CHECK(result.status == 1);
  Events events = events_of(result);
  REQUIRE(events.size() == 13);
  for (const auto& [name, event] : events) {
    INFO(event.dump());
    if (!name.empty()) CHECK(name.starts_with(event["event"].get<std::string>()));
  }
  CHECK(events["failed_struct"]["message"] ==
        "assertion `left == right` failed (left: Pair { a: -25769803776, b: Some(0.5) }, right: "
        "Pair { a: 7, b: None })");
  CHECK(events["failed_struct"]["fault"]["line"] == 8);
  CHECK(events["failed_one_lane"]["message"] == "at 3");
  CHECK(events["failed_one_lane"]["fault"]["invocation"] == nlohmann::json{2, 3, 0});
  CHECK(events["ignored_one"]["message"] == "too slow");
  CHECK(events[""] == nlohmann::json::parse(R"({"type": "suite", "event": "failed", "passed": 5,
                                                "failed": 6, "ignored": 1, "filtered_out": 0})"));
}

TEST_CASE("the report is cargo's, with the subgroup sizes") {
  const Workspace here;
  here.write("a.gpu", kMixed);
  const run::ProcessResult result = here.gpuc("test a.gpu");
  CHECK(result.status == 1);
  CHECK(result.errors == "");
  CHECK(result.output.starts_with(R"(running 4 tests
test clamps ... ok
test counts_its_lanes ... ok
test refuses - should panic ... ok
test total_is_32 ... FAILED

failures:

---- total_is_32 ----
error[panic]: assertion `left == right` failed (left: 4, right: 32)
)"));
  CHECK(result.output.ends_with(
      R"(note: it fails with subgroups of 4, 8, 16, 64 and 128 lanes, and passes with 32; the run above had 4

failures:
    total_is_32

test result: FAILED. 3 passed; 1 failed; 0 ignored; 0 filtered out
)"));
  CHECK(here.gpuc("test a.gpu --subgroup-size 32").status == 0);
}

TEST_CASE("filters choose the tests") {
  const Workspace here;
  here.write("a.gpu", kPanics);
  const auto counts = [&](const std::string& flags) {
    const std::string output = here.gpuc("test a.gpu " + flags).output;
    return output.substr(output.rfind(": ") + 2);
  };
  CHECK(counts("ok_") == "ok. 5 passed; 0 failed; 0 ignored; 7 filtered out\n");
  CHECK(counts("ok_ -- --exact") == "ok. 0 passed; 0 failed; 0 ignored; 12 filtered out\n");
  CHECK(counts("--skip failed --skip ok_i") ==
        "ok. 4 passed; 0 failed; 1 ignored; 7 filtered out\n");
  CHECK(counts("--ignored") == "FAILED. 0 passed; 1 failed; 0 ignored; 11 filtered out\n");
  CHECK(here.gpuc("test a.gpu ok_d --list").output == "ok_division: test\n\n1 test\n");
}

TEST_CASE("a panic fails a test, unless it is expected") {
  check_panics("");
  check_panics("-O --unchecked");
}

TEST_CASE("a driver gives the same verdicts and messages") {
  test_device();
  check_panics(fmt::format("--gpu {}", device_choice()));
}

TEST_CASE("a race fails a test") {
  const Workspace here;
  here.write("a.gpu", kFaults);
  Events events = events_of(here.gpuc("test a.gpu --message-format json"));
  CHECK(events["races"]["fault"]["code"] == "data_race");
  CHECK(events["a_race_is_no_panic"]["fault"]["code"] == "data_race");
  CHECK(events["waits"]["subgroup_sizes"]["passed"] == nlohmann::json{4, 8, 16, 32, 64, 128});
  CHECK(here.gpuc("test a.gpu races --allow data_race").status == 0);
}

TEST_CASE("what a test prints is shown if it fails") {
  const Workspace here;
  here.write("a.gpu", R"(
#[test] fn good() { debug_printfln!("from good"); }
#[test] fn bad() { debug_printfln!("from bad\x1b"); assert!(false); debug_printfln!("too late"); }
)");
  const std::string quiet = here.gpuc("test a.gpu").output;
  CHECK(quiet == Contains("---- bad ----\nfrom bad"));
  CHECK(quiet.find('\x1b') == std::string::npos);
  CHECK(quiet.find("from good") == std::string::npos);
  CHECK(quiet.find("\ntoo late") == std::string::npos);
  CHECK(here.gpuc("test a.gpu good --nocapture").output == Contains("from good\ntest good ... ok"));
}

TEST_CASE("a crate's test that needs the host fails alone, and a dependency's tests stay out") {
  const Workspace here;
  here.write("app/Cargo.toml",
             "package = { name = 'app', edition = '2021' }\ndependencies.util.path = '../util'\n");
  here.write("app/src/lib.rs", R"(
pub fn twice(x: u32) -> u32 { util::one() * 2 * x }
#[cfg(test)]
mod tests {
    use super::*;
    #[test] fn doubles() { assert_eq!(twice(2), 4); }
    #[test] fn on_the_heap() { let all = vec![twice(1)]; assert_eq!(all[0], 2); }
}
)");
  here.write("util/Cargo.toml", "package = { name = 'util', edition = '2021' }\n");
  here.write(
      "util/src/lib.rs",
      "pub fn one() -> u32 { if cfg!(test) { 0 } else { 1 } }\n#[test] fn no() { panic!() }");
  const run::ProcessResult result = here.gpuc("test app");
  CHECK(result.output ==
        Contains("test tests::doubles ... ok\ntest tests::on_the_heap ... FAILED"));
  CHECK(result.output == Contains("1 passed; 1 failed"));
  CHECK(result.errors == Contains("macros are not supported: `vec!`"));
  CHECK(here.gpuc("test app doubles").status == 0);
}

TEST_CASE("what cannot be a test is an error") {
  const Workspace here;
  const std::pair<const char*, const char*> refused[] = {
      {"#[test] fn a(x: u32) { let _ = x; }", "a plain test takes no parameters"},
      {"#[test] fn a<T>() {}", "free function that is not generic"},
      {"#[test] fn a() -> Option<u32> { None }", "a test that returns a value"},
      {"#[test] #[spirv(fragment)] fn a() {}", "a test's stage must be compute"},
      {"#[test] #[should_panic(3)] fn a() {}", "`should_panic` takes a string"},
      {"#[test] #[spirv(compute(threads(1)))] fn a(#[spirv(push_constant)] _p: &u32) {}",
       "no host gives a test its `_p`"},
      {"#[test] fn a() {} fn b() { #[test] fn a() {} }", "two tests are named `a`"},
      {"#[test] fn a() {} fn b() -> u32 { true }", "type_mismatch"},
  };
  for (const auto& [source, message] : refused) {
    here.write("a.gpu", source);
    const run::ProcessResult result = here.gpuc("test a.gpu");
    INFO(source);
    CHECK(result.status == 1);
    CHECK(result.errors == Contains(message));
  }
  here.write("a.gpu", "fn f() {}");
  CHECK(here.gpuc("test a.gpu").output == Contains("running 0 tests"));
  here.write("a.comp", "");
  CHECK(here.gpuc("test a.comp").errors == Contains("only a .gpu file"));
}

}  // namespace
}  // namespace gpuc::test
