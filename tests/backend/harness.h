// What the backend's tests share.
#pragma once

#include <functional>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/device/device.h"
#include "tests/support/repeated.h"

namespace gpuc::test {

/// A compute shader of `threads` invocations. Its body has `lane`, the invocation's index, and
/// `data`, the `&mut [u32]` at binding 0, and then `parameters`.
std::string kernel(std::string_view body, std::string_view parameters = "", uint32_t threads = 1);

/// Runs the job on lavapipe and in the simulator, and gives each one's outputs to `check`.
void on_both(const Words& module, const run::Job& job,
             const std::function<void(const run::Outputs&)>& check);
/// Checks what the buffer at binding 0 becomes on both.
void check_buffer(const Words& module, const Words& input, const Words& expected);

std::vector<TargetEnv> known_targets();

size_t count(const Words& module, spv::Op opcode);
/// The codes of a shader's diagnostics, with a space between them.
std::string codes_of(std::string text, const CompileOptions& options = {});

}  // namespace gpuc::test
