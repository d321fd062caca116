// A real GPU's compiler must take what gpuc writes. It crashes on, or refuses, much that lavapipe
// forgives.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/base/files.h"
#include "tests/support/case_options.h"
#include "tests/support/device/amd.h"
#include "tests/support/device/device.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

/// Gives how many pipelines were built: one for each compute entry point, plain and with -O.
size_t build_compute_pipelines(const std::string& path, const std::string& text,
                               CompileOptions options) {
  // Mesa 22.3 is older than these.
  if (text.find("CooperativeMatrix") != std::string::npos) return 0;
  options.emit = Emit::Spv;
  options.reconvergence = Reconvergence::Portable;
  // The driver has Vulkan 1.3, and the two targets have one version of SPIR-V.
  options.target = std::min(options.target, TargetEnv::Vulkan13);
  size_t built = 0;
  for (const bool optimize : {false, true}) {
    INFO(path, std::string(optimize ? " -O" : ""));
    options.optimize = optimize;
    const spirv::Module module = read_module(compile_gpu(text, options, path));
    for (const spirv::EntryPoint& entry : module.entry_points) {
      if (entry.model != spv::ExecutionModelGLCompute) continue;
      unless_lacking(path, [&] {
        const run::Job job{.entry = std::string(entry.name)};
        CHECK(amd_compiler().compile(module, job).at("Instructions") > 0);
        ++built;
      });
    }
  }
  return built;
}

TEST_CASE("AMD's compiler builds every compute case" * doctest::skip(!have_amd_compiler())) {
  size_t built = 0;
  for (const CaseFile& file : all_cases()) {
    if (file.is_rejected() || file.text.find("compute") == std::string::npos) continue;
    CHECK_NOTHROW(built += build_compute_pipelines(file.name, file.text, options_of(file)));
  }
  CHECK(built > 0);
}

TEST_CASE("AMD's compiler builds every example" * doctest::skip(!have_amd_compiler())) {
  size_t computes = 0;
  size_t draws = 0;
  for (const std::filesystem::path& path : files_under("examples", ".gpu")) {
    // Some of the lessons are wrong on purpose.
    if (path.parent_path().filename() != "examples") continue;
    const std::string text = read_file(path);
    computes += build_compute_pipelines(path, text, {});
    if (text.find("#[spirv(fragment") == std::string::npos) continue;
    INFO(path.string());
    const spirv::Module module = read_module(compile_gpu(text, {}, path));
    for (const spirv::EntryPoint& entry : module.entry_points)
      CHECK(amd_compiler().compile(module, {std::string(entry.name)}).at("Instructions") > 0);
    ++draws;
  }
  CHECK(computes > 0);
  CHECK(draws > 0);
}

}  // namespace
}  // namespace gpuc::test
