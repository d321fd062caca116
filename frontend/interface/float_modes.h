// rust-gpu's float controls, such as `compute(threads(64), denorm_preserve = 32)`.
#pragma once

#include "frontend/interface/entry_point.h"

namespace gpuc {

/// Gives the entry point the float modes among its stage's settings, and takes them out of those.
void take_float_modes(const EntryReader& reader, Settings& modes, EntryPoint& entry);

}  // namespace gpuc
