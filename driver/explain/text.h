#pragma once

#include <string>

#include "driver/explain/explanation.h"

namespace gpuc::explain {

/// The broken rules, the structure as pseudo-code, and a table of lanes against steps.
std::string terminal_text(const Explanation& explanation);

}  // namespace gpuc::explain
