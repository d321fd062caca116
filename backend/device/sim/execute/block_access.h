// Nearly every access finds all its lanes inside one memory, with nothing undefined about it. That
// is checked once for the whole subgroup here, and the lanes then go through tight loops. Each
// function gives false, and has done nothing, where the lanes must be taken one by one (access.h).
#pragma once

#include "backend/device/sim/execute/subgroup.h"

namespace gpuc::sim {

bool load_block(Subgroup& subgroup, const LoadValue& step);
bool store_block(Subgroup& subgroup, const StoreValue& step);
/// It takes the atomics that are `Site::tallies`.
bool update_block(Subgroup& subgroup, const Atomic& step);

}  // namespace gpuc::sim
