// What the tests of random programs share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuc::random {

/// The number in an environment variable, such as GPUC_PROGRAMS or GPUC_SEED.
uint64_t setting(const char* name, uint64_t usual);

/// Compiles `items` with rustc, in its release mode's arithmetic and beside the module `vectors`,
/// and gives what `statements` print. A panic prints nothing.
std::string run_rust(std::string_view items, std::string_view statements);

}  // namespace gpuc::random
