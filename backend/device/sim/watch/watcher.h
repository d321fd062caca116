// The state of one watched run.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/device/sim/execute/subgroup.h"
#include "backend/device/sim/watch/plan.h"
#include "frontend/base/random.h"

namespace gpuc::sim {

class Watcher {
 public:
  Watcher(const WatchPlan& plan, const Watch& watch);

  /// Runs the steps of a segment in the subgroup's active lanes, and looks at what they do.
  void run_steps(Subgroup& subgroup, SegmentId id);
  Sightings finish();

 private:
  void charge(Subgroup& subgroup, const Cost& cost);
  void look(Subgroup& subgroup, const LookAtComparison& at);
  void look(Subgroup& subgroup, const LookAtIndex& at);
  void look(Subgroup& subgroup, const LookAtBranch& at);
  void look(Subgroup& subgroup, const LookAtLoop& at);
  void look(Subgroup& subgroup, const LookAtValue& at);
  void note_astray(const Subgroup& subgroup, Reg reg);

  // These are in floats.cpp.
  void look(Subgroup& subgroup, const LookAtDomain& at);
  void look(Subgroup& subgroup, const LookAtTest& at) const;
  void run_with_noise(Subgroup& subgroup, const Step& step);
  void disturb_constants(Subgroup& subgroup);

  const WatchPlan& plan_;
  const Watch& watch_;
  Sightings seen_;
  /// In sixteenths, as a `Cost` is.
  uint64_t cost_ = 0;
  /// For each comparison, how often it has run.
  std::vector<uint32_t> visits_;
  /// For each loop of `WatchPlan::ways`, how often each subgroup has passed its header.
  std::vector<std::vector<uint32_t>> turns_;
  Random random_;
};

uint64_t bits_in(Subgroup& subgroup, const Component& component, uint32_t lane);
double number_of(run::Scalar scalar, uint64_t bits);

}  // namespace gpuc::sim
