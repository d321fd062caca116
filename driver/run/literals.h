// Single numbers and sizes as they are typed on the command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/spirv/interface/interface.h"

namespace gpuc::run {

inline constexpr std::string_view kBlanks = " \t\r\n";

/// The parts, less the blanks around each. A list may end with a comma.
std::vector<std::string_view> split(std::string_view text, char separator);
bool take_prefix(std::string_view& text, std::string_view prefix);
/// Takes "f32:" and its like from the front of the text.
std::optional<Scalar> take_type(std::string_view& text);

/// Whether the number means something only as its own type. A zero and hexadecimal do not.
bool is_typed(uint64_t bits, std::string_view text);
/// Whether a shader that reads `wanted` where `given` lies gets what was meant.
bool suits(Scalar given, Scalar wanted);

/// These throw a `UsageError` for text that they cannot read.
uint64_t parse_value(Scalar scalar, std::string_view text);
/// The number has the type `scalar`, unless it names another.
uint64_t parse_constant(Scalar scalar, std::string_view text);
uint32_t parse_count(std::string_view text);
/// The text is "4,2" or "640x480". What is left out is 1.
Extent parse_extent(std::string_view text, char separator, size_t least, size_t most);

}  // namespace gpuc::run
