// Small shaders for the simulator's tests, with the usual declarations filled in.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "tests/support/device/device.h"

namespace gpuc::test {

/// GLSL with the version and every extension that these tests use. Its first line is line 1.
Words glsl(std::string_view text, std::string_view stage = "comp");

/// A compute shader of `threads` invocations, in which `id` is the invocation and `w` the words at
/// binding 0. The first line of `body` is line 1.
Words kernel(uint32_t threads, std::string_view body, std::string_view declarations = "");

/// A validated compute shader of four invocations. `body` begins in a block and ends with a
/// terminator. It may use the types `%bool`, `%uint`, `%int`, `%float`, `%uvec2` and `%uvec4`, the
/// constants `%u0` to `%u4`, `%true` and `%false`, the invocation's `%id`, and `%word`, which
/// points at its word of the buffer and holds `%input`.
Words assembly(std::string_view declarations, std::string_view body,
               std::string_view decorations = "", std::string_view functions = "");

/// A run, with its module kept to say where a fault is.
struct Simulation {
  Simulation(const Words& words, const run::Job& job, const sim::Options& options = {});
  /// One workgroup at `kLanes` lanes, with this buffer.
  Simulation(const Words& words, const Words& buffer, const sim::Options& options = {});

  /// The buffer at binding 0. Throws if the run met a fault.
  const Words& words() const;
  uint32_t line_of(spirv::InstructionId instruction) const;
  /// "division_by_zero at line 2 in invocation (3, 0, 0)", or "no fault".
  std::string fault() const;

  spirv::Module module;
  sim::Outcome outcome;
};

/// Does the work, which is skipped if glslang or the device lacks a feature that it needs.
void where_supported(const std::function<void()>& work);

/// Checks that the simulator gives lavapipe's words. With a tolerance they are floats, which may
/// differ by that much, or by that share if they are over 1.
void check_agreement(const Words& module, const run::Job& job,
                     std::optional<double> tolerance = std::nullopt);

}  // namespace gpuc::test
