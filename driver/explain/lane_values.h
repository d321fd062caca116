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

  std::vector<Row> rows;
  /// These are the changes of each step, for as many steps as they are known.
  std::vector<std::vector<Change>> steps;
};

/// Runs `twin`, which has the variables, and reads their values for as long as it goes the way that
/// `timeline` took through `shown`. The two modules may be the same.
LaneValues record_values(const spirv::Module& shown, const Timeline& timeline,
                         const spirv::Module& twin, std::span<const Variable> variables,
                         const Experiment& experiment, const TimelineOptions& options);

}  // namespace gpuc::explain
