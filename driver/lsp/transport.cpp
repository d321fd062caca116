#include "driver/lsp/transport.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "frontend/base/error.h"
#include "frontend/base/limits.h"

namespace gpuc::lsp {
namespace {

/// JSON spells a byte with up to six.
constexpr size_t kLongestMessage = size_t{6} * limits::kSourceBytes;

/// In lower case, less its spaces, and just the end of a long one.
std::optional<std::string> read_header_line(std::FILE* input) {
  constexpr size_t kKept = 256;
  std::string line;
  for (int c = std::getc(input); c != '\n'; c = std::getc(input)) {
    if (c == EOF) return std::nullopt;
    if (std::isspace(c) == 0) line += static_cast<char>(std::tolower(c));
    if (line.size() == 2 * kKept) line.erase(0, kKept);
  }
  return line;
}

std::optional<size_t> read_headers(std::FILE* input) {
  constexpr std::string_view kName = "content-length:";
  std::optional<size_t> length;
  while (const auto line = read_header_line(input)) {
    if (line->empty() && length) return length;
    // The header may follow the remains of a message whose length was wrong.
    const size_t at = line->rfind(kName);
    if (at == std::string::npos) continue;
    size_t value = 0;
    const char* end = line->data() + line->size();
    const auto [stop, error] = std::from_chars(line->data() + at + kName.size(), end, value);
    length = error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> read_message(std::FILE* input) {
  const std::optional<size_t> length = read_headers(input);
  if (!length) return std::nullopt;
  std::string body;
  char chunk[1 << 14];
  for (size_t left = *length; left != 0;) {
    const size_t count = std::fread(chunk, 1, std::min(left, sizeof chunk), input);
    if (count == 0) return std::nullopt;
    if (*length <= kLongestMessage) body.append(chunk, count);
    left -= count;
  }
  return body;
}

void write_message(std::FILE* output, std::string_view body) {
  const std::string whole = fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
  if (std::fwrite(whole.data(), 1, whole.size(), output) != whole.size() ||
      std::fflush(output) != 0) {
    throw Failure("cannot write to the editor");
  }
}

}  // namespace gpuc::lsp
