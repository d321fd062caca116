// Each fault with its line and invocation, beside the nearest shader that has none.
#include <doctest/doctest.h>

#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

using doctest::Contains;

const Words kCount = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

Simulation two_subgroups(std::string_view body, std::string_view declarations = "") {
  return {kernel(16, body, declarations), kCount};
}

std::string fault(std::string_view body, std::string_view declarations = "") {
  return two_subgroups(body, declarations).fault();
}

TEST_CASE("an index out of range") {
  const Simulation run = two_subgroups("int a[4] = int[](1, 2, 3, 4);\nw[id] = a[2 - int(id)];");
  CHECK(run.fault() == "index_out_of_range at line 2 in invocation (3, 0, 0)");
  CHECK(run.outcome.fault->message == "index -1 is out of range for a length of 4");
  CHECK(fault("w[id + 1] = 0;") == "index_out_of_range at line 1 in invocation (15, 0, 0)");
  CHECK(fault("if (id < 15) w[id + 1] = 0;") == "no fault");
  CHECK(fault("w[id] = uvec3(id)[id];") == "index_out_of_range at line 1 in invocation (3, 0, 0)");
  CHECK(fault("s[id] = 0;", "shared uint s[9];") ==
        "index_out_of_range at line 1 in invocation (9, 0, 0)");
}

TEST_CASE("a buffer that is too small or missing is named") {
  const Words module =
      kernel(1, "w[0] = u.b;", "layout(binding = 1) uniform U { uint a; uint b; } u;");
  const Simulation run(module, compute_job({{0}, {0}}));
  CHECK(run.outcome.fault.value().message ==
        "byte 4 is past the end of the buffer `u` (set 0, binding 1), which has 4 bytes");
  CHECK_THROWS_WITH(Simulation(module, Words{0}), Contains("the buffer `u` (set 0, binding 1)"));
}

TEST_CASE("a division by zero, or one that overflows") {
  CHECK(fault("w[id] = 7 / (w[id] - 9);") == "division_by_zero at line 1 in invocation (9, 0, 0)");
  CHECK(fault("w[id] = uint(7ul % w[id]);") ==
        "division_by_zero at line 1 in invocation (0, 0, 0)");
  CHECK(fault("if (id != 9) w[id] = 7 / (w[id] - 9);") == "no fault");
  CHECK(fault("w[id] = int(id << 31) / (int(w[0]) - 1);") ==
        "division_overflow at line 1 in invocation (1, 0, 0)");
}

TEST_CASE("a shuffle from an inactive lane is a fault only where its result is used") {
  const Simulation run =
      two_subgroups("uint x = subgroupShuffleUp(id, 1);\nx = x * 2 + 1;\nw[id] = x;");
  CHECK(run.fault() == "inactive_lane at line 1 in invocation (0, 0, 0)");
  CHECK(run.line_of(run.outcome.fault->related) == 3);
  CHECK(fault("uint x = subgroupShuffleUp(id, 1) + 1; w[id] = id % 8 == 0 ? 0 : x;") == "no fault");
  CHECK(fault("bool b = subgroupShuffleUp(id, 1) > 0, c = id % 8 != 0; if (b && c) w[id] = 0;") ==
        "no fault");
  CHECK(fault("if (id != 10) if (subgroupShuffleXor(id, 1) > 3) return;") ==
        "inactive_lane at line 1 in invocation (11, 0, 0)");
  CHECK(fault("if (id != 2) w[subgroupBroadcast(id, 2)] = 0;") ==
        "inactive_lane at line 1 in invocation (0, 0, 0)");
  CHECK(fault("s[id] = subgroupShuffleDown(id, 1);\nbarrier();\nw[id] = subgroupAdd(s[15 - id]);",
              "shared uint s[16];") == "inactive_lane at line 1 in invocation (0, 0, 0)");
}

