// What the code of a pair says about the inputs that are worth trying, and about how to judge.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "driver/compare/code/flow.h"
#include "driver/compare/pair.h"

namespace gpuc::compare {

struct Facts {
  explicit Facts(const Pair& pair);

  Both<Flow> flows;
  /// The constants of both sides. The thresholds at which behaviour changes are among them.
  std::vector<uint64_t> integers;
  std::vector<double> floats;
  /// For each side, the sorted bits of the floats that only it has and that look rounded.
  Both<std::vector<uint32_t>> rounded_floats;
  bool tests_for_nan = false;
  bool uses_subgroups = false;
  /// Then the order in which invocations run shows in the results.
  bool uses_atomic_results = false;
  /// The axes along which either side can tell one workgroup from another.
  std::array<bool, 3> has_axis = {};
  /// The buffers whose length the original asks for.
  std::set<run::Slot> measured;
  /// The original's stores of floats that were made from the bits of an integer.
  std::set<spirv::InstructionId> stores_of_bits;
};

}  // namespace gpuc::compare
