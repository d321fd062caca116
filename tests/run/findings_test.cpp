// What `gpuc run` finds, as a user meets it.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/case_file.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

struct Finder : Workspace {
  /// Runs 64 invocations, in which `t` is the invocation, on words `w` and random floats `f`.
  run::ProcessResult run_glsl(std::string_view body, const std::string& options) const {
    write("k.comp", fmt::format(R"(#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 64) in; layout(binding = 0) buffer W {{ uint w[]; }};
layout(binding = 1) buffer F {{ float f[]; }};
shared float part[16];
#define t gl_LocalInvocationIndex
float total(float x) {{
  x = subgroupAdd(x);
  if (subgroupElect()) part[gl_SubgroupID] = x;
  barrier();
  x = 0;
  for (uint i = 0; i < gl_NumSubgroups; ++i) x += part[i];
  barrier();
  return x;
}}
void main() {{
{}
}})",
                                body));
    return gpuc("run k.comp --buffer w=zeros:200 --buffer f=random:128 " + options);
  }
};

TEST_CASE_FIXTURE(Finder, "each case of a finding gets it, and --allow waives it") {
  for (const CaseFile& file : all_cases()) {
    if (file.finds.empty()) continue;
    INFO(file.name);
    write("k.gpu", file.text);
    const std::string command =
        fmt::format("run k.gpu --buffer 0:0=zeros:256 --subgroup-size all --groups {}",
                    file.text.find("workgroup_id") != std::string::npos ? 2 : 1);
    const run::ProcessResult result = gpuc(command);
    if (file.finds == "nothing") {
      CHECK(result.errors == "");
      CHECK(result.status == 0);
      continue;
    }
    CHECK(result.status == 1);
    CHECK(result.errors.starts_with("error[" + file.finds + "]"));
    CHECK(gpuc(command + " --allow " + file.finds).status == 0);
  }
}

TEST_CASE_FIXTURE(Finder, "rounding and the order of atomics do not depend on the subgroup size") {
  for (const char* body :
       {"f[64 + t] = total(f[t]);", "w[t] = floatBitsToUint(total(f[t] + 3));",
        "float mean = total(f[t]) / 64, rest = total(f[t] - mean); if (t == 0) f[64] = rest;",
        "for (uint i = 0; i < 3; ++i) w[1 + atomicAdd(w[0], 1)] = subgroupAll(true) ? t * 3 + i : "
        "0;",
        "for (uint i = 0; i < 2; ++i) w[1 + 2 * t + i] = atomicAdd(w[0], subgroupMax(0) + t);",
        R"(for (uint i = 0; i < 2; ++i) {
             uint first = 0, count = subgroupAdd(1);
             if (subgroupElect()) first = atomicAdd(w[0], count);
             w[1 + subgroupBroadcastFirst(first) + gl_SubgroupInvocationID] = t + 64 * i; })"}) {
    INFO(std::string(body));
    CHECK(run_glsl(body, "--subgroup-size all").errors == "");
  }
}

TEST_CASE_FIXTURE(Finder, "a result or a fault that depends on the subgroup size is found") {
  const std::pair<const char*, const char*> kernels[] = {
      {"float x = subgroupAdd(f[t]); if (t == 0) f[64] = x;", "`f[64]` of the buffer 0:1 is "},
      {"w[t] = bitCount(subgroupBallot(true).x) * 64 / gl_SubgroupSize;",
       "one result with 4, 8, 16, 32 lanes; others with 64, 128"},
      {"w[1 + atomicAdd(w[0], 1)] = gl_SubgroupInvocationID;", "`w[33]` of the buffer 0:0 is 0"},
      {"w[gl_SubgroupID * 32 + gl_SubgroupInvocationID] = 0;", "a fault with 4, 8"}};
  for (const auto& [body, part] : kernels) {
    const run::ProcessResult result = run_glsl(body, "--subgroup-size all --dump w=out.bin");
    CHECK(result.errors.starts_with("error[depends_on_subgroup_size]"));
    CHECK(result.errors.c_str() == doctest::Contains(part));
    CHECK(!std::filesystem::exists(path() / "out.bin"));
  }
}

TEST_CASE_FIXTURE(Finder, "a fault shows both sites, the barrier between, and its calls") {
  CHECK(
      run_glsl("w[t] = t;\nbarrier();\nw[64 + t] = w[63 - t];", "").errors ==
      R"(error[data_race]: data race in the buffer `W` (set 0, binding 0): this reads `w[63]`, which invocation (63, 0, 0) wrote, and the barrier between does not order buffers
  --> k.comp:21:1
   |
19 | w[t] = t;
   | --------- invocation (63, 0, 0) wrote it here
20 | barrier();
   | ---------- this barrier's semantics leave out buffers
21 | w[64 + t] = w[63 - t];
   | ^^^^^^^^^^^^^^^^^^^^^^
   = note: in invocation (0, 0, 0), which is lane 0 of subgroup 0 of workgroup (0, 0, 0)
   = help: `memoryBarrierBuffer(); barrier();` orders buffers for the whole workgroup
)");
  const auto json = nlohmann::json::parse(
      run_glsl("if (gl_WorkGroupID.x == 1 && t != 9) total(1);", "--groups 2 --format json")
          .errors);
  CHECK(json["code"] == "divergent_barrier");
  CHECK(json["workgroup"][0] == 1);
  CHECK(json["calls"] ==
        nlohmann::json::parse(R"([{"function": "total", "file": "k.comp", "line": 19}])"));
}

TEST_CASE_FIXTURE(Finder, "--keep-going prints every fault and the results, and fails") {
  const std::string body = "w[t + 150] = 1;\nw[0] = t;";
  const run::ProcessResult result = run_glsl(body, "--keep-going");
  CHECK(result.status == 1);
  CHECK(result.errors.starts_with("error[data_race]"));
  CHECK(result.errors.c_str() == doctest::Contains("index 200 is out of range"));
  CHECK(result.output.c_str() == doctest::Contains("w = [63, 0,"));
  CHECK(run_glsl(body, "--allow data_race,index_out_of_range").status == 0);
  CHECK(run_glsl(body, "--allow step_limit").status == 2);
}

}  // namespace
}  // namespace gpuc::test