TEST_CASE("what Vulkan leaves undefined is a fault only where it is used") {
  CHECK(fault("w[id] = (5 - int(id)) % 3;") == "undefined_value at line 1 in invocation (6, 0, 0)");
  CHECK(fault("w[id] = 1u << 4 * id;") == "undefined_value at line 1 in invocation (8, 0, 0)");
  CHECK(fault("w[id] = uint(1.5 - id);") == "undefined_value at line 1 in invocation (3, 0, 0)");
  CHECK(fault("w[id] = int(ldexp(1.0, int(id) + 20));") ==
        "undefined_value at line 1 in invocation (11, 0, 0)");
  CHECK(fault("w[id] = int(-ldexp(1.0, int(id) + 20));") ==
        "undefined_value at line 1 in invocation (12, 0, 0)");
  CHECK(fault("w[id] = bitfieldExtract(id, 20, int(id));") ==
        "undefined_value at line 1 in invocation (13, 0, 0)");
  CHECK(fault("uint x = 1u << 4 * id; w[id] = id < 8 ? x : 0;") == "no fault");
}

TEST_CASE("a variable that is read before it is set") {
  const Simulation run = two_subgroups("uint total; if (id != 5) total = 1;\nw[id] = total;");
  CHECK(run.fault() == "undefined_value at line 2 in invocation (5, 0, 0)");
  CHECK(run.outcome.fault->message == "`total` is read before it is set, and the value is stored");
  CHECK(fault("uvec2 v; v.x = 1; uvec2 u = v * 2; w[id] = u.x;") == "no fault");
  CHECK(fault("atomicAdd(s, 1); barrier(); w[id] = s;", "shared uint s;") ==
        "undefined_value at line 1 in invocation (0, 0, 0)");
}

TEST_CASE("a run can go on past undefined values, and say where they went") {
  const sim::Options options = {.stop_at_undefined = false, .record_writers = true};
  const Simulation stored(kernel(2, "w[id] = -int(id) % 3;"), Words(2), options);
  CHECK(stored.words() == Words{0, 2});
  CHECK(!stored.outcome.writers.buffers.at({})[0].undefined_by);
  CHECK(stored.line_of(stored.outcome.writers.buffers.at({})[1].undefined_by) == 1);
  CHECK(!stored.outcome.undefined_use);

  const Simulation steered(kernel(2, "if (-int(id) % 3 == 2) w[id] = 1;"), Words(2), options);
  CHECK(steered.words() == Words{0, 1});
  CHECK(steered.outcome.undefined_use.value().invocation.lane == 1);
}

TEST_CASE("a derivative needs the lanes of its quad") {
  const Simulation run(glsl(R"(layout(location = 0) out float slope;
                               void main() { if (gl_FragCoord.x > 3) discard;
                                             slope = dFdx(gl_FragCoord.x); })",
                            "frag"),
                       run::Job());
  CHECK(run.fault() == "inactive_lane at line 3 in pixel (2, 0)");
}

TEST_CASE("a barrier that only some reach") {
  const auto message = [](std::string_view body) {
    return two_subgroups(body).outcome.fault.value().message;
  };
  CHECK(fault("if (id != 3)\nbarrier();") == "divergent_barrier at line 2 in invocation (0, 0, 0)");
  CHECK(message("if (id == 3) return; barrier();").ends_with("invocation (3, 0, 0) has returned"));
  CHECK(message("if (id < 8) return; barrier();").ends_with("invocation (0, 0, 0) has returned"));
  CHECK(message("for (uint i = 0; i <= id / 8; ++i) barrier();").ends_with("has returned"));
  const Simulation apart = two_subgroups("if (id < 8) barrier();\nelse barrier();");
  CHECK(apart.line_of(apart.outcome.fault.value().related) == 2);
  CHECK(two_subgroups("if (id < 8) f(); else f();", "void f() { barrier(); }").outcome.fault);
  CHECK(fault("for (uint i = 0; i < w[3]; ++i) f();", "void f() { barrier(); }") == "no fault");
}

