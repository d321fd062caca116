#pragma once

#include "driver/cli/command.h"

namespace gpuc::explain {

/// `gpuc explain`.
cli::Command explain_command();
/// `gpuc structurize`.
cli::Command structurize_command();

/// Throws a `UsageError` if `output` is the file `input`, under any name.
void refuse_to_overwrite(const std::string& input, const std::string& output);

}  // namespace gpuc::explain
