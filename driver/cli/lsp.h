// `gpuc lsp`: the language server, on standard input and output.
#pragma once

#include "driver/command/command.h"

namespace gpuc::cli {

Command lsp_command();

}  // namespace gpuc::cli
