#pragma once

#include "driver/cli/command.h"

namespace gpuc::run {

/// `gpuc run`.
cli::Command run_command();

}  // namespace gpuc::run
