// `gpuc help`: the commands, one command's options, or what a diagnostic code means.
#pragma once

#include <string>

#include "driver/command/command.h"

namespace gpuc::cli {

Command help_command();

/// The list of commands.
std::string overview();

}  // namespace gpuc::cli
