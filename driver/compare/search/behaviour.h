// What the two sides of a pair compute: a search for inputs on which they differ, and an account of
// how much it says when it finds none.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/compare/judge/difference.h"

namespace gpuc::compare {

using ShowProgress = std::function<void(uint64_t done, uint64_t total)>;

struct SearchOptions {
  /// Without this the search ends when it finds nothing new, or has done a fixed amount of work.
  std::optional<uint32_t> runs;
  uint64_t seed = 1;
  /// If this is set, it is the one input to try.
  std::optional<Input> replay;
  /// Whether the user gave inputs, which may be far larger than made-up ones.
  bool has_given_inputs = false;
  /// If false, a difference is neither shrunk nor described.
  bool explains = true;
  ShowProgress progress;
};

struct BlockCoverage {
  uint32_t covered = 0;
  uint32_t total = 0;
  /// The lines with code that no judged run reached, in order.
  std::vector<run::Place> unreached;
};

struct DeviceRuns {
  std::string name;
  uint32_t runs = 0;
  uint64_t values_compared = 0;
};

struct Behaviour {
  uint64_t seed = 0;
  uint32_t runs = 0;
  /// Those that were free of faults.
  uint32_t judged = 0;
  /// Those that were stopped because they took more than their share of the work.
  uint32_t cut_short = 0;
  std::vector<uint32_t> subgroup_sizes;
  uint64_t values_compared = 0;
  /// Values that differed, but that the original leaves undefined or that rounding decides.
  uint64_t values_undefined = 0;
  uint64_t values_unstable = 0;
  Both<BlockCoverage> coverage;
  /// The runs stop at the first.
  std::optional<Difference> difference;
  /// Why the runs say too little, if they do.
  std::string undecided;
  /// The inputs that would have to be given for them to say more.
  std::vector<std::string> needs;
  /// Each side's commonest fault in the runs that could not be judged.
  Both<std::string> faults;
  /// The judged inputs that did something that no other did as well, with the best first.
  std::vector<Input> kept;
  std::optional<DeviceRuns> device;
};

Behaviour compare_behaviour(const Setup& setup, const SearchOptions& options);

struct DeviceOptions {
  /// As `--gpu` gives it.
  std::string choice;
  double timeout = 60;
  run::LoadOptions load;
};

/// Runs both sides on a Vulkan driver with the inputs that were kept, and adds what that shows.
void repeat_on_device(const Setup& setup, const DeviceOptions& options, Behaviour& behaviour,
                      const ShowProgress& progress);

struct SelfCheck {
  struct Miss {
    run::Place place;
    std::string change;
  };
  uint32_t possible = 0;
  uint32_t planted = 0;
  /// The changes with which the pair would still pass, in the order of their lines.
  std::vector<Miss> missed;
};

/// Plants small changes in the port, one at a time, and searches again for each.
SelfCheck check_search(const Setup& setup, const SearchOptions& options,
                       const run::LoadOptions& load);

}  // namespace gpuc::compare
