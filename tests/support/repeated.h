#pragma once

#include <string>
#include <string_view>

namespace gpuc::test {

/// `count` copies of `pattern`, in which `{0}` is the number of the copy and `{1}` the next.
inline std::string repeated(std::string_view pattern, size_t count) {
  std::string text;
  for (size_t copy = 0; copy < count; ++copy) {
    for (size_t at = 0; at < pattern.size(); ++at) {
      const std::string_view next = pattern.substr(at, 3);
      if (next == "{0}" || next == "{1}") {
        text += std::to_string(copy + (next[1] - '0'));
        at += 2;
      } else {
        text += pattern[at];
      }
    }
  }
  return text;
}

}  // namespace gpuc::test
