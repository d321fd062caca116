#pragma once

#include "driver/command/command.h"

namespace gpuc::compare {

/// `gpuc compare`.
cli::Command compare_command();

}  // namespace gpuc::compare
