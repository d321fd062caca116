#include "driver/lsp/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "frontend/base/utf8.h"

namespace gpuc::lsp {
namespace {

constexpr std::string_view kFileScheme = "file://";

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

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

std::string_view last_word(std::string_view text) {
  return text.substr(text.rend() - std::find_if_not(text.rbegin(), text.rend(), is_word_character));
}

std::string path_of_uri(std::string_view uri) {
  if (!uri.starts_with(kFileScheme)) return std::string(uri);
  std::string path;
  for (size_t i = uri.find('/', kFileScheme.size()); i < uri.size(); ++i) {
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
  std::string uri(kFileScheme);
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
