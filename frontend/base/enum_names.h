// From a setting's name to its enumerator, by a table of names in the enum's order.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

namespace gpuc {

template <class Enum>
std::optional<Enum> find_enumerator(std::span<const std::string_view> names,
                                    std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace gpuc
