// Random programs about types rather than control flow: traits with provided and overridden
// methods, generic structs that nest, operator `impl`s, and generic functions with `const`
// parameters. Each is Rust as well, so rustc says what it means.
#pragma once

#include <cstdint>
#include <string>

namespace gpuc::random {

/// Its items, of which the last is `pub fn run(x: u32) -> u32`. They end, and never panic.
std::string generic_program(uint64_t seed);

/// The program with one small edit, which may well make it invalid.
std::string mutated(const std::string& program, uint64_t seed);

}  // namespace gpuc::random
