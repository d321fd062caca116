// A function's control flow in a line or two, so that a test shows only what it is about:
//
//     "entry -> head; head loop after step -> body after; body ballot -> step; step -> head; after"
//
// A block is its name; `merge M` or `loop M C`; `ballot`; and then its targets, `kill`, or nothing
// for a return. Two targets are a conditional branch, and more are a switch.
#pragma once

#include <string>
#include <string_view>

#include "backend/spirv/read/module.h"

namespace gpuc::test {

spirv::Module from_sketch(std::string_view sketch);

/// The first function, in the same notation. Blocks without names are `_1`, `_2` and so on.
std::string sketch_of(const spirv::Module& module);

}  // namespace gpuc::test
