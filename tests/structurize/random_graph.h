// Shaders with any control flow graph at all, and an interpreter for them that knows no SPIR-V.
//
// Each block takes a hash from its predecessor by a phi, stirs in its own number and the hash that
// one of its dominators last had, adds the result to a log through a pointer made in another, and
// branches on it. So any slip in the order of blocks, a phi, a value or a pointer shows.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace gpuc::test {

inline constexpr uint32_t kGraphLanes = 8;

struct GraphBlock {
  /// None is a return, one a branch, two a conditional branch, and more a switch.
  std::vector<uint32_t> targets;
  /// Blocks that dominate it.
  uint32_t value_from = 0;
  uint32_t pointer_from = 0;
  /// A merge instruction, right or wrong, as assembly.
  std::string merge;
};

struct GraphShape {
  uint32_t blocks = 8;
  /// Of every 100 edges, how many may go backwards, and how many go only a few blocks on.
  uint32_t backward = 20;
  uint32_t near = 50;
  bool wrong_merges = false;
};

struct LaneResult {
  uint32_t hash = 0;
  uint32_t log = 0;
};

struct RandomGraph {
  std::vector<GraphBlock> blocks;

  static RandomGraph generate(std::mt19937& random, const GraphShape& shape);
  /// From each block's targets. Block 0 is the entry, and nothing may branch to it.
  static RandomGraph of(const std::vector<std::vector<uint32_t>>& targets, std::mt19937& random);

  /// A compute shader of `kGraphLanes` invocations. Its buffer has a word for each, with its seed
  /// and at last its hash, and then a word for each with its log.
  std::string assembly(bool maximal_reconvergence = false) const;
  /// Nothing if the lane is still running after many blocks.
  std::optional<LaneResult> interpret(uint32_t seed) const;
};

}  // namespace gpuc::test
