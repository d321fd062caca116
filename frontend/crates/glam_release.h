// The library is glam 0.30, but a project may ask for an older one. There `fract` rounds down, and
// `v.reflect(n)` calls the project's own trait, as glam had no such method.
#pragma once

#include <cstdint>
#include <optional>

#include "frontend/crates/manifest.h"

namespace gpuc::crates {

/// The `N` of the newest glam 0.N that a dependency allows, if it says anything about glam.
std::optional<uint32_t> newest_glam_for(const Dependency& dependency);

}  // namespace gpuc::crates
