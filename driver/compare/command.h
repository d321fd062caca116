#pragma once

#include "driver/cli/command.h"

namespace gpuc::compare {

/// `gpuc compare`.
cli::Command compare_command();

}  // namespace gpuc::compare
