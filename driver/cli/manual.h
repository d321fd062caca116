// The man page and shell completions, made from the table of commands so that they cannot drift.
#pragma once

#include "driver/command/command.h"

namespace gpuc::cli {

Command manual_command();

}  // namespace gpuc::cli
