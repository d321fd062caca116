// Gives SPIR-V whose merges are missing or wrong the structured control flow that Vulkan requires.
// Each invocation computes what it did before, and no instruction with an effect is copied.
//
// flow_graph.h, plan.h, arrange.h and rewrite.h are the four steps.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/spirv/read/module.h"

namespace gpuc::spirv {

/// A subgroup operation whose lanes depend on where a loop ends, which the input did not say.
struct Guess {
  /// In the input: the operation, or the call that leads to it.
  InstructionId instruction;
  std::string message;
  /// Each says how the input can ask for one of the possible places.
  std::vector<std::string> choices;
};

struct Structurized {
  std::vector<uint32_t> words;
  /// The ids of the functions that were rebuilt. The others are word for word as they were.
  std::vector<uint32_t> rebuilt;
  std::vector<Guess> guesses;
};

enum class Rebuild : uint8_t { BrokenFunctions, AllFunctions };

/// Every id that is still defined keeps its number. Does not validate, as faults other than those
/// of control flow stay. Throws a `Failure` that names the function if it is past a limit.
Structurized structurize(const Module& module, Rebuild which = Rebuild::BrokenFunctions);

/// The module without its `OpLoopMerge` and `OpSelectionMerge` instructions.
std::vector<uint32_t> strip_merges(const Module& module);

}  // namespace gpuc::spirv
