// The second use of the analysis that finds divergence: to show that an operand is uniform.
#pragma once

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// Finds the indices and lanes that may differ between invocations where Vulkan cares, and makes
/// each legal. It runs while exits are still the user's.
void prove_uniformity(Module& module, const Context& cx);

}  // namespace gpuc::mir
