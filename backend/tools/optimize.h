// `-O`: SPIRV-Tools' optimiser, with only the passes that keep the language's promises.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "frontend/base/target.h"

namespace gpuc::spirv {

/// Takes a valid module of our own making. The caller validates the result again. The optimiser is
/// a library that is loaded on first use: throws a `Failure` if it is missing.
std::vector<uint32_t> optimize(std::span<const uint32_t> words, TargetEnv env);

}  // namespace gpuc::spirv
