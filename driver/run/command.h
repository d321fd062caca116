#pragma once

#include "driver/command/command.h"

namespace gpuc::run {

/// `gpuc run`.
cli::Command run_command();

}  // namespace gpuc::run
