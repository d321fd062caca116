// Shows a lane's accesses to the race detector, and puts what it finds into words.
#pragma once

#include <cstdint>

#include "backend/device/sim/execute/access.h"
#include "backend/device/sim/races/detector.h"

namespace gpuc::sim {

/// What a helper reads, or a lane after its panic, goes nowhere, and so is no part of a race.
inline LaneMask readers_of(const Subgroup& subgroup) {
  return subgroup.real_lanes() & ~subgroup.panicked;
}

void report_race(Subgroup& subgroup, uint32_t lane, const Resource& memory, bool writes,
                 const Race& race);

/// The memory must have a history.
void watch_for_races(Subgroup& subgroup, uint32_t lane, Place place, const Touch& touch);

}  // namespace gpuc::sim
