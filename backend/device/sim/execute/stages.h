// What differs between compute, vertex and fragment shaders: which invocation each lane is, what it
// is given, and where its outputs go.
#pragma once

#include <cstdint>

#include "backend/device/sim/execute/worker.h"

namespace gpuc::sim {

/// Throws a `Failure` if there are absurdly many.
uint64_t count_units(const Code& code, const run::Job& job, uint32_t subgroup_size);
void make_room_for_outputs(Run& run);

/// Makes the lanes those of a subgroup of the worker's unit, and sets their inputs.
void begin_invocations(Subgroup& subgroup, uint32_t index_in_unit);
/// Brings the `HelperInvocation` built-in up to date.
void mark_helpers(Subgroup& subgroup);
void collect_outputs(Subgroup& subgroup);

/// The place in a grid with this index, x changing fastest.
run::Extent unflatten(uint64_t index, run::Extent grid);
/// The global id of an invocation of the worker's workgroup.
run::Extent global_id(const Worker& worker, uint32_t index_in_workgroup);
/// The invocation that has this index in any unit of the run.
Invocation invocation_at(const Run& run, uint64_t unit, uint32_t index);

}  // namespace gpuc::sim
