// Everything that `gpuc explain` works out, for the terminal, the page and the picture to show.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "backend/spirv/read/structure.h"
#include "driver/explain/lane_values.h"
#include "driver/explain/subject.h"
#include "driver/explain/timeline.h"

namespace gpuc::explain {

struct FunctionView {
  spirv::FunctionId id;
  spirv::Structure structure;
};

/// A valid module, as its merges structure it and as the simulator runs it.
struct View {
  spirv::Module module;
  /// Those that the entry point reaches, itself first.
  std::vector<FunctionView> functions;
  Timeline timeline;
  /// Only a page has these.
  LaneValues values;
  /// This is as for `Source::quotes`.
  std::vector<std::string> spelling;
};

/// One run of a subgroup operation.
struct Sighting {
  /// `#` for each lane that took part, and `.` for the others.
  std::string lanes;
  std::string text;
  bool operator==(const Sighting&) const = default;
};

/// A subgroup operation in the two modules, which keep the same id for it.
struct OperationChange {
  std::string name;
  LineId line;
  /// Its block's label, and the loops around it, in the original and in the rebuilt module.
  std::array<uint32_t, 2> block = {};
  std::array<uint32_t, 2> loops = {};
  std::array<std::vector<Sighting>, 2> sightings;

  bool has_moved() const { return loops[0] != loops[1]; }
  bool sees_other_lanes() const { return sightings[0] != sightings[1]; }
};

/// "in no loop", "in 2 loops".
std::string describe_loops(uint32_t count);

/// The shader with its merges removed, and rebuilt from the bare graph by the structurizer.
struct Forgotten {
  View view;
  std::vector<OperationChange> operations;
  /// These are the first outputs that differ, such as "keys[0] is 8, not 2", and the count of all.
  std::vector<std::string> changed_outputs;
  size_t changed_output_count = 0;
  /// Both runs ended, so each run of each operation was compared.
  bool is_complete = false;
  /// A sentence or two on what forgetting did.
  std::string verdict;
};

struct Explanation {
  Subject subject;
  /// Of the subject's module or, if that is not structured, of what the structurizer makes of it.
  /// Nothing if that fails too, and then `obstacle` says why.
  std::optional<View> view;
  std::string obstacle;
  /// "compute shader `main`", and "subgroup 0, of 8 lanes, on the given inputs".
  std::string title;
  std::string run_title;
  /// These are the entry point that is explained, and all that the module has.
  std::string entry;
  std::vector<std::string> entries;
  std::optional<Forgotten> forgotten;
};

struct ExplainOptions {
  std::string entry;
  run::LoadOptions load;
  TimelineOptions timeline;
  bool forget_merges = false;
  bool records_values = false;
};

Explanation explain(Subject subject, const ExplainOptions& options);

}  // namespace gpuc::explain
