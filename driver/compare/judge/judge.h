// Decides whether the two runs of a trial differ. The hard part is to cry wolf neither too often
// nor too seldom: a value counts unless the original leaves it undefined, or rounding explains the
// gap.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "driver/compare/judge/cells.h"
#include "driver/compare/judge/runner.h"

namespace gpuc::compare {

/// What became of the values of one output.
struct OutputCounts {
  Cell example;
  uint64_t compared = 0;
  /// The original made these undefined because of its inputs.
  uint64_t undefined = 0;
  /// These were unequal, and rounding moves them too far to say anything.
  uint64_t unstable = 0;
};

struct Ruling {
  enum class Kind : uint8_t { Same, Different, Unjudged };

  Kind kind = Kind::Same;
  /// Why the trial is unjudged, or what makes the difference if no value does.
  std::optional<sim::Fault> fault;
  size_t faulting_side = 0;
  std::optional<Reading> reading;

  std::map<Cell::Output, OutputCounts> outputs;
  uint64_t compared = 0;
  /// Unequal values that were excused.
  uint64_t undefined = 0;
  uint64_t unstable = 0;
  /// About how many different values were compared, up to 256.
  uint32_t variety = 0;
};

/// Whether the instruction is a `%` of signed numbers. Vulkan leaves that undefined for a negative
/// one, yet GLSL's and Rust's really do part there, so it counts as defined.
bool is_remainder(const spirv::Module& module, spirv::InstructionId id);

/// How many invocations panicked.
uint64_t count_panics(const sim::Outcome& outcome);

class Judge {
 public:
  Judge(const Setup& setup, Runner& runner) : setup_(setup), pair_(setup.pair), runner_(runner) {}

  /// A gap must survive up to `probes` runs with noise in their floats.
  Ruling judge(const Trial& trial, uint32_t probes);
  /// The same for outputs that a driver gave. The simulator's runs tell which are defined.
  Ruling judge_outputs(const Trial& trial, const Both<run::Outputs>& outputs, uint32_t probes);

 private:
  struct Suspect {
    Reading reading;
    /// How far apart the values are beyond the tolerance, and how far noise has moved them.
    double excess;
    double spread = 0;
  };

  bool is_undefined(size_t side, spirv::InstructionId cause) const;
  bool is_astray(const Trial& trial, const Cell& cell) const;
  bool excuses(const Trial& trial, const Reading& reading) const;
  bool port_lacks_value(const Reading& reading) const;
  double excess(const Reading& reading) const;
  std::vector<Suspect> sort_cells(const Trial& trial, const Both<run::Outputs>* outputs,
                                  Ruling& ruling);
  sim::WatchedRun probe(const Trial& trial, size_t side, uint32_t number);
  void drop_unstable(const Trial& trial, std::vector<Suspect>& suspects, uint32_t probes,
                     Ruling& ruling);
  Ruling judge_values(const Trial& trial, const Both<run::Outputs>* outputs, uint32_t probes);
  Ruling judge_port_fault(const Trial& trial, const sim::Fault& fault, uint32_t probes);
  Ruling judge_panics(const Trial& trial, uint32_t probes);

  const Setup& setup_;
  const Pair& pair_;
  Runner& runner_;
  /// How many times the usual noise the probes have.
  double loudness_ = 1;
};

}  // namespace gpuc::compare
