// Walks a module as bare words, for the few questions around the optimiser that need no more.
#pragma once

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>

namespace gpuc::spirv {

inline constexpr size_t kHeaderWords = 5;

/// Calls `visit(opcode, words)` for each instruction, and stops at one whose length is impossible.
template <class Visit>
void for_each_instruction(std::span<const uint32_t> words, Visit visit) {
  for (size_t at = kHeaderWords; at < words.size();) {
    const size_t length = words[at] >> spv::WordCountShift;
    if (length == 0 || length > words.size() - at) return;
    visit(static_cast<spv::Op>(words[at] & spv::OpCodeMask), words.subspan(at, length));
    at += length;
  }
}

}  // namespace gpuc::spirv
