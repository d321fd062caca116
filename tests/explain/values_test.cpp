// Each variable's value in each lane at a step, against values that follow from the source.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>

#include "backend/spirv/tools/spirv_tools.h"
#include "tests/explain/program.h"
#include "tests/support/ledger.h"

namespace gpuc::test {
namespace {

using History = std::vector<std::string>;

/// This gives each row that the variables of this name have in turn, with `|` between the lanes.
History history_of(const nlohmann::json& view, std::string_view name) {
  CHECK(view["known"] == view["steps"].size());
  History rows;
  for (const nlohmann::json& step : view["steps"]) {
    for (const nlohmann::json& change : step["values"]) {
      if (view["variables"][change[0].get<size_t>()]["name"] != name) continue;
      rows.push_back(fmt::to_string(fmt::join(change[1].get<History>(), "|")));
    }
  }
  return rows;
}

std::string story_of(const nlohmann::json& view, std::string_view name) {
  return fmt::to_string(fmt::join(history_of(view, name), "  "));
}

nlohmann::json view_of_source(const std::string& text, const char* name = "a.gpu") {
  const ScratchDir dir;
  return explained({dir.write(name, text), "--subgroup-size", "4"})["view"];
}

}  // namespace

TEST_CASE("a variable is shown in the lanes that have it, for as long as they do") {
  const nlohmann::json view = view_of_source(four_lanes(R"(
    let mut total = 0;
    let mut turn = 0;
    loop {
        if turn == lane { break; }
        let gain = 10 * lane + turn;
        total += gain;
        turn += 1;
    }
    let total = total + 1000;
    data[lane as usize] = total;)"));
  // The module has no code for the first two lines of the body, but the step sets their variables.
  CHECK(view["steps"][0]["lines"] == nlohmann::json{2, 3});
  CHECK(story_of(view, "lane") == "0|1|2|3");
  CHECK(story_of(view, "turn") == "0|0|0|0  0|1|1|1  0|1|2|2  0|1|2|3");
  CHECK(story_of(view, "gain") == "|10|20|30  |||  ||21|31  |||  |||32  |||");
  CHECK(story_of(view, "total") ==
        "0|0|0|0  0|10|20|30  0|10|41|61  0|10|41|93  1000|1010|1041|1093");
}

TEST_CASE("a variable that is set later has no value from the turn before") {
  const nlohmann::json view = view_of_source(four_lanes(R"(
    for turn in 0..2u32 {
        let late;
        if lane < 2 { late = turn + 5; } else { late = turn + 7; }
        data[lane as usize] = late;
    })"));
  CHECK(story_of(view, "late") == "5|5||  5|5|7|7  |||  6|6||  6|6|8|8  |||");
}

TEST_CASE("values are written as their types in the source") {
  const nlohmann::json view = view_of_source(four_lanes(R"(
    let _shape = match lane { 0 => Shape::Dot, 1 => Shape::Ball(0.5), _ => Shape::Box { w: lane, h: -1 } };
    let _side = if lane < 2 { Side::Left } else { Side::Right };
    let _found = if lane == 1 { Some(5u64 << 32) } else { None };
    let _pair = (lane == 2, (), glam::vec2(lane as f32, -0.25));
    let _rest = lane as f32 % 1.5;
    let _constant = 7;
    let _narrow = (-(lane as i8), 250 + lane as u8, (lane as f32 / 4.0) as f16, 0.5f64);
    let _long = [lane; 40];
    data[0] = 1;)",
                                                        R"(
enum Shape { Dot, Ball(f32), Box { w: u32, h: i32 } }
#[repr(i32)] enum Side { Left = -3, Right = 7 })"));
  CHECK(story_of(view, "_shape") ==
        "Shape::Dot|Shape::Ball(0.5)|Shape::Box { w: 2, h: -1 }|Shape::Box { w: 3, h: -1 }");
  CHECK(story_of(view, "_side") == "Left|Left|Right|Right");
  CHECK(story_of(view, "_found") == "None|Some(21474836480)|None|None");
  CHECK(story_of(view, "_pair").ends_with("|(true, (), (2, -0.25))|(false, (), (3, -0.25))"));
  CHECK(story_of(view, "_rest") == "0|1|0.5|0");
  CHECK(story_of(view, "_narrow").ends_with("|(-3, 253, 0.75, 0.5)"));
  CHECK(story_of(view, "_constant") == "7|7|7|7");
  CHECK(story_of(view, "_long").ends_with("3, 3, …]"));
}

TEST_CASE("what is changed through a reference is seen in the variable") {
  const nlohmann::json view = view_of_source(four_lanes(R"(
    let mut rng = Rng { state: lane };
    let first = rng.next();
    let second = rng.next();
    let mut list = [first, second];
    for item in list.iter_mut() { *item += 1; }
    data[lane as usize] = sum(&list);)",
                                                        R"(
struct Rng { state: u32 }
impl Rng { fn next(&mut self) -> u32 { let old = self.state; self.state += 10; old } }
fn sum(both: &[u32; 2]) -> u32 { both[0] + both[1] })"));
  CHECK(history_of(view, "rng").at(2) == "{ state: 20 }|{ state: 21 }|{ state: 22 }|{ state: 23 }");
  CHECK(story_of(view, "old") == "0|1|2|3  |||  10|11|12|13  |||");
  CHECK(story_of(view, "second") == "10|11|12|13");
  CHECK(history_of(view, "list").at(1) == "[1, 10]|[2, 11]|[3, 12]|[4, 13]");
  CHECK(story_of(view, "both") == "[1, 11]|[2, 12]|[3, 13]|[4, 14]  |||");
}

TEST_CASE("no variable of the compiler's or the library's is shown") {
  const nlohmann::json view = view_of_source(four_lanes(R"(
    let counter = 1;
    for i in counter..3u32 { data[lane as usize] += i.pow(lane); }
    for item in (0..2u32).map(|n| n + lane) { data[lane as usize] += item; })"));
  History names;
  for (const nlohmann::json& variable : view["variables"]) names.push_back(variable["name"]);
  std::ranges::sort(names);
  // The closure has a `lane` of its own.
  CHECK(fmt::to_string(fmt::join(names, " ")) == "counter i item lane lane n");
  CHECK(story_of(view, "counter") == "1|1|1|1");
  CHECK(story_of(view, "item") == "0|1|2|3  |||  1|2|3|4  |||");
}

TEST_CASE("the variables follow the subgroup and the merges that are shown") {
  const nlohmann::json both = explained(
      {lesson("5_waterfall.gpu"), "--buffer", "0:0=u32:7,7,5,7,5,5,7,7", "--forget-merges"});
  CHECK(story_of(both["view"], "key") == "7|7|5|7|5|5|7|7");
  CHECK(story_of(both["view"], "peers") == "5|5|3|5|3|3|5|5");
  CHECK(story_of(both["forgotten"]["view"], "peers") == "8|8|8|8|8|8|8|8");
  const nlohmann::json second =
      explained({lesson("5_waterfall.gpu"), "--buffer", "0:0=u32:7,7,5,7,5,5,7,7",
                 "--subgroup-size", "4", "--subgroup", "1"});
  // The second subgroup reads what the first has written over its keys.
  CHECK(story_of(second["view"], "key") == "3|3|1|3");
}

TEST_CASE("GLSL and assembly show what they name") {
  const nlohmann::json glsl = view_of_source(R"(#version 450
layout(local_size_x = 4) in;
struct Pair { int low; vec2 rest; };
void twice(inout int n) { n *= 2; }
void main() {
  int mine = -int(gl_LocalInvocationIndex);
  twice(mine);
  Pair pair;
  pair.low = mine;
})",
                                             "a.comp");
  CHECK(story_of(glsl, "gl_LocalInvocationIndex") == "0|1|2|3");
  CHECK(story_of(glsl, "n") == "0|-2|-4|-6  |||");
  CHECK(story_of(glsl, "mine") == "0|-1|-2|-3  0|-2|-4|-6");
  CHECK(story_of(glsl, "pair").ends_with("|{ low: -6, rest: (?, ?) }"));
  CHECK(story_of(glsl, "param").empty());
  CHECK(story_of(explained({lesson("2_selection.spvasm")})["view"], "%is_low") ==
        "true|true|true|false|false|false|false|false");
}

TEST_CASE("the step that faults has no values") {
  const ScratchDir dir;
  const nlohmann::json view = explained({dir.write("a.gpu", four_lanes(R"(
    let far = lane + 2;
    if lane > 0 { data[far as usize] = 1; })"))})["view"];
  CHECK(view["steps"].size() == 2);
  CHECK(view["known"] == 1);
}

TEST_CASE("a variable that a panic leaves unset does not end the values") {
  const nlohmann::json view =
      explained({source_dir() / "tests/cases/panics/macros_are_no_exits.gpu"})["view"];
  CHECK(history_of(view, "sum").back().ends_with("|30|30|30"));
}

TEST_CASE("each example has its variables at every step") {
  size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator(source_dir() / "examples")) {
    if (file.path().extension() != ".gpu") continue;
    if (file.path().stem() == "cooperative_product" &&
        !has_or_skips(spirv::tools_know_cooperative_matrices(), "a newer SPIRV-Tools")) {
      continue;
    }
    INFO(file.path().string());
    const nlohmann::json view = explained({file.path(), "--steps", "100"})["view"];
    const bool has_faulted = view["remark"].get<std::string>().starts_with("the run stopped");
    CHECK(view["known"].get<size_t>() + (has_faulted ? 1 : 0) >= view["steps"].size());
    count += view["variables"].size();
  }
  CHECK(count > 50);
}

}  // namespace gpuc::test
