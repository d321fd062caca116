#include "driver/web/host/system/ask.h"

#include <cstddef>

#define GPUC_IMPORT(name) extern "C" [[clang::import_module("host"), clang::import_name(name)]]

GPUC_IMPORT("argument") void host_argument(const char* bytes, size_t size);
/// Makes a request with the arguments given so far, and returns its error.
GPUC_IMPORT("request") int host_request(const char* name, size_t size);
/// The size of the answer's next part, or -1 after the last.
GPUC_IMPORT("next_size") ptrdiff_t host_next_size();
GPUC_IMPORT("take") void host_take(char* bytes);

namespace gpuc::web {

Answer ask(std::string_view request, const std::vector<std::string_view>& arguments) {
  for (const std::string_view argument : arguments) host_argument(argument.data(), argument.size());
  Answer answer{host_request(request.data(), request.size())};
  for (ptrdiff_t size = host_next_size(); size >= 0; size = host_next_size()) {
    host_take(answer.parts.emplace_back(size, '\0').data());
  }
  return answer;
}

}  // namespace gpuc::web
