// Whether two entry points do the same, in three parts: what they bind, how their control flow is
// built, and what they compute. Each part is a function that gives data, which a report renders.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/compare/pair.h"
#include "driver/compare/search/behaviour.h"

namespace gpuc::compare {

std::vector<Finding> compare_interfaces(const Pair& pair);
/// Adds the mismatches that no run in the simulator could show, such as a lost `coherent`.
void compare_qualifiers(const Pair& pair, const run::LoadOptions& options,
                        std::vector<Finding>& findings);
/// Adds the mismatches in the modes and payloads of the stages that nothing runs.
void compare_stages(const Pair& pair, std::vector<Finding>& findings);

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

Structures compare_structures(const Pair& pair);

enum class Verdict : uint8_t { NoDifference, Undecided, Different };

struct Comparison {
  Pair pair;
  std::vector<Finding> interface;
  Structures structure;
  Behaviour behaviour;
  std::optional<SelfCheck> self_check;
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
  /// Those of them that are the original's, in a stage that the port has too.
  std::vector<std::string> missing;
  /// These remark on given numbers that no shader reads.
  std::vector<std::string> notes;
  Verdict verdict = Verdict::NoDifference;
  Tolerance tolerance;
  bool strict = false;
};

std::string render_text(const Report& report, bool show_inputs);
/// One object on one line.
std::string render_json(const Report& report);

}  // namespace gpuc::compare
