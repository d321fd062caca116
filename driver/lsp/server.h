// The language server: it turns the protocol's JSON into questions for the workspace, and back.
#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

namespace gpuc::lsp {

/// Serves one editor until it says `exit` or hangs up. True if it had asked for `shutdown` first.
bool serve(std::FILE* input, std::FILE* output, std::string_view version);

/// A server for a host that cannot wait for input, and so hands it the body of each message.
std::function<void(const std::string&)> start_server(std::FILE* output, std::string_view version);

}  // namespace gpuc::lsp
