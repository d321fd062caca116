// Rust of any size that gpuc compiles to a compute shader, and rustc to a library.
#pragma once

#include <cstdint>
#include <string>

#include "tests/support/paths.h"

namespace gpuc::bench {

/// Modules of about 50 lines, each with a trait, impls, generic functions, closures and iterators.
std::string generic_crate(uint32_t lines);

/// Each of these writes a shader with so many of one thing, and gives its path.
std::string many_instances(const test::ScratchDir& folder, uint32_t count);
std::string many_impls(const test::ScratchDir& folder, uint32_t count);
std::string many_closures(const test::ScratchDir& folder, uint32_t count);
std::string many_crates(const test::ScratchDir& folder, uint32_t count);

}  // namespace gpuc::bench
