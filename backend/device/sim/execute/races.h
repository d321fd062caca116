// Shows a lane's accesses to the race detector, and puts what it finds into words.
#pragma once

#include <cstdint>

#include "backend/device/sim/execute/access.h"

namespace gpuc::sim {

/// The memory must have a history.
void watch_for_races(Subgroup& subgroup, uint32_t lane, Place place, const Touch& touch);

}  // namespace gpuc::sim
