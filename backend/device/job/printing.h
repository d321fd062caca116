// The text of a `debugPrintfEXT`. The simulator and a driver each collect a call's numbers, and
// both have them formatted here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "backend/spirv/read/module.h"

namespace gpuc::run {

/// A run keeps its first messages, up to this many.
inline constexpr size_t kMaxMessages = 100'000;

/// The ids of the values that a call prints.
inline std::span<const uint32_t> print_arguments(const spirv::Instruction& call) {
  return call.operands.subspan(3);
}

/// The number of words that `format_message` takes for this call.
uint32_t printed_words(const spirv::Module& module, const spirv::Instruction& call);

/// `words` has two for each scalar of 64 bits, and one for any other, which is a `float`, or an
/// integer extended by its sign. A missing word is undefined. The text has no final line break.
std::string format_message(const spirv::Module& module, const spirv::Instruction& call,
                           std::span<const std::optional<uint32_t>> words);

}  // namespace gpuc::run
