// Source is meant to be UTF-8, but a message must be able to show whatever a file really holds.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpuc {

struct Character {
  char32_t code;
  uint32_t bytes;
  /// If not, `code` is one byte that starts no character.
  bool valid;
};

/// Of a text that is not empty.
Character first_character(std::string_view text);

/// "this file is UTF-16, not UTF-8", or the like for a binary file. Empty for anything else.
std::string_view why_not_text(std::string_view bytes);

inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace gpuc
