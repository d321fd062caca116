#pragma once

#include <string>

#include "backend/spirv/read/module.h"

namespace gpuc::explain {

/// What a block's conditional branch or switch tests, as far as the block itself works it out:
/// "(lane / 3) == turn". A value that has no name and is not spelled out is its id. Safe to print.
std::string condition_of(const spirv::Module& module, const spirv::Block& block, bool is_negated);

}  // namespace gpuc::explain
