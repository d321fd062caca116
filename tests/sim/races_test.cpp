// Vulkan's memory model: each way to order two accesses, beside the nearest way that does not.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <map>
#include <numeric>
#include <random>

#include "backend/device/sim/races/clock.h"
#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

using doctest::Contains;

constexpr std::string_view kSharedMemories = R"(
  layout(binding = 1) coherent buffer Coherent { uint c[]; };
  layout(binding = 2) volatile buffer Volatile { uint v[]; };
  layout(binding = 3, r32ui) uniform uimage2D image;
  shared uint s[16];
  #define group gl_WorkGroupID.x
  #define local gl_LocalInvocationIndex
  #define BUFFERS gl_StorageSemanticsBuffer
  #define SHARED gl_StorageSemanticsShared
)";

run::Job job_of_groups(uint32_t groups, size_t words = 64) {
  run::Job job = compute_job({Words(words), Words(words), Words(words)});
  job.images[{0, 3}] = {.extent = {4, 4, 1}, .levels = {std::vector<run::Texel>(16)}};
  job.groups = {groups, 1, 1};
  job.subgroup_size = kLanes;
  return job;
}

/// The message of the fault that workgroups of two subgroups meet, or "none".
doctest::String race_in(std::string_view body, uint32_t groups = 1) {
  const Simulation run(kernel(16, body, kSharedMemories), job_of_groups(groups));
  return run.outcome.fault ? run.outcome.fault->message.c_str() : "none";
}

TEST_CASE("a race in a buffer or an image names the element and both sites") {
  const Simulation run(kernel(16, "if (id == 3) w[5] = 1;\nif (id == 17) w[0] = w[5];"),
                       job_of_groups(2));
  CHECK(run.fault() == "data_race at line 2 in invocation (17, 0, 0)");
  CHECK(run.outcome.fault->message ==
        "data race in the buffer `Words` (set 0, binding 0): this reads `w[5]`, which invocation "
        "(3, 0, 0) wrote, and nothing orders their workgroups");
  CHECK(run.line_of(run.outcome.fault->related) == 1);
  CHECK(race_in("w[0] += id;") == Contains("with no barrier between"));
  CHECK(race_in("imageStore(image, ivec2(1, 2), uvec4(id));") == Contains("writes texel (1, 2)"));
  CHECK(race_in("s[id] = id; w[id] = s[id | 2];") == Contains("reads `s[2]`"));
  CHECK(race_in("w[id] += 1; w[63] = 9; imageAtomicAdd(image, ivec2(0), id);", 3) == "none");
  CHECK(race_in("atomicAdd(w[0], 1); if (id == 15) w[1] = w[0];") == Contains("reads `w[0]`"));
}

TEST_CASE("a barrier orders only the memory that it names") {
  const std::pair<const char*, const char*> memories[] = {
      {"w[id] = id; {}; w[16 + id] = w[15 - id];", "Buffer"},
      {"uint x = w[15 - id]; {}; w[id] = x + 1;", "Buffer"},
      {"imageStore(image, ivec2(id / 4, id % 4), uvec4(id)); {}; w[id] = imageLoad(image, "
       "ivec2(0)).x;",
       "Image"},
      {"s[id] = id; {}; w[id] = s[15 - id];", "Shared"}};
  for (const auto& [body, own] : memories) {
    const auto with = [&body = body](const std::string& barrier) {
      return race_in(fmt::format(fmt::runtime(body), barrier));
    };
    const auto waiting = [](std::string_view scope, std::string_view memory) {
      return fmt::format(
          "controlBarrier(gl_ScopeWorkgroup, gl_Scope{}, gl_StorageSemantics{}, "
          "gl_SemanticsAcquireRelease)",
          scope, memory);
    };
    for (const std::string_view named : {"Buffer", "Image", "Shared"}) {
      INFO(body, " with ", std::string(named));
      const Contains expected(named == own ? "none" : "the barrier between does not order");
      CHECK(with(waiting("Workgroup", named)) == expected);
      CHECK(with(fmt::format(
                "memoryBarrier{}(); controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, 0, 0)",
                named)) == expected);
    }
    CHECK(with(waiting("Subgroup", own)) == Contains("does not hold both"));
    CHECK(with("memoryBarrier()") == Contains("no barrier between"));
  }
  CHECK(race_in("w[id] = id; barrier(); memoryBarrierBuffer(); w[16 + id] = w[15 - id];") !=
        "none");
  CHECK(race_in("if (id == 0) { w[0] = 1; memoryBarrierBuffer(); } barrier(); w[1 + id] = w[0];") ==
        "none");
  CHECK(race_in("w[id] = 1; if (id == 0) memoryBarrierBuffer(); barrier(); w[16 + id] = w[1];") !=
        "none");
  CHECK(race_in("w[id] = id; subgroupBarrier(); w[16 + id] = w[id ^ 7];") == "none");
  CHECK(race_in("w[id] = id; memoryBarrier(); barrier(); w[32 + id] = w[id ^ 16];", 2) ==
        Contains("nothing orders their workgroups"));
}

