// Each variable's value in each lane, after each step of a timeline.
#pragma once

#include <string>
#include <vector>

#include "driver/explain/timeline.h"
#include "driver/explain/variables.h"

namespace gpuc::explain {

struct LaneValues {
  struct Row {
    Variable variable;
    /// This is empty for a variable of the whole module.
    std::string function;
  };
  struct Change {
    size_t row;
    /// A lane's text is empty while the variable is out of its scope, or is not yet declared.
    std::vector<std::string> lanes;
  };

  struct Step {
    std::vector<Change> changes;
    /// Unlike the module that is shown, the twin has code for a line such as `let mut n = 0;`.
    std::vector<LineId> lines;
  };

  std::vector<Row> rows;
  /// There are only as many as the values are known for.
  std::vector<Step> steps;
};

/// Runs `twin`, which has the variables, and reads their values for as long as it goes the way that
/// `timeline` took through `shown`. The two modules may be the same.
LaneValues record_values(const spirv::Module& shown, const Timeline& timeline,
                         const spirv::Module& twin, std::span<const Variable> variables,
                         const Source& source, const Experiment& experiment,
                         const TimelineOptions& options);

}  // namespace gpuc::explain
