// Makes up inputs that suit the declared types of two entry points. Nothing says which integer is
// an index or a count, so a run that faults is tried again with tamer inputs.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/device/job/job.h"
#include "driver/compare/comparison.h"

namespace gpuc::compare {

/// From edge values everywhere to inputs that hardly any shader faults on.
enum class Temper : uint8_t {
  Wild,
  /// Small parameters, and array elements of any size.
  WildData,
  /// The same, with run-time arrays far longer than the invocations need.
  Roomy,
  /// Every integer is a small index.
  Tame,
  /// Every integer is 1 or 2, and every float is positive.
  Positive,
  /// Every integer is 0.
  Zero,
};

class Generator {
 public:
  /// What the user gave is kept in every job.
  Generator(const Both<Side>& sides, const run::GivenInputs& given);

  /// The same seed and temper give the same job on any machine.
  /// Each `jitter` but 0 moves the floats by a few units in the last place, except the round ones,
  /// which a shader may test for exactly.
  run::Job generate(uint64_t seed, Temper temper, uint32_t jitter = 0) const;

  /// The invocations of a job along each axis.
  run::Extent grid_of(const run::Job& job) const;

  /// Raises the step limit of the tempers before `Positive`, which is low, toward that of the rest.
  void allow_steps(uint64_t steps) { wild_steps_ = steps; }

 private:
  friend class JobMaker;

  const Both<Side>& sides_;
  const run::GivenInputs& given_;
  run::Interface merged_;
  uint64_t wild_steps_ = 0;
  /// The constants of both modules: the thresholds at which behaviour changes are among them.
  std::vector<uint32_t> integers_;
  std::vector<float> floats_;
};

/// A's interface, and whatever only B has.
run::Interface merge_interfaces(const Both<Side>& sides);

}  // namespace gpuc::compare
