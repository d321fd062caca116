// MIR to SPIR-V. The MIR has passed every pass, so its branches are legal as they stand; what is
// left is to give types a layout, and to define the results that Rust defines and SPIR-V does not.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/emit/needs.h"
#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/base/target.h"
#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::backend {

struct EmitOptions {
  TargetEnv target = TargetEnv::Vulkan12;
  bool debug_info = false;
  bool fast_math = false;
  /// For each entry point, whether it declares SPV_KHR_maximal_reconvergence. Empty: none does.
  std::vector<bool> maximal_reconvergence;

  bool is_maximal(size_t entry) const {
    return entry < maximal_reconvergence.size() && maximal_reconvergence[entry];
  }
};

struct Emitted {
  /// Empty if an error was reported.
  std::vector<uint32_t> words;
  /// What to validate the words with.
  spirv::LayoutFeatures layout_features;
  Needs needs;
};

/// What SPIR-V or the target cannot express is reported as an error in the source.
Emitted emit(const mir::Module& module, Context& cx, const EmitOptions& options);

}  // namespace gpuc::backend
