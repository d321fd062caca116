// What the page is given to show: its graphs, its operations and its verdict on forgotten merges.
#include <fmt/format.h>

#include <filesystem>

#include "frontend/base/files.h"
#include "frontend/base/tools.h"
#include "tests/explain/program.h"

namespace gpuc::test {
namespace {

size_t occurrences(const std::string& text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// This is a shader whose count of peers leaves its loop if the merges are forgotten.
std::string count_after(std::string_view first) {
  return four_lanes(fmt::format(R"(
    let mut sum = lane;
    {}
    let mut turn = 0;
    #[spirv(maximal_reconvergence)]
    loop {{
        if turn == lane / 2 {{ sum += subgroup_i_add(1u32); break; }}
        turn += 1;
    }}
    data[lane as usize] = sum;)",
                                first));
}

/// This gives a program that adds what `dot` is asked to the file `asked`, and then runs `dot`.
std::string recording_dot(const ScratchDir& dir) {
  const std::string path =
      dir.write("dot.sh", fmt::format("#!/bin/sh\ntee -a '{}' | '{}' \"$@\"\n",
                                      (dir.path() / "asked").string(), find_tool(Tool::Dot, "")));
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

}  // namespace

TEST_CASE(
    "an invalid module has the edges at fault marked, and its mended graph is the mended one") {
  const std::string selection = explained({lesson("2_selection.spvasm")})["broken"][0]["svg"];
  CHECK(occurrences(selection, "edge branch bad") == 2);
  const nlohmann::json kill = explained({lesson("8_kill_in_continue.spvasm")});
  CHECK(occurrences(kill["broken"][0]["svg"], "edge branch bad") == 2);
  CHECK(occurrences(kill["broken"][0]["svg"], "edge continue bad") == 1);
  CHECK(occurrences(kill["broken"][0]["svg"], "OpLoopMerge %after %step") == 1);
  CHECK(occurrences(kill["view"]["figures"][0]["svg"], "OpLoopMerge %after %step") == 0);
  CHECK(occurrences(kill["view"]["figures"][0]["svg"], "OpLoopMerge %after %latch") == 1);
  CHECK(gpuc({"explain", lesson("8_kill_in_continue.spvasm")}).output !=
        doctest::Contains("OpLoopMerge %after %step"));
}

TEST_CASE("forgotten merges are judged by the whole run, however few steps are shown") {
  const ScratchDir dir;
  const std::string path = dir.write("a.gpu", count_after("for i in 0..3000u32 { sum ^= i; }"));
  for (const auto& arguments :
       {std::vector<std::string>{lesson("5_waterfall.gpu"), "--steps", "12", "--forget-merges"},
        {path, "--forget-merges"}}) {
    const nlohmann::json forgotten = explained(arguments)["forgotten"];
    CHECK(forgotten["verdict"] ==
          "1 subgroup operation left its loop. In this run, 1 sees other lanes.");
    CHECK(forgotten["operations"][0]["sides"][1]["runs"] == 1);
    CHECK(forgotten["outputs"].size() == forgotten["output_count"]);
    CHECK(forgotten["outputs"].size() >= 4);
  }
}

TEST_CASE("a run that does not end cannot say that no operation sees other lanes") {
  const ScratchDir dir;
  const nlohmann::json forgotten = explained(
      {dir.write("a.gpu", four_lanes("while data[0] > 0 {}\n data[1] = subgroup_i_add(lane);")),
       "--forget-merges", "--max-steps", "500"})["forgotten"];
  CHECK(forgotten["outcome"] == "unknown");
  CHECK(occurrences(forgotten["verdict"], "cannot tell") == 1);
}

TEST_CASE("a scan is told from a reduction") {
  const ScratchDir dir;
  const Run run = gpuc({"explain", dir.write("a.gpu", four_lanes(R"(
    data[lane as usize] = subgroup_i_add(1u32) + subgroup_inclusive_i_add(1u32) +
        subgroup_exclusive_i_add(1u32) + unsafe { subgroup_clustered_i_add::<2, _>(1u32) };)"))});
  CHECK(run.output == doctest::Contains("subgroup IAdd saw lanes 0-3 and gave 4"));
  CHECK(run.output == doctest::Contains("InclusiveScanIAdd saw lanes 0-3 and gave 1, 2, 3, 4"));
  CHECK(run.output == doctest::Contains("ExclusiveScanIAdd saw lanes 0-3 and gave 0, 1, 2, 3"));
  CHECK(run.output == doctest::Contains("ClusteredIAdd saw lanes 0-3 and gave 2"));
}

TEST_CASE("a block's text is wrapped, and not cut") {
  const ScratchDir dir;
  const nlohmann::json view = explained({dir.write("a.gpu", four_lanes(R"(
    let a_variable_with_a_very_long_name_indeed = data[0] * 1000001 + lane * 2000002;
    data[lane as usize] = a_variable_with_a_very_long_name_indeed + 3000003;)"))})["view"];
  const std::string svg = view["figures"][0]["svg"];
  CHECK(occurrences(svg, "…") == 0);
  for (const char* number : {"1000001", "2000002;", "3000003;"})
    CHECK(occurrences(svg, number) == 1);
  CHECK(occurrences(view["outline"].dump(), "2000002") == 1);
}

TEST_CASE("no graph is laid out twice, nor one of a single block") {
  const ScratchDir dir;
  const std::string path =
      dir.write("a.gpu", four_lanes("if lane > 1 { data[0] = one(); }", "fn one() -> u32 { 1 }"));
  const nlohmann::json data = explained({path, "--forget-merges", "--dot", recording_dot(dir)});
  CHECK(data["forgotten"]["view"]["figures"].size() == 2);
  CHECK(occurrences(read_file(dir.path() / "asked"), "digraph") == 1);
}

TEST_CASE("the arrows of a long chain of branches, which take dot seconds, are written out") {
  const ScratchDir dir;
  std::string chain;
  for (int arm = 0; arm < 100; ++arm)
    chain += fmt::format("if data[0] == {0} {{\n data[1] = {0};\n}} else ", arm);
  const std::string svg =
      explained({dir.write("a.gpu", four_lanes(chain + "{}"))})["view"]["figures"][0]["svg"];
  CHECK(occurrences(svg, "class=\"far\"") >= 90);
  CHECK(occurrences(svg, "class=\"far\"") <= 101);
  CHECK(occurrences(explained({lesson("6_labels.gpu")})["view"].dump(), "↓") == 0);
}

TEST_CASE("the data names every entry point") {
  const ScratchDir dir;
  const std::string path = dir.write("a.gpu", four_lanes("", "#[spirv(vertex)] pub fn other() {}"));
  const nlohmann::json data = explained({path, "--entry", "other"});
  CHECK(data["entry"] == "other");
  CHECK(data["entries"] == nlohmann::json{"main", "other"});
  REQUIRE(gpuc({"explain", path, "--entry", "other", "-o", dir.path() / "a.json"}).status == 0);
  CHECK(nlohmann::json::parse(read_file(dir.path() / "a.json")) == data);
}

}  // namespace gpuc::test
