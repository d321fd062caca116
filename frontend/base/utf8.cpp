#include "frontend/base/utf8.h"

#include <array>
#include <bit>

namespace gpuc {

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  const auto bytes = static_cast<uint32_t>(std::countl_one(lead));
  if (bytes == 0) return {lead, 1, true};

  const Character invalid{lead, 1, false};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return invalid;
  char32_t code = lead & (0x7FU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!continues_character(byte)) return invalid;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kSmallest[bytes] || code > 0x10FFFF || is_surrogate) return invalid;
  return {code, bytes, true};
}

std::string_view why_not_text(std::string_view bytes) {
  if (bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03")) {
    return "this is a binary SPIR-V module, not source text";
  }
  const auto zero_at = [&](size_t i) { return i < bytes.size() && bytes[i] == '\0'; };
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
      (zero_at(0) != zero_at(1) && zero_at(0) == zero_at(2) && zero_at(1) == zero_at(3))) {
    return "this file is UTF-16, not UTF-8";
  }
  return bytes.find('\0') != std::string_view::npos ? "this is a binary file, not source text" : "";
}

}  // namespace gpuc
