// `--subgroup-size all`: one job at every size that a device may have, and whether that matters.
#pragma once

#include <string>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/device/sim/simulator.h"
#include "backend/spirv/interface/interface.h"

namespace gpuc::run {

struct SizedRuns {
  /// That of the usual size, or if it faults there, of one at which it does not.
  sim::Outcome outcome;
  /// The faults that only other sizes have, and `depends_on_subgroup_size` if anything does.
  std::vector<sim::Fault> faults;
  std::vector<std::string> notes;
};

SizedRuns run_at_all_sizes(const spirv::Module& module, const Interface& entry, const Job& job,
                           const sim::Options& options);

/// Every fault of a run, in the order in which to show them.
std::vector<sim::Fault> faults_of(const sim::Outcome& outcome);

}  // namespace gpuc::run
