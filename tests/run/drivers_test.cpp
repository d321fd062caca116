// A driver that crashes, hangs or cuts a loop short must give an error, and never a wrong answer.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

/// A GPU that faults or hangs may take the screen with it.
bool may_be_crashed() {
  return has_or_skips(test_device().name().starts_with("llvmpipe"), "lavapipe");
}

TEST_CASE_FIXTURE(Workspace, "a driver that crashes is named, and no file is written") {
  if (!may_be_crashed()) return;
  write("wild.comp", R"(#version 450
      #extension GL_EXT_buffer_reference : require
      layout(buffer_reference) buffer Word { uint word; };
      layout(binding = 0) buffer B { Word pointer; };
      void main() { pointer.word = 1; })");
  const run::ProcessResult result =
      gpuc("run wild.comp --gpu llvmpipe --buffer 0:0=u64:16 --dump 0:0=out.bin");
  CHECK(result.status == 1);
  CHECK(result.errors == fmt::format("error: the driver of the Vulkan device `{}`, {}, crashed: "
                                     "Segmentation fault\n",
                                     test_device().name(), test_device().driver()));
  CHECK(!exists(path() / "out.bin"));
}

TEST_CASE_FIXTURE(Workspace, "a driver that hangs is stopped") {
  if (!may_be_crashed()) return;
  write("long.comp", R"(#version 450
      layout(local_size_x = 64) in;
      layout(binding = 0) buffer B { uint n; };
      void main() { for (int i = 0; i < 50000; ++i) atomicAdd(n, 1); })");
  const run::ProcessResult result =
      gpuc("run long.comp --gpu llvmpipe --groups 60000,60000 --timeout 0.5");
  CHECK(result.status == 1);
  CHECK(result.errors.c_str() == doctest::Contains("did not finish in 0.5 s; --timeout"));
  CHECK(gpuc("run long.comp --gpu llvmpipe --timeout -1").status == 2);
}

/// A shader whose `main` has `turns(n)`, which counts to `n` in a loop, and `first` and `second`.
Words counting(std::string_view stage, std::string_view body) {
  return compile_glsl(fmt::format(R"(#version 450
      #extension GL_EXT_demote_to_helper_invocation : enable
      layout(push_constant) uniform P {{ uint first, second, zero; }};
      {};
      uint turns(uint n) {{ uint sum = 0; for (uint i = 0; i < n; ++i) sum += 1 + (i * sum & zero); return sum; }}
      void main() {{ {} }})",
                                  stage == "comp" ? "layout(binding = 0) buffer B { uint result; }"
                                                  : "layout(location = 0) out uint result",
                                  body),
                      stage);
}

/// What the first invocation gives: its result, "killed" or "cut short".
std::string result_of(const Words& module, uint32_t first, uint32_t second) {
  run::Job job = compute_job({Words(1)});
  job.width = job.height = 3;
  job.push_constants = {first, second, 0};
  try {
    const run::Outputs outputs = run_on_device(module, job);
    CHECK(outputs.buffers.size() == 1);
    if (!outputs.killed.empty() && outputs.killed[0]) return "killed";
    return fmt::to_string(outputs.locations.empty() ? outputs.buffers.at({})[0]
                                                    : outputs.locations.at(0)[0][0]);
  } catch (const vulkan::Lack& lack) {
    CHECK(lack.what() == doctest::Contains("ended a loop early"));
    return "cut short";
  }
}

TEST_CASE("a long loop gives its right answer or an error") {
  const bool cuts = test_device().name().starts_with("llvmpipe") &&
                    test_device().driver().find("Mesa 22.") != std::string::npos;
  // Versions between the two that CI has may do either.
  const auto check_long = [&](const Words& module, uint32_t first, uint32_t second,
                              const char* right) {
    const std::string result = result_of(module, first, second);
    if (cuts || result != "cut short") CHECK(result == (cuts ? "cut short" : right));
  };
  for (const char* stage : {"comp", "vert", "frag"}) {
    INFO(std::string(stage));
    const Words module = counting(stage, "result = turns(first) + turns(second);");
    CHECK(result_of(module, 30000, 35000) == "65000");
    check_long(module, 100000, 0, "100000");
    check_long(module, 40000, 40000, "80000");
  }
  for (const std::string_view end : {"discard", "demote"}) {
    INFO(end);
    const Words module =
        counting("frag", fmt::format("if (turns(first) != second) {}; result = 7;", end));
    CHECK(result_of(module, 100, 100) == "7");
    CHECK(result_of(module, 100, 99) == "killed");
    check_long(module, 100000, 100000, "7");
  }
}

}  // namespace
}  // namespace gpuc::test
