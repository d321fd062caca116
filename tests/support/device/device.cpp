#include "tests/support/device/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "backend/spirv/tools/spirv_tools.h"
#include "driver/run/load.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

Words words_of(const CompileResult& result, std::string_view path) {
  // Otherwise a test of `-O` could pass on the plain module.
  const bool fell_back =
      std::ranges::count(result.diagnostics, Code::not_optimized, &Diagnostic::code) != 0;
  if (result.ok() && !fell_back) return result.words;
  std::string message = fmt::format("{} is rejected", path);
  for (const Diagnostic& diagnostic : result.diagnostics) {
    const Span span = diagnostic.primary.span;
    message += fmt::format("\n  line {}: {}: {}", span ? result.sources->position(span).line : 0,
                           info(diagnostic.code).name, diagnostic.message);
  }
  throw Failure(message);
}

bool glslang_knows_maximal_reconvergence() {
  try {
    compile_glsl(
        "#version 450\n#extension GL_EXT_maximal_reconvergence : require\n"
        "void main() [[maximally_reconverges]] {}\n");
    return true;
  } catch (const Failure& failure) {
    const std::string_view message = failure.what();
    if (message.find("extension not supported") == std::string_view::npos) throw;
    return false;
  }
}

}  // namespace

const std::string& device_choice() {
  static const std::string choice = [] {
    if (const char* const chosen = std::getenv("GPUC_DEVICE")) return chosen;
#ifdef GPUC_LAVAPIPE
    setenv("VK_ICD_FILENAMES", GPUC_LAVAPIPE, 0);
#endif
    return "lavapipe";
  }();
  return choice;
}

vulkan::Device& test_device() {
  // Never destroyed, as the order in which a driver and this program clean up at exit is unknown.
  static auto* const device = new vulkan::Device(device_choice());
  return *device;
}

uint32_t device_lanes() {
  const auto [least, most] = test_device().subgroup_sizes(run::Stage::Compute);
  return std::clamp(kLanes, least, most);
}

bool have_maximal_reconvergence() {
  static const bool have = test_device().supports("SPV_KHR_maximal_reconvergence") &&
                           spirv::tools_know_maximal_reconvergence() &&
                           glslang_knows_maximal_reconvergence();
  return have;
}

bool have_maximal_reconvergence_for(std::string_view part) {
  if (!have_maximal_reconvergence()) skip(fmt::format("{} needs maximal reconvergence", part));
  return have_maximal_reconvergence();
}

bool can_build_matrices_in(std::string_view text, std::string_view part) {
  const bool has_matrix = text.find("CooperativeMatrix") != std::string_view::npos ||
                          text.find("coopmat") != std::string_view::npos;
  if (!has_matrix || spirv::tools_know_cooperative_matrices()) return true;
  skip(fmt::format("{} needs a SPIRV-Tools that knows cooperative matrices", part));
  return false;
}

void unless_lacking(std::string_view part, const std::function<void()>& work) {
  try {
    work();
  } catch (const vulkan::Lack& lack) {
    skip(fmt::format("{}{}{}", part, part.empty() ? "" : ": ", lack.what()));
  }
}

Words compile_glsl(std::string_view text, std::string_view stage) {
  const ScratchDir folder;
  return compile_file(folder.write(fmt::format("test.{}", stage), text));
}

Words compile_file(const std::string& path) {
  const run::Shader shader = run::load_shader(path);
  return shader.rejected() ? words_of(shader.compiled, path) : shader.words;
}

Words compile_gpu(std::string text, CompileOptions options, const std::string& path) {
  options.verify = true;
  Words words = words_of(compile(path, text, options), path);
  remember_source(words, path, std::move(text), options);
  return words;
}

run::Outputs run_on_device(const Words& module, const run::Job& job) {
  const spirv::Module read = read_module(module);
  run::Job sized = job;
  const auto [least, most] = test_device().subgroup_sizes(run::Stage::Compute);
  const auto is_compute = [](const auto& entry) {
    return entry.model == spv::ExecutionModelGLCompute;
  };
  if (job.subgroup_size == 0 && least != most &&
      std::ranges::all_of(read.entry_points, is_compute)) {
    sized.subgroup_size = device_lanes();
  }
  note_library_use(module);
  return test_device().run(read, sized);
}

run::Job compute_job(const std::vector<Words>& buffers) {
  run::Job job;
  for (uint32_t binding = 0; binding < buffers.size(); ++binding) {
    job.buffers[{0, binding}] = buffers[binding];
  }
  return job;
}

}  // namespace gpuc::test
