#include "tests/backend/harness.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

namespace gpuc::test {

std::string kernel(std::string_view body, std::string_view parameters, uint32_t threads) {
  return fmt::format(
      "#[spirv(compute(threads({})))]\npub fn main(\n"
      "#[spirv(local_invocation_index)] lane: u32,\n"
      "#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],\n{}) "
      "{{\n{}\n}}\n",
      threads, parameters, body);
}

void on_both(const Words& module, const run::Job& job,
             const std::function<void(const run::Outputs&)>& check) {
  unless_lacking("", [&] {
    INFO("on the device");
    check(run_on_device(module, job));
  });
  INFO("in the simulator");
  check(run_in_simulator(module, job));
}

void check_buffer(const Words& module, const Words& input, const Words& expected) {
  on_both(module, compute_job({input}), [&](const run::Outputs& outputs) {
    const Words& actual = outputs.buffers.at({});
    REQUIRE(actual.size() == expected.size());
    for (size_t word = 0; word < actual.size(); ++word) {
      CAPTURE(word);
      CHECK(actual[word] == expected[word]);
    }
  });
}

std::vector<TargetEnv> known_targets() {
  return {TargetEnv::Vulkan11, TargetEnv::Vulkan12, TargetEnv::Vulkan13, TargetEnv::Vulkan14};
}

size_t count(const Words& module, spv::Op opcode) {
  return std::ranges::count(read_module(module).instructions, opcode, &spirv::Instruction::opcode);
}

std::string codes_of(std::string text, const CompileOptions& options) {
  std::string codes;
  const CompileResult result = compile("test.gpu", std::move(text), options);
  note_diagnostics(result.diagnostics);
  for (const Diagnostic& diagnostic : result.diagnostics) {
    if (info(diagnostic.code).name.starts_with("unused")) continue;
    codes += fmt::format("{}{}", codes.empty() ? "" : " ", info(diagnostic.code).name);
  }
  return codes;
}

}  // namespace gpuc::test
