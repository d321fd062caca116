// Whether two entry points do the same, in three parts: what they bind, how their control flow is
// built, and what they compute. Each part is a function that gives data, which a report renders.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/spirv/interface/interface.h"
#include "driver/run/inputs.h"
#include "driver/run/report.h"

namespace gpuc::compare {

/// Something of A, and the same of B.
template <class T>
using Both = std::array<T, 2>;

inline constexpr Both<char> kSideNames = {'A', 'B'};

struct Side {
  const run::Loaded* loaded;
  /// With the specialisation that both sides run under.
  run::Interface entry;
};

/// A mismatch of the interfaces. One that is no `difference` only deserves a look.
struct Finding {
  bool difference;
  /// "binding 0:1", "input location 2".
  std::string place;
  std::string message;
};

std::vector<Finding> compare_interfaces(const Both<Side>& sides);

/// A loop, selection, exit or site of one side's tree, with calls expanded.
struct Row {
  uint32_t depth;
  std::string text;
  uint32_t line;
};

struct Structures {
  /// Rows that match share a line.
  std::vector<Both<std::optional<Row>>> lines;
  /// False as well if a tree was too large to expand.
  bool same = true;
};

/// A `.gpu` file is compiled again with `options`, but without the branches that only checks add.
Structures compare_structures(const Both<Side>& sides, run::LoadOptions options);

struct BehaviourOptions {
  uint32_t runs = 48;
  /// Run `n` takes everything from the number `seed + n`, so it can be repeated alone.
  uint64_t seed = 1;
  /// Floats match if `|a - b| <= tolerance * max(|a|, |b|, kSmallestScale)`.
  double tolerance = 1e-4;
  std::function<void(uint64_t done, uint64_t total)> progress;
};

inline constexpr double kSmallestScale = 0.01;

/// Where two runs on the same inputs parted.
struct Difference {
  uint64_t seed = 0;
  run::Job job;
  /// "`data[3]` at binding 0:1".
  std::string output;
  std::string invocation;
  Both<std::string> values;
  /// Of the store. Nothing for a value that was never written.
  Both<std::optional<run::Place>> places;
  /// What the shaders read besides their data, where it is not the default: "`MODE` is 3".
  std::vector<std::string> conditions;
  /// A likely cause, if one is known.
  std::string hint;
};

struct BlockCoverage {
  uint32_t covered = 0;
  uint32_t total = 0;
};

struct Behaviour {
  uint32_t runs = 0;
  /// Those that were free of faults.
  uint32_t judged = 0;
  std::vector<uint32_t> subgroup_sizes;
  uint64_t values_compared = 0;
  /// Values that differed, but that SPIR-V leaves undefined or that rounding decides.
  uint64_t values_undefined = 0;
  uint64_t values_unstable = 0;
  Both<BlockCoverage> coverage;
  /// The runs stop at the first.
  std::optional<Difference> difference;
  /// Why the runs say too little, if they do.
  std::string undecided;
  /// Each side's last fault in a run that could not be judged.
  Both<std::string> faults;
};

Behaviour compare_behaviour(const Both<Side>& sides, const run::GivenInputs& given,
                            const BehaviourOptions& options);

enum class Verdict : uint8_t { NoDifference, Undecided, Different };

struct Comparison {
  Both<Side> sides;
  std::vector<Finding> interface;
  Structures structure;
  Behaviour behaviour;
  Verdict verdict = Verdict::NoDifference;
  /// The command that repeats the run which differed.
  std::string repeat;
  std::vector<run::MadeUp> made_up;
};

struct Report {
  Both<std::string> paths;
  std::vector<Comparison> comparisons;
  /// Entry points that have no twin, as "A's `main_vs` (vertex)".
  std::vector<std::string> unpaired;
  /// These remark on given numbers that no shader reads.
  std::vector<std::string> notes;
  Verdict verdict = Verdict::NoDifference;
  double tolerance = 0;
  bool strict = false;
};

std::string render_text(const Report& report, bool show_inputs);
/// One object on one line.
std::string render_json(const Report& report);

}  // namespace gpuc::compare
