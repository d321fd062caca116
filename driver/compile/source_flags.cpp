#include "driver/compile/source_flags.h"

#include <fmt/format.h>

#include "frontend/base/enum_names.h"
#include "frontend/base/error.h"

namespace gpuc {
namespace {

template <class Enum>
Enum setting_named(std::span<const std::string_view> names, std::string_view name) {
  const auto found = find_enumerator<Enum>(names, name);
  if (!found) throw Failure(fmt::format("`{}` is not a known setting", name));
  return *found;
}

}  // namespace

void SourceFlags::declare(std::vector<cli::Option>& options) {
  options.insert(
      options.end(),
      {{"--target-env",
        "ENV",
        "The Vulkan version (default: vulkan1.2)",
        &target_env,
        {kTargetEnvNames.begin(), kTargetEnvNames.end()}},
       {"--reconvergence",
        "MODE",
        "How a loop keeps its early exits inside it (default: auto)",
        &reconvergence,
        {kReconvergenceNames.begin(), kReconvergenceNames.end()}},
       {"--unchecked", "", "Check for no panic, and leave workgroup memory as it is", &unchecked},
       {"--fast-math", "", "Let the driver rearrange float arithmetic, as in GLSL", &fast_math}});
}

TargetEnv SourceFlags::target() const {
  return setting_named<TargetEnv>(kTargetEnvNames, target_env);
}

CompileOptions SourceFlags::compile_options() const {
  return {.target = target(),
          .reconvergence = setting_named<Reconvergence>(kReconvergenceNames, reconvergence),
          .unchecked = unchecked,
          .fast_math = fast_math};
}

}  // namespace gpuc
