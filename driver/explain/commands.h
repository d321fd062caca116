#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "driver/command/command.h"

namespace gpuc::explain {

/// `gpuc explain`.
cli::Command explain_command();
/// `gpuc structurize`.
cli::Command structurize_command();

/// For `gpuc help`, if the code is one that only these two commands report.
std::optional<std::string> describe_code(std::string_view code);

}  // namespace gpuc::explain