TEST_CASE("a flag passes data on only with a release, an acquire and coherence") {
  const auto pass = [](const char* data, const char* send, const char* receive) {
    return race_in(
        fmt::format("if (id == 2) {{ {0}[1] = 7; {1}; }} if (id == 19) {{ {2}; w[9] = {0}[1]; }}",
                    data, send, receive),
        2);
  };
  const char* fence_and_set = "memoryBarrierBuffer(); atomicExchange(w[0], 1)";
  const char* wait_and_fence = "while (atomicOr(w[0], 0) == 0) {} memoryBarrierBuffer()";
  const char* release = "atomicStore(w[0], 1u, gl_ScopeDevice, BUFFERS, gl_SemanticsRelease)";
  const char* acquire =
      "while (atomicLoad(w[0], gl_ScopeDevice, BUFFERS, gl_SemanticsAcquire) == 0) {}";
  for (const char* send : {fence_and_set, release}) {
    for (const char* receive : {wait_and_fence, acquire}) CHECK(pass("c", send, receive) == "none");
    CHECK(pass("c", send, "while (atomicOr(w[0], 0) == 0) {}") == Contains("nothing acquires"));
    CHECK(pass("w", send, acquire) == Contains("not coherent"));
  }
  for (const char* send :
       {"atomicExchange(w[0], 1)", "atomicExchange(w[0], 1); memoryBarrierBuffer()",
        "groupMemoryBarrier(); atomicExchange(w[0], 1)",
        "memoryBarrierImage(); atomicExchange(w[0], 1)",
        "memoryBarrierBuffer(); c[1] = 8; atomicExchange(w[0], 1)",
        "atomicStore(w[0], 1u, gl_ScopeDevice, SHARED, gl_SemanticsRelease)"}) {
    INFO(std::string(send));
    CHECK(pass("c", send, acquire) == Contains("nothing orders their workgroups"));
  }
  CHECK(pass("c", "memoryBarrierBuffer(); v[0] = 1",
             "while (v[0] == 0) {} memoryBarrierBuffer()") == "none");
  CHECK(pass("c", "memoryBarrierBuffer(); c[0] = 1",
             "while (c[0] == 0) {} memoryBarrierBuffer()") != "none");
  CHECK(race_in("v[0] += id;") == Contains("writes `v[0]`"));
  const char* narrow = "atomicAdd(w[0], 1, gl_ScopeWorkgroup, 0, 0);";
  CHECK(race_in(narrow) == "none");
  CHECK(race_in(narrow, 2) == Contains("the scope of one of these atomics"));
}

TEST_CASE("the Vulkan memory model orders no private access") {
  const auto race = [](const char* qualifier) {
    return Simulation(glsl(fmt::format(R"(#pragma use_vulkan_memory_model
      layout(local_size_x = 2) in;
      layout(binding = 0) {} buffer Words {{ uint w[]; }};
      void main() {{
        w[gl_LocalInvocationIndex] = 1;
        controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
        w[2 + gl_LocalInvocationIndex] = w[0]; }})",
                                       qualifier)),
                      Words(4))
        .outcome.fault;
  };
  CHECK(!race("workgroupcoherent"));
  CHECK(race("").value().message.ends_with("does not order a private access"));
}

TEST_CASE("the last workgroup to arrive may read what the others left") {
  const std::string body = R"(c[id] = id; {}; barrier();
    if (local == 0) s[0] = atomicAdd(w[0], 1);
    barrier(); memoryBarrierBuffer();
    if (s[0] == 3) w[1 + local] = c[local] + c[16 + local] + c[32 + local] + c[63 - local];)";
  CHECK(race_in(fmt::format(fmt::runtime(body), "memoryBarrierBuffer()"), 4) == "none");
  CHECK(race_in(fmt::format(fmt::runtime(body), "groupMemoryBarrier()"), 4) ==
        Contains("reads `c[0]`"));
}

