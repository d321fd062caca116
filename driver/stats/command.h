// `gpuc stats`: what a driver's own compiler makes of one shader, or of two side by side.
#pragma once

#include "driver/command/command.h"

namespace gpuc::stats {

cli::Command stats_command();

}  // namespace gpuc::stats
