// A store that no run reached is a gap in the evidence, unless no run could have reached it.
#pragma once

#include <cstdint>
#include <unordered_set>

#include "driver/compare/code/flow.h"
#include "driver/compare/pair.h"

namespace gpuc::compare {

/// The labels of the side's blocks, less those that are proved dead by the ranges of its integers.
/// The proof takes every size as the pair's specialisation gives it.
std::unordered_set<uint32_t> live_blocks(const Pair& pair, size_t side, const Flow& flow);

}  // namespace gpuc::compare
