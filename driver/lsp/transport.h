// The Language Server Protocol's framing: headers, an empty line, and `Content-Length` bytes.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

namespace gpuc::lsp {

/// Nothing at the end of the input. Text that is no header is passed over, so that one bad message
/// does not lose those after it. A message that is far too long is read, and given as empty.
std::optional<std::string> read_message(std::FILE* input);

/// Throws a `Failure` if nobody is listening.
void write_message(std::FILE* output, std::string_view body);

}  // namespace gpuc::lsp
