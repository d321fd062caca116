// Which lanes run together, and what a run records about them.
#include <doctest/doctest.h>

#include <algorithm>

#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

using sim::LaneState;

constexpr std::string_view kLanesHere = "#define LANES subgroupBallot(true).x";

Words masks(std::string_view body, const sim::Options& options = {}) {
  return Simulation(kernel(8, body, kLanesHere), Words(8), options).words();
}

TEST_CASE("a path that leaves a loop runs inside it, and the lanes meet after it") {
  CHECK(masks(R"(for (uint i = 0;; ++i) if (id % 3 == i) { w[id] = LANES; break; }
                 w[id] |= LANES << 8;)") ==
        Words{0xff49, 0xff92, 0xff24, 0xff49, 0xff92, 0xff24, 0xff49, 0xff92});
}

TEST_CASE("lanes meet at the continue target, but a `continue` passes a selection's merge by") {
  CHECK(masks(R"(for (uint i = 0; i < 1; ++i, w[id] |= LANES << 8) {
                   if (id < 4) { if (id % 2 == 0) continue; }
                   w[id] = LANES;
                 })") == Words{0xff00, 0xfffa, 0xff00, 0xfffa, 0xfffa, 0xfffa, 0xfffa, 0xfffa});
}

TEST_CASE("lanes meet after a call, and those that return from the entry point are gone") {
  const Words module =
      kernel(8, "if (id == 7) return; uint seen = f(id); w[id] = seen | LANES << 8;",
             R"(#define LANES subgroupBallot(true).x
                                 uint f(uint id) {
                                   for (uint i = 0;; ++i) if (id / 4 == i) return LANES;
                                 })");
  CHECK(Simulation(module, Words(8)).words() ==
        Words{0x7f0f, 0x7f0f, 0x7f0f, 0x7f0f, 0x7f70, 0x7f70, 0x7f70, 0});
}

TEST_CASE("a switch keeps together only lanes with one selector, unless asked for more") {
  const std::string_view body = R"(
    switch (id / 2) { case 0: w[id] = LANES << 8; case 1: w[id] |= LANES; break; default: w[id] = LANES; }
    w[id] |= subgroupAdd(1) << 16;)";
  CHECK(masks(body) ==
        Words{0x80303, 0x80303, 0x8000c, 0x8000c, 0x80030, 0x80030, 0x800c0, 0x800c0});
  CHECK(masks(body, {.split_switches = false}) ==
        Words{0x8030f, 0x8030f, 0x8000f, 0x8000f, 0x800f0, 0x800f0, 0x800f0, 0x800f0});
}

TEST_CASE("phis take their values at once, and a lane that has left keeps its own") {
  const Words module = assembly("", R"(
    OpBranch %loop
    %loop = OpLabel
    %a = OpPhi %uint %u1 %entry %b %loop
    %b = OpPhi %uint %u2 %entry %a %loop
    %i = OpPhi %uint %u0 %entry %next %loop
    %next = OpIAdd %uint %i %u1
    %again = OpULessThan %bool %i %id
    OpLoopMerge %done %loop None
    OpBranchConditional %again %loop %done
    %done = OpLabel
    %high = OpShiftLeftLogical %uint %next %u4
    %both = OpBitwiseOr %uint %high %a
    OpStore %word %both
    OpReturn)");
  CHECK(Simulation(module, Words(4)).words() == Words{0x11, 0x22, 0x31, 0x42});
}

TEST_CASE("a switch can be on 64 bits") {
  const Words module = assembly("%ulong = OpTypeInt 64 0", R"(
    %pair = OpCompositeConstruct %uvec2 %u1 %id
    %wide = OpBitcast %ulong %pair
    OpSelectionMerge %done None
    OpSwitch %wide %done 0x200000001 %case
    %case = OpLabel
    OpBranch %done
    %done = OpLabel
    %result = OpPhi %uint %u3 %entry %u4 %case
    OpStore %word %result
    OpReturn)");
  CHECK(Simulation(module, Words(4)).words() == Words{3, 3, 4, 3});
}

TEST_CASE("every subgroup size works, with a last subgroup that is not full") {
  const Words words = kernel(130, R"(
    uvec4 ballot = subgroupBallot(true);
    w[id] = subgroupBallotBitCount(ballot) << 16 | subgroupBallotFindMSB(ballot & gl_SubgroupLeMask) << 8
          | subgroupExclusiveAdd(1);)");
  const spirv::Module module = read_module(words);
  const sim::Program program(module, "");
  run::Job job = compute_job({Words(130)});
  for (job.subgroup_size = 4; job.subgroup_size <= 128; job.subgroup_size *= 2) {
    Words expected;
    for (uint32_t id = 0; id < 130; ++id) {
      expected.push_back((id < 128 ? job.subgroup_size : 2) << 16 | id % job.subgroup_size * 0x101);
    }
    CHECK(program.run(job).outputs.buffers.at({}) == expected);
  }
  job.subgroup_size = 12;
  CHECK_THROWS_WITH(program.run(job), doctest::Contains("not a power of two"));
}

