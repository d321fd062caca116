// A search for inputs must know more of a run than its outputs: what it compared, which ways it
// took, and which of its floats another device might compute otherwise. A plain run pays for none
// of this, as a watched one takes its own way through each segment's steps.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backend/device/sim/simulator.h"
#include "backend/spirv/interface/interface.h"

namespace gpuc::sim {

/// Moves each float result that is not exact by a random amount, as a sloppier device might.
struct Noise {
  uint64_t seed = 0;
  /// The most that a result of 32 and of 64 bits moves, in units in the last place. A smaller
  /// float moves by one.
  std::array<double, 2> reach = {};
  /// The bits of 32-bit constants that move too, because a compiler may have rounded them.
  std::vector<uint32_t> constants;
};

enum class FloatPromise : uint8_t {
  /// Every float is defined, as in a plain run.
  All,
  /// What Vulkan or GLSL.std.450 leaves open is undefined: a NaN, an overflow, a division by zero,
  /// and the result of a function outside its domain.
  Finite,
  /// The same, but arithmetic passes on a NaN that it is given.
  FiniteOrGiven,
};

struct Watch {
  /// The run ends with a `step_limit` past this much of `Sightings::work`.
  uint64_t most_work = UINT64_MAX;
  FloatPromise floats = FloatPromise::All;
  std::optional<Noise> noise;
  /// The workgroup whose values go into `Sightings::values`. The other stages have only (0, 0, 0).
  std::optional<run::Extent> logged_workgroup;
};

/// What one component of a comparison, a `min`, a `max` or a `switch` met in a run.
struct Compared {
  /// How the left operand stood to the right. Only integers are ever just below or just above.
  enum Relation : uint8_t { Below = 1, JustBelow = 2, Equal = 4, JustAbove = 8, Above = 16 };

  /// This names the site in every run of the module, however it is specialised.
  uint64_t site = 0;
  run::Scalar scalar;
  uint8_t relations = 0;
  /// The operands that were nearest to each other.
  uint64_t left = 0;
  uint64_t right = 0;
  double difference = 0;
};

/// For a branch, a bit for each way that a subgroup took it: all lanes to the false side, all to
/// the true side, or both. For a loop, bit `n` says that it once made about 2^n / 2 turns.
struct Ways {
  spirv::InstructionId instruction;
  uint32_t bits = 0;
};

/// An index that was out of range.
struct Miss {
  uint32_t index = 0;
  uint32_t length = 0;
};

/// A scalar that an invocation computed, or passed to or from memory that is not its own.
struct LoggedValue {
  /// The result of a store is what it stores, or for an atomic the index at which it does.
  enum class Kind : uint8_t { Value, Comparison, Store };
  /// A float is widened to the bits of a double.
  struct Number {
    bool is_float = false;
    uint64_t bits = 0;
    auto operator<=>(const Number&) const = default;
  };

  spirv::InstructionId instruction;
  run::Extent invocation = {};
  Kind kind = Kind::Value;
  Number result;
  /// Those of a load or a store include its indices.
  std::vector<Number> operands;
};

struct Sightings {
  /// An estimate of the run's cost that is the same on every machine. A unit is about a nanosecond.
  uint64_t work = 0;
  std::vector<Compared> comparisons;
  std::vector<Ways> ways;
  /// The greatest index for each length.
  std::vector<Miss> misses;
  /// Whether an index was out of range, or a clamp had its bounds the wrong way round.
  bool broke_a_rule = false;
  /// Whether `Watch::noise` moved anything.
  bool was_disturbed = false;
  /// The vertices or pixels in which an undefined value decided a branch or an index.
  std::vector<run::Extent> astray;
  /// In the order in which they were made, up to a limit.
  std::vector<LoggedValue> values;
};

struct WatchedRun {
  Outcome outcome;
  Sightings seen;
};

struct WatchPlan;

/// A `Program` whose runs are watched. They use the calling thread alone.
class WatchedProgram {
 public:
  explicit WatchedProgram(Program program) : program_(std::move(program)) {}

  WatchedRun run(const run::Job& job, Options options, const Watch& watch) const;

 private:
  Program program_;
  /// Each is made when its code first runs.
  mutable std::map<const Code*, std::shared_ptr<const WatchPlan>> plans_;
};

}  // namespace gpuc::sim
