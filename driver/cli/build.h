// The commands that compile shaders.
#pragma once

#include "driver/command/command.h"

namespace gpuc::cli {

Command build_command();
Command check_command();

}  // namespace gpuc::cli
