// A driver says nothing of a panic. So for a test on one, each check of the module is rewritten to
// keep the first that fails in a buffer:
//
//     | has one failed? | its place in the module | the invocation | two words a value ... | spill
//     |
//
// Every other check writes its record to the spill, so no branch is added, and lanes part and meet
// as they did.
#pragma once

#include <optional>

#include "backend/device/sim/simulator.h"
#include "backend/spirv/interface/interface.h"

namespace gpuc::unit {

class PanicLog {
 public:
  /// The original module must outlive the log. `job` is for one workgroup of `entry`.
  PanicLog(const spirv::Module& original, const run::Interface& entry, run::Job given);

  /// The first panic of a run of `module` and `job`, with its place in the original module.
  std::optional<sim::Fault> read(const run::Outputs& outputs) const;

  spirv::Module module;
  run::Job job;

 private:
  const spirv::Module& original_;
  run::Extent workgroup_size_;
  run::Slot slot_;
};

}  // namespace gpuc::unit
