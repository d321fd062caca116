// Compiles shaders and runs them on a Vulkan device or in the simulator, for tests
// (gpuc_test_device). Whatever goes wrong, a missing driver included, throws, and so fails the
// test.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/device/sim/simulator.h"
#include "backend/device/vulkan/device.h"
#include "backend/spirv/read/module.h"
#include "driver/compile/compile.h"
#include "frontend/base/error.h"
#include "tests/support/device/library_use.h"
#include "tests/support/ledger.h"

namespace gpuc::test {

using run::Words;

/// The lanes in a subgroup that tests are written for, and that the simulator is given unless the
/// job says otherwise.
inline constexpr uint32_t kLanes = 8;

/// The device as `--gpu` names it: `GPUC_DEVICE`, or else the lavapipe that came with the other
/// dependencies. Programs that the test starts afterwards find the same drivers.
const std::string& device_choice();
/// That device, which is opened once.
vulkan::Device& test_device();
/// The size of a compute shader's subgroups on it, which is as near to `kLanes` as it allows.
uint32_t device_lanes();

/// Whether the validator, glslang and the device all know SPV_KHR_maximal_reconvergence. Any other
/// trouble with them throws. A test that needs it says
/// `* doctest::skip(!have_maximal_reconvergence())`.
bool have_maximal_reconvergence();
/// The same for a part of a test, which is skipped under the name `part` if they do not.
bool have_maximal_reconvergence_for(std::string_view part);
/// Whether the tools know the cooperative matrices in a shader's text, or it has none. If not, a
/// part of the test is skipped under the name `part`.
bool can_build_matrices_in(std::string_view text, std::string_view part);

/// Does the work, which is skipped under the name `part` if the device lacks what it needs.
void unless_lacking(std::string_view part, const std::function<void()>& work);

/// `stage` is "comp", "vert" or "frag".
Words compile_glsl(std::string_view text, std::string_view stage = "comp");
/// Any file that `gpuc run` takes.
Words compile_file(const std::string& path);
/// Verifies every pass. The exception for a rejected shader lists the errors.
Words compile_gpu(std::string text, CompileOptions options = {},
                  const std::string& path = "test.gpu");

inline spirv::Module read_module(const Words& words) { return spirv::Module::read("test", words); }

/// A compute shader gets `device_lanes()` unless the job says otherwise.
run::Outputs run_on_device(const Words& module, const run::Job& job);

/// A fault throws.
inline run::Outputs run_in_simulator(const Words& words, run::Job job,
                                     const sim::Options& options = {}) {
  if (job.subgroup_size == 0) job.subgroup_size = kLanes;
  const spirv::Module module = read_module(words);
  note_library_use(words);
  sim::Outcome outcome = sim::simulate(module, job, options);
  if (outcome.fault) throw Failure(sim::describe(module, *outcome.fault));
  return std::move(outcome.outputs);
}

/// One workgroup, with these buffers at bindings 0, 1, ... of set 0.
run::Job compute_job(const std::vector<Words>& buffers);

/// One workgroup with one buffer, at set 0 and binding 0, which is returned.
inline Words run_on_device(const Words& module, const Words& buffer) {
  return run_on_device(module, compute_job({buffer})).buffers.at({});
}
inline Words run_in_simulator(const Words& module, const Words& buffer) {
  return run_in_simulator(module, compute_job({buffer})).buffers.at({});
}

inline uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }
inline float as_float(uint32_t word) { return std::bit_cast<float>(word); }
inline run::Texel texel(float x, float y = 0, float z = 0, float w = 0) {
  return {bits(x), bits(y), bits(z), bits(w)};
}

}  // namespace gpuc::test
