// WebAssembly can reach nothing but its own memory. Whatever else a program needs, it asks of
// engine/requests.ts by name, and strings of bytes pass each way.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuc::web {

struct Answer {
  /// 0, or a value of `errno`. With an error, the parts are its description and what it is about.
  int error = 0;
  std::vector<std::string> parts;
};

Answer ask(std::string_view request, const std::vector<std::string_view>& arguments = {});

}  // namespace gpuc::web
