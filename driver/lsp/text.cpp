#include "driver/lsp/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "frontend/base/utf8.h"

namespace gpuc::lsp {
namespace {

constexpr std::string_view kFileScheme = "file:";
/// U+FFFD is one unit of UTF-16, as is what it stands for.
constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
constexpr size_t kEscapeBytes = 6;

uint32_t units_of(const Character& character) { return character.code > 0xFFFF ? 2 : 1; }

}  // namespace

LineIndex::LineIndex(std::string_view text) : text_(text), starts_{0}, is_ascii_{true} {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool ends_line = text[i] == '\n' || (text[i] == '\r' && text.substr(i, 2) != "\r\n");
    if (static_cast<unsigned char>(text[i]) >= 0x80) is_ascii_.back() = false;
    if (!ends_line) continue;
    starts_.push_back(i + 1);
    is_ascii_.push_back(true);
  }
}

Position LineIndex::position(size_t offset) const {
  offset = std::min(offset, text_.size());
  const uint32_t line = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
  if (is_ascii_[line]) return {line, static_cast<uint32_t>(offset - starts_[line])};
  Position position{line, 0};
  for (size_t at = starts_[line]; at < offset;) {
    const Character character = first_character(text_.substr(at));
    position.character += units_of(character);
    at += character.bytes;
  }
  return position;
}

size_t LineIndex::offset(Position position) const {
  if (position.line >= starts_.size()) return text_.size();
  size_t at = starts_[position.line];
  for (uint32_t units = 0; units < position.character;) {
    if (at == text_.size() || text_[at] == '\n' || text_[at] == '\r') break;
    const Character character = first_character(text_.substr(at));
    units += units_of(character);
    at += character.bytes;
  }
  return at;
}

void apply_edit(std::string& text, Range range, std::string_view replacement) {
  // An edit may begin or end between the two halves of a character, each of which is then alone.
  for (const Position edge : {range.start, range.end}) {
    const LineIndex lines(text);
    const size_t after = lines.offset(edge);
    const Position found = lines.position(after);
    if (found.line == edge.line && found.character > edge.character)
      text.replace(after - 4, 4, fmt::format("{0}{0}", kReplacement));
  }
  const LineIndex lines(text);
  const size_t start = lines.offset(range.start);
  text.replace(start, std::max(lines.offset(range.end), start) - start, replacement);
}

std::string with_whole_characters(std::string_view json) {
  // This gives 0xD800 for the escape of a first half, and 0xDC00 for that of a second.
  const auto half_at = [&](size_t at) {
    const std::string_view escape = json.substr(std::min(at, json.size()), kEscapeBytes);
    uint32_t unit = 0;
    if (escape.size() == kEscapeBytes && escape.starts_with("\\u"))
      std::from_chars(escape.data() + 2, escape.data() + kEscapeBytes, unit, 16);
    return (unit & 0xF800) == 0xD800 ? unit & 0xFC00 : 0;
  };
  std::string whole;
  whole.reserve(json.size());
  for (size_t at = 0, bytes = 0; at < json.size(); at += bytes) {
    const Character character = first_character(json.substr(at));
    bool is_whole = character.valid;
    bytes = character.bytes;
    if (const uint32_t half = json[at] == '\\' ? half_at(at) : 0) {
      is_whole = half == 0xD800 && half_at(at + kEscapeBytes) == 0xDC00;
      bytes = (is_whole ? 2 : 1) * kEscapeBytes;
    } else if (json.substr(at, 2) == "\\\\") {
      bytes = 2;
    } else if (!is_whole && json[at] == '\xED' && at + 2 < json.size() &&
               continues_character(json[at + 1]) && continues_character(json[at + 2])) {
      bytes = 3;  // a half that is encoded as if it were a character
    }
    whole += is_whole ? json.substr(at, bytes) : kReplacement;
  }
  return whole;
}

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

std::string_view last_word(std::string_view text) {
  return text.substr(text.rend() - std::find_if_not(text.rbegin(), text.rend(), is_word_character));
}

std::string path_of_uri(std::string_view uri) {
  const auto lower = [](unsigned char c) { return static_cast<char>(std::tolower(c)); };
  if (!std::ranges::equal(uri.substr(0, kFileScheme.size()), kFileScheme, {}, lower))
    return std::string(uri);
  // `file:/a`, `file:///a` and `file://localhost/a` are one file.
  const bool has_host = uri.substr(kFileScheme.size()).starts_with("//");
  std::string path;
  for (size_t i = uri.find('/', kFileScheme.size() + (has_host ? 2 : 0)); i < uri.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = uri.data() + i + 1;
    const bool is_escape = uri[i] == '%' && i + 2 < uri.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    path += is_escape ? static_cast<char>(byte) : uri[i];
    if (is_escape) i += 2;
  }
  return normal_path(path);
}

std::string uri_of_path(std::string_view path) {
  if (!path.starts_with('/')) return std::string(path);
  std::string uri = "file://";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain =
        std::isalnum(byte) != 0 || std::ranges::count(std::string_view("/-._~"), c) != 0;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

std::string normal_path(const std::string& path) {
  return path.starts_with('/') ? std::filesystem::path(path).lexically_normal().string() : path;
}

}  // namespace gpuc::lsp
