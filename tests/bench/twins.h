// Compute shaders of any size, each written line for line in both languages.
#pragma once

#include <cstdint>
#include <string>

namespace gpuc::bench {

struct Twins {
  std::string gpu;
  std::string glsl;
};

/// A mix of integer and vector arithmetic, library calls, branches and loops, in functions of about
/// 50 lines that `main` calls in turn. The seed changes the mix.
Twins many_functions(uint32_t lines, uint32_t seed = 0);
/// The same mix, all in `main`.
Twins one_function(uint32_t lines);
/// One function of nothing but branches and loops.
Twins many_blocks(uint32_t blocks);
/// Each function calls the one before it.
Twins call_chain(uint32_t depth);
/// Each constant is defined from earlier ones, and used once.
Twins many_constants(uint32_t count);

}  // namespace gpuc::bench
