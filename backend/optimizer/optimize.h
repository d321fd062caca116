// `-O`: SPIRV-Tools' optimiser, with only the passes that keep the language's promises.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "frontend/base/target.h"

namespace gpuc::spirv {

struct Optimized {
  std::vector<uint32_t> words;
  /// Why there are no words, if there are none.
  std::string failure;
};

/// Takes a valid module of our own making. The caller validates the result again. The optimiser is
/// a library that is loaded on first use, and runs in a process of its own, as it can crash.
Optimized optimize(std::span<const uint32_t> words, TargetEnv env);

}  // namespace gpuc::spirv