TEST_CASE("an endless loop ends once its last lane is killed or demoted") {
  for (const std::string way : {"discard", "demote"}) {
    run::Job job;
    job.width = 3;
    job.height = 1;
    job.max_steps = 10'000;
    const Simulation run(
        glsl("void main() { for (int i = 0;; ++i) if (i > gl_FragCoord.x && gl_FragCoord.y < 1) " +
                 way + "; }",
             "frag"),
        job);
    CHECK(run.fault() == "no fault");
    CHECK(run.outcome.outputs.killed == std::vector{true, true, true});
  }
}

TEST_CASE("a helper has derivatives to give, but no effects and no faults") {
  run::Job job = compute_job({Words(3)});
  job.width = 2;
  job.height = 2;
  const Simulation run(glsl(R"(
    layout(binding = 0) buffer B { uint w[]; };
    void main() {
      uint pixel = uint(gl_FragCoord.x) + 2 * uint(gl_FragCoord.y);
      if (pixel == 3) demote;
      float helpers = dFdxFine(float(helperInvocationEXT())) + 2 * dFdyFine(float(helperInvocationEXT()));
      w[pixel] = uint(helpers) + 30 / (3 - pixel);
    })",
                            "frag"),
                       job);
  CHECK(run.words() == Words{10, 17, 31});
  CHECK(run.outcome.outputs.killed == std::vector{false, false, false, true});
}

TEST_CASE("the trace shows where each lane waits and what an operation saw") {
  const Words module =
      kernel(3, "for (uint i = 0;; ++i) if (id == i) { w[id] = subgroupAdd(id + 5); break; }");
  const Simulation run(module, Words(3), {.trace_limit = 1000});
  const std::vector<sim::TraceStep>& steps = run.outcome.trace.steps;
  std::vector<sim::TraceStep> sums;
  std::ranges::copy_if(steps, std::back_inserter(sums),
                       [](const sim::TraceStep& step) { return !step.operations.empty(); });
  REQUIRE(sums.size() == 3);
  const std::vector<sim::TracedLane>& lanes = sums[1].lanes;
  CHECK(lanes[0].state == LaneState::WaitingAtMerge);
  CHECK(lanes[1].state == LaneState::Active);
  CHECK(lanes[2].state == LaneState::WaitingAtMerge);
  CHECK(lanes[3].state == LaneState::Absent);
  CHECK(lanes[0].block != lanes[2].block);
  CHECK(lanes[0].block == steps[steps.size() - 2].block);
  CHECK(sums[1].operations[0].inputs[1] == "6");
  CHECK(sums[1].operations[0].results == std::vector<std::string>{"", "6", "", "", "", "", "", ""});
  CHECK(steps.back().lanes[2].state == LaneState::Returned);
  CHECK(!run.outcome.trace.truncated);

  const Simulation brief(module, Words(3), {.trace_limit = 4});
  CHECK(brief.outcome.trace.steps.size() == 4);
  CHECK(brief.outcome.trace.truncated);
  CHECK(brief.words() == Words{5, 6, 7});
}

TEST_CASE("a run knows its blocks, its instructions and who wrote each word") {
  const Simulation run(kernel(2, R"(w[0] = 1;
                                    if (id == 0) w[1] = 2;
                                    if (id == 9) w[2] = 3;)"),
                       Words(3), {.record_writers = true});
  CHECK(run.outcome.coverage.ran == std::vector{true, true, true, false, true});
  const std::vector<sim::Writer>& writers = run.outcome.writers.buffers.at({});
  CHECK(run.line_of(writers[0].instruction) == 1);
  CHECK(writers[0].invocation[0] == 1);
  CHECK(run.line_of(writers[1].instruction) == 2);
  CHECK(!writers[2].instruction);
  CHECK(Simulation(assembly("", "OpReturn"), Words(4)).outcome.lane_instructions == 4 * 4);
}

TEST_CASE("threads never change the outcome") {
  // Each workgroup is long enough that the later ones are shared out.
  const std::string work = "uint x = id; for (uint i = 0; i < 300; ++i) x = x * 3 + i;\n";
  for (const char* last : {"w[id] = x;", "w[id] = w[id / 2] + x;", "w[atomicAdd(w[0], 1) + 1] = x;",
                           "w[id] = x / uint(id % 1000 != 999 || id < 1000);"}) {
    CAPTURE(last);
    const Words module = kernel(128, work + last);
    run::Job job = compute_job({Words(3073)});
    job.groups = {24, 1, 1};
    job.subgroup_size = 128;
    uint64_t reports = 0;
    const Simulation alone(module, job, {.threads = 1});
    const Simulation together(module, job,
                              {.threads = 4, .progress = [&](uint64_t done, uint64_t total) {
                                 reports += done <= total && total == 24 ? 1 : 0;
                               }});
    CHECK(together.outcome.outputs.buffers == alone.outcome.outputs.buffers);
    CHECK(together.fault() == alone.fault());
    CHECK(together.outcome.lane_instructions == alone.outcome.lane_instructions);
    CHECK(reports > 0);
  }
}

}  // namespace
}  // namespace gpuc::test