TEST_CASE("a data race in workgroup memory") {
  const auto race = [](std::string_view body) { return fault(body, "shared uint s[16];"); };
  const Simulation run = two_subgroups("s[id] = id;\nw[id] = s[id ^ 1];", "shared uint s[16];");
  CHECK(run.fault() == "data_race at line 2 in invocation (0, 0, 0)");
  CHECK(run.outcome.fault->related_message == "invocation (1, 0, 0) wrote it here");
  CHECK(race("s[0] = id;") == "data_race at line 1 in invocation (1, 0, 0)");
  CHECK(race("s[id] = 1; barrier(); uint x = s[15 - id];\ns[id] = x + 1;") ==
        "data_race at line 1 in invocation (8, 0, 0)");
  CHECK(race("s[id] = 1; barrier(); uint x = s[id & 8];\nif (id == 0) s[0] = x + 1;") ==
        "data_race at line 2 in invocation (0, 0, 0)");
  CHECK(race("s[id] = id; subgroupBarrier();\nuint x = s[id ^ 8];") ==
        "data_race at line 1 in invocation (8, 0, 0)");
  CHECK(race("s[id] = id; if (id != 1) subgroupBarrier();\nw[id] = s[id ^ 1];") ==
        "data_race at line 2 in invocation (0, 0, 0)");
  CHECK(race("if (id == 0) s[0] = 0;\natomicAdd(s[0], 1);") ==
        "data_race at line 2 in invocation (1, 0, 0)");
}

TEST_CASE("barriers and atomics that order workgroup memory are no race") {
  const auto words = [](std::string_view body) {
    return two_subgroups(body, "shared uint s[16];").words();
  };
  CHECK(words(R"(s[id] = w[id];
                 for (uint n = 8; n > 0; n /= 2) { barrier(); if (id < n) s[id] += s[id + n]; }
                 barrier(); w[id] = s[0];)") == Words(16, 120));
  CHECK(words("s[id] = id; subgroupBarrier(); w[id] = s[id ^ 1] ^ id;") == Words(16, 1));
  CHECK(words("s[0] = 7; barrier(); w[id] = s[0];") == Words(16, 7));
  CHECK(words("s[id] = 0; barrier(); atomicAdd(s[0], 1); barrier(); w[id] = s[0];") ==
        Words(16, 16));
  CHECK(words(R"(s[id] = 0; barrier();
                 for (bool done = false; !done;) {
                   if (atomicCompSwap(s[0], 0, 1) == 0) {
                     memoryBarrierShared(); s[1] += id; memoryBarrierShared();
                     atomicExchange(s[0], 0);
                     done = true;
                   }
                 }
                 barrier(); w[id] = s[1];)") == Words(16, 120));
}

TEST_CASE("a loop past the step limit is named, and not the one inside it") {
  run::Job job = compute_job({{0}});
  job.max_steps = 20'000;
  const Words module =
      kernel(1, "w[0] = 0;\nwhile (w[0] != 1) {\nfor (int i = 0; i < 3; ++i) w[0] += 2; }");
  CHECK(Simulation(module, job).fault() == "step_limit at line 2 in invocation (0, 0, 0)");
}

TEST_CASE("`OpUnreachable` is reported, by its place where there are no lines") {
  const Simulation run(assembly("", "OpUnreachable"), Words(4));
  CHECK(sim::describe(run.module, run.outcome.fault.value()).starts_with("OpUnreachable at word"));
}

TEST_CASE("what the simulator lacks is named, even if no lane would reach it") {
  CHECK_THROWS_WITH(
      Simulation(glsl(R"(#extension GL_AMD_gcn_shader : require
                                       void main() { if (gl_WorkGroupID.x > 9) cubeFaceIndexAMD(vec3(1)); })"),
                 run::Job()),
      Contains("test.comp:2: the simulator lacks instruction 1 of SPV_AMD_gcn_shader"));
  CHECK_THROWS_WITH(Simulation(glsl(R"(#extension GL_EXT_ray_query : require
                                       void main() { rayQueryEXT all[2];
                                                     rayQueryProceedEXT(all[1]); })"),
                               run::Job()),
                    Contains("the simulator lacks OpTypeRayQueryKHR"));
}

}  // namespace
}  // namespace gpuc::test
