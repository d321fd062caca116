// What a terminal does with text: how wide it shows it, and which bytes would command it instead.
#pragma once

#include <string>
#include <string_view>

namespace gpuc {

/// With tabs as spaces, and a visible stand-in for each control character and invalid byte.
std::string printable(std::string_view text);

/// The columns that `printable(text)` takes.
size_t display_width(std::string_view text);

}  // namespace gpuc
