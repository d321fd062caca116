#include "driver/compile/source_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "frontend/base/enum_names.h"
#include "frontend/base/error.h"
#include "frontend/base/suggest.h"
#include "frontend/interface/lints.h"

namespace gpuc {
namespace {

template <class Enum>
Enum setting_named(std::span<const std::string_view> names, std::string_view name) {
  const auto found = find_enumerator<Enum>(names, name);
  if (!found) throw Failure(fmt::format("`{}` is not a known setting", name));
  return *found;
}

[[noreturn]] void refuse_to_allow(std::string_view name) {
  if (find_code(name)) {
    throw cli::UsageError(fmt::format("cannot allow `{}`: it is an error, and stays one", name));
  }
  Suggester suggester(name);
  for (const CodeInfo& code : all_codes()) {
    if (code.is_lint || is_waivable_fault(code.code)) suggester.consider(code.name);
  }
  const std::string help = suggester.best().empty()
                               ? "`gpuc help codes` lists them"
                               : fmt::format("did you mean `{}`?", suggester.best());
  throw cli::UsageError(
      fmt::format("cannot allow `{}`: no diagnostic has that code\n{}", name, help));
}

}  // namespace

bool is_waivable_fault(Code code) {
  return code == Code::data_race || code == Code::depends_on_subgroup_size ||
         code == Code::index_out_of_range || code == Code::undefined_value ||
         code == Code::inactive_lane || code == Code::division_by_zero ||
         code == Code::division_overflow;
}

std::vector<Code> lints_to_allow(std::string_view names) {
  std::vector<Code> codes;
  for (size_t start = 0; start <= names.size();) {
    const size_t end = std::min(names.find(',', start), names.size());
    const std::string_view name = names.substr(start, end - start);
    std::vector<Code> named = lints_named(name);
    if (const auto code = find_code(name); code && is_waivable_fault(*code)) named = {*code};
    if (named.empty()) refuse_to_allow(name);
    codes.insert(codes.end(), named.begin(), named.end());
    start = end + 1;
  }
  return codes;
}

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
       {"--fast-math", "", "Let the driver rearrange float arithmetic, as in GLSL", &fast_math},
       {"--allow", "CODE", "Silence this warning, or pass over this fault in a run", &allow},
       {"--features", "A,B", "Turn on these features of the crate", &variant.features},
       {"--no-default-features", "", "Leave its `default` feature off",
        &variant.no_default_features},
       {"--extern", "NAME=PATH", "Take this crate from a folder or a source file",
        &variant.externs},
       {"--cfg", "NAME[=VALUE]", "Make this condition of `cfg` hold", &variant.cfgs},
       {"-D", "NAME[=VALUE]",
        "Replace a `const` or `type` of the root module, or define a GLSL macro",
        &variant.defines}});
}

TargetEnv SourceFlags::target() const {
  return setting_named<TargetEnv>(kTargetEnvNames, target_env);
}

CompileOptions SourceFlags::compile_options() const {
  std::vector<Code> allowed;
  for (const std::string& names : allow) {
    std::ranges::copy(lints_to_allow(names), std::back_inserter(allowed));
  }
  return {.target = target(),
          .reconvergence = setting_named<Reconvergence>(kReconvergenceNames, reconvergence),
          .unchecked = unchecked,
          .fast_math = fast_math,
          .allowed = std::move(allowed),
          .variant = variant};
}

}  // namespace gpuc
