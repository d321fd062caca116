// A run keeps one value for each location, but the two sources of a blend share theirs.
#pragma once

#include "driver/run/report.h"

namespace gpuc::run {

/// Vulkan lets a shader that has a second source write no other location than 0.
inline constexpr uint32_t kSecondSourceLocation = 3;

/// Moves the second source to `kSecondSourceLocation`, and says whether there was one.
bool move_second_source(Loaded& loaded);

}  // namespace gpuc::run
