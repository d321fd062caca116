// Runs both sides on one input. Nothing says how long a run-time array must be, so a buffer grows
// whenever an index passes its end, and the run begins again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "backend/device/sim/watch.h"
#include "driver/compare/code/facts.h"
#include "driver/compare/inputs/space.h"

namespace gpuc::compare {

/// Floats match if `|a - b| <= tolerance * max(|a|, |b|)`.
struct Tolerance {
  /// What the user gave, which holds for every width.
  std::optional<double> given;

  double of(run::Scalar scalar) const;
  bool is_exact() const { return given == 0.0; }
};

/// What stays the same through the runs of one pair.
struct Setup {
  Setup(const Pair& pair, const run::GivenInputs& given, Tolerance tolerance,
        std::vector<Code> allowed)
      : pair(pair),
        given(given),
        tolerance(tolerance),
        allowed(std::move(allowed)),
        facts(pair),
        space(pair, facts, given) {}

  const Pair& pair;
  const run::GivenInputs& given;
  Tolerance tolerance;
  /// The faults that `--allow` waives.
  std::vector<Code> allowed;
  Facts facts;
  Space space;
};

/// The most work for each side's run, in the units of `sim::Sightings::work`.
struct Limits {
  uint64_t original = UINT64_MAX;
  /// The port may take this much more than some times what the original took.
  uint64_t port_slack = UINT64_MAX / 2;
};

struct Trial {
  /// With the lengths that its buffers grew to.
  Input input;
  run::Job job;
  Both<sim::WatchedRun> runs;
  /// The port is not run after a fault of the original.
  bool port_ran = false;
  /// What it would cost to run and judge this input again.
  uint64_t work = 0;

  /// A race between two stores to a buffer or an image, which the side's run went on from.
  const sim::Fault* overlap(size_t side) const {
    return runs[side].outcome.findings.empty() ? nullptr : runs[side].outcome.findings.data();
  }
  Both<const sim::Outcome*> outcomes() const { return {&runs[0].outcome, &runs[1].outcome}; }
};

class Runner {
 public:
  explicit Runner(const Setup& setup) : setup_(setup) {}

  /// Throws a `Failure`, which begins with the file's name, for what the simulator lacks.
  Trial run(Input input, Limits limits);
  /// Runs a job whose buffers are long enough.
  Trial run(run::Job job, Limits limits);
  /// Runs one side of a trial again. The limit and the treatment of floats are filled in here.
  sim::WatchedRun rerun(const Trial& trial, size_t side, sim::Watch watch);

  /// All the work so far. Those who work on the results add theirs.
  uint64_t spent = 0;

 private:
  const Both<sim::WatchedProgram>& programs_for(const run::Specialization& constants);
  sim::WatchedRun run_side(size_t side, const run::Job& job, sim::Watch watch);
  void run_sides(Trial& trial, Limits limits);
  bool grow(Input& input, const Trial& trial, size_t side) const;

  const Setup& setup_;
  std::map<run::Specialization, Both<sim::WatchedProgram>> programs_;
};

}  // namespace gpuc::compare
