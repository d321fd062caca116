#include "tests/support/device/device.h"

#include <fmt/format.h>

#include <cstdlib>

#include "driver/run/load.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

Words words_of(const CompileResult& result, std::string_view path) {
  if (result.ok()) return result.words;
  std::string message = fmt::format("{} is rejected", path);
  for (const Diagnostic& diagnostic : result.diagnostics) {
    const Span span = diagnostic.primary.span;
    message += fmt::format("\n  line {}: {}: {}", span ? result.sources->position(span).line : 0,
                           info(diagnostic.code).name, diagnostic.message);
  }
  throw Failure(message);
}

}  // namespace

vulkan::Device& lavapipe() {
  // Never destroyed, as the order in which a driver and this program clean up at exit is unknown.
  static vulkan::Device* const device = [] {
#ifdef GPUC_LAVAPIPE
    setenv("VK_ICD_FILENAMES", GPUC_LAVAPIPE, 0);
#endif
    return new vulkan::Device("lavapipe");
  }();
  return *device;
}

bool have_maximal_reconvergence() {
  // This is asked before `main`, where an exception would hide the cause. Without any driver or
  // glslang, the tests that always run fail and say why.
  static const bool have = [] {
    try {
      compile_glsl(
          "#version 450\n#extension GL_EXT_maximal_reconvergence : require\n"
          "void main() [[maximally_reconverges]] {}\n");
      return lavapipe().supports("SPV_KHR_maximal_reconvergence");
    } catch (const Failure&) {
      return false;
    }
  }();
  return have;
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
  const CompileResult result = compile(path, std::move(text), options);
  return words_of(result, path);
}

run::Outputs run_on_lavapipe(const Words& module, const run::Job& job) {
  return lavapipe().run(read_module(module), job);
}

run::Job compute_job(const std::vector<Words>& buffers) {
  run::Job job;
  for (uint32_t binding = 0; binding < buffers.size(); ++binding) {
    job.buffers[{0, binding}] = buffers[binding];
  }
  return job;
}

}  // namespace gpuc::test
