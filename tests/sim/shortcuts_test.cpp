// The simulator's quick ways must give what its slow ones do: a subgroup's accesses taken whole,
// and tallies that each thread keeps for itself.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <numeric>

#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

/// Each workgroup is long enough that the later ones are shared out.
constexpr std::string_view kLongWork =
    "uint x = id; for (uint i = 0; i < 300; ++i) x = x * 3 + i;\n";

TEST_CASE("tallies are the same on any number of threads") {
  for (const char* last : {
           "atomicAdd(w[x % 7], x); atomicMin(w[7], x | 1); atomicMax(w[8], x); atomicXor(w[9], "
           "x);",
           // These do not commute, or are looked at, or race, once the threads have begun.
           "if (id < 2000) atomicAdd(w[0], x); else atomicXor(w[0], x);",
           "if (id / 128 % 2 == 0 || id < 1500) atomicAdd(w[0], x); else atomicMax(w[0], x);",
           "if (id != 2500) atomicAdd(w[0], x); else atomicAdd(w[1], atomicAdd(w[0], 0));",
           "if (id != 2500) atomicAdd(w[0], x); else w[1] = w[0];",
           "atomicAdd(w[id == 2500 ? 16 : 3], x);",
       }) {
    CAPTURE(last);
    const Words module = kernel(128, fmt::format("{}{}", kLongWork, last));
    run::Job job = compute_job({Words(16, 0x7fff'0000)});
    job.groups = {24, 1, 1};
    const Simulation alone(module, job, {.record_writers = true, .threads = 1});
    const Simulation together(module, job, {.threads = 4});
    CHECK(together.outcome.outputs.buffers == alone.outcome.outputs.buffers);
    CHECK(together.fault() == alone.fault());
  }
}

// To record writers, the simulator takes the lanes of every access to a buffer one by one.
TEST_CASE("an access is the same whole as lane by lane") {
  constexpr std::string_view kBuffers = R"(
    struct Padded { uint a; uvec2 b; };
    layout(binding = 1) buffer Vectors { uvec4 v[]; };
    layout(binding = 2) buffer Structs { Padded p[]; };)";
  for (const char* body : {
           "if (id % 3 != 0) w[69 - id] = v[id].y + p[id / 2].a;",
           "v[id] = v[id].wzyx + 1; w[id] = v[id].z;",
           "Padded q = p[id]; q.b += q.a; p[id] = q;",
           "w[id / 2] = id / 2;",
           "w[id / 2] = id;",
           "uint x = w[id]; w[(id + 33) % 70] = x;",
           "v[id].x = 1; w[id] = v[(id + 1) % 70].y; if (id == 69) w[0] = v[3].x;",
           "atomicAdd(w[id % 5], id); if (id == 68) w[4] = 0;",
           "w[id + 1] = 1;",
           "uint x = v[id + 2].x; if (id < 68) w[id] = x;",
       }) {
    const Words module = kernel(35, body, kBuffers);
    Words counting(280);
    std::iota(counting.begin(), counting.end(), 100);
    run::Job job = compute_job({Words(70, 9), counting, counting});
    job.groups = {2, 1, 1};
    for (job.subgroup_size = 4; job.subgroup_size <= 128; job.subgroup_size *= 2) {
      INFO(body, " with ", job.subgroup_size);
      const Simulation whole(module, job);
      const Simulation each(module, job, {.record_writers = true});
      CHECK(whole.fault() == each.fault());
      CHECK(whole.outcome.outputs.buffers == each.outcome.outputs.buffers);
    }
  }
}

TEST_CASE("a read of workgroup memory races with a later write, however many reads came between") {
  for (const uint32_t reads : {1, 70'000}) {
    const Words module = kernel(16,
                                fmt::format(R"(s[id] = id; barrier();
      uint sum = id < 8 ? s[9] : 0;
      for (uint i = 0; i < {}; ++i) sum += s[id];
      if (id == 9) s[9] = sum + 1;)",
                                            reads),
                                "shared uint s[16];");
    const Simulation run(module, Words(16));
    CHECK(run.fault() == "data_race at line 4 in invocation (9, 0, 0)");
    CHECK(run.line_of(run.outcome.fault->related) == 2);
  }
}

}  // namespace
}  // namespace gpuc::test