TEST_CASE("a decoupled look-back scan finishes with nothing to report, on any number of threads") {
  constexpr uint32_t kGroups = 2000;
  const Words module = kernel(16, R"(
    if (local == 0) s[0] = atomicAdd(c[0], 1);
    barrier();
    const uint part = s[0], at = part * 16 + local, own = 1 + 3 * part;
    uint sum = subgroupInclusiveAdd(w[at]);
    if (local == 7) s[1] = sum;
    barrier();
    if (local >= 8) sum += s[1];
    if (local == 15) {
      c[own + 1] = sum;
      atomicStore(c[own], 1u, gl_ScopeDevice, BUFFERS, gl_SemanticsRelease);
      uint before = 0;
      for (uint other = part; other > 0;) {
        uint flag = atomicLoad(c[3 * other - 2], gl_ScopeDevice, BUFFERS, gl_SemanticsAcquire);
        if (flag == 0) continue;
        // Taking the sum where the prefix is ready too makes it look further back.
        if (flag == 2 && other % 5 == 0) { before += c[3 * other]; break; }
        before += c[3 * other-- - 1];
      }
      c[own + 2] = before + sum;
      atomicStore(c[own], 2u, gl_ScopeDevice, BUFFERS, gl_SemanticsRelease);
      s[2] = before;
    }
    barrier();
    w[at] = sum + s[2];)",
                              kSharedMemories);
  run::Job job = job_of_groups(kGroups, 16 * size_t{kGroups});
  std::ranges::fill(job.buffers[{}], 1);
  Words expected(16 * size_t{kGroups});
  std::iota(expected.begin(), expected.end(), 1);
  for (const uint32_t threads : {1, 3})
    CHECK(Simulation(module, job, {.threads = threads}).words() == expected);
}

TEST_CASE("a race between workgroups is the same on any number of threads") {
  // Each of the first workgroups runs before the threads begin, and the last after.
  for (const uint32_t first : {1, 300}) {
    const Words module =
        kernel(16, fmt::format(R"(uint x = id; for (int i = 0; i < 100; ++i) x = x * 3 + 1;
      w[id] = x;
      if (id == 16 * 599) w[id] = w[16 * {}];)",
                               first));
    for (const uint32_t threads : {1, 2, 7}) {
      const Simulation run(module, job_of_groups(600, 9600), {.threads = threads});
      CHECK(run.fault() == "data_race at line 3 in invocation (9584, 0, 0)");
      CHECK(run.outcome.fault->related_message ==
            fmt::format("invocation ({}, 0, 0) of workgroup ({}, 0, 0) wrote it here", 16 * first,
                        first));
    }
  }
}

TEST_CASE("neighbouring bytes do not race, and a wider access over them does") {
  const auto race = [](const char* last) {
    return Simulation(
               glsl(fmt::format(R"(#extension GL_EXT_shader_explicit_arithmetic_types : require
      layout(local_size_x = 16) in;
      layout(binding = 0) buffer Bytes {{ uint8_t b[]; }};
      layout(binding = 0) buffer Vectors {{ uvec4 v[]; }};
      void main() {{
        uint id = gl_LocalInvocationIndex;
        if (id == 0) v[1] = uvec4(1);
        b[id] = uint8_t(id);
        if (id == 15) {}; }})",
                                last)),
               Words(12))
        .outcome.fault;
  };
  CHECK(!race("v[2] = uvec4(b[15])"));
  CHECK(race("v[2] = v[0]").value().message.find("reads `v[0]`") != std::string::npos);
  CHECK(race("b[29] = uint8_t(7)").value().message.find("writes `b[29]`") != std::string::npos);
}

TEST_CASE("a subgroup that waits for a later one lets it run") {
  CHECK(
      race_in(
          R"(if (id == 0) { while (atomicOr(w[0], 0) == 0) {} memoryBarrierBuffer(); w[2] = w[1]; }
                   if (id == 15) { w[1] = 5; memoryBarrierBuffer(); atomicExchange(w[0], 1); })") ==
      "none");
}

TEST_CASE("a read that only lacks a barrier says so, and one of what nobody sets does not") {
  CHECK(race_in("s[id] = id; w[id] = s[(id + 8) % 16];") == Contains("with no barrier between"));
  CHECK(race_in("if (id < 12) s[id] = id; barrier(); w[id] = s[15 - id];") ==
        "`s[15]` is read before it is set, and the value is stored");
}

TEST_CASE("clocks join as maps of maxima do") {
  std::mt19937 random(1);  // NOLINT(*-msc51-cpp, *-msc32-c, *-random-generator-seed)
  std::vector<std::pair<sim::Clock, std::map<uint64_t, sim::Time>>> clocks(6);
  for (int turn = 0; turn < 2000; ++turn) {
    auto& [clock, model] = clocks[random() % clocks.size()];
    const uint64_t key = uint64_t{random() % 40} << random() % 3 * 14;
    const sim::Time time = 1 + random() % 1000;
    auto other = clocks[random() % clocks.size()];
    if (turn % 3 != 0) other = {sim::Clock(key, time), {{key, time}}};
    clock |= other.first;
    for (const auto& [each, at] : other.second) model[each] = std::max(model[each], at);
    REQUIRE(std::ranges::all_of(
        model, [&clock = clock](const auto& each) { return clock[each.first] == each.second; }));
    REQUIRE(clock[41] == 0);
  }
}

}  // namespace
}  // namespace gpuc::test
