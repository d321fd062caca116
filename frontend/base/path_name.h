// Paths of the language, such as `u32::pow`, as text.
#pragma once

#include <string_view>

namespace gpuc {

/// What follows the last `::`, or all of a path that has none.
inline std::string_view last_segment(std::string_view path) {
  return path.substr(path.rfind(':') + 1);
}

}  // namespace gpuc
