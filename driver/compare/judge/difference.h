// Puts a ruling into the words and source lines that a report shows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/compare/judge/judge.h"

namespace gpuc::compare {

/// Where two runs on the same inputs parted.
struct Difference {
  run::Job job;
  /// "`data[3]` at binding 0:1".
  std::string output;
  std::string invocation;
  Both<std::string> values;
  /// Of the store. Nothing for a value that was never written.
  Both<std::optional<run::Place>> places;
  /// Where each side first computed something on the way to the value that the other did not.
  Both<std::optional<run::Place>> partings;
  /// The inputs that are not plain: "`MODE` is 3".
  std::vector<std::string> conditions;
  /// A likely cause, if one is known.
  std::string hint;
  /// What `--replay` takes to make the same inputs.
  std::string replay;
  /// The device that gave the values, if the simulator did not.
  std::string device;
};

Difference describe(const Setup& setup, Runner& runner, const Trial& trial, const Ruling& ruling);

/// Follows a value that differs back through the values that each side computed.
Both<spirv::InstructionId> find_partings(const Setup& setup, Runner& runner, const Trial& trial,
                                         const Reading& reading, run::Extent invocation);

}  // namespace gpuc::compare
