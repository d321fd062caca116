#include "driver/render/terminal.h"

#include <fmt/format.h>

#include <cstdlib>

#include "driver/render/render.h"
#include "frontend/base/streams.h"
#include "frontend/base/utf8.h"

namespace gpuc {
namespace {

constexpr std::string_view kTab = "    ";

/// Besides the control codes, those that reorder the text around them.
bool commands_terminal(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

/// Combining accents, joiners and variation selectors.
bool takes_no_room(char32_t c) {
  return (c >= 0x300 && c <= 0x36F) || (c >= 0x200B && c <= 0x200F) ||
         (c >= 0xFE00 && c <= 0xFE0F) || c == 0xFEFF;
}

/// fmt knows the wide characters: it pads one to two columns with nothing.
bool is_wide(std::string_view character) {
  return character.size() > 2 && fmt::formatted_size("{:2}", character) == character.size();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character c = first_character(text);
    if (c.code == '\t') {
      result += kTab;
    } else if (!c.valid || commands_terminal(c.code)) {
      result += "\uFFFD";
    } else {
      result += text.substr(0, c.bytes);
    }
    text.remove_prefix(c.bytes);
  }
  return result;
}

size_t display_width(std::string_view text) {
  const std::string shown = printable(text);
  size_t width = 0;
  for (std::string_view rest = shown; !rest.empty();) {
    const Character c = first_character(rest);
    if (!takes_no_room(c.code)) width += is_wide(rest.substr(0, c.bytes)) ? 2 : 1;
    rest.remove_prefix(c.bytes);
  }
  return width;
}

bool stderr_wants_color() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return stderr_is_terminal() && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace gpuc
