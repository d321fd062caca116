// This stands for the device of backend/device/vulkan, as WebAssembly cannot reach a driver.
#include "backend/device/vulkan/isolated.h"
#include "frontend/base/error.h"

namespace gpuc::vulkan {
namespace {

[[noreturn]] void refuse() {
  throw Failure(
      "this gpuc is built for WebAssembly, which cannot reach a Vulkan device; use `--device sim`, "
      "or the native program");
}

}  // namespace

IsolatedRun run_isolated(std::string_view, const spirv::Module&, const run::Job&, double, bool) {
  refuse();
}

DriverCompiler find_compiler_isolated(std::string_view, double) { refuse(); }

Statistics compile_isolated(const DriverCompiler&, const spirv::Module&, const run::Job&, double) {
  refuse();
}

SubgroupSizes subgroup_sizes_isolated(std::string_view, run::Stage, double) { refuse(); }

}  // namespace gpuc::vulkan
