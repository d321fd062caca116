// What a fault says of its cause, and how a run goes on from one.
#include <doctest/doctest.h>

#include "tests/sim/shaders.h"

namespace gpuc::test {
namespace {

std::vector<uint32_t> lines_of(const Simulation& run, const std::vector<sim::Fault>& faults) {
  std::vector<uint32_t> lines;
  lines.reserve(faults.size());
  for (const sim::Fault& fault : faults) lines.push_back(run.line_of(fault.instruction));
  return lines;
}

TEST_CASE("a read out of range is a fault only where its value is used") {
  for (const std::string array : {"w", "s", "a"}) {
    const auto run_with = [&](const std::string& use, const sim::Options& options = {}) {
      return Simulation(kernel(4,
                               "uint a[4] = uint[](1, 2, 3, 4); s[id] = 1; barrier();\nuint x = " +
                                   array + "[id * 9];\n" + use,
                               "shared uint s[4]; layout(binding = 1) buffer Out { uint o[]; };"),
                        compute_job({Words(4, 1), Words(4)}), options);
    };
    CHECK(run_with("o[id] = id == 0 ? x : 7;").outcome.outputs.buffers.at({0, 1}) ==
          Words{1, 7, 7, 7});
    for (const bool stops : {true, false}) {
      const Simulation run = run_with("if (id == 2) o[id] = x + 1;", {.stop_at_undefined = stops});
      CHECK(run.fault() == "index_out_of_range at line 2 in invocation (2, 0, 0)");
      CHECK(run.outcome.fault->message == "index 18 is out of range for a length of 4");
      CHECK(run.outcome.fault->remarks.at(0).text.starts_with("it indexes `" + array + "[_]`"));
      CHECK(run.line_of(run.outcome.fault->related) == 3);
    }
    CHECK(run_with(array + "[id + 1] = 1;").fault() ==
          "index_out_of_range at line 3 in invocation (3, 0, 0)");
  }
}

TEST_CASE("a fault has the calls that led there, and an unset value its read") {
  const Simulation run(glsl(R"(layout(binding = 0) buffer Words { uint w[]; };
                               void inner() { uint unset;
                                              uint copy = unset + 1;
                                              w[0] = copy; }
                               void outer() { inner(); }
                               void main() { outer(); })"),
                       Words(1));
  CHECK(run.fault() == "undefined_value at line 4 in invocation (0, 0, 0)");
  const sim::Fault& fault = *run.outcome.fault;
  CHECK(fault.related_message == "`unset` is read here");
  CHECK(run.line_of(fault.related) == 3);
  CHECK(run.line_of(fault.calls.at(0)) == 5);
  CHECK(run.line_of(fault.calls.at(1)) == 6);
}

TEST_CASE("a run that keeps going reports each place once, and finishes") {
  const Words module = kernel(16, R"(uint x = id; for (int i = 0; i < 100; ++i) x = x * 3 + 1;
    w[id + 99999] = x;
    w[id] = 1 / (id % 16);
    if (id > 8000) w[id] = 1u << 32 + id;
    if (id == 9000) barrier();
    w[id] = 5;)");
  run::Job job = compute_job({Words(9600)});
  job.groups = {600, 1, 1};
  for (const uint32_t threads : {1, 3}) {
    const Simulation run(module, job, {.keeps_going = true, .threads = threads});
    CHECK(lines_of(run, run.outcome.findings) == std::vector<uint32_t>{2, 3, 4, 5});
    CHECK(run.outcome.findings[2].invocation.id[0] == 8001);
    CHECK(std::ranges::count(run.words(), 5) == 9600 - 16);
  }
  const Simulation waived(
      module, job,
      {.allowed = {Code::index_out_of_range, Code::undefined_value}, .keeps_going = true});
  CHECK(lines_of(waived, waived.outcome.findings) == std::vector<uint32_t>{3, 5});
  const Simulation racing(
      kernel(16, "for (int i = 0; i < 3; ++i) {\nw[0] += id;\nw[id + 1] = w[0]; }"), Words(17),
      {.keeps_going = true});
  CHECK(lines_of(racing, racing.outcome.findings) == std::vector<uint32_t>{2, 3});
}

TEST_CASE("a loop may go on only while it nears an end") {
  const auto outcome_of = [](std::string_view body, double patience) {
    run::Job job = compute_job({Words{0, 30'000}});
    job.subgroup_size = kLanes;
    job.max_steps = 2'000'000'000;
    job.patience = patience;
    return Simulation(kernel(16, body), job).fault();
  };
  for (const char* endless :
       {"\nwhile (w[0] == 0) barrier();", "\nfor (uint i = 0; i != 7; i += 2) {}",
        "\nfor (uint i = 9; i >= w[0]; --i) {}", "\nfor (uint i = 0; i < w[0] - 1; ++i) {}",
        "for (int i = 0; i < 9; ++i)\nwhile (w[0] == 0)\nfor (int k = 0; k < 50; ++k) {}"}) {
    INFO(std::string(endless));
    CHECK(outcome_of(endless, 0.02).starts_with("step_limit at line 2"));
  }
  // However little the patience, a window holds several turns.
  for (const char* finite :
       {"for (uint i = 0; i < w[1]; ++i) barrier();", "for (float x = 0; x < w[1]; x += 1) {}",
        "for (int i = 0; i < 300; ++i) for (int k = 99; k > 0; --k) {}"}) {
    INFO(std::string(finite));
    CHECK(outcome_of(finite, 1e-4) == "no fault");
  }
}

}  // namespace
}  // namespace gpuc::test
