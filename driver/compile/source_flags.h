// The flags that decide what a source file is compiled to, which every command takes alike.
#pragma once

#include <string>
#include <vector>

#include "driver/command/command.h"
#include "driver/compile/compile.h"

namespace gpuc {

/// The flags as they were typed.
struct SourceFlags {
  std::string target_env = "vulkan1.2";
  std::string reconvergence = "auto";
  bool unchecked = false;
  bool fast_math = false;
  std::vector<std::string> allow;
  VariantOptions variant;

  /// Appends the options that fill these fields.
  void declare(std::vector<cli::Option>& options);

  /// Throws a `Failure` for a name that is no setting, as does `compile_options`.
  TargetEnv target() const;
  CompileOptions compile_options() const;
};

/// Whether the simulator can go on from this fault as a device would, so that `--allow` takes it.
bool is_waivable_fault(Code code);

/// The lints and faults that one `--allow` names, with commas between them. Throws a
/// `cli::UsageError` for a name that is unknown or that cannot be allowed.
std::vector<Code> lints_to_allow(std::string_view names);

}  // namespace gpuc
